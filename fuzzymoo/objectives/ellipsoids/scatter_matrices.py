"""Groups of rows in summary: their sizes, means and summed squares."""

from typing import NamedTuple, Self

import numpy as np

from fuzzymoo.compute.jit import kernel
from fuzzymoo.objectives.ellipsoids.moments import Moments


class Scatters(NamedTuple):
    """Each group's number of rows, its mean, and its summed squares about that mean.

    `squares` is (c, d, d), or (c, 1, 1) for spheres, where it holds the mean over the features.
    """

    sizes: np.ndarray
    centers: np.ndarray
    squares: np.ndarray

    @classmethod
    def of_labels(
        cls,
        rows: np.ndarray,
        labels: np.ndarray,
        count: int,
        weights: np.ndarray | None = None,
        spherical: bool = False,
    ) -> Self:
        """A label that no row has gets a weightless group at one of the rows."""
        weights = np.ones(len(rows)) if weights is None else weights
        sizes = np.bincount(labels, weights, count)
        side = 1 if spherical else rows.shape[1]
        centers = rows[np.arange(count) % len(rows)]
        squares = np.zeros((count, side, side))
        order = labels.argsort(kind="stable")
        ends = np.bincount(labels).cumsum().tolist()
        rows = rows.take(order, axis=0)
        weights = weights[order]
        roots = np.sqrt(weights)[:, None]
        for k in sizes.nonzero()[0].tolist():
            own = slice(ends[k - 1] if k else 0, ends[k])
            centers[k] = weights[own] @ rows[own] / sizes[k]
            gaps = (rows[own] - centers[k]) * roots[own]
            squares[k] = np.vdot(gaps, gaps) / rows.shape[1] if spherical else gaps.T @ gaps
        return cls(np.maximum(sizes, 1e-9), centers, squares)

    @classmethod
    def of_moments(cls, moments: Moments, centers: np.ndarray) -> Self:
        """From moments about `centers`, which it uses up. A cluster with no pull stays."""
        _, masses, pulls, sums, squares = moments
        _center_moments(masses, pulls, np.ascontiguousarray(centers), sums, squares)
        return cls(masses, sums, squares)

    def take(self, groups: np.ndarray) -> "Scatters":
        return Scatters(self.sizes[groups], self.centers[groups], self.squares[groups])

    def joined(self, other: "Scatters") -> "Scatters":
        """Each group together with the same-numbered group of `other`."""
        sizes = self.sizes + other.sizes
        gaps = other.centers - self.centers
        shifts = gaps * (other.sizes / sizes)[:, None]
        between = self.sizes[:, None, None] * shifts[:, :, None] * gaps[:, None, :]
        return Scatters(sizes, self.centers + shifts, self.squares + other.squares + between)


@kernel
def _center_moments(
    masses: np.ndarray,
    pulls: np.ndarray,
    centers: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    """In place: `sums` about `centers` become means, and `squares` are taken about those."""
    d = centers.shape[1]
    side = squares.shape[1]
    for k in range(len(centers)):
        masses[k] += 1e-100
        each = 1 / (pulls[k] + 1e-100)
        # Averaging over the pulls has EM's fixed point, and is far quicker (Kent et al., 1994).
        factor = masses[k] * each * side / d
        for i in range(side):
            squares[k, i, i] *= 1 + 1e-13  # More than rounding takes away.
        for i in range(d):
            first = i if side < d else 0  # A sphere has one sum of all the diagonal's terms.
            for j in range(first, i + 1):
                squares[k, i - first, j - first] -= sums[k, i] * sums[k, j] * each
        for i in range(side):
            for j in range(i + 1):
                squares[k, j, i] = squares[k, i, j] = squares[k, i, j] * factor
        for i in range(d):
            sums[k, i] = centers[k, i] + sums[k, i] * each
