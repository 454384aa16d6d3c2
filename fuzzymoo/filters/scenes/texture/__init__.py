"""For `texture`: Gabor features, their clusters, and the borders between those."""
