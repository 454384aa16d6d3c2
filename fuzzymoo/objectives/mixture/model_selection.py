"""Model selection by BIC: the mixture that describes a sample, and the valleys within it."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fuzzymoo.common.progress import report
from fuzzymoo.objectives.data.kmeans_starts import draw_rows, k_means, k_means_passes
from fuzzymoo.objectives.data.nearest_centers import cell_means, nearest_centers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids, ellipsoid_membership
from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters
from fuzzymoo.objectives.mixture.agglomerative_em import AgglomerativeEM, FittedMixture, cost_of
from fuzzymoo.objectives.mixture.jittered_sample import Sample
from fuzzymoo.objectives.mixture.principal_axes import leading_axes, like_units
from fuzzymoo.objectives.mixture.priors import Family
from fuzzymoo.objectives.mixture.valleys import Valley, find_valleys

SURE = 5.0
"""A valley with this much evidence is beyond doubt. Tuned."""

MOST_COMPONENTS = 1000
"""It bounds the time."""

# All tuned.
_CROWDED = 0.6  # If this share of the components stay, they may have been too few;
_FULL = 0.9  # and if this share of `_MANY` stay, they were.
_MANY = 50
_GROWTH = 3
_FEW_REFUTED = 0.15
_BLOB_ROWS = 20  # With fewer rows each, any components have valleys between them.
_EVEN = 1.95  # Derived: the Kolmogorov-Smirnov statistic's 0.1% point.


class _Search(NamedTuple):
    best: FittedMixture
    membership: np.ndarray


class ModelSelection:
    """The mixture of a sample that has the best BIC, and its valleys. Each is found on demand.

    Parameters
    ----------
    sample : Sample
    n_peaks : callable
        Gives the number of peaks that the neighbour graph shows, or None if it can't say.

    Attributes
    ----------
    em : AgglomerativeEM
        It holds the sample's rows, on their principal axes if they are wide.
    search_passes : int
        What finding the mixture has cost; 0 until it is asked for.
    """

    def __init__(self, sample: Sample, n_peaks: Callable[[], int | None]) -> None:
        self._n_peaks = n_peaks
        rows = leading_axes(sample.rows)
        rows = rows[:, np.fmax.reduce(rows) > np.fmin.reduce(rows)]
        order = _neighbours_together(rows)
        self.sample = sample.in_rows(order)
        rows = rows[order]
        self.em = AgglomerativeEM(Points(rows, np.ones(len(rows))))
        rows = self.em.rows
        self._filled = np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)
        self.search_passes = 0
        self._in_like_units = Points(rows / like_units(self._filled), np.ones(len(rows)))

    @functools.cached_property
    def _search(self) -> _Search:
        """Start with far more components than are likely, and with more if they prove too few."""
        n, d = self._filled.shape
        rng = np.random.default_rng(0)
        most = min(max(n // 3, 2), MOST_COMPONENTS, n)
        count = min(_first_count(n, d, self._n_peaks()), most)
        before = self.em.passes
        while True:
            report(f"Looking for up to {count} groups")
            mixtures = self.em.path(self.k_means(count, rng, tries=1), Family())
            best = min(mixtures, key=cost_of)
            if count == most or not self._is_crowded(best, count):
                break
            count = min(_GROWTH * count, most)
        roomy = 1.3 * best.count + 4  # Tuned: a tied mixture needs more components.
        start = min(mixtures, key=lambda mixture: abs(mixture.count - roomy))
        mixtures += self.em.path(start.groups, Family(tied=True), to_beat=best.cost)
        best = self.em.polish(min(mixtures, key=cost_of))
        membership = self.em.membership(best)
        self.search_passes = self.em.passes - before
        return _Search(best, membership)

    def _is_crowded(self, mixture: FittedMixture, started_with: int) -> bool:
        """Whether most of the components stayed, and as groups of their own."""
        if mixture.count < _CROWDED * started_with:
            return False
        if mixture.count > _FULL * started_with > _MANY:
            return True
        valleys = self.valleys_of(mixture)
        return sum(valley.evidence > 0 for valley in valleys) >= 0.5 * started_with - 1

    def valleys_of(self, mixture: FittedMixture) -> list[Valley]:
        """The valleys of any mixture of this sample, the surest first."""
        rows = _draw_empty_cells(self.em.rows, mixture.clusters)
        return find_valleys(rows, mixture.clusters, self.em.membership(mixture))

    def k_means(self, count: int, rng: np.random.Generator, tries: int) -> Scatters:
        """The groups of the best of a few k-means runs."""
        self.em.passes += k_means_passes(count, tries)
        view = self._in_like_units
        labels = nearest_centers(view, k_means(view, count, rng, tries)).labels
        return Scatters.of_labels(self._filled, labels, count)

    @property
    def mixture(self) -> FittedMixture:
        """The one with the best BIC."""
        return self._search.best

    @functools.cached_property
    def _completed(self) -> np.ndarray:
        return _draw_empty_cells(self.em.rows, self.mixture.clusters)

    @functools.cached_property
    def valleys(self) -> list[Valley]:
        """Those of `mixture`, the surest first."""
        return find_valleys(self._completed, self.mixture.clusters, self._search.membership)

    @property
    def are_like_blobs(self) -> bool:
        """Whether the components are tied and nearly all have a valley, so that none is filling."""
        refuted = sum(valley.evidence <= 0 for valley in self.valleys)
        are_filled = len(self._filled) >= _BLOB_ROWS * self.mixture.count
        return (
            self.mixture.family.tied and are_filled and refuted <= _FEW_REFUTED * len(self.valleys)
        )

    @property
    def is_uniform(self) -> bool:
        """Whether an even spread over the bounding box fits each column, and beats the mixture."""
        rows = self.em.rows
        frame = self.em.points.frame
        ranked = np.sort(self._completed, axis=0)
        lags = (ranked - ranked[0]) / np.ptp(ranked, axis=0) - np.linspace(0, 1, len(rows))[:, None]
        if abs(lags).max() * math.sqrt(len(rows)) > _EVEN:
            return False
        log_spans = np.log(frame.high - frame.low)
        return bool((~np.isnan(rows) @ log_spans).sum() < self.mixture.cost)

    @functools.cached_property
    def _is_inlier(self) -> np.ndarray:
        shares = self._search.membership.sum(axis=1)
        return shares >= min(0.5, np.median(shares))

    @property
    def inliers(self) -> np.ndarray:
        """The sample without its outliers, in at most 32 dimensions and with no empty cells."""
        return self._completed[self._is_inlier]

    @property
    def inlier_positions(self) -> np.ndarray:
        """Their places in the sample as it was first drawn."""
        return self.sample.positions[self._is_inlier]

    def between_valleys(self, count: int) -> np.ndarray:
        """Each inlier's group, once all but the surest `count` - 1 valleys are filled in."""
        group = np.arange(self.mixture.count)
        for valley in self.valleys[count - 1 :]:
            group[group == group[valley.component]] = group[valley.denser]
        components = self._search.membership[self._is_inlier].argmax(axis=1)
        return np.unique(group, return_inverse=True)[1][components]


