"""From too many classes of texture down to one, merging the least distinct pair at each step."""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.cluster.vq import vq

from fuzzymoo.filters.scenes.images import blurred
from fuzzymoo.filters.scenes.texture.potts import ClassMoments, core_weights, smoothed_labels

# Tuned on two thirds of the Outex mosaics, and on mosaics cut from them. Lengths are in cells.
_AXES = 12
_NEAR_BLUR = 2.5
_WIDE_BLUR = 4.0
_LAG = 6  # Windows this far apart share few pixels, but mostly one texture.
_CALM_SHARE = 0.75
_SHRINKAGE = 0.1
_LEAST_VARIANCE = 1e-3  # A drawn pattern has none, and its every blemish would be a class.
_FIRST_CLASSES = 20
_FEWEST_CELLS = 150  # For each of them.
_MOST_SAMPLED = 4000
# The power of each of `Cells._cues`: in choosing the pair to merge, and in the odds against it.
_ORDER = {"separation": 1.0, "colour step": 1.5, "smaller": 0.27, "both": 0.35, "enclosure": -0.5}
_AMPLE_SEPARATION = 70
_STOP = {  # With the value beyond which each says no more.
    "separation": (2.7, _AMPLE_SEPARATION),
    "step": (1.7, 250),
    "colour step": (6.0, 10),
    "spectra": (1.8, math.inf),
    "core": (3.7, 3000),
    "enclosure": (-3.4, math.inf),
    "image": (-3.2, 128 * 128),
}
_EVEN_ODDS = 7.2
# In a clean image, it counts that the classes' cores are further apart than their borders are.
_CORES_POWER = 1.35
_AMPLE_CORE_SEPARATION = 300
_CORES_ODDS = 0.7
# In a noisy one, differences are hidden, so one that still shows is likelier to be real.
_NOISE_ODDS = 5.0
_NOISY = (0.04, 0.1)  # Deviations, of white: from what a fine texture shows, to plain noise.
_LEAST_CORE = 25
_SMALLEST_PICTURE = 30 * 30
_PLAIN_COLOUR = 1.6  # In tens of CIELab. No single texture in tuning had so large a step.
_SAME_SPECTRUM = 0.003
_TOUCHING = 0.3
_FEW_CROSSINGS = 20  # Classes that hardly touch are judged by their means.


class Grouping(NamedTuple):
    """One step on the way down."""

    labels: np.ndarray
    """Of the cells."""
    n_classes: int
    distinctness: float
    """The log odds that even its most alike two classes are different textures."""


