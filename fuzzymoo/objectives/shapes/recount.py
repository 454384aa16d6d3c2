"""A tree's groups at a count that its valleys don't give."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree

from fuzzymoo.objectives.shapes.neighbour_graph import NeighbourGraph
from fuzzymoo.objectives.shapes.thin_field import STEP

_APART = 3.0  # Tuned: clumps of strays lie this many times as far apart as their own rows.
_MOST_LINKED = 2000


def fewer_groups(graph: NeighbourGraph, groups: list[np.ndarray], count: int) -> list[np.ndarray]:
    """Give the smallest group to its nearest, until there are `count`.

    Between gaps that are all beyond doubt, width says little: the widest is often an outlier's.

    Parameters
    ----------
    graph : NeighbourGraph
    groups : list of ndarray
        The rows of each.
    count : int

    Returns
    -------
    list of ndarray
    """
    groups = list(groups)
    while len(groups) > count:
        groups.sort(key=len, reverse=True)
        smallest = groups.pop()
        others = np.concatenate(groups)
        distances, _ = KDTree(graph.rows[smallest]).query(graph.rows[others])
        nearest = np.cumsum([len(group) for group in groups]).searchsorted(distances.argmin() + 1)
        groups[nearest] = np.concatenate([groups[nearest], smallest])
    return groups


def more_groups(graph: NeighbourGraph, groups: list[np.ndarray], count: int) -> list[np.ndarray]:
    """Set the stray rows apart, and then halve the widest group, until there are `count`.

    Parameters
    ----------
    graph : NeighbourGraph
    groups : list of ndarray
        The rows of each.
    count : int

    Returns
    -------
    list of ndarray
    """
    if len(groups) >= count:
        return groups
    is_stray = np.zeros(len(graph.rows), bool)
    for group in groups:
        is_stray[group] = graph.own_radii[group] > STEP * np.median(graph.own_radii[group])
    if is_stray.sum() > 1:
        clumps = _clumps(graph.rows[is_stray], count - len(groups))
        groups = [group[~is_stray[group]] for group in groups]
        groups += [np.flatnonzero(is_stray)[clumps == clump] for clump in np.unique(clumps)]
    else:
        groups = list(groups)
    while len(groups) < count:
        groups.sort(key=lambda group: len(group) * graph.rows[group].var(axis=0).sum())
        widest = groups.pop()
        offsets = graph.rows[widest] - graph.rows[widest].mean(axis=0)
        places = offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
        groups += np.array_split(widest[places.argsort()], 2)
    return groups


def _clumps(rows: np.ndarray, most: int) -> np.ndarray:
    """Labels for up to `most` clumps that lie well apart. An even scatter is one."""
    if len(rows) > _MOST_LINKED:
        return np.ones(len(rows), np.intp)
    tree = linkage(rows)
    gaps = tree[::-1, 2]
    count = 1 + np.flatnonzero(gaps[:-1] > _APART * gaps[1:]).min(initial=len(rows)) + 1
    return fcluster(tree, min(count, most) if 2 * count <= len(rows) else 1, "maxclust")