def _first_count(n_rows: int, n_features: int, n_peaks: int | None) -> int:
    """Merging can only lower the count, so start well above any likely one. All tuned."""
    if n_peaks is None:
        wanted = max(24, int(math.sqrt(n_rows) * (4 / n_features if n_features > 1 else 0.5)))
    else:
        wanted = max(20, 2 * n_peaks + 8)
    return min(wanted, max(n_rows // 4, 2))


def _neighbours_together(rows: np.ndarray) -> np.ndarray:
    """An order in which each tile of rows lies near few components, so a pass can skip the rest."""
    cells = min(len(rows) // 48, 64)
    if cells < 4:
        return np.arange(len(rows))
    rows = rows / np.nanstd(rows, axis=0).clip(1e-100) ** 0.5
    points = Points(rows, np.ones(len(rows)))
    pivots = draw_rows(points, points.weights, cells, np.random.default_rng(0))
    return nearest_centers(points, cell_means(points, pivots, 2)).labels.argsort(kind="stable")


def _draw_empty_cells(rows: np.ndarray, clusters: Ellipsoids) -> np.ndarray:
    """Fill empty cells at random, as the mixture expects them. Means would make false peaks."""
    holed = np.isnan(rows).any(axis=1)
    if not holed.any():
        return rows
    rng = np.random.default_rng(0)
    part = rows[holed]
    chances = np.cumsum(ellipsoid_membership(part, clusters, Family().rule), axis=1)
    drawn = (chances[:, :-1] < rng.random((len(part), 1))).sum(axis=1)
    covariances = clusters.covariances[drawn]
    seen = ~np.isnan(part)[..., None]
    noise = np.linalg.cholesky(covariances) @ rng.normal(size=seen.shape)
    guess = clusters.centers[drawn][..., None] + noise
    known = np.where(seen & seen.mT, covariances, np.eye(rows.shape[1]))
    errors = np.linalg.solve(known, np.nan_to_num(part[..., None] - guess))
    completed = rows.copy()
    completed[holed] = (guess + covariances @ errors)[..., 0]
    return completed
