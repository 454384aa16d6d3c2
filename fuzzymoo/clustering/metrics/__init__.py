"""Validity indices, and scores against a truth."""
