"""Clusters that have a size and a shape."""
