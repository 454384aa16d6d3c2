"""The SKIFCM paper's objective and its rivals, which look at a pixel's neighbours."""
