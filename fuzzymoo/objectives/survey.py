"""A first look at a table: the mixture that describes it, and the valleys between its parts."""

import functools
import itertools
import math
import weakref

import numpy as np

from fuzzymoo.compute.progress import report
from fuzzymoo.objectives.draws import draw_sample
from fuzzymoo.objectives.ellipsoid_pass import Ellipsoids, ellipsoid_membership
from fuzzymoo.objectives.merging import Merging, Mixture, cost_of
from fuzzymoo.objectives.nearest import cell_means, nearest_centers
from fuzzymoo.objectives.points import Points
from fuzzymoo.objectives.pool import Family
from fuzzymoo.objectives.scatters import Scatters
from fuzzymoo.objectives.starts import draw_rows, k_means
from fuzzymoo.objectives.valleys import Valley, find_valleys

MOST_SHAPED_FEATURES = 32
SURE = 5.0
"""A valley with this much evidence is beyond doubt."""

_MOST_COMPONENTS = 1000
_FREEDOMS = 2.5, 8.0, 32.0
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
        self._merging = Merging(Points(rows, np.ones(len(rows))))
        rows = self._merging.rows
        self._filled = np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)
        # k-means starts in the user's units and, where they differ, in standard ones too.
        spreads = self._filled.std(axis=0)
        units = [1, spreads] if spreads.max() > 2 * spreads.min() else [1]
        self._views = [Points(rows / unit, np.ones(len(rows))) for unit in units]

    @functools.cached_property
    def _mixtures(self) -> list[Mixture]:
        """Start with far more components than are likely, and with more if they prove too few."""
        (n, d), rng = self._filled.shape, np.random.default_rng(0)
        most = min(max(n // 3, 2), _MOST_COMPONENTS, n)
        count = min(max(24, int(math.sqrt(n) * (4 / d if d > 1 else 0.5))), max(n // 4, 2), most)

        def path_from(view: Points) -> list[Mixture]:
            report(f"Looking for up to {count} groups")
            return self._merging.path(self._k_means(view, count, rng, tries=1), Family())

        paths = [path_from(self._views[0])]
        while count < most and self._is_crowded(min(paths[0], key=cost_of), count):
            count = min(2 * count, most)
            paths = [path_from(self._views[0])]
        if n * d * d < 1e6 and (len(self._views) > 1 or 30 < n <= 600):  # A second try is cheap.
            paths.append(path_from(self._views[-1]))
        for path in list(paths):
            roomy = 1.3 * min(path, key=cost_of).count + 4
            start = min(path, key=lambda mixture: abs(mixture.count - roomy))
            paths.append(self._merging.path(start.groups, Family(alike=True)))
        return list(itertools.chain(*paths))

    def _is_crowded(self, mixture: Mixture, started_with: int) -> bool:
        """Whether most of the components stayed, and as groups of their own."""
        if mixture.count < 0.6 * started_with:
            return False
        valleys = find_valleys(self._filled, mixture.clusters, self._merging.membership(mixture))
        return sum(valley.evidence > 0 for valley in valleys) >= 0.5 * started_with - 1

    def _k_means(self, view: Points, count: int, rng: np.random.Generator, tries: int) -> Scatters:
        labels = nearest_centers(view, k_means(view, count, rng, tries)).labels
        return Scatters.of_labels(self._filled, labels, count)

    @functools.cached_property
    def mixture(self) -> Mixture:
        return self._merging.polish(min(self._mixtures, key=cost_of))

    @functools.cached_property
    def _membership(self) -> np.ndarray:
        return self._merging.membership(self.mixture)

    @functools.cached_property
    def _completed(self) -> np.ndarray:
        return _draw_empty_cells(self._merging.rows, self.mixture.clusters)

    @functools.cached_property
    def valleys(self) -> list[Valley]:
        return find_valleys(self._completed, self.mixture.clusters, self._membership)

    @property
    def is_uniform(self) -> bool:
        """Whether an even spread over the bounding box fits each column, and beats the mixture."""
        rows, frame = self._merging.rows, self._merging.points.frame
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

    def split(self, count: int) -> tuple[np.ndarray, Family]:
        """The sample's rows in `count` groups (-1 for outliers), and the family they fit.

        Where the valleys mark out that many groups, they stand: likelihood alone would sooner
        split a large, lopsided group than keep two small ones apart.
        """
        evidence = [valley.evidence for valley in self.valleys]
        starts = [self._between_valleys(count)] if count <= self.mixture.count else []
        if not starts or sum(each > SURE for each in evidence) != count - 1:
            rng = np.random.default_rng(0)
            starts += [self._k_means(view, count, rng, tries=8) for view in self._views]
            starts += self._merged_to(count)
        settle, kinds = self._merging.settle, [Family(), Family(alike=True)]
        pairs = itertools.product(starts, kinds)
        start, kind = min(pairs, key=lambda pair: settle(pair[0], pair[1], 8).cost)
        best = self._with_best_tails(start, kind)
        # A tight group inside a wide one is fair if the count is just what the mixture needs.
        if count != self.mixture.count and not kind.alike and _is_nested(best.clusters):
            best = self._with_best_tails(start, Family(alike=True))
        membership = self._merging.membership(best)
        return np.where(membership.sum(axis=1) > 0.01, membership.argmax(axis=1), -1), best.family

    def _with_best_tails(self, start: Scatters, kind: Family) -> Mixture:
        families = (kind._replace(freedom=freedom) for freedom in _FREEDOMS)
        return min((self._merging.settle(start, family, 25) for family in families), key=cost_of)

    def _between_valleys(self, count: int) -> Scatters:
        """The groups that are left when all but the surest valleys are filled in."""
        group = np.arange(self.mixture.count)
        for valley in self.valleys[count - 1 :]:
            group[group == group[valley.component]] = group[valley.denser]
        labels = np.unique(group, return_inverse=True)[1][self._membership.argmax(axis=1)]
        return Scatters.of_labels(self.inliers, labels[self._is_inlier], count)

    def _merged_to(self, count: int) -> list[Scatters]:
        mixture = min((m for m in self._mixtures if m.count >= count), key=cost_of, default=None)
        while mixture and mixture.count > count:
            most = (mixture.count - count) // 2
            mixture = self._merging.settle(self._merging.merge(mixture, most), mixture.family, 4)
        return [mixture.groups] if mixture else []


def _neighbours_together(rows: np.ndarray) -> np.ndarray:
    """An order in which each tile of rows lies near few components, so a pass can skip the rest."""
    cells = min(len(rows) // 48, 64)
    if cells < 4:
        return np.arange(len(rows))
    rows = rows / np.nanstd(rows, axis=0).clip(1e-100) ** 0.5
    points = Points(rows, np.ones(len(rows)))
    pivots = draw_rows(points, points.weights, cells, np.random.default_rng(0))
    return nearest_centers(points, cell_means(points, pivots, 2)).labels.argsort(kind="stable")


def _is_nested(clusters: Ellipsoids) -> bool:
    """Whether a cluster has left its own peak, to gather the tails of the ones around it."""
    whiteners = np.linalg.inv(np.linalg.cholesky(clusters.covariances))
    gaps = (clusters.centers - clusters.centers[:, None]) @ whiteners.mT
    return bool(np.sum((gaps * gaps).sum(axis=2) < 4) > len(gaps))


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
