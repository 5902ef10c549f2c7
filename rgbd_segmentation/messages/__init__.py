"""From ROS messages to frames, and from results to messages. Nothing here imports ROS."""
