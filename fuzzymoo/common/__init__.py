"""Checks, atomic files, progress and wording, for every other package."""
