"""The passes behind compactness and separation, for candidates that differ in their count."""

import numpy as np

from fuzzymoo.compute.jit import allocating_kernel
from fuzzymoo.compute.lane_algebra import squared_distance
from fuzzymoo.compute.lanes import empty_lanes, load, store, total
from fuzzymoo.objectives.data.blocks import (
    add_weighted_rows,
    kernel_pass,
    mean_shapes,
    tiles_of_block,
)
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.kernel import affinities


def cluster_statistics(
    points: Points, candidates: np.ndarray, counts: np.ndarray, m: float, with_sums: bool
) -> tuple[np.ndarray, ...]:
    """For each cluster: sum w u^m d^2, sum w u, sum w u^m x and sum w u^m.

    `candidates` is (candidates, most, d), and only the first `counts` centres of each take part.
    """
    most = candidates.shape[1]
    shapes = [(most,), (most,), *mean_shapes(points, most if with_sums else 0)]
    return kernel_pass(_add_statistics, points, candidates, (counts, m), shapes)


@allocating_kernel
def _add_statistics(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    candidates: np.ndarray,
    counts: np.ndarray,
    m: float,
    start: int,
    stop: int,
    scatters: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    for job in range(start, stop):
        block, candidate = divmod(job, len(candidates))
        centers = candidates[candidate]
        count = counts[candidate]
        job_sums = sums[block, candidate]
        job_masses = masses[block, candidate]
        costs = empty_lanes(tiles, (2, count))
        for tile in tiles_of_block(block, len(sizes), len(tiles)):
            for k in range(count):
                store(costs, (0, k), squared_distance(tiles, observed, tile, centers, k))
            energy, share, pull = affinities(costs, costs.shape[1], m)
            weight = load(weights, (tile,))
            for k in range(count):
                weighted = weight * load(costs, (1, k)) * share
                # u^(m-1) d^2 is the row's energy, whichever the cluster.
                scatters[block, candidate, k] += total(weighted * energy)
                sizes[block, candidate, k] += total(weighted)
                if len(job_sums):
                    powered = weighted * (load(costs, (0, k)) * pull)
                    add_weighted_rows(tiles, observed, tile, powered, k, job_sums, job_masses)


@allocating_kernel
def separations(candidates: np.ndarray, counts: np.ndarray, m: float) -> np.ndarray:
    """sum_p sum_q M_pq^m d_pq^2, where M_p are centre p's memberships in the other centres."""
    found = np.zeros(len(candidates))
    gaps = np.empty(candidates.shape[1])
    for candidate in range(len(candidates)):
        centers = candidates[candidate]
        count = counts[candidate]
        for p in range(count):
            least = np.inf
            for q in range(count):
                gaps[q] = np.inf if q == p else 0.0
                for feature in range(centers.shape[1]):
                    gaps[q] += (centers[p, feature] - centers[q, feature]) ** 2
                least = min(least, gaps[q])
            if 0 < least < np.inf:
                summed = 0.0
                for q in range(count):
                    summed += least / gaps[q] if m == 2 else (least / gaps[q]) ** (1 / (m - 1))
                found[candidate] += least * summed ** (1 - m)
    return found
