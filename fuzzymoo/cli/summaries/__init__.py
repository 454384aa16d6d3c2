"""What the commands print about a result."""
