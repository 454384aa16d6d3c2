"""Generated pictures with known classes, in place of those that the papers didn't publish."""

import numpy as np
from scipy import ndimage

SIZE = 192
DEFECTS = "oil stain", "slub", "size spot", "crease"

_Y, _X = np.mgrid[:SIZE, :SIZE] / SIZE


def painted(classes: np.ndarray, colours: object, grain: float = 0) -> np.ndarray:
    """Each class in its grey level or colour, with a thread-like texture of `grain` levels."""
    pixels = np.array(colours, float)[classes]
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=classes.shape), (0.5, 1))
    texture *= grain / texture.std()
    return (pixels.T + texture.T).T.clip(0, 255).round().astype(np.uint8)


def _ellipse(y: float, x: float, height: float, width: float) -> np.ndarray:
    return np.hypot((_Y - y) / height, (_X - x) / width) < 1


def _box(y: float, x: float, height: float, width: float) -> np.ndarray:
    return (abs(_Y - y) < height) & (abs(_X - x) < width)


def shapes() -> np.ndarray:
    """A disc, a square and a triangle on a background: four classes."""
    triangle = (abs(_X - 0.5) < _Y - 0.55) & (_Y < 0.92)
    return _ellipse(0.3, 0.27, 0.2, 0.2) + 2 * _box(0.3, 0.74, 0.17, 0.17) + 3 * triangle


def rosettes(repeats: int, petals: int, rings: int = 1) -> np.ndarray:
    """A repeat of flowers. More rings make finer lines."""
    y, x = _Y * repeats % 1 - 0.5, _X * repeats % 1 - 0.5
    radius = np.hypot(y, x) / (0.37 + 0.1 * np.cos(petals * np.arctan2(y, x)))
    return ((radius < 1) & ((1 - radius) * rings % 1 < 0.65)).astype(int)


def waves(repeats: int) -> np.ndarray:
    """Diagonal, wavy bands."""
    return (((_X + _Y) * repeats + 0.3 * np.sin((_X - _Y) * 4 * repeats)) % 1 < 0.45).astype(int)


def fabric(defect: str) -> tuple[np.ndarray, np.ndarray]:
    """Plain weave with one of `DEFECTS`, and where it is."""
    place, contrast = {
        "oil stain": (_ellipse(0.45, 0.5, 0.16, 0.12) | _ellipse(0.58, 0.6, 0.09, 0.13), -80),
        "slub": (_ellipse(0.5, 0.5, 0.035, 0.38), 80),
        "size spot": (_ellipse(0.35, 0.35, 0.1, 0.13) | _ellipse(0.7, 0.68, 0.07, 0.06), 65),
        "crease": (abs(_X - 0.3 - 0.4 * _Y - 0.03 * np.sin(9 * _Y)) < 0.025, -55),
    }[defect]
    weave = np.sin(np.pi / 2 * SIZE * _Y) * np.sin(np.pi / 2 * SIZE * _X)
    cloth = painted(np.zeros_like(place, int), [140], grain=6) + 10 * weave
    pixels = cloth + contrast * ndimage.gaussian_filter(place.astype(float), 1)
    return pixels.clip(0, 255).round().astype(np.uint8), place.astype(int)


def knife() -> np.ndarray:
    """A serrated blade, and a handle with rivets."""
    teeth = (_Y < 0.47) & (_X * 24 % 1 < (0.47 - _Y) * 30) & (_X > 0.5)
    blade = _ellipse(0.44, 0.4, 0.14, 0.55) & (_Y > 0.44) & (_X > 0.4) & ~teeth
    rivets = np.any([_ellipse(0.5, x, 0.015, 0.015) for x in (0.12, 0.22, 0.32)], axis=0)
    return (blade | _box(0.5, 0.22, 0.05, 0.17) & ~rivets | _box(0.51, 0.39, 0.1, 0.015)).astype(
        int
    )


def shoe_print() -> np.ndarray:
    """A sole and a heel, with a tread about three pixels wide."""
    sole = _ellipse(0.35, 0.5, 0.3, 0.2) | _ellipse(0.8, 0.52, 0.15, 0.15)
    return (sole & ((_Y + 0.5 * abs(_X * 8 % 1 - 0.5) / 8) * SIZE / 7 % 1 < 0.5)).astype(int)
