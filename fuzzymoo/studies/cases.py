"""A problem, with what a study needs to judge and show its solutions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, cast, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.model import MethodStages, Model, numbered
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.common.protocols import Labelling
from fuzzymoo.objectives.data.pixel_grid import MaskedPixels
from fuzzymoo.objectives.fcm.kernel import hard_labels

if TYPE_CHECKING:
    from fuzzymoo.clustering.methods.interval.pareto import ParetoMethod
    from fuzzymoo.imaging.pixels import ImageLike

Count: TypeAlias = int | Literal["auto"]

_MEMBERS_JUDGED = 100  # Of a front, evenly spread, when the method chooses one.


@runtime_checkable
class _OnPicture(Protocol):
    """An objective that was given an image, not rows."""

    picture: MaskedPixels | None


@dataclass(frozen=True, eq=False)
class Case:
    """Any pymoo Problem, and what is known about it.

    Parameters
    ----------
    problem : pymoo Problem
    truth : array, optional
        Each row's or pixel's true class, or several people's along a first axis. Runs are then
        scored against it.
    target : float, optional
        The value that counts as success. By default, one near the best that any run found.
    reference : array, optional
        The true Pareto front. By default, the best points that any run found.
    image : Data, optional
        The image whose pixels are the problem's rows. `image_case` sets it.
    tolerance : float
        How far short of the target still counts, in its units. A tie always does.
    scaled : bool
        Whether the data's columns were rescaled, which the findings then say.
    description : str
        A line about the problem, for the report.

    Examples
    --------
    >>> from pymoo.problems.single import Sphere
    >>> from fuzzymoo import compare
    >>> case = Case(Sphere(n_var=2), target=0.0, tolerance=1e-6)
    >>> compare(case, "nelder-mead", seeds=2, budget=200).summary().success_rate.tolist()
    [1.0]
    """

    problem: Problem
    truth: ArrayLike | None = None
    target: float | None = None
    reference: ArrayLike | None = None
    image: Data | None = None
    tolerance: float = 0.0
    scaled: bool = False
    description: str = ""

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
        count = self._count_rows()
        if truth.size != count and not (truth.ndim > 1 and truth[0].size == count):
            raise ValueError(f"the truth has {truth.size:,} labels, but the data {count:,} rows")

    def _count_rows(self) -> int:
        return self.labels(np.linspace(0, 1, self.problem.n_var)).size

    @property
    def can_label(self) -> bool:
        """Whether a run's answer puts the data in clusters."""
        return self.problem.n_obj == 1 and isinstance(self.problem, Labelling)

    @property
    def picture(self) -> Data | None:
        """The image that `labels` lie on, if there is one."""
        own = self.problem.picture if isinstance(self.problem, _OnPicture) else None
        return Data(*own) if self.image is None and isinstance(own, MaskedPixels) else self.image

    def labels(self, x: np.ndarray) -> np.ndarray:
        """Each row's or pixel's cluster under a run's answer; -1 for none."""
        membership = self.problem.membership(x)
        labels = hard_labels(membership)
        if self.picture is None:
            return labels
        clusters = {"centers": self.problem.decode(x), "was": np.arange(len(membership.T))}
        new_numbers = numbered(clusters, is_image=True)["was"].argsort()
        return np.append(new_numbers, -1)[labels].reshape(self.picture.values.shape[:3])


@dataclass(frozen=True, eq=False, kw_only=True)
class MethodCase(Case):
    """A method's objective on some data. Answers are labelled as the method labels them."""

    method: MethodStages
    prepared: Data

    @classmethod
    def of(cls, fitted: Fit, **known: Any) -> "MethodCase":
        """The objective that a fit solved, at the count that it chose."""
        return cls(fitted.searched, **known, method=fitted.method, prepared=fitted.prepared)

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
            front = cast("ParetoMethod", self.method).front(self.problem, x[members], is_image)
            model = front[front.chosen].model
        return model.assign_prepared(self.prepared, fuzzy=False).labels


def image_case(
    image: "ImageLike",
    n_clusters: Count = "auto",
    method: str | Method = "fcm",
    mask: ArrayLike | None = None,
    **known: Any,
) -> MethodCase:
    """A method's objective on an image, for `compare`.

    Parameters
    ----------
    image : array, path or Image
    n_clusters : int or "auto"
        With "auto", the method's own fit chooses the count, which is then fixed for every run.
    method : str or Method
    mask : boolean array, optional
        True where a pixel counts.
    **known
        `truth`, `target` and the other parameters of `Case`.

    Returns
    -------
    Case

    Examples
    --------
    >>> image_case([[10, 12, 200, 204]], 2, truth=[[0, 0, 1, 1]]).problem.n_var
    2
    """
    from fuzzymoo.imaging.pixels import image_data

    data, layout = image_data(image, mask)
    truth = known.get("truth")
    if truth is not None and layout.shape not in (np.shape(truth), np.shape(truth)[1:]):
        raise ValueError(f"the truth has shape {np.shape(truth)}, but the image {layout.shape}")
    fitted = fit(data, make_method(method, for_image=True), Settings(n_clusters, random_state=0))
    return MethodCase.of(fitted, image=data, **known)
