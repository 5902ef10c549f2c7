"""Reading, processing and writing recordings, without ROS."""
