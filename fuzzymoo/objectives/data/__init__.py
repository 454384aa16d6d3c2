"""Rows and pixels as the kernels want them."""
