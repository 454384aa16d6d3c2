"""What moving one centre elsewhere does to FCM's energy, for many centres and places at once.

With the affinities a_ik = d_ik^(-2/(m-1)) and their sum S_i, the energy is sum_i w_i S_i^(1-m).
Removing a centre takes its affinity out of each S_i, and a new centre adds its own.
"""

import numpy as np

from fuzzymoo.objectives.data.points import Points, row_blocks

_HARDEST = 1.25  # A smaller m ranks swaps much as this one does, and its affinities overflow.
_ON_A_CENTER = 1e-16  # A squared distance, in the frame's units.
# Both tuned on `hard_problems` 11 to 18 of benchmarks/suite_results.py.
_SETTLING = 1.5  # How much more a new centre saves once it has settled.
_DOUBT = 0.1  # The error of an expected change, as a share of the median removal's loss.


def best_swaps(
    points: Points,
    centers: np.ndarray,
    places: np.ndarray,
    m: float,
    count: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Which centres to move, and to which places: up to `count` pairs, the best first."""
    nearest = _affinities(centers, places, 2).argmax(axis=0)
    changes, losses = swap_changes(points, centers, places, nearest, m)
    changes += _DOUBT * np.median(losses) * rng.normal(size=changes.shape)
    moved, chosen = np.unravel_index(changes.argsort(axis=None), changes.shape)
    # Places in one cluster mostly lead to one solution, so a centre tries only the best of them.
    first = np.unique(moved * len(centers) + nearest[chosen], return_index=True)[1]
    kept = np.sort(first)[:count]
    return moved[kept], chosen[kept]


def swap_changes(
    points: Points, centers: np.ndarray, places: np.ndarray, nearest: np.ndarray, m: float
) -> tuple[np.ndarray, np.ndarray]:
    """The change to expect from moving each centre to each place, and from removing each centre.

    A removal's loss and an addition's gain are taken to add. They don't for the centre that is
    `nearest` to a place, so that move is computed whole.
    """
    m = max(m, _HARDEST)
    losses = np.zeros(len(centers))
    gains = np.zeros(len(places))
    shifts = np.zeros(len(places))
    for part in row_blocks(points.n_rows, len(centers) + len(places)):
        rows = points.take(part)
        weights = points.weights[part]
        own = _affinities(centers, rows, m)
        new = _affinities(places, rows, m)
        total = own.sum(axis=0)
        others = _sums_of_others(own, total)
        energy = total ** (1 - m) @ weights
        losses += others ** (1 - m) @ weights - energy
        gains += energy - (total + new) ** (1 - m) @ weights
        shifts += (others[nearest] + new) ** (1 - m) @ weights - energy
    changes = losses[:, None] - _SETTLING * gains
    changes[nearest, np.arange(len(places))] = shifts
    return changes, losses


def _affinities(centers: np.ndarray, rows: np.ndarray, m: float) -> np.ndarray:
    from scipy.spatial.distance import cdist

    return (cdist(centers, rows, "sqeuclidean") + _ON_A_CENTER) ** (-1 / (m - 1))


def _sums_of_others(affinities: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Each row's total without each centre. Subtracting its largest would leave only rounding."""
    is_largest = affinities > 0.9 * total
    rest = affinities.sum(axis=0, where=~is_largest)
    return np.where(is_largest, rest, total - affinities)
