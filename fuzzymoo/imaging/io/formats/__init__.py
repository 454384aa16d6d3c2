"""One reader for each kind of file. Each is imported only for its own files."""
