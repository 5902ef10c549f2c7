"""The shipped models, and how model files are read and run."""
