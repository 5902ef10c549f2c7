"""From what a camera sends to a frame that the methods can use."""
