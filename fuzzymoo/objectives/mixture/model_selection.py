"""A first look at a table: the mixture that describes it, and the valleys between its parts."""

import functools
import itertools
import math
import weakref

import numpy as np

from fuzzymoo.common.progress import report
from fuzzymoo.objectives.data.kmeans_starts import draw_rows, k_means
from fuzzymoo.objectives.data.nearest_centers import cell_means, nearest_centers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids, ellipsoid_membership
from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters
from fuzzymoo.objectives.mixture.agglomerative_em import Merging, Mixture, cost_of
from fuzzymoo.objectives.mixture.jittered_sample import draw_sample
from fuzzymoo.objectives.mixture.priors import Family
from fuzzymoo.objectives.mixture.valleys import Valley, find_valleys

MOST_SHAPED_FEATURES = 32
SURE = 5.0
"""A valley with this much evidence is beyond doubt."""

_MOST_COMPONENTS = 1000
_surveys: "weakref.WeakKeyDictionary[Points, Survey]" = weakref.WeakKeyDictionary()


def survey(points: Points) -> "Survey":
    """The one survey of these points, which the count and the start of a fit both read."""
    if points not in _surveys:
        _surveys[points] = Survey(points)
    return _surveys[points]


class Survey:
    """It depends on the rows alone, and not on their order, their units or any seed."""

    def __init__(self, points: Points) -> None:
        self.sample = draw_sample(points)
        rows = _leading_components(self.sample.rows)
        rows = rows[:, np.fmax.reduce(rows) > np.fmin.reduce(rows)]
        order = _neighbours_together(rows)
        self.sample, rows = self.sample._replace(rows=self.sample.rows[order]), rows[order]
        self.merging = Merging(Points(rows, np.ones(len(rows))))
        rows = self.merging.rows
        self._filled = np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)
        # k-means starts in the user's units and, where they differ, in standard ones too.
        spreads = self._filled.std(axis=0)
        units = [1, spreads] if spreads.max() > 2 * spreads.min() else [1]
        self.views = [Points(rows / unit, np.ones(len(rows))) for unit in units]

    @functools.cached_property
    def mixtures(self) -> list[Mixture]:
        """Start with far more components than are likely, and with more if they prove too few."""
        (n, d), rng = self._filled.shape, np.random.default_rng(0)
        most = min(max(n // 3, 2), _MOST_COMPONENTS, n)
        count = min(max(24, int(math.sqrt(n) * (4 / d if d > 1 else 0.5))), max(n // 4, 2), most)

        def path_from(view: Points) -> list[Mixture]:
            report(f"Looking for up to {count} groups")
            return self.merging.path(self.k_means(view, count, rng, tries=1), Family())

        paths = [path_from(self.views[0])]
        while count < most and self._is_crowded(min(paths[0], key=cost_of), count):
            count = min(2 * count, most)
            paths = [path_from(self.views[0])]
        if n * d * d < 1e6 and (len(self.views) > 1 or 30 < n <= 600):  # A second try is cheap.
            paths.append(path_from(self.views[-1]))
        for path in list(paths):
            roomy = 1.3 * min(path, key=cost_of).count + 4
            start = min(path, key=lambda mixture: abs(mixture.count - roomy))
            paths.append(self.merging.path(start.groups, Family(alike=True)))
        return list(itertools.chain(*paths))

    def _is_crowded(self, mixture: Mixture, started_with: int) -> bool:
        """Whether most of the components stayed, and as groups of their own."""
        if mixture.count < 0.6 * started_with:
            return False
        valleys = self.valleys_of(mixture)
        return sum(valley.evidence > 0 for valley in valleys) >= 0.5 * started_with - 1

    def valleys_of(self, mixture: Mixture) -> list[Valley]:
        rows = _draw_empty_cells(self.merging.rows, mixture.clusters)
        return find_valleys(rows, mixture.clusters, self.merging.membership(mixture))

    def k_means(self, view: Points, count: int, rng: np.random.Generator, tries: int) -> Scatters:
        labels = nearest_centers(view, k_means(view, count, rng, tries)).labels
        return Scatters.of_labels(self._filled, labels, count)

    @functools.cached_property
    def mixture(self) -> Mixture:
        return self.merging.polish(min(self.mixtures, key=cost_of))

    @functools.cached_property
    def _membership(self) -> np.ndarray:
        return self.merging.membership(self.mixture)

    @functools.cached_property
    def _completed(self) -> np.ndarray:
        return _draw_empty_cells(self.merging.rows, self.mixture.clusters)

    @functools.cached_property
    def valleys(self) -> list[Valley]:
        return find_valleys(self._completed, self.mixture.clusters, self._membership)

    @property
    def is_uniform(self) -> bool:
        """Whether an even spread over the bounding box fits each column, and beats the mixture."""
        rows, frame = self.merging.rows, self.merging.points.frame
        ranked = np.sort(self._completed, axis=0)
        lags = (ranked - ranked[0]) / np.ptp(ranked, axis=0) - np.linspace(0, 1, len(rows))[:, None]
        if abs(lags).max() * math.sqrt(len(rows)) > 1.95:  # Kolmogorov-Smirnov, at 0.1%.
            return False
        log_spans = np.log(frame.high - frame.low)
        return bool((~np.isnan(rows) @ log_spans).sum() < self.mixture.cost)

    @functools.cached_property
    def _is_inlier(self) -> np.ndarray:
        shares = self._membership.sum(axis=1)
        return shares >= min(0.5, np.median(shares))

    @property
    def inliers(self) -> np.ndarray:
        """The sample without its outliers, in at most 32 dimensions and with no empty cells."""
        return self._completed[self._is_inlier]

    @property
    def inlier_components(self) -> np.ndarray:
        return self._membership[self._is_inlier].argmax(axis=1)


def _neighbours_together(rows: np.ndarray) -> np.ndarray:
    """An order in which each tile of rows lies near few components, so a pass can skip the rest."""
    cells = min(len(rows) // 48, 64)
    if cells < 4:
        return np.arange(len(rows))
    rows = rows / np.nanstd(rows, axis=0).clip(1e-100) ** 0.5
    points = Points(rows, np.ones(len(rows)))
    pivots = draw_rows(points, points.weights, cells, np.random.default_rng(0))
    return nearest_centers(points, cell_means(points, pivots, 2)).labels.argsort(kind="stable")


def _leading_components(rows: np.ndarray) -> np.ndarray:
    """Wide rows on their principal axes: with few rows a feature, any split looks clean."""
    width = min(MOST_SHAPED_FEATURES, max(len(rows) // 10, 4))
    if rows.shape[1] <= width:
        return rows
    centered = np.nan_to_num(rows - np.nanmean(rows, axis=0))
    basis = centered.T @ np.random.default_rng(0).normal(size=(len(rows), 2 * width))
    for _ in range(3):  # Subspace iteration, whose time is linear in the rows and the features.
        basis = np.linalg.qr(centered.T @ (centered @ basis))[0]
    left, values, _ = np.linalg.svd(centered @ basis, full_matrices=False)
    # Axes no longer than pure noise would make them (Marchenko and Pastur) only blur the groups.
    (n, d), squares = rows.shape, values[:width] ** 2
    used = np.arange(len(squares))
    noise = (np.vdot(centered, centered) - np.cumsum(squares) + squares) / (n - used) / (d - used)
    is_noise = squares <= noise * (math.sqrt(n) + math.sqrt(d)) ** 2
    width = min(width, int(np.append(is_noise, True).argmax()) + 4)
    return (left * values)[:, :width][:, values[:width] > 1e-9 * values[0]]


def _draw_empty_cells(rows: np.ndarray, clusters: Ellipsoids) -> np.ndarray:
    """Fill empty cells at random, as the mixture expects them. Means would make false peaks."""
    holed = np.isnan(rows).any(axis=1)
    if not holed.any():
        return rows
    rng, part = np.random.default_rng(0), rows[holed]
    chances = np.cumsum(ellipsoid_membership(part, clusters, Family().rule), axis=1)
    drawn = (chances[:, :-1] < rng.random((len(part), 1))).sum(axis=1)
    covariances, seen = clusters.covariances[drawn], ~np.isnan(part)[..., None]
    noise = np.linalg.cholesky(covariances) @ rng.normal(size=seen.shape)
    guess = clusters.centers[drawn][..., None] + noise
    known = np.where(seen & seen.mT, covariances, np.eye(rows.shape[1]))
    errors = np.linalg.solve(known, np.nan_to_num(part[..., None] - guess))
    completed = rows.copy()
    completed[holed] = (guess + covariances @ errors)[..., 0]
    return completed
