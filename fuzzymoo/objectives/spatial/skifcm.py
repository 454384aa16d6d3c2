"""SKIFCM and its baselines, as one pipeline with stages on or off.

Peng Jialei, Huang Chengquan, Qin Xiaosu, Lei Huan, Chen Yang and Zhou Lihua,
隶属度修正的空间核直觉模糊聚类苗族服饰图案分割.
Its displayed equations were not available: docs/methods/skifcm.md gives our reading.
"""

import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.filters.windows import Size, window_radii
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.blocks import Tiled
from fuzzymoo.objectives.data.kmeans_starts import k_means, k_means_passes
from fuzzymoo.objectives.data.pixel_grid import Grid, MaskedPixels
from fuzzymoo.objectives.data.points import Points, row_blocks, to_tiles
from fuzzymoo.objectives.spatial.base import WindowedProblem
from fuzzymoo.objectives.spatial.skifcm_kernel import StageConstants, staged_statistics


@dataclass(frozen=True)
class Stages:
    """The stages of SKIFCM, each of which can be turned off. The defaults have every stage on.

    Parameters
    ----------
    kernel : bool, default True
        Whether the cost is the Gaussian kernel's, 2 (1 - K), or the squared distance.
    width : float, optional
        The kernel's h. By default, the root mean squared distance from the data's mean.
    alpha : float, default 0.9
        The competitive penalty, below 1; 0 is off.
    beta : float, default 0.85
        Yager's hesitation, up to 1; 1 is off.
    sugeno : float, default 0.0
        Sugeno's hesitation, in place of Yager's; 0 is off.
    window : int or tuple of int, default 5
        The window's side, or its (z, y, x) sides; 1 is off.
    own : float, default 0.5
        The exponent of a pixel's own membership: the paper's q.
    nb : float, default 5.0
        The exponent of the window's summed memberships: the paper's p.
    floor : float, default 0.01
        Own membership counts as at least this, so that the window can overrule an impulse.
    """

    kernel: bool = True
    width: float | None = None
    alpha: float = 0.9
    beta: float = 0.85
    sugeno: float = 0.0
    window: Size = 5
    own: float = 0.5
    nb: float = 5.0
    floor: float = 0.01

    def __post_init__(self) -> None:
        number_above("alpha", self.alpha, 0, inclusive=True)
        number_above("sugeno", self.sugeno, 0, inclusive=True)
        number_above("own", self.own, 0, inclusive=True)
        number_above("nb", self.nb, 0, inclusive=True)
        number_above("floor", self.floor, 0, inclusive=True)
        for name, value in ("alpha", self.alpha), ("floor", self.floor):
            if value >= 1:
                raise ValueError(f"{name} must be below 1, not {value!r}")
        if number_above("beta", self.beta, 0) > 1:
            raise ValueError(f"beta must be at most 1, not {self.beta!r}")
        if self.sugeno and self.beta != 1:
            raise ValueError("sugeno and beta are two forms of hesitation: with sugeno, set beta=1")
        if self.kernel not in (True, False):
            raise ValueError(f"kernel must be true or false, not {self.kernel!r}")
        if self.width is not None:
            number_above("width", self.width, 0)
        window_radii(self.window)
        if self.has_window and self.own == self.nb == 0:
            raise ValueError("own and nb can't both be 0: every membership would be equal")

    @property
    def has_window(self) -> bool:
        return any(side > 1 for side in np.ravel(self.window))

    def rule(self, m: float, width: float, unit: float) -> StageConstants:
        """The kernel's numbers, for rows that were divided by `unit`."""
        sharpness = (unit / width) ** 2 if self.kernel else 0
        numbers = m, sharpness, self.alpha, self.beta, self.sugeno, self.own, self.nb, self.floor
        return StageConstants(*map(float, numbers))


def kernel_width(points: Points) -> float:
    """h (16), in the data's units. Any width serves constant data."""
    return points.spread * points.frame.scale or 1.0


