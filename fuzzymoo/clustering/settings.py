"""What a user may ask of a fit, checked once for every interface."""

from dataclasses import dataclass
from typing import Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.specs import OptimizerLike, make_optimizer, plain_name, unknown_name
from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.objectives.base import MAX_CLUSTERS
from fuzzymoo.objectives.validity.indices import INDICES


class SearchSettings(TypedDict, total=False):
    """The further keywords of `segment` and `cluster_table`."""

    index: str
    min_clusters: int | None
    max_clusters: int | None
    init: ArrayLike | None
    max_iter: int | None
    tol: float | None


@dataclass
class Settings:
    """The estimators' parameters that belong to no method. See `FuzzyClustering` for each."""

    n_clusters: int | Literal["auto"] = "auto"
    optimizer: OptimizerLike = "auto"
    index: str = "auto"
    min_clusters: int | None = None
    max_clusters: int | None = None
    init: ArrayLike | None = None
    """Centres to start from, in the data's units. They fix the count."""
    max_iter: int | None = None
    """Steps of an iteration, or generations of a population search."""
    tol: float | None = None
    random_state: int | np.random.RandomState | np.random.Generator | None = None

    def __post_init__(self) -> None:
        if self.init is not None:
            if np.ndim(self.init) not in (1, 2):
                raise ValueError(f"init must be an array of centres, not {self.init!r}")
            count = np.shape(self.init)[0]
            if self.n_clusters not in ("auto", count):
                raise ValueError(f"init has {count} centres, but n_clusters={self.n_clusters}")
            self.n_clusters = count
        if self.n_clusters != "auto":
            whole_number("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        if self.min_clusters is not None:
            whole_number("min_clusters", self.min_clusters, 1, MAX_CLUSTERS)
        if self.max_clusters is not None:
            whole_number("max_clusters", self.max_clusters, self.min_clusters or 1, MAX_CLUSTERS)
        if self.max_iter is not None:
            whole_number("max_iter", self.max_iter, 1)
        if self.tol is not None:
            number_above("tol", self.tol, 0, inclusive=True)
        self.index = plain_name(str(self.index))
        if self.index not in (known := ("auto", "valleys", *INDICES)):
            raise unknown_name("index", self.index, known)
        if self.optimizer != "auto":
            self.optimizer = make_optimizer(self.optimizer)

    def seed(self) -> int:
        """One integer for the whole fit, without touching any global generator."""
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31))
        if self.random_state is None or isinstance(self.random_state, np.random.Generator):
            return int(np.random.default_rng(self.random_state).integers(2**31))
        return whole_number("random_state", self.random_state, 0)
