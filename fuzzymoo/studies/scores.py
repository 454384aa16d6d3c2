"""The measures by which runs are compared, and scoring a run's labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.metrics.scores import score_segmentation

# Which is better. Multiplied by its sign, any score is a loss.
LOWER = 1
HIGHER = -1


_SSIM_WINDOW = 7  # scikit-image's default.
_PERFECT_PSNR = 100.0  # In place of infinity, which has no mean and no JSON.


class Score(NamedTuple):
    """How a measure is named, ranked and rounded."""

    title: str
    sign: int
    decimals: int | None = None
    """None for a measure whose size depends on the problem."""


LABEL_SCORES = {
    "accuracy": Score("accuracy", HIGHER, 4),
    "ari": Score("ARI", HIGHER, 4),
    "nmi": Score("NMI", HIGHER, 4),
    "dice": Score("Dice", HIGHER, 4),
    "iou": Score("IoU", HIGHER, 4),
    "pri": Score("PRI", HIGHER, 4),
    "vi": Score("VI", LOWER, 3),
    "covering": Score("covering", HIGHER, 4),
    "psnr": Score("PSNR", HIGHER, 2),
    "ssim": Score("SSIM", HIGHER, 4),
}
SCORES = {
    "energy": Score("energy", LOWER),
    "value": Score("value", LOWER),
    "hypervolume": Score("hypervolume", HIGHER),
    "igd_plus": Score("IGD+", LOWER),
    **LABEL_SCORES,
    "evaluations": Score("evaluations", LOWER, 0),
    "seconds": Score("seconds", LOWER),
}
TABLE_SCORES = "accuracy", "ari", "nmi"


def score_run(labels: np.ndarray, truth: ArrayLike | None, image: Data | None) -> dict[str, float]:
    """Every score that the truth and the image allow. `truth` may stack several people's."""
    scores = {}
    if truth is not None:
        scores = score_segmentation(np.reshape(truth, (-1, labels.size)), labels.ravel())
    if image is None:
        return {name: scores[name] for name in TABLE_SCORES if name in scores}
    return scores | _fidelity(labels.reshape(image.values.shape[:3]), image)


def _fidelity(labels: np.ndarray, image: Data) -> dict[str, float]:
    """PSNR and SSIM between the image, and the image with each pixel at its cluster's mean."""
    from skimage.metrics import structural_similarity

    inside = np.ones(labels.shape, bool) if image.weights is None else image.weights.astype(bool)
    clusters = labels[inside].astype(np.intp) + 1  # Pixels in no cluster form one of their own.
    sizes = np.maximum(np.bincount(clusters), 1)
    low, high = _value_range(image.values, inside)
    long_axes = tuple(side for side in labels.shape if side >= _SSIM_WINDOW)
    has_windows = np.prod(long_axes) == labels.size > 1
    squared_errors = []
    similarities = []
    for channel in np.moveaxis(image.values, -1, 0):
        levels = (channel[inside] - low) / (high - low)
        means = (np.bincount(clusters, levels) / sizes)[clusters]
        squared_errors.append(np.mean((levels - means) ** 2))
        if has_windows:
            pair = np.zeros((2, *labels.shape), np.float32)
            pair[0][inside] = levels
            pair[1][inside] = means
            _, local = structural_similarity(*pair.reshape(2, *long_axes), data_range=1, full=True)
            away_from_edges = (slice(_SSIM_WINDOW // 2, -(_SSIM_WINDOW // 2)),) * len(long_axes)
            counted = local[away_from_edges][inside.reshape(long_axes)[away_from_edges]]
            similarities += [counted.mean(dtype=float)] if counted.size else []
    error = max(float(np.mean(squared_errors)), 10 ** (-_PERFECT_PSNR / 10))
    scores = {"psnr": float(-10 * np.log10(error))}
    return scores | ({"ssim": float(np.mean(similarities))} if similarities else {})


def _value_range(values: np.ndarray, inside: np.ndarray) -> tuple[float, float]:
    """0 to 255 for 8 bits, 0 to 1 for floats that lie there, and otherwise the image's own."""
    if values.dtype == np.uint8:
        return 0.0, 255.0
    pixels = values[inside]
    low, high = float(pixels.min()), float(pixels.max())
    if values.dtype.kind == "f" and low >= 0 and high <= 1:
        return 0.0, 1.0
    return low, high if high > low else low + 1
