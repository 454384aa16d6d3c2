"""Segmenting files and folders."""
