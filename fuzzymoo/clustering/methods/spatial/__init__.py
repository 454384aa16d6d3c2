"""SKIFCM and its rivals."""
