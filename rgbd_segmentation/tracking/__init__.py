"""What carries over from one frame of a stream to the next."""
