"""Dense groups inside a thin one. No valley parts them: the density falls in a step.

The step shows as a valley elsewhere, among the logarithms of the rows' distances to their
neighbours (Byers and Raftery, 1998) or to the dense group's centre.
"""

import math

import numpy as np

from fuzzymoo.objectives.shapes.neighbour_graph import NEIGHBOURS, NeighbourGraph, members_of

STEP = 2.5
"""Rows that lie this many times as far apart as a group's are not in it. Tuned."""
FIELD_SHARE = 0.25
"""A thin group has this share of the rows in its region. With less it is noise. Tuned."""

_SURE_STEP = 4.0  # Tuned: high, since neighbours' radii go together.


def dip_evidence(values: np.ndarray, low: float, high: float) -> float:
    """The log-likelihood ratio for a valley between two places in a list of numbers.

    Parameters
    ----------
    values : ndarray of shape (n,)
    low, high : float
        The supposed peaks.

    Returns
    -------
    float
        Negative if more values lie halfway than round the lesser peak.
    """
    slabs = np.rint((values - low) / (high - low) * 2)
    at_low, between, at_high = (np.count_nonzero(slabs == slab) for slab in range(3))
    # Derived: Anscombe's root gives a count the variance 1/4, and the ratio is half a z squared.
    lead = math.sqrt(min(at_low, at_high) + 3 / 8) - math.sqrt(between + 3 / 8)
    return lead * abs(lead)


def with_thin_field(
    graph: NeighbourGraph, regions: np.ndarray, groups: list[np.ndarray]
) -> list[np.ndarray]:
    """The groups without the thin field in which some of them lie, and then that field.

    Parameters
    ----------
    graph : NeighbourGraph
    regions : ndarray of int
        A label for each row, which changes only at gaps beyond doubt.
    groups : list of ndarray
        The rows of each.

    Returns
    -------
    list of ndarray
        Empty if there is no such field.
    """
    steps = np.array([_step(graph.log_radii[rows]) for rows in members_of(regions)])
    has_step = ~np.isnan(steps)
    if not has_step.any():
        return []
    is_thin = graph.log_radii > np.median(steps[has_step])
    # A chance clump of the field can be a region of its own, beside one with a step.
    ends = regions[np.array(graph.edges_between(regions))]
    is_beside = np.bincount(ends.ravel(), has_step[ends[::-1]].ravel(), len(steps)) > 0
    is_clump = is_beside & (np.bincount(regions, is_thin) > np.bincount(regions, ~is_thin))
    in_reach = (has_step | is_clump)[regions]
    if is_thin[in_reach].mean() < FIELD_SHARE:
        return []
    dense = [group[~(is_thin & in_reach)[group]] for group in groups]
    dense = [group for group in dense if len(group) >= NEIGHBOURS]
    # What lies round several groups alike is noise.
    if sum(in_reach[group].mean() > 0.5 for group in dense) != 1:
        return []
    return [*dense, np.setdiff1d(np.arange(len(regions)), np.concatenate(dense))]


def _step(log_radii: np.ndarray) -> float:
    """Halfway between a group's two levels of density, or NaN if it has one."""
    if len(log_radii) < 3 * NEIGHBOURS:
        return math.nan
    ranked = np.sort(log_radii)
    # Otsu's threshold.
    sizes = np.arange(1, len(ranked))
    sums = np.cumsum(ranked - ranked.mean())[:-1]
    n_dense = 1 + int(np.argmax(sums * sums / (sizes * sizes[::-1])))
    dense = ranked[n_dense // 2]
    thin = ranked[(n_dense + len(ranked)) // 2]
    if thin - dense < math.log(STEP) or dip_evidence(ranked, dense, thin) < _SURE_STEP:
        return math.nan
    return float(dense + thin) / 2
