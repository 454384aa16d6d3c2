"""Optimizers that are not pymoo Algorithms: plain functions, and other libraries'."""
