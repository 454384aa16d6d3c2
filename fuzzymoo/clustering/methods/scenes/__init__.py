"""Methods for what is in an image: its regions, its textures and its defects."""
