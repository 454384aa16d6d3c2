"""A study as a page, and as the files that a paper needs."""
