"""How an image was formed: its field, its ground, its bands, and how its noise behaves."""
