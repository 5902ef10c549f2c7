"""Bags, folders and parameter files, read and written without ROS."""
