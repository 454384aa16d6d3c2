"""A validity index as the objective, with the number of clusters fixed or among the variables."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.optimizer_registry import GA_MEMETIC
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.data.validation import as_rows
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.validity.indices import INDICES, Partition

_MOST_SWITCHED = 256  # Chosen: as many as the two-objective problems allow.
_ON, _OFF = 0.75, 0.25  # The middle of each half of a switch's range.


class ValidityObjective(ClusteringProblem):
    """A validity index of the centres V, at the memberships U(V) that FCM gives them.

        f(V) = index(V, U(V)), or minus that for an index that is better when higher

    Where the index is undefined, as Xie-Beni is for centres that coincide, f is infinite. The
    alternating step is FCM's, so it may raise f.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
    n_clusters : int or "auto"
        With "auto" the count is among the variables: each of `max_clusters` centres is followed by
        a switch, and counts if that is above 0.5 or among the `min_clusters` highest.
    index : str
        Any name that `FuzzyCMeans(index=...)` takes, such as "xie-beni" or "pbm".
    min_clusters, max_clusters : int
        The range of the count under "auto". It ends at the number of distinct rows.
    m : float
        The fuzzifier.
    sample_weight : array of shape (n_samples,), optional

    Examples
    --------
    >>> problem = ValidityObjective([[0], [2], [10], [12]], index="xie-beni", max_clusters=3)
    >>> x = problem.encode([[1], [11]])
    >>> problem.decode(x).ravel().round(6).tolist()
    [1.0, 11.0]
    >>> problem.evaluate(x).round(4).tolist()
    [0.0099]
    """

    descends = False
    optimizer = GA_MEMETIC

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int | Literal["auto"] = "auto",
        index: str = "xie-beni",
        *,
        min_clusters: int = 2,
        max_clusters: int = 10,
        m: float = 2.0,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        if index not in INDICES:
            raise ValueError(f"unknown index {index!r}: choose from {', '.join(INDICES)}")
        self.index = index
        points = X if isinstance(X, Points) else Points.of(X, sample_weight)
        if n_clusters == "auto":
            self.min_clusters = whole_number("min_clusters", min_clusters, 2)
            most = whole_number("max_clusters", max_clusters, min_clusters, _MOST_SWITCHED)
            most = max(min(most, points.n_rows), self.min_clusters)
        else:
            self.min_clusters = most = whole_number("n_clusters", n_clusters, 2)
        self.has_switches = self.min_clusters < most
        super().__init__(points, most, extras=[_ON] if self.has_switches else [])
        self.rows = None if isinstance(X, Points) else as_rows(X)
        counts = range(self.min_clusters, most + 1)
        self._fcm = {count: FCMEnergy(self.points, count, m) for count in counts}
        self.m = self._fcm[most].m

    def energies(self, X: np.ndarray) -> np.ndarray:
        """f for each row of X."""
        scores = np.array([Partition(*self._as_fcm(x)).score(self.index) for x in X])
        values = -scores if INDICES[self.index].higher_is_better else scores
        return np.where(np.isfinite(values), values, np.inf)

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """f for each row of X, and that row after an FCM step of its active centres."""
        stepped = np.array(X, float)
        for x in stepped:
            fcm, active_x = self._as_fcm(x)
            self._places(x)[self._active(x)] = fcm.by_cluster(fcm.step(active_x))
        return self.energies(X), stepped

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The memberships of `rows` in the active clusters."""
        fcm, active_x = self._as_fcm(x)
        return fcm.assign(active_x, rows)

    def decode(self, x: ArrayLike) -> np.ndarray:
        """The active centres of x, (c, d), in the data's units."""
        if not self.has_switches:
            return super().decode(x)
        x = self._solution(x)
        if x.ndim > 1:
            raise ValueError("solutions differ in their count, so decode them one at a time")
        return super().decode(x)[self._active(x)]

    def encode(self, centers: ArrayLike) -> np.ndarray:
        """A solution in which just these centres, in the data's units, are active."""
        if not self.has_switches:
            return super().encode(centers)
        centers = np.asarray(centers, float)
        count = len(centers)
        whole_number("the number of centres", count, self.min_clusters, self.n_clusters)
        return self._with_spares(self._fcm[count].encode(centers), count)

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """Greedy k-means++, at a count drawn evenly from those allowed."""
        if not self.has_switches:
            return super().initial(rng)
        count = int(rng.integers(self.min_clusters, self.n_clusters + 1))
        return self._with_spares(self._fcm[count].initial(rng), count)

    def swaps(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Copies of x with a centre moved and its switch drawn again: added, removed or swapped."""
        trials = super().swaps(x, count, rng)
        if self.has_switches:
            moved = (self._places(trials) != self._places(x)).any(axis=-1)
            self.extras(trials)[moved] = rng.random((moved.sum(), 1))
        return trials

    def sample(self) -> Self:
        """This objective: some indices depend on the number of rows."""
        return self

    def _places(self, X: np.ndarray) -> np.ndarray:
        """A view of the centres' variables, without the switches."""
        return self.by_cluster(X)[..., : len(self._free)]

    def _active(self, x: np.ndarray) -> np.ndarray:
        """The numbers of the centres that count, in rising order."""
        if not self.has_switches:
            return np.arange(self.n_clusters)
        switches = self.extras(x)[:, 0]
        count = max((switches > 0.5).sum(), self.min_clusters)
        return np.sort(np.argsort(-switches, kind="stable")[:count])

    def _as_fcm(self, x: np.ndarray) -> tuple[FCMEnergy, np.ndarray]:
        """FCM at x's count, and x's active centres as a solution of it."""
        places = self._places(x)[self._active(x)]
        return self._fcm[len(places)], places.ravel()

    def _with_spares(self, active_x: np.ndarray, count: int) -> np.ndarray:
        """A solution of FCM, followed by copies of its centres that are switched off."""
        slots = np.arange(self.n_clusters)
        places = active_x.reshape(count, -1)[slots % count]
        return np.column_stack([places, np.where(slots < count, _ON, _OFF)]).ravel()
