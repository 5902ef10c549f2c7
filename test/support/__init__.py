"""What several test modules need: frames, messages, bags, commands and a running node."""
