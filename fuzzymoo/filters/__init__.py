"""Non-local means, windows and noise estimates: arrays in, arrays out."""