class StagedEnergy(ClusteringProblem):
    r"""SKIFCM without its window, on a table: kernel FCM, GFCM, IFCM and KIFCM.

    .. math::
        D_{ik} &= 2 \big(1 - e^{-\lVert x_i - v_k \rVert^2 / h^2}\big),
            \qquad a_i = \alpha \min_k D_{ik} \\
        J &= \sum_i w_i \sum_k \big[g_{ik}^m D_{ik} + a_i (g_{ik} - g_{ik}^m)\big]
            + \sum_k \bar\pi_k e^{1 - \bar\pi_k}

    A grade g is the FCM membership at the costs D - a, plus its hesitation. The last sum is over
    each cluster's mean hesitation. Only kernel FCM's step is sure to lower the energy.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features)
        The rows x_i. Empty cells are NaN.
    n_clusters : int
        The number of centres v_k.
    m : float, default 2.0
        The fuzzifier, above 1. The larger, the softer the memberships.
    sample_weight : array_like of shape (n_samples,), optional
        The weights w_i: how many rows each row counts as.
    **stages
        kernel : bool, default True
            Whether the cost D is the kernel's, or the squared distance.
        width : float, optional
            The kernel's h. By default, the root mean squared distance from the data's mean.
        alpha : float, default 0.9
            The competitive penalty, below 1; 0 is off.
        beta : float, default 0.85
            Yager's hesitation, up to 1; 1 is off.
        sugeno : float, default 0.0
            Sugeno's hesitation, in place of Yager's; 0 is off.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import StagedEnergy
    >>> from fuzzymoo.optimizers import Alternating
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> problem = StagedEnergy(X, 2, alpha=0, beta=1)  # Kernel FCM.
    >>> x = minimize(problem, Alternating(), seed=0).X
    >>> sorted(problem.decode(x).ravel().round(1).tolist())
    [0.1, 5.1]
    """

    tolerates_far_centers = True
    _normalises = True

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        m: float = 2.0,
        sample_weight: ArrayLike | None = None,
        **stages: Any,
    ) -> None:
        self.m = number_above("m", m, 1)
        self.stages = on = self._checked(stages)
        super().__init__(X, n_clusters, sample_weight)
        self.width = on.width or kernel_width(self.points)
        self.descends = not (on.alpha or on.beta != 1 or on.sugeno or on.has_window)
        if not self.descends:
            self.optimizer = ALTERNATING
            self.tolerance = 1e-4
        if on.kernel:  # Its memberships don't soften with the count as FCM's do.
            self.index = "pbm"
        self._rule = on.rule(self.m, self.width, self.points.frame.scale)

    def _checked(self, stages: dict[str, Any]) -> Stages:
        checked = Stages(window=stages.pop("window", 1), **stages)
        if checked.has_window:
            raise ValueError("a table has no neighbours: a window needs an image")
        return checked

    def _statistics(self, centers: np.ndarray) -> tuple[np.ndarray, ...]:
        frame = self.points.frame
        statistics = self.points.summed(staged_statistics, centers, self._rule)
        return tuple(each * frame.heaviest for each in statistics)

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        frame = self.points.frame
        energies, hesitations, sums, masses = self._statistics(self.centers(X))
        hesitation = hesitations / (self.points.total_weight * frame.heaviest)
        entropy = (hesitation * np.exp(1 - hesitation)).sum(axis=1)
        unit = 1 if self.stages.kernel else frame.scale**2
        return energies * unit + entropy, self.moved_to_means(X, sums, masses)

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return row_membership(
            rows, self.decode(x), self.stages, self.m, self.width, self._normalises
        )

    def unnormalised(self) -> Self:
        """The same objective, whose memberships are the grades g, which can sum to more than 1."""
        other = copy.copy(self)
        other._normalises = False
        return other

    @property
    def start_passes(self) -> int:
        return k_means_passes(self.n_clusters)

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        return self.join(k_means(self._search_points(), self.n_clusters, rng))


