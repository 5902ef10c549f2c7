"""The object stage of `default`: a network that takes prompts."""
