"""One offline page on which a class watches optimizers work."""