class SKIFCMEnergy(WindowedProblem, StagedEnergy):
    r"""SKIFCM's energy on an image: that of `StagedEnergy`, with neighbours in each grade.

    .. math::
        J &= \sum_i \sum_k \big[w_{ik}^m D_{ik} + a_i (w_{ik} - w_{ik}^m)\big]
            + \sum_k \bar\pi_k e^{1 - \bar\pi_k} \\
        w_{ik} &\propto \max(g_{ik}, \mathit{floor})^{\mathit{own}}
            \Big(\sum_{j \in N(i)} g_{jk}\Big)^{\mathit{nb}}

    The centres alone decide the memberships, so any optimizer can search them. But the step seeks a
    fixed point, and may raise the energy: a lower energy need not be a better segmentation.

    Parameters
    ----------
    image : array_like
        Grey or with channels, 2-D or 3-D. NaN pixels are masked.
    n_clusters : int, default 2
        The number of centres v_k.
    m : float, default 2.0
        The fuzzifier, above 1. The larger, the softer the memberships.
    mask : array_like of bool, optional
        True on the pixels that count.
    channel_axis : int, None or "auto", default "auto"
        The axis of the channels, or None for a grey image.
    points : Points, optional
        The image's distinct pixels, if several problems are to share them.
    **stages
        kernel : bool, default True
            Whether the cost D is the kernel's, or the squared distance.
        width : float, optional
            The kernel's h. By default, the root mean squared distance from the data's mean.
        alpha : float, default 0.9
            The competitive penalty, below 1; 0 is off.
        beta : float, default 0.85
            Yager's hesitation, up to 1; 1 is off.
        sugeno : float, default 0.0
            Sugeno's hesitation, in place of Yager's; 0 is off.
        window : int or tuple of int, default 5
            The side of the window N(i), or its (z, y, x) sides; 1 is off.
        own, nb : float, default 0.5 and 5.0
            The exponents of a pixel's own grade and of its window's: the paper's q and p.
        floor : float, default 0.01
            A pixel's own grade counts as at least this, so that the window can overrule an impulse.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import SKIFCMEnergy
    >>> from fuzzymoo.optimizers import Alternating
    >>> image = [[10, 10, 10, 90, 90, 90]] * 6
    >>> problem = SKIFCMEnergy(image, 2, window=3)
    >>> x = minimize(problem, Alternating(), seed=0).X
    >>> sorted(problem.decode(x).ravel().round().tolist())
    [10.0, 90.0]
    """

    def __init__(
        self,
        image: ArrayLike,
        n_clusters: int = 2,
        m: float = 2.0,
        *,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
        points: Points | None = None,
        **stages: Any,
    ) -> None:
        self.picture = MaskedPixels.of(image, mask, channel_axis)
        StagedEnergy.__init__(self, points or self.picture.points(), n_clusters, m, **stages)
        frame = self.points.frame
        radii = window_radii(self.stages.window, len(self.picture.pixels))
        self.grid = Grid(self.picture, radii, frame.origin, frame.scale) if any(radii) else None

    def _checked(self, stages: dict[str, Any]) -> Stages:
        return Stages(**stages)

    def _statistics(self, centers: np.ndarray) -> tuple[np.ndarray, ...]:
        if self.grid is None:
            return super()._statistics(centers)
        return staged_statistics(self.grid, centers, self._rule)

    def membership(self, x: ArrayLike) -> np.ndarray:
        """The memberships of every pixel, neighbours included.

        Parameters
        ----------
        x : array_like of shape (n_var,)
            A solution.

        Returns
        -------
        ndarray of shape (n_pixels, n_clusters)
            0 outside the mask.
        """
        grades = pixel_membership(self.picture, self.decode(x), self.stages, self.m, self.width)
        return grades.reshape(-1, self.n_clusters)


class _Rows(NamedTuple):
    tiles: np.ndarray
    observed: np.ndarray | None
    weight_tiles: np.ndarray


def _memberships(
    points: Tiled, centers: np.ndarray, rule: StageConstants, normalise: bool = True
) -> np.ndarray:
    """(c, all lanes). Hesitation leaves a lane's sum above 1, unless it is normalised."""
    lines = np.zeros((len(centers), points.weight_tiles.size), points.tiles.dtype)
    staged_statistics(points, centers[None], rule, lines)
    if normalise:
        lines /= np.maximum(lines.sum(axis=0), 1e-30)
    return lines


def row_membership(
    rows: np.ndarray,
    centers: np.ndarray,
    stages: Stages,
    m: float,
    width: float,
    normalise: bool = True,
) -> np.ndarray:
    """The (n, c) memberships without the window. A row with no cells has none."""
    membership = np.empty((len(rows), len(centers)))
    scaled_centers = (centers - centers[0]) / width
    rule = stages.rule(m, width, width)
    for part in row_blocks(len(rows), rows.shape[1]):
        scaled = (rows[part] - centers[0]) / width
        seen = np.isfinite(scaled)
        observed = None if seen.all() else to_tiles(seen, float)
        cells = to_tiles(np.where(seen, scaled, 0), float)
        tiled = _Rows(cells, observed, to_tiles(seen.any(1), float))
        lines = _memberships(tiled, scaled_centers, rule, normalise)
        membership[part] = lines[:, : len(scaled)].T
    return membership


def pixel_membership(
    picture: MaskedPixels, centers: np.ndarray, stages: Stages, m: float, width: float
) -> np.ndarray:
    """The (z, y, x, c) memberships."""
    radii = window_radii(stages.window, len(picture.pixels))
    if any(radii):
        grid = Grid(picture, radii, centers[0], width)
        return grid.unflatten(_memberships(grid, grid.enter(centers), stages.rule(m, width, width)))
    membership = row_membership(picture.rows, centers, stages, m, width)
    if picture.mask is not None:
        membership[~picture.mask.ravel()] = 0
    return membership.reshape(*picture.pixels.shape[:3], -1)
