"""Real scans with known classes, and the phantoms and fields that are added to them.

Every third image of each set, in order of name, was kept aside while the method was tuned.
The made images that are marked so come from other seeds than those that it was tuned on.
"""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from noisy_images import blobs, phantoms
from PIL import Image
from scipy import ndimage


class Scan(NamedTuple):
    name: str
    image: np.ndarray
    classes: np.ndarray
    """From dark to bright, and -1 where a pixel is not scored."""
    is_kept_aside: bool
    spacing: tuple[float, ...] | None = None


def _is_kept_aside(index: int) -> bool:
    return index % 3 == 2


def _with_masks(folder: Path) -> Iterator[Scan]:
    for index, path in enumerate(sorted(folder.glob("*_mask.png"))):
        name = path.name.removesuffix("_mask.png")
        image = np.asarray(Image.open(folder / f"{name}.png"))
        marked = np.asarray(Image.open(path)) > 0
        yield Scan(name, image, marked.astype(int), _is_kept_aside(index))


def smooth_field(shape: tuple[int, ...], depth: float, rng: np.random.Generator) -> np.ndarray:
    """A slope and a bump, from 1 - depth to 1 + depth."""
    places = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape), indexing="ij", sparse=True)
    slope = sum(rng.normal(0, 0.5) * axis for axis in places)
    distance = sum((axis - rng.uniform(-0.7, 0.7)) ** 2 for axis in places)
    field = slope + 2 * np.exp(-distance)
    return 1 - depth + 2 * depth * (field - field.min()) / np.ptp(field)


def nuclei(data: Path) -> Iterator[Scan]:
    return _with_masks(data / "nuclei")


def shaded_nuclei(data: Path) -> Iterator[Scan]:
    """The nuclei plus 30 levels, under a field of 0.6 to 1.4, with photon noise."""
    rng = np.random.default_rng(0)
    for scan in nuclei(data):
        lit = (scan.image + 30.0) * smooth_field(scan.image.shape, 0.4, rng)
        yield scan._replace(image=rng.poisson(lit).astype(np.uint16))


def documents(data: Path) -> Iterator[Scan]:
    for scan in _with_masks(data / "documents"):
        yield scan._replace(classes=1 - scan.classes)


