"""Test images with known classes, and the noises that the accuracy benchmark adds to them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.io import loadmat
from skimage.filters import threshold_multiotsu
from skimage.util import random_noise

# (Gaussian variance, salt-and-pepper share), on a scale of 0 to 1.
NOISES = {
    "Gaussian 0.01": (0.01, 0.0),
    "Gaussian 0.025": (0.025, 0.0),
    "Impulses 10%": (0.0, 0.1),
    "Impulses 20%": (0.0, 0.2),
    "Mixed": (0.01, 0.1),
}
SIZE = 256

Case = tuple[str, np.ndarray, np.ndarray]  # name, clean 8-bit image, true classes


def add_noise(clean: np.ndarray, noise: str, rng: np.random.Generator) -> np.ndarray:
    variance, share = NOISES[noise]
    noisy = random_noise(clean, "gaussian", var=variance, rng=rng)
    noisy = random_noise(noisy, "s&p", amount=share, rng=rng)
    return np.round(255 * noisy).astype(np.uint8)


def multi_otsu(image: np.ndarray, n_classes: int) -> np.ndarray:
    # 256 bins take seconds at five classes.
    bins = 256 if n_classes < 5 else 96
    image = image.astype(np.float32)
    return np.digitize(image, threshold_multiotsu(image, n_classes, nbins=bins))


def _region_map(path: Path, n_classes: int, rng: np.random.Generator) -> np.ndarray:
    """One person's regions, dealt out to as many classes as can each hold 0.5% of the pixels."""
    for count in range(n_classes, 1, -1):
        for entry in rng.permutation(loadmat(path)["groundTruth"][0]):
            classes = rng.permutation(count)[entry["Segmentation"][0, 0] % count]
            if np.bincount(classes.ravel(), minlength=count).min() > 0.005 * classes.size:
                return classes
    raise ValueError(f"{path} has no two regions")


def _motif(n_classes: int, rng: np.random.Generator) -> np.ndarray:
    """A repeat of rosettes, or of wavy bands."""
    y, x = np.mgrid[:SIZE, :SIZE].astype(float)
    period = rng.uniform(56, 96)
    if n_classes % 2:
        wave = (x + y) / 2 + period / 6 * np.sin((x - y) * 4 / period)
        return (wave * n_classes / period).astype(int) % n_classes
    dy, dx = y % period - period / 2, x % period - period / 2
    radius = np.hypot(dy, dx) / (1 + 0.25 * np.cos(rng.integers(4, 7) * np.arctan2(dy, dx)))
    return np.minimum(radius / (0.4 * period) * (n_classes - 1), n_classes - 1).astype(int)


def blobs(n_classes: int, rng: np.random.Generator) -> np.ndarray:
    """The highest of several smooth random fields, or the terraces of one."""
    width = rng.uniform(7, 12)
    fields = ndimage.gaussian_filter(rng.normal(size=(n_classes, SIZE, SIZE)), (0, width, width))
    if n_classes % 2 == 0:
        return fields.argmax(axis=0)
    return np.digitize(fields[0], np.quantile(fields[0], np.arange(1, n_classes) / n_classes))


def _defect(share: float, rng: np.random.Generator) -> np.ndarray:
    y, x = np.mgrid[:SIZE, :SIZE] - rng.uniform(0.3 * SIZE, 0.7 * SIZE, size=(2, 1, 1))
    stretch = rng.uniform(1, 3)
    inside = (x + y) ** 2 / stretch + (x - y) ** 2 * stretch < 2 * share * SIZE**2 / np.pi
    return inside.astype(int)


def phantoms(data: Path, seed: int) -> Iterator[Case]:
    """Flat images of 2 to 5 levels."""
    rng = np.random.default_rng(seed)

    def painted(name: str, classes: np.ndarray, low: float, high: float) -> Case:
        classes = np.unique(classes, return_inverse=True)[1]
        levels = np.linspace(low, high, classes.max() + 1)
        return name, np.round(levels).astype(np.uint8)[classes], classes

    def span() -> tuple[float, float]:
        return rng.uniform(20, 60), rng.uniform(195, 235)

    for index, path in enumerate(sorted((data / "berkeley").glob("*.mat"))):
        yield painted(path.stem, _region_map(path, 2 + (index + seed) % 4, rng), *span())
    for n_classes in range(2, 6):
        yield painted(f"motif {n_classes}", _motif(n_classes, rng), *span())
        yield painted(f"blobs {n_classes}", blobs(n_classes, rng), *span())
    for share in (0.005, 0.02):
        level = rng.uniform(70, 120)
        yield painted(f"defect {share:.1%}", _defect(share, rng), level, level + 60)


def photographs(data: Path) -> Iterator[Case]:
    for path in sorted((data / "berkeley").glob("*.jpg")):
        clean = np.asarray(Image.open(path).convert("L"))
        yield path.stem, clean, multi_otsu(clean, 3)


def brain_slices(data: Path) -> Iterator[Case]:
    for path in sorted((data / "mri" / "slices").glob("*_t1.png")):
        classes = np.asarray(Image.open(path.with_name(path.name.replace("t1", "labels"))))
        yield path.stem, np.asarray(Image.open(path)), np.unique(classes, return_inverse=True)[1]
