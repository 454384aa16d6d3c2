"""MIFCA's fuzzy sets and objectives in plain NumPy. Numbers are those of docs/methods/mifca.md."""

import numpy as np


def bounds(grey, shape="ramp", w=0.2):
    """Equations 2 to 4: [ML, MU, NL, NU] of 8-bit grey levels."""
    u = 0.5 + grey / 510 if shape == "ramp" else np.exp(-((grey - 150) ** 2) / (2 * 120**2))
    v = ((1 - u**w) / (1 + 2 * u**w)) ** (1 / w)
    spread = 0.1 * (1 - u - v)
    return np.stack([u - spread, u + spread, np.maximum(v - spread, 0), v + spread], axis=-1)


def interval_d2(first, second):
    """Equation 5, between each of two lists of (channels, 4) bounds."""
    a, b, c, f = np.moveaxis(first[:, None] - second, -1, 0)
    return (a**2 + b**2 + c**2 + f**2 + (a + c) ** 2 + (b + f) ** 2).sum(axis=-1) / 4


def shares(d2, m):
    """Equation 6."""
    return 1 / ((d2[:, :, None] / d2[:, None]) ** (1 / (m - 1))).sum(axis=2)


def objectives(d2, gaps, m=2):
    """Equation 7 and minus 8, from distances of pixels to centres and between centres."""
    u = shares(d2, m)
    compactness = ((u**m * d2).sum(axis=0) / u.sum(axis=0)).sum()
    others = gaps[~np.eye(len(gaps), dtype=bool)].reshape(len(gaps), -1)
    separation = (shares(others, m) ** m * others).sum()
    return compactness, -separation
