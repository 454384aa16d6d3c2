"""What the runs of a study show: ties, tests, tables and findings."""
