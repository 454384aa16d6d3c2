"""Compactness against separation, over a variable number of centres."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem

from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.common.optimizer_registry import MOVGA_NSGA2
from fuzzymoo.common.pairing import check_first_evaluation
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.kmeans_starts import greedy_kmeans_plus_plus, greedy_trials
from fuzzymoo.objectives.data.nearest_centers import cell_means
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.interval.ivfcm import checked_centers
from fuzzymoo.objectives.interval.movga_kernel import cluster_statistics, separations

MOST_CENTERS = 256  # Chosen: a grey image has no more levels.
_START_ROWS = 4096  # Enough for k-means++ to see every cluster of a front.


class CompactnessSeparation(Problem):
    r"""Compactness C and minus separation S, as in MOVGA (Mukhopadhyay and Maulik, 2011).

    .. math::
        C &= \sum_k \frac{\sum_i w_i u_{ik}^m d_{ik}^2}{\sum_i w_i u_{ik}} \\
        S &= \sum_p \sum_{q \ne p} M_{pq}^m d_{pq}^2

    The u are FCM's memberships, and M_pq is that of centre p in centre q, among the other centres.

    A solution holds the genes of `max_clusters` centres and then a switch for each, all in [0, 1].
    Genes are fractions of the bounding box. A centre is active if its switch is above 0.5, or among
    the `min_clusters` highest.

    Parameters
    ----------
    points : Points
        The rows and their weights w_i.
    max_clusters : int, default 10
        The most centres that a solution can have, up to 256.
    min_clusters : int, optional
        The fewest; by default 2. Make the two equal to fix the count.
    m : float, default 2.0
        The fuzzifier, above 1. The larger, the softer the memberships.
    step_first : bool, default False
        Whether the active centres take one FCM step before they are judged or decoded.
    n_columns : int, optional
        How many of the columns are the data's; by default all. Centres are 0 in the rest, which
        lets a row carry a cost of its own.

    Examples
    --------
    >>> from fuzzymoo.objectives import CompactnessSeparation, Points
    >>> problem = CompactnessSeparation(Points.of([[0.0], [0.0], [3.0]]), max_clusters=2)
    >>> problem.evaluate(problem.encode([0.0, 3.0])).round(6).tolist()
    [0.0, -18.0]
    """

    optimizer = MOVGA_NSGA2

    def __init__(
        self,
        points: Points,
        max_clusters: int = 10,
        min_clusters: int | None = None,
        m: float = 2.0,
        step_first: bool = False,
        n_columns: int | None = None,
    ) -> None:
        self.points = points
        self.m = number_above("m", m, 1)
        self.step_first = step_first
        self.n_columns = n_columns or points.n_features
        if min_clusters is not None:
            self.at_count(whole_number("min_clusters", min_clusters, 1))  # Are there enough rows?
        most = whole_number("max_clusters", max_clusters, min_clusters or 2, MOST_CENTERS)
        self.max_clusters = min(most, points.n_rows)
        self.min_clusters = min_clusters or min(2, points.n_rows)
        n_var = self.max_clusters * (self.n_genes + 1)
        super().__init__(
            n_var=n_var,
            n_obj=2,
            xl=np.zeros(n_var),
            xu=np.ones(n_var),
            vtype=float,
            requires_kwargs=True,
        )

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # Nothing here changes, and pymoo's history would copy the data each time.

    # The coding of one centre, which a subclass may change. Centres are in the frame's units.

    @property
    def n_genes(self) -> int:
        return self.n_columns

    @property
    def _moving(self) -> slice:
        return slice(self.n_columns)

    @property
    def _box(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest value in each of the data's columns."""
        return self.points.frame.low[self._moving], self.points.frame.high[self._moving]

    def _centers_of(self, genes: np.ndarray) -> np.ndarray:
        places = np.zeros((*genes.shape[:-1], self.points.n_features))
        places[..., self._moving] = self._values_of_genes(genes)
        return self.points.frame.enter(places)

    def _genes_of(self, centers: np.ndarray) -> np.ndarray:
        return self._genes_of_values(self.points.frame.leave(centers)[..., self._moving])

    def _values_of_genes(self, genes: np.ndarray) -> np.ndarray:
        low, high = self._box
        return low + genes * (high - low)

    def _genes_of_values(self, values: np.ndarray) -> np.ndarray:
        low, high = self._box
        return (values - low) / np.where(high > low, high - low, 1)

    def _values_of(self, centers: np.ndarray) -> np.ndarray:
        return self.points.frame.leave(centers)[:, self._moving]

    def _starting_genes(self, count: int, rng: np.random.Generator) -> np.ndarray:
        points = self.points.sample(_START_ROWS)
        # Nudged, or a level midway between two centres would go where the data's units send it.
        centers = greedy_kmeans_plus_plus(points, count, rng) + 1e-5 * points.spread
        return self._genes_of(cell_means(points, centers))

    def at_count(self, n_clusters: int) -> ClusteringProblem:
        """FCM under the same distance, which gives a solution its memberships and indices."""
        return FCMEnergy(self.points, n_clusters, self.m)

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
        F = self.objectives(*self.centers(np.asarray(X, float)))
        # Converged solutions differ only by rounding, which would rank them by the data's units.
        unit = (self.points.spread * self.points.frame.scale) ** 2 or 1.0
        mantissas, exponents = np.frexp(F / unit)
        out["F"] = np.ldexp(mantissas.round(9), exponents) * unit

    def decode(self, x: ArrayLike) -> np.ndarray:
        """The active centres of one solution.

        Parameters
        ----------
        x : array_like of shape (n_var,)
            A solution.

        Returns
        -------
        ndarray of shape (n_clusters, n_features)
            In the data's units, and in rising order.
        """
        return self._values_of(self._active_centers(x))

    def _active_centers(self, x: ArrayLike) -> np.ndarray:
        x = np.asarray(x, float)
        if x.shape != (self.n_var,):
            raise ValueError(
                f"a solution has {self.n_var} numbers, not shape {x.shape}: "
                "solutions differ in their count, so take them one at a time"
            )
        (centers,), (count,) = self.centers(x[None])
        return centers[np.argsort(self._values_of(centers[:count])[:, 0], kind="stable")]

    def encode(self, centers: ArrayLike) -> np.ndarray:
        """A solution in which just these centres are active.

        Parameters
        ----------
        centers : array_like of shape (n_clusters, n_features)
            In the data's units.

        Returns
        -------
        ndarray of shape (n_var,)
            The solution.
        """
        centers = checked_centers(centers, self.n_columns)
        whole_number("the number of centres", len(centers), self.min_clusters, self.max_clusters)
        x = np.zeros(self.n_var)
        genes, switches = self.split(x)
        genes[: len(centers)] = self._genes_of_values(centers)
        switches[: len(centers)] = 1
        return x.clip(0, 1)

    # The same for populations, in the frame's units.

    def split(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Views of X: the genes (..., centres, genes) and the switches (..., centres)."""
        most = self.max_clusters
        return X[..., :-most].reshape(*X.shape[:-1], most, self.n_genes), X[..., -most:]

    def centers(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each solution's centres with the active ones first, and how many those are."""
        slots, counts = self._active_first(X)
        centers = self._centers_of(self.split(X)[0][slots])
        return self._stepped(centers, counts) if self.step_first else centers, counts

    def objectives(self, centers: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """(C, -S) of each set of centres, as it stands."""
        scatters, sizes, _, _ = cluster_statistics(self.points, centers, counts, self.m, False)
        return self._objectives(centers, counts, scatters, sizes)

    def _objectives(
        self, centers: np.ndarray, counts: np.ndarray, scatters: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        compactness = (scatters / np.maximum(sizes, 1e-300)).sum(axis=1)
        compactness[compactness < 1e-24] = 0  # Only rounding keeps the rows off their centres.
        separation = separations(np.ascontiguousarray(centers), counts, self.m)
        return np.column_stack([compactness, -separation]) * self.points.frame.scale**2

    def one_cluster(self) -> np.ndarray:
        """The centre of a single cluster, (1, features)."""
        return self._stepped(self._centers_of(np.zeros((1, 1, self.n_genes))), np.ones(1, int))[0]

    def _active_first(self, X: np.ndarray) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
        switches = self.split(X)[1]
        slots = np.arange(len(X))[:, None], np.argsort(-switches, axis=1, kind="stable")
        return slots, np.maximum((switches > 0.5).sum(axis=1), self.min_clusters)

    def _stepped(self, centers: np.ndarray, counts: np.ndarray) -> np.ndarray:
        _, _, sums, masses = cluster_statistics(self.points, centers, counts, self.m, True)
        return self._moved(centers, sums, masses)

    def _moved(self, centers: np.ndarray, sums: np.ndarray, masses: np.ndarray) -> np.ndarray:
        means = np.divide(sums, masses, out=centers.copy(), where=masses > 0)
        centers[..., self._moving] = means[..., self._moving]
        return centers

    # What operators ask for.

    @property
    def start_passes(self) -> int:
        """About how many passes over the data one of `starts` takes."""
        return greedy_trials(self.max_clusters) + 1

    def starts(self, n_samples: int, rng: np.random.Generator) -> np.ndarray:
        """Solutions with every count equally often, their active centres from k-means++."""
        X = rng.random((n_samples, self.n_var))
        counts = np.resize(np.arange(self.min_clusters, self.max_clusters + 1), n_samples)
        for genes, switches, count in zip(*self.split(X), counts, strict=True):
            active = np.sort(rng.permutation(self.max_clusters)[:count])
            switches /= 2
            switches[active] += 0.5
            drawn = self._starting_genes(count, rng)
            genes[active] = drawn[np.argsort(drawn[:, 0])]
        return X.clip(0, 1)

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each solution's objectives, and the solution after an FCM step."""
        centers, counts = self.centers(X)
        scatters, sizes, *pulls = cluster_statistics(self.points, centers, counts, self.m, True)
        F = self._objectives(centers, counts, scatters, sizes)
        stepped = X.copy()
        centers = centers if self.step_first else self._moved(centers, *pulls)
        self.split(stepped)[0][self._active_first(X)[0]] = self._genes_of(centers)
        return F, stepped

    def canonical(self, X: np.ndarray) -> np.ndarray:
        """The same solutions, with their centres in order of the first gene."""
        genes, switches = self.split(X)
        keys = genes[..., 0].round(9)  # Or the data's units would order equal centres.
        slots = np.arange(len(X))[:, None], np.argsort(keys, axis=1, kind="stable")
        return np.hstack([genes[slots].reshape(len(X), -1), switches[slots]])
