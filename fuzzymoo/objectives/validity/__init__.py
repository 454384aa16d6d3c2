"""Validity indices: to judge a partition, or as the objective itself."""
