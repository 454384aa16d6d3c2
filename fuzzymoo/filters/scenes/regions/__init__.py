"""For `regions`: superpixels, their merging, and the way back to full size."""
