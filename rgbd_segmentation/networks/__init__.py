"""Small convolutional networks that run, and train, on Numba alone."""
