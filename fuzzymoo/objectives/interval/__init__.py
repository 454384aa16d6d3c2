"""The MIFCA paper's objectives and its baselines."""
