"""Fuzzy local information c-means (Krinidis and Chatzis, 2010)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.filters.windows import Size
from fuzzymoo.objectives.data.pixel_grid import MaskedPixels
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.kernel import fcm_assign
from fuzzymoo.objectives.spatial.base import WindowedProblem
from fuzzymoo.objectives.spatial.flicm_kernel import Sweeper


class FLICMEnergy(WindowedProblem):
    r"""Fuzzy local information c-means (Krinidis and Chatzis, 2010).

    .. math::
        J &= \sum_i \sum_k \big[u_{ik}^m \lVert x_i - v_k \rVert^2 + G_{ik}\big] \\
        G_{ik} &= \sum_{j \in N(i),\, j \ne i}
            \frac{(1 - u_{jk})^m \lVert x_j - v_k \rVert^2}{1 + s_{ij}}

    Memberships depend on the last ones, so the centres are not the whole state, and only
    `Alternating` can solve it. A step from where the last one ended carries its memberships on;
    any other starts from FCM's.

    Parameters
    ----------
    image : array_like
        Grey or with channels, 2-D or 3-D. NaN pixels are masked.
    n_clusters : int, default 2
        The number of centres v_k.
    m : float, default 2.0
        The fuzzifier, above 1. The larger, the softer the memberships.
    window : int or tuple of int, default 3
        The side of the window N(i), or its (z, y, x) sides.
    spacing : sequence of float, default (1, 1, 1)
        A voxel's size along z, y and x, which gives the distances s between pixels.
    mask : array_like of bool, optional
        True on the pixels that count.
    channel_axis : int, None or "auto", default "auto"
        The axis of the channels, or None for a grey image.
    points : Points, optional
        The image's distinct pixels, if several problems are to share them.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import FLICMEnergy
    >>> from fuzzymoo.optimizers import Alternating
    >>> image = [[10, 10, 10, 90, 90, 90]] * 6
    >>> problem = FLICMEnergy(image, 2)
    >>> x = minimize(problem, Alternating(), seed=0).X
    >>> sorted(problem.decode(x).ravel().round(-1).tolist())
    [10.0, 90.0]
    """

    descends = searchable = False
    optimizer = ALTERNATING
    tolerance = 1e-4

    def __init__(
        self,
        image: ArrayLike,
        n_clusters: int = 2,
        m: float = 2.0,
        *,
        window: Size = 3,
        spacing: Sequence[float] = (1.0, 1.0, 1.0),
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
        points: Points | None = None,
    ) -> None:
        self.m = number_above("m", m, 1)
        self.picture = MaskedPixels.of(image, mask, channel_axis)
        super().__init__(points or self.picture.points(), n_clusters)
        frame = self.points.frame
        self._sweeper = Sweeper(self.picture, frame.origin, frame.scale, self.m, window, spacing)
        self._last: tuple[np.ndarray, np.ndarray] | None = None

    def _evaluate(
        self, X: np.ndarray, out: dict[str, np.ndarray], *args: object, **kwargs: object
    ) -> None:
        raise ValueError(
            "FLICM carries its memberships from step to step, so centres alone have no energy: "
            "use the optimizer Alternating"
        )

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        energies, stepped = zip(*map(self._step, X), strict=True)
        return np.array(energies), np.array(stepped)

    def _step(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        centers = self.centers(x)
        last = self._last
        if last is not None and np.array_equal(last[0], x):
            before = last[1]
        else:
            before = self._sweeper.start(centers)
        after = self._sweeper.grid.lines(self.n_clusters)
        energy, sums, masses = self._sweeper.sweep(centers, before, after)
        stepped = self.moved_to_means(x, sums, masses)
        self._last = stepped, after
        return energy * self.points.frame.scale**2, stepped

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return fcm_assign(rows, self.decode(x), self.m).membership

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
        centers = self.centers(np.asarray(x, float))
        return self._sweeper.settled(centers).reshape(-1, self.n_clusters)


def flicm_membership(
    picture: MaskedPixels, centers: np.ndarray, m: float, window: Size, spacing: Sequence[float]
) -> np.ndarray:
    """The (z, y, x, c) memberships at these centres."""
    unit = float(np.ptp(centers, axis=0).max()) or 1.0
    sweeper = Sweeper(picture, centers[0], unit, m, window, spacing)
    return sweeper.settled(sweeper.grid.enter(centers))
