"""A problem, with what a study needs to judge and show its solutions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.model import Model, numbered
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.objectives.data.pixel_grid import MaskedPixels
from fuzzymoo.objectives.fcm.kernel import hard_labels

_MEMBERS_JUDGED = 100  # Of a front, evenly spread, when the method chooses one.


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
    image: Data | None = None
    """The image whose pixels are the problem's rows."""
    tolerance: float = 0.0
    """How far short of the target still counts, in its units. A tie always does."""
    scaled: bool = False
    """Whether the data's columns were rescaled, which the findings then say."""
    description: str = ""
    """A line about the problem, for the report."""

    def __post_init__(self) -> None:
        if not isinstance(self.problem, Problem):
            raise ValueError(f"a problem must be a pymoo Problem, not {self.problem!r:.60}")
        if self.target is not None and not np.isfinite(self.target):
            raise ValueError(f"target must be a finite number, not {self.target}")
        if self.reference is not None and np.shape(self.reference)[1:] != (self.problem.n_obj,):
            raise ValueError(f"reference must have rows of {self.problem.n_obj} objectives")
        if self.truth is not None:
            self._check_truth(np.asarray(self.truth))

    def _check_truth(self, truth: np.ndarray) -> None:
        if not self.can_label:
            raise ValueError(f"{self.problem.name()} labels nothing, so it can't use a truth")
        if truth.size != (count := self._count_rows()):
            raise ValueError(f"the truth has {truth.size:,} labels, but the data {count:,} rows")

    def _count_rows(self) -> int:
        return self.labels(np.linspace(0, 1, self.problem.n_var)).size

    @property
    def can_label(self) -> bool:
        return self.problem.n_obj == 1 and hasattr(self.problem, "membership")

    @property
    def picture(self) -> Data | None:
        """The image that `labels` lie on, if there is one."""
        own = getattr(self.problem, "picture", None)
        return Data(*own) if self.image is None and isinstance(own, MaskedPixels) else self.image

    def labels(self, x: np.ndarray) -> np.ndarray:
        """Each row's or pixel's cluster under a run's answer; -1 for none."""
        membership = self.problem.membership(x)
        labels = hard_labels(membership)
        if self.picture is None:
            return labels
        order = numbered(
            {"centers": self.problem.decode(x), "was": np.arange(len(membership.T))}, True
        )
        return np.append(order["was"].argsort(), -1)[labels].reshape(self.picture.values.shape[:3])


@dataclass(frozen=True, eq=False, kw_only=True)
class MethodCase(Case):
    """A method's objective on some data. Answers are labelled as the method labels them."""

    method: Any
    prepared: Data

    @classmethod
    def of(cls, fitted: Fit, **known: Any) -> "MethodCase":
        """The objective that a fit solved, at the count that it chose."""
        problem = getattr(fitted, "objectives", None) or fitted.problem
        return cls(problem, **known, method=fitted.method, prepared=fitted.prepared)

    def _count_rows(self) -> int:
        return len(self.prepared.rows)

    @property
    def can_label(self) -> bool:
        return True

    def labels(self, x: np.ndarray) -> np.ndarray:
        is_image = self.prepared.is_image
        if self.problem.n_obj == 1:
            model = Model(self.method, numbered(self.method.parameters(self.problem, x), is_image))
        else:
            members = np.unique(np.linspace(0, len(x) - 1, _MEMBERS_JUDGED).round().astype(int))
            front = self.method.front(self.problem, x[members], is_image)
            model = front[front.chosen].model
        return model.assign_prepared(self.prepared, fuzzy=False).labels


def image_case(
    image: Any, n_clusters: Any = "auto", method: Any = "fcm", mask: Any = None, **known: Any
) -> MethodCase:
    """A method's objective on an array, a path or an `Image`. `known` is as in `Case`."""
    from fuzzymoo.imaging.pixels import image_data

    data, layout = image_data(image, mask)
    if (truth := known.get("truth")) is not None and np.shape(truth) != layout.shape:
        raise ValueError(f"the truth has shape {np.shape(truth)}, but the image {layout.shape}")
    fitted = fit(data, make_method(method, for_image=True), Settings(n_clusters, random_state=0))
    return MethodCase.of(fitted, image=data, **known)
