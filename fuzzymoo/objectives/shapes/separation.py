"""Tests on groups of a neighbour graph's rows: is there a gap or a neck, and is a group curved?

Evidence is on the scale of log odds that two groups are different clusters.
"""

import math

import numpy as np
from scipy.special import gammaincc

from fuzzymoo.objectives.shapes.neighbour_graph import FEWEST_ROWS, NeighbourGraph, Saddle

CURVED = 0.15
"""A group with a greater `bend` is not convex. Tuned."""

# Tuned together, by logistic regression on the saddles of the tuning tables.
_GAP_SLOPE = 7.0
_EVEN_ODDS_GAP = 5.2
_SIZE_POWER = 0.21
_LEAST_NOISE = 0.03

_CHORD_ENDS = np.random.default_rng(0).random((2, 128))
_NOISE = 2.0  # Tuned: rows with this many times the median radius lie around a group.
_IN_THE_OPEN = 1.2  # Tuned: the distance to the third nearest row, over the radius at the ends.


def gap_evidence(
    graph: NeighbourGraph, first: np.ndarray, second: np.ndarray, saddle: Saddle
) -> float:
    """The evidence that the density falls between two groups.

    It grows with the saddle's depth below the groups, in units of the density's own noise.

    Parameters
    ----------
    graph : NeighbourGraph
    first, second : ndarray of int
        The groups' rows.
    saddle : Saddle
        Where they meet.

    Returns
    -------
    float
    """
    sides = []
    for group in sorted((first, second), key=len):
        sides.append(group[graph.radii[group] < saddle.radius])
        if len(sides[-1]) < FEWEST_ROWS:
            return -math.inf
    size = min(map(len, sides))
    typical = sum(graph.log_radii[rows].sum() / len(rows) for rows in sides) / 2
    depth = max(math.log(saddle.radius) - typical, 1e-9)
    irregularity = graph.irregularity[np.concatenate(sides)]
    irregularity -= irregularity.sum() / len(irregularity)
    noise = math.sqrt(irregularity @ irregularity / len(irregularity)) + _LEAST_NOISE
    return _GAP_SLOPE * math.log(depth / noise * size**_SIZE_POWER / _EVEN_ODDS_GAP)


def neck_score(first: np.ndarray, second: np.ndarray) -> float:
    """By how many standard deviations two convex groups narrow where they meet.

    Their rows are counted in three equal slabs: through each side's mean, and halfway. Pooling a
    whole cross-section finds valleys that no single neighbourhood shows.

    Parameters
    ----------
    first, second : ndarray of shape (n, d)
        As many rows of each, from near where they meet.

    Returns
    -------
    float
    """
    sides = np.array([first, second])
    start, end = sides.mean(axis=1)
    axis = end - start
    places = (sides - start) @ axis / (axis @ axis + 1e-300)
    off_middle = abs(places - 0.5)
    in_middle = np.count_nonzero(off_middle < 1 / 6)
    at_means = np.count_nonzero(abs(off_middle - 0.5) < 1 / 6) / 2
    # Derived: Anscombe's root gives a count the variance 1/4, and the mean of two counts 1/8.
    return (math.sqrt(at_means + 3 / 8) - math.sqrt(in_middle + 3 / 8)) / math.sqrt(3 / 8)


def log_elongation(first: np.ndarray, second: np.ndarray) -> float:
    """The logarithm of two groups' spread along the line between them, over that across it.

    It is positive if they meet end to end, and negative if they lie side by side.

    Parameters
    ----------
    first, second : ndarray of shape (n, d)
        As many rows of each, from near where they meet.

    Returns
    -------
    float
    """
    sides = np.array([first, second])
    means = sides.mean(axis=1, keepdims=True)
    axis = (means[1] - means[0]).ravel()
    offsets = sides - means
    along = np.sum((offsets @ axis) ** 2) / (axis @ axis + 1e-300)
    across = (np.vdot(offsets, offsets) - along) / (len(axis) - 1)
    return math.log(max(along, 1e-300) / max(across, 1e-300)) / 2


def break_evidence(first: np.ndarray, second: np.ndarray, n_rows: int) -> float:
    """Minus the log chance that a thin curve's rows leave such a gap somewhere along it.

    Along a curve, k spacings of random rows add up to a gamma variable of shape k.

    Parameters
    ----------
    first, second : ndarray of shape (n, d)
        As many rows of each side, in order of their distance from where they meet.
    n_rows : int
        How many the whole curve has.

    Returns
    -------
    float
    """
    size = len(first)
    length = np.linalg.norm(first[-1] - first[0]) + np.linalg.norm(second[-1] - second[0])
    axis = second.mean(axis=0) - first.mean(axis=0)
    axis *= 2 * (size - 1) / (length * np.linalg.norm(axis) + 1e-300)  # A spacing is about 1.
    places = np.sort(np.concatenate([first, second]) @ axis)
    middle = places[size // 2 : size + size // 2 + 1]  # Further out, the curve turns away.
    # Runs of several spacings show a gap that holds some noise.
    chances = [gammaincc(k, (middle[k:] - middle[:-k]).max()) for k in (1, 2, 4, 8) if k <= size]
    return -math.log(min(chances) * n_rows + 1e-300)


def bend(graph: NeighbourGraph, group: np.ndarray) -> float:
    """The share of the chords between a group's rows whose middles lie outside it.

    Parameters
    ----------
    graph : NeighbourGraph
    group : ndarray of int
        Its rows.

    Returns
    -------
    float
        About 0 for a convex group, in which a chord's middle is as dense as its sparser end.
    """
    radii = graph.radii[group]
    core = group[radii < _NOISE * np.sort(radii)[len(radii) // 2]]
    ends = core[(_CHORD_ENDS * len(core)).astype(np.intp)]
    reaches = _IN_THE_OPEN * graph.radii[ends].max(axis=0)
    middles = (graph.rows[ends[0]] + graph.rows[ends[1]]) / 2
    distances, nearest = graph.search.query(middles, 3, distance_upper_bound=reaches.max())
    is_member = np.zeros(len(graph.rows) + 1, bool)  # The last stands for no row in reach.
    is_member[group] = True
    is_in_the_open = distances[:, -1] > reaches
    return float(np.mean(is_in_the_open | ~is_member[nearest[:, 0]]))
