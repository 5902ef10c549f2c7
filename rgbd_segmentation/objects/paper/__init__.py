"""The object stage of `paper`: saliency, mixtures, and a graph cut."""
