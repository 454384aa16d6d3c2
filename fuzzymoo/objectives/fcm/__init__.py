"""Fuzzy c-means and its variants."""
