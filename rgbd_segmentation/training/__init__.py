"""Training in PyTorch: what `train` shares with the scripts that make the shipped models."""