def slow_axes(features: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The mixtures of features that vary most over the image, for how little they do nearby.

    Parameters
    ----------
    features : ndarray of shape (features, rows, columns)
    mask : ndarray of bool

    Returns
    -------
    ndarray of shape (axes, features)
        Scaled so that one texture's windows have a deviation of about 1 along each.
    """
    smooth = np.moveaxis(blurred(features, _NEAR_BLUR), 0, -1)
    steps = np.concatenate(
        [(smooth[far] - smooth[near])[mask[far] & mask[near]] for near, far in _lagged(mask)]
    )
    steps = _thinned(steps, 4 * _MOST_SAMPLED).astype(float)
    identity = np.eye(len(features))
    within = identity
    calm = steps
    for _ in range(3 if len(steps) else 0):  # The other steps cross from one texture to another.
        within = calm.T @ calm / (2 * len(calm))
        within += identity * (_SHRINKAGE * within.diagonal().mean() + _LEAST_VARIANCE)
        sizes = (steps @ np.linalg.inv(within) * steps).sum(axis=1)
        calm = steps[sizes <= np.quantile(sizes, _CALM_SHARE)]
    overall = np.cov(_thinned(smooth[mask], 2 * _MOST_SAMPLED).T, bias=True)
    return linalg.eigh(overall, within)[1].T[::-1][:_AXES].astype(np.float32)


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.random.default_rng(0).permutation(len(rows))[:most]]


def _lagged(cells: np.ndarray) -> list[tuple[tuple[slice, slice], tuple[slice, slice]]]:
    """Indices of the pairs of cells that are a lag apart, down and then across."""
    lag = min(_LAG, max(max(cells.shape) // 4, 1))
    near = slice(None, -lag)
    far = slice(lag, None)
    every = slice(None)
    return [((near, every), (far, every)), ((every, near), (every, far))]


class Cells:
    """An image's cells, along its slow axes.

    Parameters
    ----------
    features : ndarray of shape (features, rows, columns)
    mask : ndarray of bool
    n_colours : int
        How many of the first features are colours.
    """

    def __init__(self, features: np.ndarray, mask: np.ndarray, n_colours: int) -> None:
        self.bands = _rows(features[n_colours:])
        self.n_colours = n_colours
        self.mask = mask
        self.axes = slow_axes(features, mask)
        self.middle = features[:, mask].mean(axis=1)
        self.planes = np.tensordot(self.axes, features - self.middle[:, None, None], 1)
        self.own = _rows(self.planes)
        self.with_colours = np.hstack([_rows(features[:n_colours]), self.own])
        self.near = _rows(blurred(self.planes, _NEAR_BLUR))
        self.wide = _rows(blurred(self.planes, _WIDE_BLUR))

    def moments(self, labels: np.ndarray, count: int) -> ClassMoments:
        """Of the unsmoothed cells in each class."""
        return ClassMoments.of(self.own, labels.ravel(), self.mask.ravel(), count, 1e-3)

    def groupings(self, noise: float) -> list[Grouping]:
        """Every step, from many classes to one. `noise` is the deviation of the image's."""
        noisiness = float(np.interp(noise, _NOISY, (0, 1)))
        labels = self._refitted(self._refitted(self._first_labels()))
        steps = []
        while labels.max() > 0:
            kept, gone, distinctness = self._most_alike(labels, noisiness)
            steps.append(Grouping(labels, int(labels.max()) + 1, distinctness))
            labels = self._refitted(np.where(labels == gone, kept, labels))
        return [*steps, Grouping(labels, 1, np.inf)]

    def _first_labels(self) -> np.ndarray:
        """A few steps of k-means from random cells: it need only cut every texture somewhere."""
        sample = _thinned(self.near[self.mask.ravel()], _MOST_SAMPLED)
        centers = sample[: np.clip(self.mask.sum() // _FEWEST_CELLS, 2, _FIRST_CLASSES)]
        for _ in range(12):
            members = np.eye(len(centers), dtype=np.float32)[vq(sample, centers)[0]]
            members = members[:, members.any(axis=0)]
            centers = members.T @ sample / members.sum(axis=0)[:, None]
        return vq(self.near, centers)[0].reshape(self.mask.shape)

    def _refitted(self, labels: np.ndarray) -> np.ndarray:
        labels = self._renumbered(labels)
        if (count := labels.max() + 1) == 1:
            return labels
        columns = self.planes.reshape(len(self.planes), -1)
        evidence = self.moments(labels, count).densities().evidence(columns)
        evidence = evidence.reshape(count, *labels.shape) * self.mask
        return self._renumbered(smoothed_labels(evidence, labels, sweeps=2))

    def _renumbered(self, labels: np.ndarray) -> np.ndarray:
        is_used = np.bincount(labels[self.mask], minlength=labels.max() + 1) > 0
        return np.maximum(np.cumsum(is_used) - 1, 0)[labels]

    def _most_alike(self, labels: np.ndarray, noisiness: float) -> tuple[int, int, float]:
        """The pair to merge next, and the log odds that they are different textures."""
        first, second = np.triu_indices(labels.max() + 1, 1)
        logs = {name: np.log(cue + 1e-6) for name, cue in self._cues(labels, first, second).items()}
        pair = np.argmin(sum(power * logs[name] for name, power in _ORDER.items()))
        odds = -_EVEN_ODDS
        for name, (power, ample) in _STOP.items():
            odds += power * min(logs[name][pair], math.log(ample))
        of_cores = min(logs["core separation"][pair], math.log(_AMPLE_CORE_SEPARATION))
        of_all = min(logs["separation"][pair], math.log(_AMPLE_SEPARATION))
        odds += (1 - noisiness) * (_CORES_POWER * (of_cores - of_all) - _CORES_ODDS)
        odds += noisiness * _NOISE_ODDS
        # The edge between two colours is a texture of its own, but it has no interior.
        has_interior = _STOP["core"][0] * (logs["core"][pair] - math.log(_LEAST_CORE))
        return first[pair], second[pair], float(min(odds, has_interior))

    def _cues(
        self, labels: np.ndarray, first: np.ndarray, second: np.ndarray
    ) -> dict[str, np.ndarray]:
        """What speaks for or against each pair of classes being one texture."""
        count = labels.max() + 1
        mask = self.mask.ravel()
        windows = ClassMoments.of(self.near, labels.ravel(), mask, count, 1e-3)
        sizes = windows.sizes
        smaller = np.where(sizes[first] < sizes[second], first, second)
        members = (labels.ravel() == np.arange(count)[:, None]) & mask
        cores = members * core_weights(labels, self.mask).ravel()
        deep = ClassMoments.of(self.near, labels.ravel(), cores.sum(axis=0), count, 0.1)
        bands = cores @ self.bands / deep.sizes[:, None]
        means = members.astype(np.float32) @ self.with_colours / sizes[:, None]
        steps = np.square(self._steps(labels, means)[first, second])
        borders = self._borders(labels, count)
        return {
            "separation": windows.separation(first, second),
            "core separation": deep.separation(first, second),
            "step": steps[:, self.n_colours :].sum(axis=1),
            "colour step": np.maximum(steps[:, : self.n_colours].sum(axis=1) / _PLAIN_COLOUR**2, 1),
            "spectra": np.square(bands[first] - bands[second]).mean(axis=1) + _SAME_SPECTRUM,
            "core": np.minimum(deep.sizes[first], deep.sizes[second]),
            "smaller": sizes[smaller],
            "both": sizes[first] + sizes[second],
            "enclosure": _TOUCHING + borders[first, second] / (borders.sum(axis=1)[smaller] + 1),
            "image": np.full(len(first), max(sizes.sum(), _SMALLEST_PICTURE)),
        }

    def _borders(self, labels: np.ndarray, count: int) -> np.ndarray:
        """The length of the border between each two classes."""
        labels = np.where(self.mask, labels, count)
        keys = [(each[1:] * (count + 1) + each[:-1]).ravel() for each in (labels, labels.T)]
        tally = np.bincount(np.concatenate(keys), minlength=(count + 1) ** 2)
        lengths = tally.reshape(count + 1, -1)[:count, :count] * (1 - np.eye(count))
        return lengths + lengths.T

    def _steps(self, labels: np.ndarray, means: np.ndarray) -> np.ndarray:
        """The change just across each two classes' border. Shading parts means, but has no step."""
        sums = np.zeros((len(means), *means.shape))
        crossings = np.zeros((len(means), len(means), 1))
        cells = self.with_colours.reshape(*labels.shape, -1)
        for near, far in _lagged(labels):
            crosses = (labels[near] != labels[far]) & self.mask[near] & self.mask[far]
            sides = labels[near][crosses], labels[far][crosses]
            np.add.at(sums, sides, (cells[near][crosses] - cells[far][crosses]).astype(float))
            np.add.at(crossings, sides, 1.0)
        changes = sums - sums.swapaxes(0, 1) + _FEW_CROSSINGS * (means[:, None] - means)
        return changes / (crossings + crossings.swapaxes(0, 1) + _FEW_CROSSINGS)


def _rows(planes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(planes.reshape(len(planes), -1).T)
