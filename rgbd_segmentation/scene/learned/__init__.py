"""The scene stage of `default`: a border network, superpixels, and learned merging."""
