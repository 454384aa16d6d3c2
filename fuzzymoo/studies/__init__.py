"""Optimizer comparisons, their statistics and reports, and the papers' experiments."""
