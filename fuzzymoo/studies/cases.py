"""A problem, with what a study needs to judge and show its solutions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import Model, numbered
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import fit
from fuzzymoo.clustering.specs import make_method


@dataclass(frozen=True, eq=False)
class Case:
    """Any pymoo Problem, and what is known about it."""

    problem: Problem
    truth: ArrayLike | None = None
    """Each row's or pixel's true class. Runs are then scored by matched accuracy."""
    target: float | None = None
    """The value that counts as success. By default, one near the best that any run found."""
    reference: ArrayLike | None = None
    """The true Pareto front. By default, the best points that any run found."""

    def __post_init__(self) -> None:
        if not isinstance(self.problem, Problem):
            raise ValueError(f"a problem must be a pymoo Problem, not {self.problem!r:.60}")
        if self.target is not None and not np.isfinite(self.target):
            raise ValueError(f"target must be a finite number, not {self.target}")
        if self.reference is not None and np.shape(self.reference)[1:] != (self.problem.n_obj,):
            raise ValueError(f"reference must have rows of {self.problem.n_obj} objectives")
        if self.truth is not None and np.size(self.truth) != (count := self._count_rows()):
            raise ValueError(
                f"the truth has {np.size(self.truth):,} labels, but the data has {count:,} rows"
            )

    def _count_rows(self) -> int:
        if not hasattr(self.problem, "membership"):
            raise ValueError(f"{self.problem.name()} labels nothing, so it can't use a truth")
        return self.labels(np.linspace(0, 1, self.problem.n_var)).size

    def labels(self, x: np.ndarray) -> np.ndarray:
        """Each row's or pixel's cluster under the solution x; -1 for none."""
        membership = self.problem.membership(x)
        return np.where(membership.any(axis=-1), membership.argmax(axis=-1), -1)

    @property
    def image(self) -> Data | None:
        """The image that `labels` lie on, if there is one."""
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class MethodCase(Case):
    """A method's objective on some data. Solutions are labelled as the method labels them."""

    method: Method
    data: Data
    prepared: Data

    def _count_rows(self) -> int:
        return len(self.data.rows)

    def labels(self, x: np.ndarray) -> np.ndarray:
        parameters = numbered(self.method.parameters(self.problem, x), self.data.is_image)
        return Model(self.method, parameters).assign_prepared(self.prepared, fuzzy=False).labels

    @property
    def image(self) -> Data | None:
        return self.data if self.data.is_image else None


def method_case(
    data: Data, n_clusters: Any = "auto", method: Any = "fcm", **known: Any
) -> MethodCase:
    """The objective of a method. "auto" takes the count that the method's own fit chooses."""
    settings = Settings(n_clusters, random_state=0)
    method = make_method(method, data.is_image)
    if n_clusters == "auto":
        fitted = fit(data, method, settings)
        method, prepared, problem = fitted.method, fitted.prepared, fitted.problem
    else:
        method = method.calibrate(data)
        prepared = method.prepare(data)
        problem = method.problem(prepared, n_clusters)
    return MethodCase(problem, **known, method=method, data=data, prepared=prepared)


def image_case(
    image: Any, n_clusters: Any = "auto", method: Any = "fcm", mask: Any = None, **known: Any
) -> MethodCase:
    """A method's objective on an array, a path or an `Image`. `known` is as in `Case`."""
    from fuzzymoo.imaging.pixels import image_data

    data, layout = image_data(image, mask)
    if (truth := known.get("truth")) is not None and np.shape(truth) != layout.shape:
        raise ValueError(f"the truth has shape {np.shape(truth)}, but the image {layout.shape}")
    return method_case(data, n_clusters, method, **known)
