"""Agglomerative clustering of a texture image's cells, and the odds that it should stop."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.cluster.vq import vq

from fuzzymoo.filters.scenes.images import blurred
from fuzzymoo.filters.scenes.texture.gabor import anisotropy, spectral_distance
from fuzzymoo.filters.scenes.texture.potts import Moments, core_weights, potts_labels

# Tuned on two thirds of the Outex mosaics, and on mosaics cut from them. Lengths are in cells.
_AXES = 12
_WINDOW_BLUR = 2.5
_LAG = 6  # Windows this far apart share few pixels, but mostly one texture.
_CALM_SHARE = 0.75
_SHRINKAGE = 0.1
_LEAST_VARIANCE = 1e-3  # A drawn pattern has none, and its every blemish would be a cluster.
_FIRST_CLUSTERS = 20
_FEWEST_CELLS = 150  # For each of them.
_MOST_SAMPLED = 4000
_PLAIN_COLOURS = (1.6, 0.8, 0.8)  # In tens of CIELab: steps that no single texture had.
_SHORTLIST = 4
_FEW_CROSSINGS = 20  # Clusters that hardly touch are judged by their means.
_NOISY = (0.04, 0.1)  # Deviations, of white: from what a fine texture shows, to plain noise.
_LEAST_CORE = 25
_CORELESS_ODDS = -3.4  # Log odds that stay below 0 in any noise.


class Cue(NamedTuple):
    """One term of the log odds that two clusters differ: weight x log(value, clipped)."""

    weight: float
    least: float
    most: float


# A logistic regression over the merges in 500 images of Outex's, AITEX's, scikit-image's and drawn
# textures. The weight of colour was set by hand.
_CUES = {
    "separation": Cue(4.1, 0.001, 40),
    "step": Cue(1.75, 0.001, 250),
    "spectral distance": Cue(1.65, 0.001, 0.15),
    "variance distance": Cue(1.8, 0.001, 0.6),
    "colour distance": Cue(3.0, 1, 10),
    "anisotropy": Cue(-2.9, 0.005, 0.08),
    "core share": Cue(6.2, 0.001, 0.7),
    "relative area": Cue(11.6, 1.1, 2),
}
_INTERCEPT = -22.0
_NOISE_ODDS = 1.7  # Noise hides differences, so one that still shows is likelier to be real.


class Partition(NamedTuple):
    """One step of the agglomeration."""

    labels: np.ndarray
    """Of the cells."""
    n_clusters: int
    log_odds: float
    """That even its most alike two clusters are different textures."""


def slow_axes(features: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Slow feature analysis: the axes that vary most over the image, for how little they do nearby.

    Parameters
    ----------
    features : ndarray of shape (features, rows, columns)
    mask : ndarray of bool

    Returns
    -------
    ndarray of shape (axes, features)
        Scaled so that one texture's windows have a deviation of about 1 along each.
    """
    smooth = np.moveaxis(blurred(features, _WINDOW_BLUR), 0, -1)
    steps = np.concatenate(
        [(smooth[far] - smooth[near])[mask[far] & mask[near]] for near, far in _lagged(mask)]
    )
    steps = _sample(steps, 4 * _MOST_SAMPLED).astype(float)
    identity = np.eye(len(features))
    within = identity
    calm = steps
    for _ in range(3 if len(steps) else 0):  # The other steps cross from one texture to another.
        within = calm.T @ calm / (2 * len(calm))
        within += identity * (_SHRINKAGE * within.diagonal().mean() + _LEAST_VARIANCE)
        sizes = (steps @ np.linalg.inv(within) * steps).sum(axis=1)
        calm = steps[sizes <= np.quantile(sizes, _CALM_SHARE)]
    overall = np.cov(_sample(smooth[mask], 2 * _MOST_SAMPLED).T, bias=True)
    return linalg.eigh(overall, within)[1].T[::-1][:_AXES].astype(np.float32)


