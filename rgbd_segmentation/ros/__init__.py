"""The node and the bag player: the only code that imports rclpy."""
