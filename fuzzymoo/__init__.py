"""Fuzzy clustering and noisy-image segmentation, with any pymoo optimizer."""
