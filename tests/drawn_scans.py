"""Small drawn scans, for the tests of the default image method."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

Y, X = np.indices((144, 144))
REGIONS = np.digitize(np.sin(X / 17) + np.cos(Y / 14 + X / 40), [-0.6, 0.6])
SPOTS = np.hypot(Y % 24 - 12, X % 24 - 12) < 7
LIGHT = 0.45 + 0.55 * np.exp(-((X - 30) ** 2 + (Y - 50) ** 2) / 100**2)


def error(result, classes):
    return np.mean(np.asarray(result.labels) != classes)


def cells(rng):
    """Soft spots whose strengths differ fourfold, on a dim ground."""
    strengths = rng.uniform(50, 200, (6, 6))[Y // 24, X // 24]
    return 30 + ndimage.gaussian_filter(SPOTS * strengths, 1)


def text(size):
    page = Image.new("L", (240, 120), 255)
    for top in range(4, 110, size + 4):
        line = "Pack my box with five dozen jugs, and then pack it again"
        ImageDraw.Draw(page).text((4, top), line, 0, ImageFont.load_default(size))
    return np.asarray(page)
