"""The images and noises of the MIFCA benchmarks."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.io import loadmat

from fuzzymoo.imaging.noise import add_noise

NOISES = {
    "Gaussian 0.01": {"kind": "gaussian", "variance": 0.01},
    "Gaussian 0.025": {"kind": "gaussian", "variance": 0.025},
    "Impulses 10%": {"kind": "salt-and-pepper", "amount": 0.1},
    "Impulses 20%": {"kind": "salt-and-pepper", "amount": 0.2},
}
SIZE, LEAST_GAP = 128, 40


def _bands(count, rng):
    return np.tile(np.arange(SIZE) * count // SIZE, (SIZE, 1))


def _shapes(count, rng):
    """Discs and squares on a background."""
    y, x = np.mgrid[:SIZE, :SIZE] / SIZE
    classes = np.zeros((SIZE, SIZE), int)
    corners = rng.permutation([(0.26, 0.26), (0.26, 0.74), (0.74, 0.26), (0.74, 0.74)])
    for k, (row, column) in enumerate(corners[: count - 1], 1):
        distance = np.linalg.norm([y - row, x - column], 2 if k % 2 else np.inf, axis=0)
        classes[distance < rng.uniform(0.15, 0.21)] = k
    return classes


def _blobs(count, rng):
    """Wherever each of several smooth random fields is the highest."""
    while True:
        fields = ndimage.gaussian_filter(rng.normal(size=(count, SIZE, SIZE)), (0, 16, 16))
        classes = fields.argmax(axis=0)
        if np.bincount(classes.ravel(), minlength=count).min() > 0.05 * classes.size:
            return classes


def _levels(count, is_even, rng):
    if is_even:
        gap = rng.uniform(LEAST_GAP, 255 / (count - 1))
        return rng.uniform(0, 255 - gap * (count - 1)) + gap * np.arange(count)
    slack = np.sort(rng.uniform(0, 255 - LEAST_GAP * (count - 1), count))
    return slack + LEAST_GAP * np.arange(count)


def flat_images(seed):
    """(noise, noisy image, classes): 2 to 5 levels, 3 layouts, 2 spacings and 4 noises."""
    rng = np.random.default_rng(seed)
    for count in range(2, 6):
        for layout in _bands, _shapes, _blobs:
            for is_even in True, False:
                for noise, options in NOISES.items():
                    classes = rng.permutation(count)[layout(count, rng)]
                    clean = _levels(count, is_even, rng).astype(np.uint8)[classes]
                    yield noise, add_noise(clean, **options, random_state=rng), classes


def photograph(data: Path, name: str):
    """A Berkeley image in grey, and the segments that each of its annotators drew."""
    grey = np.asarray(Image.open(data / "berkeley" / f"{name}.jpg").convert("L"))
    drawn = loadmat(data / "berkeley" / f"{name}.mat")["groundTruth"][0]
    return grey, [entry["Segmentation"][0, 0] for entry in drawn]


def foreground(segments):
    """Everything but the largest segment."""
    return segments != np.bincount(segments.ravel()).argmax()
