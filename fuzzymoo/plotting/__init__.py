"""What the pictures of images, tables and studies share."""
