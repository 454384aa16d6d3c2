"""The default image method's model of how an image is made. `noise_aware` fits and labels."""
