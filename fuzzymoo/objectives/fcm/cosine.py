"""Fuzzy c-means on directions, where a row's length says nothing."""

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.data.validation import as_rows, refuse_infinite
from fuzzymoo.objectives.fcm.energy import FCMEnergy


class CosineEnergy(FCMEnergy):
    r"""Fuzzy c-means on directions. Centres have length 1.

    .. math:: J = \sum_i w_i \sum_k u_{ik}^m \big(1 - \cos(x_i, v_k)\big)

    Between unit vectors 1 - cos is half the squared distance, so this is FCM on the sphere.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features)
        The rows x_i. Empty cells are NaN, and a row of zeros has no direction. `Points` must hold
        rows of length 1 already.
    n_clusters : int
        The number of centres v_k.
    m : float, default 2.0
        The fuzzifier, above 1. The larger, the softer the memberships.
    sample_weight : array_like of shape (n_samples,), optional
        The weights w_i: how many rows each row counts as.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import CosineEnergy
    >>> from fuzzymoo.optimizers import Alternating
    >>> X = [[1, 0.1], [90, 1], [0.1, 2], [1, 70]]
    >>> problem = CosineEnergy(X, 2)
    >>> x = minimize(problem, Alternating(), seed=0).X
    >>> sorted(abs(problem.decode(x)).round().tolist())
    [[0.0, 1.0], [1.0, 0.0]]
    """

    tolerates_far_centers = False  # Every centre lies on the sphere.

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        m: float = 2.0,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        on_sphere = X if isinstance(X, Points) else directions(as_rows(X))
        super().__init__(on_sphere, n_clusters, m, sample_weight)

    def centers(self, X: np.ndarray) -> np.ndarray:
        frame = self.points.frame
        centers = frame.leave(super().centers(X))
        lengths = np.linalg.norm(centers, axis=-1, keepdims=True)
        # Opposite rows cancel, and then any direction is as good as another.
        centers = np.where(lengths, centers, np.eye(1, centers.shape[-1]))
        return frame.enter(centers / np.where(lengths, lengths, 1))

    def energies(self, X: np.ndarray) -> np.ndarray:
        return super().energies(X) / 2

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        energies, stepped = super().iterate(X)
        return energies / 2, stepped

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return super().assign(x, directions(rows))


def directions(rows: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1, as if empty cells were like the rest. Zero rows become empty."""
    unit = rows.astype(np.float64)
    squares = np.einsum("...i,...i", unit, unit)
    if (awkward := ~((squares > 1e-200) & (squares < 1e200))).any():
        refuse_infinite(rows)
        with np.errstate(invalid="ignore"):
            few = unit[awkward] / np.fmax.reduce(abs(unit[awkward]), axis=1, keepdims=True)
            squares[awkward] = np.nansum(few * few, axis=1) / (~np.isnan(few)).mean(axis=1)
        unit[awkward] = few
    unit /= np.sqrt(squares)[..., None]
    return unit
