"""What every clustering objective shares: the coding of centres, starts, swaps and samples."""

import copy
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem

from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.optimizer_registry import SWAP
from fuzzymoo.common.pairing import check_first_evaluation
from fuzzymoo.common.protocols import EnergyFunction, adds_to_evaluation, overrides
from fuzzymoo.objectives.data.kmeans_starts import draw_rows, greedy_kmeans_plus_plus, greedy_trials
from fuzzymoo.objectives.data.nearest_centers import cell_means, nearest_centers
from fuzzymoo.objectives.data.points import Points, row_blocks
from fuzzymoo.objectives.data.validation import as_rows
from fuzzymoo.objectives.encoding import decode_centers, encode_means, largest_move
from fuzzymoo.objectives.removals import FAR, largest_share

MAX_CLUSTERS = 10_000
_CHEAPEST_SHARE = 0.3  # Chosen: the share of swaps that move the cheapest centre.


class Block(NamedTuple):
    """Some rows of a fuzzy partition, in the frame's units."""

    rows: np.ndarray
    weights: np.ndarray
    membership: np.ndarray


class ClusteringProblem(Problem):
    """An energy over the clusters' parameters, which any pymoo Algorithm can minimise.

    A solution x holds, for each cluster in turn, its centre as fractions of the data's bounding
    box and then any `extras` (a size, a shape), all in [0, 1]. Constant columns get no variable.
    A subclass supplies `iterate` and `assign`. With no update formula, it supplies `energies` in
    place of `iterate`, and names a population search as its `optimizer`.

    Parameters
    ----------
    X : (n, d) array or Points
        The rows. NaN marks an empty cell.
    n_clusters : int
    sample_weight : (n,) array, optional
        A weight of 2 is a repeated row.
    extras : array
        The values that one cluster's further variables start from.

    Attributes
    ----------
    points : Points
        The distinct rows and their weights, scaled to about one. Its `frame` converts both back.

    Examples
    --------
    The energy of k-means, J = sum_i min_k (x_i - v_k)^2, on one feature:

    >>> class HardEnergy(ClusteringProblem):
    ...     def energies(self, X):
    ...         gaps = self.rows[:, 0] - self.decode(X)
    ...         return (gaps**2).min(axis=1).sum(axis=1)
    >>> problem = HardEnergy([[0], [1], [7], [8]], n_clusters=2)
    >>> x = problem.encode([[0], [6]])
    >>> x.tolist(), problem.evaluate(x).tolist()
    ([0.0, 0.75], [6.0])
    """

    descends = True
    """Whether a step never raises the energy."""
    optimizer = SWAP
    """What `optimizer="auto"` means."""
    index = "modified-partition-coefficient"
    """The validity index that chooses the count."""
    searchable = True
    """False if only alternating iteration can solve it."""
    tolerance = 1e-6
    """The `movement` below which iteration has converged."""
    tolerates_far_centers = False
    """Whether a centre far outside the box is safe to evaluate, and counts as no centre."""
    setup_passes = 0
    """The passes over the data that the constructor made, from which every optimizer gains."""
    m = 2.0

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        sample_weight: ArrayLike | None = None,
        extras: ArrayLike = (),
    ) -> None:
        self.n_clusters = whole_number("n_clusters", n_clusters, 1, MAX_CLUSTERS)
        self.rows = None if isinstance(X, Points) else as_rows(X)
        self.points = X if isinstance(X, Points) else Points.of(X, sample_weight)
        if self.n_clusters > self.points.n_rows:
            n = self.points.n_rows
            constant = " (it is constant)" if n == 1 else ""
            raise ValueError(
                f"n_clusters={n_clusters}, but the data has only {n} distinct "
                f"sample{'s' * (n > 1)}{constant}: ask for at most {n}"
            )
        frame = self.points.frame
        self._low = frame.enter(frame.low)
        spans = frame.enter(frame.high) - self._low
        self._free = np.flatnonzero(spans) if spans.any() else np.zeros(1, int)
        self._spans = np.maximum(spans[self._free], 1e-300)  # Constant data has a span of 0.
        self._extras = np.asarray(extras, float)
        n_var = self.n_clusters * (len(self._free) + len(self._extras))
        super().__init__(n_var=n_var, n_obj=1, xl=0, xu=1, vtype=float, requires_kwargs=True)

    def name(self) -> str:
        """What messages and tables call this objective."""
        return next(kind.__name__ for kind in type(self).__mro__ if kind.__name__[0] != "_")

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # Nothing here changes, and pymoo's history would copy the data each time.

    # What a subclass supplies.

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One pass over the data for each row of X: its energy, and its next x.

        Parameters
        ----------
        X : (p, n_var) array

        Returns
        -------
        energies : (p,) array
        stepped : (p, n_var) array
        """
        raise NotImplementedError

    def energies(self, X: np.ndarray) -> np.ndarray:
        """The energy of each row of X. Override this where it costs less than `iterate`.

        Parameters
        ----------
        X : (p, n_var) array

        Returns
        -------
        (p,) array
        """
        return self.iterate(X)[0]

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The (n, c) memberships of `rows`, which are in the data's units.

        Parameters
        ----------
        x : (n_var,) array
        rows : (n, d) array

        Returns
        -------
        (n, c) array
        """
        raise NotImplementedError

    # What users call.

    def _evaluate(
        self,
        X: np.ndarray,
        out: dict[str, np.ndarray],
        *args: object,
        algorithm: Algorithm | None = None,
        **kwargs: object,
    ) -> None:
        check_first_evaluation(self, algorithm)
        out["F"] = self.energies(np.asarray(X, float))

    def step(self, x: ArrayLike) -> np.ndarray:
        """One plain alternating update of a solution, or of each row of a population.

        Parameters
        ----------
        x : (n_var,) or (p, n_var) array

        Returns
        -------
        array
            Of the same shape.
        """
        x = self._solution(x)
        return self.iterate(x.reshape(-1, self.n_var))[1].reshape(x.shape)

    def membership(self, x: ArrayLike) -> np.ndarray:
        """The (n, c) memberships of the rows that the problem was given.

        Parameters
        ----------
        x : (n_var,) array

        Returns
        -------
        (n, c) array
        """
        rows = self.points.frame.leave(self.points.take()) if self.rows is None else self.rows
        return self.assign(self._solution(x), rows)

    def decode(self, x: ArrayLike) -> np.ndarray:
        """The (c, d) centres of x, in the data's units.

        Parameters
        ----------
        x : (n_var,) or (p, n_var) array

        Returns
        -------
        (c, d) or (p, c, d) array
        """
        return self.points.frame.leave(self.centers(self._solution(x)))

    def encode(self, centers: ArrayLike) -> np.ndarray:
        """The x that has these centres: the inverse of `decode`.

        Parameters
        ----------
        centers : (c, d) or (p, c, d) array
            In the data's units. On one feature, (c,) will do.

        Returns
        -------
        (n_var,) or (p, n_var) array
        """
        centers = np.asarray(centers, float)
        shape = self.n_clusters, self.points.n_features
        if centers.shape == shape[:1]:
            centers = centers[:, None]
        if centers.shape[-2:] != shape or not np.isfinite(centers).all():
            raise ValueError(
                f"the centres must be finite and of shape {shape}, not {centers.shape}"
            )
        return self.join(self.points.frame.enter(centers))

    def _solution(self, x: ArrayLike) -> np.ndarray:
        x = np.asarray(x, float)
        if x.shape[-1:] != (self.n_var,):
            raise ValueError(
                f"a solution has {self.n_var} variables, not shape {x.shape}: "
                "make one from centres with encode()"
            )
        return x

    # The coding, for one x or a population.

    def by_cluster(self, X: np.ndarray) -> np.ndarray:
        """A view of X with one row of variables for each cluster."""
        return X.reshape(*X.shape[:-1], self.n_clusters, self.n_var // self.n_clusters)

    def centers(self, X: np.ndarray) -> np.ndarray:
        """The centres, (..., c, d), in the frame's units."""
        clusters = self._each_cluster(X)
        centers = np.empty((len(clusters), len(self._low)))
        decode_centers(clusters, self._free, self._low, self._spans, centers)
        return centers.reshape(*X.shape[:-1], self.n_clusters, len(self._low))

    def moved_to_means(self, X: np.ndarray, sums: np.ndarray, masses: np.ndarray) -> np.ndarray:
        """A copy of X whose centres are sums / masses. A centre with no mass stays."""
        stepped = np.array(X, float, order="C")
        sums = sums.reshape(-1, sums.shape[-1])
        masses = masses.reshape(-1, masses.shape[-1])
        encode_means(sums, masses, self._free, self._low, self._spans, self._each_cluster(stepped))
        return stepped

    def _each_cluster(self, X: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(X, float).reshape(-1, self.n_var // self.n_clusters)

    def extras(self, X: np.ndarray) -> np.ndarray:
        """Each cluster's further variables, (..., c, extras)."""
        return self.by_cluster(X)[..., len(self._free) :]

    def join(self, centers: np.ndarray, extras: np.ndarray | None = None) -> np.ndarray:
        """The inverse of `centers` and `extras`. Extras default to their starting values."""
        clusters = self._fractions(centers)
        if len(self._extras):
            shape = *clusters.shape[:-1], len(self._extras)
            extras = np.broadcast_to(self._extras if extras is None else extras, shape)
            clusters = np.concatenate([clusters, extras], axis=-1)
        return clusters.reshape(*centers.shape[:-2], self.n_var)

    def _fractions(self, centers: np.ndarray) -> np.ndarray:
        offsets = centers - self._low
        if len(self._free) < len(self._low):
            offsets = offsets[..., self._free]
        return offsets / self._spans

    # What optimizers ask for: see `fuzzymoo.common.protocols`.

    def energy_shortcut(self) -> EnergyFunction | None:
        """One solution's energy without pymoo's checks, unless `evaluate` was made to do more."""
        if adds_to_evaluation(self) or overrides(self, ClusteringProblem, "do", "_evaluate"):
            return None
        return self._energy_shortcut()

    def _energy_shortcut(self) -> EnergyFunction:
        return lambda x: float(self.energies(x[None].copy())[0])  # It may change its argument.

    @property
    def is_one_dimensional(self) -> bool:
        """Whether a centre is one number."""
        return len(self._free) == 1

    @property
    def start_passes(self) -> int:
        """What `initial` costs, in evaluations."""
        return greedy_trials(self.n_clusters) + 1

    @property
    def pass_operations(self) -> int:
        """Roughly what a pass costs."""
        return self.points.n_rows * self.n_clusters * (self.points.n_features + 4)

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """Greedy k-means++, then one k-means step: at large m a centre on a row would stick."""
        points = self._search_points()
        return self.join(cell_means(points, greedy_kmeans_plus_plus(points, self.n_clusters, rng)))

    def movement(self, x: np.ndarray, other: np.ndarray) -> float:
        """The largest move of a centre, relative to the data's spread, or of an extra."""
        unit = self.points.spread or 1.0
        return largest_move(self._each_cluster(x), self._each_cluster(other), self._spans, unit)

    def canonical(self, X: np.ndarray) -> np.ndarray:
        """Each row of X with its clusters in order of their first coordinate."""
        clusters = self.by_cluster(X)
        order = np.argsort(clusters[..., :1], axis=-2, kind="stable")
        return np.take_along_axis(clusters, order, axis=-2).reshape(X.shape)

    def swaps(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Copies of x, each with a cheap centre moved to a row that is far from every centre."""
        points = self._search_points()
        labels, cost, second_cost = nearest_centers(points, self.centers(x))
        cheapest = np.bincount(labels, second_cost - cost, self.n_clusters).argsort()
        moved = cheapest[(rng.geometric(_CHEAPEST_SHARE, count) - 1) % self.n_clusters]
        places = draw_rows(points, self.swap_chances(cost, points), count, rng)
        return self._with_moves(x, moved, places)

    def _with_moves(self, x: np.ndarray, moved: np.ndarray, places: np.ndarray) -> np.ndarray:
        trials = x[None].repeat(len(moved), axis=0)
        centers = self.by_cluster(trials)[..., : len(self._free)]
        centers[np.arange(len(moved)), moved] = self._fractions(places)
        return trials

    def removals(self, x: np.ndarray) -> tuple[np.ndarray, float] | None:
        """If x's clusters lie apart: x without each, and the largest one's share of the energy."""
        if not self.tolerates_far_centers:
            return None
        share = largest_share(self._search_points(), self.centers(x), self.m)
        if share is None:
            return None
        without = np.where(np.eye(self.n_clusters)[..., None], FAR, self.by_cluster(x))
        return without.reshape(self.n_clusters, -1), share

    def swap_chances(self, cost: np.ndarray, points: Points) -> np.ndarray:
        """How likely each row is to receive a moved centre, given its cost at its nearest one.

        Half of the chance follows distance rather than its square, or outliers would take it all.
        """
        by_distance = np.sqrt(cost * points.weights)
        return cost * by_distance.sum() + by_distance * cost.sum()

    def sample(self) -> Self:
        """The same objective, with the same coding, on fewer rows; itself if they are few.

        An objective that needs every row, such as one with a window, returns itself.
        """
        points = self._search_points()
        return self if points is self.points else self.on(points)

    def on(self, points: Points) -> Self:
        """The same objective, with the same coding, on other points in the same frame."""
        other = copy.copy(self)
        other.points = points
        return other

    def _search_points(self) -> Points:
        """Chosen: 4,096 rows, and twice as many from 24 clusters, from 48, and so on."""
        return self.points.sample(4096 << (self.n_clusters // 24).bit_length())

    def partition(self, x: np.ndarray) -> Iterator[Block]:
        """The fuzzy partition that x makes, a block of rows at a time."""
        points = self.points
        for part in row_blocks(points.n_rows, max(self.n_clusters, points.n_features)):
            rows = points.take(part)
            yield Block(rows, points.weights[part], self.assign(x, points.frame.leave(rows)))
