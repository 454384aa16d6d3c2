"""The pictures of the experiments: from a data folder if it has them, and stand-ins otherwise."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import skimage.data
from scipy import ndimage
from scipy.io import loadmat
from skimage.color import rgb2gray
from skimage.filters import threshold_otsu
from skimage.util import img_as_ubyte

from fuzzymoo.imaging.io.read import read_image
from fuzzymoo.imaging.noise import add_noise
from fuzzymoo.studies.papers import drawn

_DEFECT_CROP = 128


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    pixels: np.ndarray
    """8-bit grey or colour."""
    truth: np.ndarray | None
    source: str

    def noisy(self, rng: np.random.Generator, kind: str, **levels: Any) -> "Picture":
        """With noise as in `add_noise`, and named after it."""
        pixels = add_noise(self.pixels, kind, random_state=rng, **levels)
        strength = " + ".join(f"{level:g}" for level in levels.values())
        return replace(self, name=f"{self.name}, {kind} {strength}", pixels=pixels)

    def in_grey(self) -> "Picture":
        """In grey. If it has no truth, Otsu's split of these clean pixels becomes the truth."""
        pixels = _grey(self.pixels)
        return replace(
            self, pixels=pixels, truth=_split(pixels) if self.truth is None else self.truth
        )


def generated(name: str, classes: np.ndarray, colours: object, grain: float = 0) -> Picture:
    return Picture(name, drawn.painted(classes, colours, grain), classes, "generated")


def four_levels() -> Picture:
    return generated("shapes", drawn.shapes(), [30, 95, 160, 225])


class Gallery:
    """Looks for each file by name, at any depth under `folder`."""

    def __init__(self, folder: Path | None) -> None:
        if folder is not None and not folder.is_dir():
            raise ValueError(f"{folder} is not a folder")
        self.folder = folder
        self.sought: dict[tuple[str, ...], list[Path]] = {}

    def _find(self, *names: str) -> list[Path]:
        """All of these files, or none."""
        found = [self.folder and min(self.folder.rglob(name), default=None) for name in names]
        self.sought[names] = [path for path in found if path] if all(found) else []
        return self.sought[names]

    def check_used(self) -> None:
        if self.folder and not any(self.sought.values()):
            raise ValueError(
                f"{self.folder} has none of this paper's images, such as "
                f"{' with '.join(next(iter(self.sought)))}: give no folder to use stand-ins"
            )

    def berkeley(self, number: str, stand_in: str) -> Picture:
        """A grey photograph. Each person's segments count as dark or bright, and they vote."""
        if not (files := self._find(f"{number}.jpg", f"{number}.mat")):
            pixels = getattr(skimage.data, stand_in)()
            source = f"stand-in for Berkeley {number}, from scikit-image"
            return Picture(stand_in, pixels, None, source).in_grey()
        grey = _grey(read_image(files[0]).data)
        drawings = [_of_same_size(files[1], each, grey) for each in _drawings(files[1])]
        votes = [_split(ndimage.mean(grey, segments, segments)) for segments in drawings]
        truth = (np.mean(votes, axis=0) > 0.5).astype(int)
        return Picture(number, grey, truth, f"Berkeley, {files[0].name}")

    def batik(self, motif: str, stand_in: Picture) -> Picture:
        if not (files := self._find(f"batik_{motif}.jpg")):
            return replace(stand_in, source=f"stand-in for the {motif} batik, generated")
        return Picture(motif, read_image(files[0]).data, None, f"batik, {files[0].name}")

    def fabric(self, sample: str, stand_in: str) -> Picture:
        """A square around an AITEX sample's defect, with its mask as the truth."""
        if not (files := self._find(f"{sample}.png", f"{sample}_mask.png")):
            source = f"stand-in for AITEX {sample}, generated"
            return Picture(stand_in, *drawn.fabric(stand_in), source)
        grey, mask = (_grey(read_image(file).data) for file in files)
        defect = _split(_of_same_size(files[1], mask, grey))
        places = np.argwhere(defect)
        corner = places[len(places) // 2] - _DEFECT_CROP // 2
        y, x = np.minimum(corner, np.subtract(grey.shape, _DEFECT_CROP)).clip(0)
        crop = np.s_[y : y + _DEFECT_CROP, x : x + _DEFECT_CROP]
        return Picture(sample, grey[crop], defect[crop], f"AITEX, {files[0].name}")


def _grey(pixels: np.ndarray) -> np.ndarray:
    return img_as_ubyte(rgb2gray(pixels) if pixels.ndim == 3 else pixels)


def _split(grey: np.ndarray) -> np.ndarray:
    return (grey > threshold_otsu(grey)).astype(int)


def _drawings(path: Path) -> list[np.ndarray]:
    try:
        return [person["Segmentation"][0, 0] for person in loadmat(path)["groundTruth"][0]]
    except Exception as error:  # SciPy's reader raises many kinds.
        raise ValueError(f"{path} is not a BSDS500 ground-truth file: {error!r}") from error


def _of_same_size(path: Path, truth: np.ndarray, grey: np.ndarray) -> np.ndarray:
    if truth.shape != grey.shape:
        raise ValueError(f"{path} has shape {truth.shape}, but its image has {grey.shape}")
    if np.ptp(truth) == 0:
        raise ValueError(f"{path} marks only one region")
    return truth
