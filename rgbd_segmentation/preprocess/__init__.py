"""From a camera's arrays to a frame that the methods can use."""
