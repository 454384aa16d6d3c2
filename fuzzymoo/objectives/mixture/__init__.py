"""The mixtures behind the default methods for images and for tables."""