def _sample(rows: np.ndarray, most: int) -> np.ndarray:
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
        self.features = _rows(features)
        self.squares = np.square(self.features)
        self.mask = mask
        self.n_colours = n_colours
        self.axes = slow_axes(features, mask)
        self.middle = features[:, mask].mean(axis=1)
        self.planes = np.tensordot(self.axes, features - self.middle[:, None, None], 1)
        self.rows = _rows(self.planes)
        self.windows = _rows(blurred(self.planes, _WINDOW_BLUR))

    def moments(self, labels: np.ndarray, count: int) -> Moments:
        """Of the unsmoothed cells in each cluster."""
        return Moments.of(self.rows, labels.ravel(), self.mask.ravel(), count, _LEAST_VARIANCE)

    def agglomerate(self, noise: float) -> list[Partition]:
        """Every step, from many clusters to one. `noise` is the deviation of the image's."""
        from_noise = _NOISE_ODDS * float(np.interp(noise, _NOISY, (0, 1)))
        labels = self._refitted(self._refitted(self.k_means(_FIRST_CLUSTERS, _FEWEST_CELLS)))
        steps = []
        while (count := int(labels.max()) + 1) > 1:
            (kept, gone), log_odds = self._most_alike(labels, count)
            steps.append(Partition(labels, count, log_odds + from_noise))
            labels = self._refitted(np.where(labels == gone, kept, labels))
        return [*steps, Partition(labels, 1, np.inf)]

    def k_means(self, count: int, fewest_cells: int) -> np.ndarray:
        """A few steps from random cells: it need only cut every texture somewhere."""
        sample = _sample(self.windows[self.mask.ravel()], _MOST_SAMPLED)
        centers = sample[: np.clip(self.mask.sum() // fewest_cells, 2, count)]
        for _ in range(12):
            members = np.eye(len(centers), dtype=np.float32)[vq(sample, centers)[0]]
            members = members[:, members.any(axis=0)]
            centers = members.T @ sample / members.sum(axis=0)[:, None]
        return self._renumbered(vq(self.windows, centers)[0].reshape(self.mask.shape))

    def _refitted(self, labels: np.ndarray) -> np.ndarray:
        labels = self._renumbered(labels)
        if (count := labels.max() + 1) == 1:
            return labels
        likelihoods = self.moments(labels, count).densities().log_likelihoods(self.planes)
        return self._renumbered(potts_labels(likelihoods * self.mask, labels, sweeps=2))

    def _renumbered(self, labels: np.ndarray) -> np.ndarray:
        is_used = np.bincount(labels[self.mask], minlength=labels.max() + 1) > 0
        return np.maximum(np.cumsum(is_used) - 1, 0)[labels]

    def _most_alike(self, labels: np.ndarray, count: int) -> tuple[np.ndarray, float]:
        """The pair to merge next, and the log odds that they are different textures."""
        pairs = np.array(np.triu_indices(count, 1))
        cues = self._cues(labels, count, pairs)
        terms = [
            cue.weight * np.log(cues[name].clip(cue.least, cue.most)) for name, cue in _CUES.items()
        ]
        log_odds = _INTERCEPT + np.sum(terms, axis=0)
        # The edge between two colours is a texture of its own, but it has no core.
        has_core = cues["core area"] >= _LEAST_CORE
        log_odds = np.where(has_core, log_odds, np.minimum(log_odds, _CORELESS_ODDS))
        # The odds were learnt on plausible pairs, so a cost like Ward's makes a shortlist of those.
        costs = cues["separation"] * cues["colour distance"].clip(1) * np.sqrt(cues["ward area"])
        shortlist = np.argsort(costs)[:_SHORTLIST]
        best = shortlist[log_odds[shortlist].argmin()]
        return pairs[:, best], float(log_odds[best])

    def _cues(self, labels: np.ndarray, count: int, pairs: np.ndarray) -> dict[str, np.ndarray]:
        """What speaks for or against each pair of clusters being one texture."""
        windows = Moments.of(
            self.windows, labels.ravel(), self.mask.ravel(), count, _LEAST_VARIANCE
        )
        areas = windows.sizes[pairs]
        members = (labels == np.arange(count)[:, None, None]) & self.mask
        shares = members.reshape(count, -1) / windows.sizes[:, None].astype(np.float32)
        variances = shares @ self.squares - np.square(shares @ self.features)
        spreads = np.log(variances[:, 2 * self.n_colours - 1 :].clip(0) + _LEAST_VARIANCE)

        cores = core_weights(members).reshape(count, -1)
        core_areas = cores.sum(axis=1)
        means = cores @ self.features / core_areas[:, None]
        gaps = np.subtract(*means[pairs])
        colour_gaps = gaps[:, : self.n_colours] / _PLAIN_COLOURS[: self.n_colours]
        return {
            "separation": windows.separation(*pairs),
            "step": np.square(self._steps(labels, shares @ self.rows)[*pairs]).sum(axis=1),
            "spectral distance": spectral_distance(gaps, self.n_colours),
            "variance distance": np.square(np.subtract(*spreads[pairs])).mean(axis=1) + 0.01,
            "colour distance": np.square(colour_gaps).sum(axis=1),
            "anisotropy": anisotropy(means, self.n_colours)[pairs].min(axis=0),
            "core area": core_areas[pairs].min(axis=0),
            "core share": core_areas[pairs].min(axis=0) / areas.min(axis=0),
            "relative area": areas.sum(axis=0) / windows.sizes.mean(),
            "ward area": areas.prod(axis=0) / areas.sum(axis=0),
        }

    def _steps(self, labels: np.ndarray, means: np.ndarray) -> np.ndarray:
        """The change just across each two clusters' border. A slow drift parts only their means."""
        sums = np.zeros((len(means), *means.shape))
        crossings = np.zeros((len(means), len(means), 1))
        cells = self.rows.reshape(*labels.shape, -1)
        for near, far in _lagged(labels):
            crosses = (labels[near] != labels[far]) & self.mask[near] & self.mask[far]
            sides = labels[near][crosses], labels[far][crosses]
            np.add.at(sums, sides, (cells[near][crosses] - cells[far][crosses]).astype(float))
            np.add.at(crossings, sides, 1.0)
        changes = sums - sums.swapaxes(0, 1) + _FEW_CROSSINGS * (means[:, None] - means)
        return changes / (crossings + crossings.swapaxes(0, 1) + _FEW_CROSSINGS)


def _rows(planes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(planes.reshape(len(planes), -1).T)