def bordered_documents(data: Path) -> Iterator[Scan]:
    """The pages with a dark border, thin or wide, on one side or all. It is not scored."""
    rng = np.random.default_rng(0)
    for index, scan in enumerate(documents(data)):
        side = min(scan.image.shape)
        margins = [side // 12, ((0, 0), (0, side // 5)), side // 4, 8][index % 4]
        classes = np.pad(scan.classes, margins, constant_values=-1)
        page = ndimage.gaussian_filter((classes >= 0).astype(float), 1)
        classes[page < 0.99] = -1  # Nor is the edge that it darkens.
        border = rng.normal(rng.uniform(-10, 30), 3, page.shape).clip(0)
        image = page * np.pad(scan.image, margins, "edge") + (1 - page) * border
        yield scan._replace(image=image.round().astype(np.uint8), classes=classes)


def pages_on_a_lid(data: Path) -> Iterator[Scan]:
    """Each page as dark paper of 140 to 200, on a scanner's white lid, which is not scored."""
    rng = np.random.default_rng(0)
    for scan, bordered in zip(documents(data), bordered_documents(data), strict=True):
        paper = bordered.image * rng.uniform(140, 200) / np.median(scan.image)
        image = np.where(bordered.classes < 0, rng.normal(248, 1.5, paper.shape), paper)
        yield bordered._replace(image=image.clip(0, 255).astype(np.uint8), is_kept_aside=False)


def pages_on_a_desk(data: Path) -> Iterator[Scan]:
    """A corner of each page, as 8% to 17% of a dark, grained desk, and every other one turned."""
    rng = np.random.default_rng(0)
    for index, scan in enumerate(documents(data)):
        corner = np.s_[:400, :600]
        spare = (np.array(scan.image[corner].shape) * [1.4, 2.0, 2.6][index % 3]).astype(int)
        before = rng.integers(spare)
        margins = np.transpose([before, spare - before])
        turn = functools.partial(ndimage.rotate, angle=8 * (index // 2 % 2), reshape=False)
        classes = turn(np.pad(scan.classes[corner], margins, constant_values=-1), order=0, cval=-1)
        paper = turn(np.pad(scan.image[corner], margins, "edge"), order=1, mode="nearest")
        page = ndimage.gaussian_filter((classes >= 0).astype(float), 1)
        classes[page < 0.99] = -1
        grain = ndimage.gaussian_filter(rng.normal(0, 40, page.shape), (1, 8))
        desk = rng.normal(rng.uniform(10, 45) + grain, 2).clip(0)
        image = (page * paper + (1 - page) * desk).round().astype(np.uint8)
        yield Scan(scan.name, image, classes, is_kept_aside=index % 2 == 1)


def crowded_cells(data: Path) -> Iterator[Scan]:
    """Mottled discs of unequal strength that cover 35% to 65% of the image, in photon noise."""
    rng = np.random.default_rng(0)
    y, x = np.indices((256, 256))
    for cover, radius, _ in itertools.product((0.35, 0.5, 0.65), (7, 10, 14), range(2)):
        strengths = np.zeros(y.shape)
        for row, column in rng.uniform(0, 256, (3000, 2)):
            disc = np.hypot(y - row, x - column) < radius * rng.uniform(0.6, 1.25)
            if np.mean(strengths[disc] > 0) < 0.08:
                strengths[disc] = rng.lognormal(4.4, 0.35)
            if np.mean(strengths > 0) > cover:
                break
        mottle = 1 + ndimage.gaussian_filter(rng.normal(0, 0.8, y.shape), 1.5)
        image = rng.poisson(12 + ndimage.gaussian_filter(strengths * mottle, 1))
        yield Scan(f"crowd {cover}", image, (strengths > 0).astype(int), is_kept_aside=True)


def _brain(path: Path, is_kept_aside: bool) -> Scan:
    stored = np.load(path)
    classes = stored["labels"].astype(int) - 1
    return Scan(path.stem, stored["t1"], classes, is_kept_aside, tuple(stored["spacing"]))


def real_brains(data: Path) -> Iterator[Scan]:
    for index, path in enumerate(sorted((data / "brains").glob("IBSR_*.npz"))):
        yield _brain(path, _is_kept_aside(index))


def brainweb(data: Path) -> Iterator[Scan]:
    yield _brain(data / "brains" / "brainweb.npz", is_kept_aside=False)


def shaded_brainweb(data: Path) -> Iterator[Scan]:
    """Under three fields of 0.8 to 1.2, each spanning that range within the brain."""
    [scan] = brainweb(data)
    rng = np.random.default_rng(0)
    for index in range(3):
        field = smooth_field(scan.image.shape, 0.2, rng)
        within = field[scan.classes >= 0]
        field = 0.8 + 0.4 * (field - within.min()) / np.ptp(within)
        yield scan._replace(image=scan.image * field, is_kept_aside=_is_kept_aside(index))


def salinas(data: Path) -> Iterator[Scan]:
    stored = np.load(data / "bands" / "salinas_a.npz")
    classes = np.unique(stored["labels"], return_inverse=True)[1] - 1
    yield Scan("Salinas-A", stored["image"], classes, is_kept_aside=False)


def shaded_phantoms(data: Path) -> Iterator[Scan]:
    """The phantoms under a field of 0.6 to 1.4, with noise of 4, 10 and 20 levels."""
    rng = np.random.default_rng(1)
    for name, clean, classes in phantoms(data, 1):
        for deviation in 4, 10, 20:
            image = rng.normal(clean * smooth_field(clean.shape, 0.4, rng), deviation)
            yield Scan(name, image, classes, is_kept_aside=False)


def weakly_shaded_phantoms(data: Path) -> Iterator[Scan]:
    """Under a field of 0.85 to 1.15 with noise of 15, and of 0.75 to 1.25 with noise of 25."""
    rng = np.random.default_rng(3)
    for name, clean, classes in phantoms(data, 3):
        for depth, deviation in (0.15, 15), (0.25, 25):
            image = rng.normal(clean * smooth_field(clean.shape, depth, rng), deviation)
            yield Scan(name, image, classes, is_kept_aside=True)


def enlarged_phantoms(data: Path) -> Iterator[Scan]:
    """Three levels 55 apart in noise of 25, enlarged 2 to 8 times by three interpolations."""
    rng = np.random.default_rng(0)
    for zoom, order in itertools.product((2, 3, 4, 5, 6, 8), (0, 1, 3)):
        classes = ndimage.gaussian_filter(rng.normal(size=(3, 80, 80)), (0, 7, 7)).argmax(axis=0)
        small = rng.normal(70 + 55 * classes, 25)
        image = ndimage.zoom(small, zoom, order=order, grid_mode=True, mode="nearest")
        enlarged = classes.repeat(zoom, 0).repeat(zoom, 1)
        yield Scan(f"enlarged {zoom}", image, enlarged, is_kept_aside=True)


def close_levels(data: Path) -> Iterator[Scan]:
    """Terraces of 5 to 8 levels from 40 to 190, under a field of 0.6 to 1.4, with noise of 3."""
    rng = np.random.default_rng(1)
    for index in range(24):
        count = 5 + index // 6
        heights = ndimage.gaussian_filter(rng.normal(size=(256, 256)), rng.uniform(9, 14))
        classes = np.digitize(heights, np.quantile(heights, np.arange(1, count) / count))
        lit = np.linspace(40, 190, count)[classes] * smooth_field(classes.shape, 0.4, rng)
        yield Scan(f"terraces {index}", rng.normal(lit, 3), classes, is_kept_aside=False)


def speckled_phantoms(data: Path) -> Iterator[Scan]:
    """One-look speckle on 2 to 4 levels, each three times the last."""
    rng = np.random.default_rng(0)
    for index in range(9):
        classes = blobs(2 + index // 3, rng)
        image = rng.exponential(10 * 3.0**classes).astype(np.float32)
        yield Scan(f"speckle {index}", image, classes, _is_kept_aside(index))
