"""Reading image files and writing maps, with one module for each family of files."""
