"""Values as fuzzy sets: the interval-valued image of MIFCA, and the simpler sets of its rivals."""

import functools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.compute.threads import slices

_CHUNK = 2**14  # Values at a time: each takes several temporary numbers.

ValueRange = tuple[ArrayLike, ArrayLike]
"""The lowest and the highest value: two numbers, or two for each column."""


@dataclass(frozen=True)
class SetParameters:
    """How a value becomes a membership u, a non-membership v and a hesitation 1 - u - v.

    A value first becomes a level, from 0 to 1 across `value_range`. Its two ends are numbers, or
    one number for each column; all columns share the widest span, so that distances keep their
    proportions. `g` and `sigma` are levels too.
    """

    value_range: ValueRange | None = None
    shape: str = "ramp"
    """The membership: "ramp" rises, and "gaussian" is alike on both sides of g."""
    g: float = 150 / 255
    sigma: float = 120 / 255
    e: float = 2.0
    w: float = 0.2
    alpha: float = 0.1
    beta: float = 0.1

    def __post_init__(self) -> None:
        if self.shape not in ("ramp", "gaussian"):
            raise ValueError(f"shape must be ramp or gaussian, not {self.shape!r}")
        number_above("g", self.g, 0, inclusive=True)
        number_above("e", self.e, 0, inclusive=True)
        number_above("alpha", self.alpha, 0, inclusive=True)
        number_above("beta", self.beta, 0, inclusive=True)
        number_above("sigma", self.sigma, 0)
        number_above("w", self.w, 0)
        for name, value in ("g", self.g), ("w", self.w), ("alpha + beta", self.alpha + self.beta):
            if value > 1:
                raise ValueError(f"{name} must be at most 1, not {value!r}")
        if self.value_range is not None:
            ends = np.asarray(self.value_range)
            is_pair = ends.dtype.kind in "uif" and ends.ndim in (1, 2) and len(ends) == 2
            if not (is_pair and np.isfinite(ends).all() and (ends[0] <= ends[1]).all()):
                raise ValueError(f"value_range must be (low, high), not {self.value_range!r}")

    @functools.cached_property
    def low(self) -> np.ndarray:
        return np.asarray(self.value_range, float)[0]

    @functools.cached_property
    def span(self) -> float:
        return float(np.max(np.asarray(self.value_range, float)[1] - self.low)) or 1.0

    def levels(self, values: np.ndarray) -> np.ndarray:
        levels = np.subtract(values, self.low, dtype=float)
        levels /= self.span
        return levels

    def values(self, levels: np.ndarray) -> np.ndarray:
        return np.multiply(levels, self.span, dtype=float) + self.low

    def grades(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Membership, non-membership and hesitation."""
        levels = np.clip(levels, 0, 1)
        if self.shape == "ramp":
            u = 0.5 + levels / 2
        else:
            u = np.exp(-0.5 * ((levels - self.g) / self.sigma) ** 2)
        powered = u**self.w  # Yager's complement if e = 0, and Sugeno's if w = 1.
        v = ((1 - powered) / (1 + self.e * powered)) ** (1 / self.w)
        return u, v, 1 - u - v

    def levels_of_membership(self, u: np.ndarray) -> np.ndarray:
        """The level that has membership u: for the Gaussian, on the longer side of g."""
        if self.shape == "ramp":
            return 2 * u - 1
        reach = self.sigma * np.sqrt(-2 * np.log(np.clip(u, 1e-300, 1)))
        return self.g - reach if self.g > 0.5 else self.g + reach


class FuzzySets:
    """One kind of fuzzy set, and coordinates in which its distance is Euclidean.

    Sets have the shape (..., columns, numbers), and coordinates (..., columns x axes). With
    `reduced`, only the directions in which levels differ are axes. At the paper's parameters that
    is a single one, since v < 1e-6 and the rest is linear in u.
    """

    metric: ClassVar[np.ndarray]
    """The distance between two sets is the length of their difference times this."""

    def __init__(self, parameters: SetParameters, reduced: bool = True) -> None:
        self.parameters = parameters
        curve = self.of_levels(np.linspace(0, 1, 256))
        self._mean = curve.mean(axis=0)
        _, lengths, axes = np.linalg.svd((curve - self._mean) @ self.metric, full_matrices=False)
        axes = axes[lengths >= 1e-5 * lengths[0]] if reduced else axes
        self._to_axes = self.metric @ axes.T
        self._from_axes = axes @ np.linalg.pinv(self.metric)
        self._is_straight = len(axes) == 1 and parameters.shape == "ramp"
        self._ends = self.project(curve[[0, -1], None]).ravel()

    def of_levels(self, levels: np.ndarray) -> np.ndarray:
        """Each level's set, along a new last axis."""
        raise NotImplementedError

    def membership(self, sets: np.ndarray) -> np.ndarray:
        """The middle of each set's membership."""
        return sets[..., :2].mean(axis=-1)

    def project(self, sets: np.ndarray) -> np.ndarray:
        flat = (sets - self._mean).reshape(-1, sets.shape[-1])
        return (flat @ self._to_axes).reshape(*sets.shape[:-2], -1)

    def lift(self, coordinates: np.ndarray) -> np.ndarray:
        """The inverse of `project`."""
        by_column = coordinates.reshape(*coordinates.shape[:-1], -1, len(self._from_axes))
        return by_column @ self._from_axes + self._mean

    def place(self, levels: np.ndarray) -> np.ndarray:
        """The coordinates of the sets of (..., columns) levels."""
        if self._is_straight:
            return levels.clip(0, 1) * (self._ends[1] - self._ends[0]) + self._ends[0]
        return self.project(self.of_levels(levels))

    def coordinates(self, rows: np.ndarray) -> np.ndarray:
        """The coordinates of rows in the data's units. Empty cells stay NaN."""
        found = np.empty((len(rows), rows.shape[1] * len(self._from_axes)))
        for part in slices(len(rows), _CHUNK // rows.shape[1] + 1):
            found[part] = self.place(self.parameters.levels(rows[part]))
        return found

    def levels(self, coordinates: np.ndarray) -> np.ndarray:
        """The levels that have the same membership as these points."""
        return self.parameters.levels_of_membership(self.membership(self.lift(coordinates)))

    @functools.cached_property
    def extent(self) -> float:
        """The greatest distance between two levels of one column."""
        curve = self.place(np.linspace(0, 1, 256)[:, None])
        return float(np.linalg.norm(np.ptp(curve, axis=0)))


class IntervalSets(FuzzySets):
    """(ML, MU, NL, NU): the bounds of membership and of non-membership, under Xu and Wu's distance.

    For differences a, b, c, f in them, d^2 = (a^2 + b^2 + c^2 + f^2 + (a + c)^2 + (b + f)^2) / 4.
    """

    metric = np.hstack([np.eye(4), [[1, 0], [0, 1], [1, 0], [0, 1]]]) / 2

    def of_levels(self, levels: np.ndarray) -> np.ndarray:
        u, v, hesitation = self.parameters.grades(levels)
        a = self.parameters.alpha * hesitation
        b = self.parameters.beta * hesitation
        return np.stack([np.maximum(u - a, 0), u + a, np.maximum(v - b, 0), v + b], axis=-1)


class MembershipIntervals(IntervalSets):
    """(ML, MU), under the Euclidean distance of their bounds."""

    metric = np.eye(2)

    def of_levels(self, levels: np.ndarray) -> np.ndarray:
        return super().of_levels(levels)[..., :2]


class IntuitionisticSets(FuzzySets):
    """(u, v, hesitation), with half the sum of their squared differences."""

    metric = np.eye(3) / np.sqrt(2)

    def of_levels(self, levels: np.ndarray) -> np.ndarray:
        return np.stack(self.parameters.grades(levels), axis=-1)

    def membership(self, sets: np.ndarray) -> np.ndarray:
        return sets[..., 0]


def valid_intervals(bounds: np.ndarray) -> np.ndarray:
    """(..., 4) numbers in [0, 1], changed where needed so that ML <= MU, NL <= NU, MU + NU <= 1."""
    pairs = np.sort(bounds.reshape(*bounds.shape[:-1], 2, 2), axis=-1).reshape(bounds.shape)
    return pairs / np.maximum(pairs[..., 1:2] + pairs[..., 3:], 1)
