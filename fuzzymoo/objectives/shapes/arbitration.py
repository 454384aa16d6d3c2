"""Whether a table's groups are the tree's shapes, or a mixture's ellipsoids.

Touching blobs can form a chain that is as curved as a moon. But ellipsoids that cut the chain meet
at necks, and ellipsoids that cut the moon don't.
"""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fuzzymoo.objectives.shapes.cluster_tree import FEW_DIMENSIONS, NECK_ROWS, ClusterTree
from fuzzymoo.objectives.shapes.neighbour_graph import Saddle
from fuzzymoo.objectives.shapes.separation import CURVED, neck_score

# All tuned. A bend is the share of a group's chords that leave it.
_SLIGHT_BEND = 0.055
_SHARP_BEND = 0.45
_WINDING = 0.65
_FLAT = 0.2  # The spread of the log radii in an evenly filled group.
_MANY_ROWS = 4000  # With so many, the tree finds the necks between blobs itself.
_SURE = 2.5  # The evidence for a gap that is beyond reasonable doubt.
_NECK = 1.6  # The mean score of the ellipsoids' necks, above which they are real.
_ALLOWANCE = 1.7  # For one chance neck in a curve, or in an evenly filled group.
_SAME_PARTITION = 0.97  # The share of the rows on which two partitions agree.
_TAILS = 2.2  # The 90th over the 50th percentile of distance: 1.8 if even, and 2.4 if normal.
_PART = 0.25  # The share of an ellipsoid's rows that makes it a part of a group.


def are_shapes(
    tree: ClusterTree, count: int, n_columns: int, ellipsoids: Callable[[], np.ndarray]
) -> bool:
    """Whether `count` groups of the tree describe the rows better than some ellipsoids do.

    Parameters
    ----------
    tree : ClusterTree
    count : int
    n_columns : int
        How many columns the tree's coordinates were made from.
    ellipsoids : callable
        Gives each of the tree's rows its ellipsoid, or -1. It is called only if there is doubt.

    Returns
    -------
    bool
    """
    n_rows, dimensions = tree.graph.rows.shape
    if count > tree.largest_count:
        return False
    finest = max(count, tree.count)  # Fewer groups are unions of these, and always look curved.
    is_sure = tree.least_evidence(min(count, tree.count)) > _SURE
    bend = max(tree.bend(tree.count), tree.bend(finest))
    if dimensions > FEW_DIMENSIONS and not is_sure:
        return bend > _WINDING
    is_vouched_for = is_sure and (n_rows >= _MANY_ROWS or count < finest)
    if bend > (CURVED if is_vouched_for else _SHARP_BEND):
        return True
    bend = tree.bend(finest)
    if (
        count < finest
        or (count > tree.most and bend < CURVED)
        or (count == 1 and bend < 2 * CURVED)
    ):
        return False
    if bend < _SLIGHT_BEND and not (is_sure and n_columns == 2 and count == tree.count):
        return False

    groups = tree.labels(count)
    parts = ellipsoids()
    shared = np.zeros((count, parts.max() + 2))
    np.add.at(shared, (groups, parts), 1)
    shared = shared[:, :-1]
    agreed = min(shared.max(axis=0, initial=0).sum(), shared.max(axis=1, initial=0).sum())
    if agreed >= _SAME_PARTITION * shared.sum():
        return False
    is_part = shared >= _PART * shared.sum(axis=0)
    parts = np.where(is_part[groups, parts], parts, -1)
    is_cut = is_part.sum(axis=1) > 1
    if _have_tails(tree.graph.rows, np.where(is_cut[groups], parts, -1)):
        return False
    scores = _neck_scores(tree, groups, parts)
    is_flat = np.median([tree.graph.log_radii[group].std() for group in tree.groups(count)]) < _FLAT
    allowance = _ALLOWANCE if count > 1 and (bend > CURVED or is_flat) else 0.0
    return sum(scores) <= _NECK * len(scores) + allowance


def _have_tails(rows: np.ndarray, parts: np.ndarray) -> bool:
    """Whether the parts thin out along their long axes, as pieces cut from a curve do not."""
    tails = []
    for part in np.unique(parts[parts >= 0]):
        offsets = rows[parts == part] - np.median(rows[parts == part], axis=0)
        distances = abs(offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1])
        middle, far = np.quantile(distances, [0.5, 0.9])
        tails.append(far / (middle + 1e-300))
    return bool(tails and np.median(tails) > _TAILS)


def _neck_scores(tree: ClusterTree, groups: np.ndarray, parts: np.ndarray) -> list[float]:
    """The necks between each group's parts, along the spanning tree of their widest borders."""
    graph = tree.graph
    pieces = np.where(parts < 0, -1, groups * (parts.max() + 1) + parts)
    first, second = graph.edges_between(pieces)
    is_border = (groups[first] == groups[second]) & (parts[first] >= 0) & (parts[second] >= 0)
    ends = np.array([first, second])[:, is_border]
    ends = ends[:, graph.radii[ends].max(axis=0).argsort()]
    pairs = np.sort(pieces[ends], axis=0)
    keys = pairs[0] * (pieces.max() + 1) + pairs[1]
    _, densest, widths = np.unique(keys, return_index=True, return_counts=True)

    joined = DisjointSet(np.unique(pieces).tolist())
    scores = []
    for edge in densest[np.argsort(-widths, kind="stable")]:
        if joined.merge(*pairs[:, edge].tolist()):
            sides = [np.flatnonzero(pieces == piece) for piece in pairs[:, edge]]
            near = graph.nearest_to(Saddle(0.0, *ends[:, edge]), sides, NECK_ROWS)
            scores.append(neck_score(*graph.rows[near]))
    return scores
