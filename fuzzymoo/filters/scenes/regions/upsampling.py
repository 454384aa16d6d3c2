"""Enlarging a map of parts so that its regions' edges follow an image's at full size."""

import math

import numpy as np

from fuzzymoo.filters.scenes.images import resized

_REACH = 2  # Coarse pixels. The nearest are mixed at an edge, so the pure ones beyond must vote.
_LIKENESS = 0.25  # Tuned: of the mean squared difference in colour from the voters.
_MOST_AT_ONCE = 50_000


def follow_edges(
    parts: np.ndarray, regions: np.ndarray, planes: np.ndarray, noise: float
) -> np.ndarray:
    """Enlarge by doublings. Near an edge, coarse pixels of like colour vote on each fine one.

    This is joint bilateral upsampling (Kopf and others, 2007), of labels.

    Parameters
    ----------
    parts : ndarray of int
        A small map of the whole image.
    regions : ndarray of int
        The region of each part.
    planes : ndarray of shape (planes, rows, columns)
        The image.
    noise : float
        Its deviation. Smaller differences in colour say little.

    Returns
    -------
    ndarray of shape (rows, columns)
        The part that each pixel is in, or takes its region from.
    """
    shape = np.array(planes.shape[1:])
    growth = shape / parts.shape
    if not np.ptp(regions):
        return _nearest(parts, planes.shape[1:])
    if growth.max() <= 1:
        parts = _nearest(parts, planes.shape[1:])
        coarse = planes
    elif growth.max() > 2.5:
        between = tuple(np.maximum(shape // 2, parts.shape).tolist())
        coarse = resized(planes, between)
        parts = follow_edges(parts, regions, coarse, noise / 2)
    else:
        coarse = resized(planes, parts.shape)

    enlarged = _nearest(parts, planes.shape[1:])
    beside = _beside_an_edge(regions[parts])
    doubtful = np.flatnonzero(_nearest(beside, enlarged.shape))
    before = enlarged.flat[doubtful]
    for batch in np.array_split(doubtful, math.ceil(len(doubtful) / _MOST_AT_ONCE) or 1):
        rows, columns = np.divmod(batch, enlarged.shape[1])
        enlarged[rows, columns] = _vote(rows, columns, parts, regions, coarse, planes, noise)
    # A thin region can be outvoted everywhere. It then stays where it was.
    survivors = np.r_[parts[~beside], enlarged.flat[doubtful]]
    is_lost = np.bincount(regions[survivors], minlength=regions.max() + 1)[regions[before]] == 0
    enlarged.flat[doubtful[is_lost]] = before[is_lost]
    return enlarged


def _nearest(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    for axis, length in enumerate(shape):
        sources = (2 * np.arange(length) + 1) * values.shape[axis] // (2 * length)
        values = values.take(sources, axis)
    return values


def _beside_an_edge(labels: np.ndarray) -> np.ndarray:
    beside = np.zeros(labels.shape, bool)
    for marks, each in (beside, labels), (beside.T, labels.T):
        differs = each[1:] != each[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    return beside


def _vote(
    rows: np.ndarray,
    columns: np.ndarray,
    parts: np.ndarray,
    regions: np.ndarray,
    coarse: np.ndarray,
    fine: np.ndarray,
    noise: float,
) -> np.ndarray:
    """For each of these fine pixels, the part of the likest voter in the winning region."""
    steps = np.arange(-_REACH, _REACH + 1)
    places = []
    squares = []
    for at, small, large in zip((rows, columns), parts.shape, fine.shape[1:], strict=True):
        middle = (at[:, None] + 0.5) * small / large - 0.5
        near = (np.rint(middle).astype(np.intp) + steps).clip(0, small - 1)
        places.append(near)
        squares.append(np.square(near - middle, dtype=np.float32))
    size = len(rows), len(steps) ** 2
    voters = (places[0][:, :, None] * parts.shape[1] + places[1][:, None]).reshape(size)
    distances = (squares[0][:, :, None] + squares[1][:, None]).reshape(size)

    differences = np.zeros(size, np.float32)
    for small, large in zip(coarse, fine, strict=True):
        differences += np.square(small.take(voters) - large[rows, columns, None])
    tolerance = _LIKENESS * differences.mean(axis=1, keepdims=True) + 8 * len(fine) * noise**2
    weights = np.exp(-differences / (tolerance + 1e-9) - distances / _REACH**2)

    choices = regions[parts].take(voters)
    pixel = np.arange(len(rows))
    n_regions = int(regions.max()) + 1
    ballots = (pixel[:, None] * n_regions + choices).ravel()
    votes = np.bincount(ballots, weights.ravel(), len(rows) * n_regions).reshape(-1, n_regions)
    is_winner = choices == votes.argmax(axis=1)[:, None]
    return parts.take(voters[pixel, np.where(is_winner, weights, -1).argmax(axis=1)])
