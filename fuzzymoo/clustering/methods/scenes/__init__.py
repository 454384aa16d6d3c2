"""Methods for what is in a picture: its regions, its textures and its defects."""
