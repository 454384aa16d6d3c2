"""MIFCA and its baselines."""
