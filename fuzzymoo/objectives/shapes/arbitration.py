"""Whether a table's groups are the tree's shapes, or a mixture's ellipsoids.

Touching blobs can form a chain that is as curved as a moon. But ellipsoids that are wrong show it:
they straddle a gap, or they cut a group where it has no neck.
"""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fuzzymoo.objectives.shapes.cluster_tree import FEW_DIMENSIONS, NECK_ROWS, ClusterTree
from fuzzymoo.objectives.shapes.neighbour_graph import ON_CURVES, Saddle
from fuzzymoo.objectives.shapes.separation import CURVED, bend, neck_score

SHARP_BEND = 0.45
"""A bend that few clumps of convex groups have. Tuned."""
WINDING = 0.6
"""A bend that only a crowd of small blobs has, of all convex groups. Tuned."""

# All tuned. A bend is the share of a group's chords that leave it.
_SLIGHT_BEND = 0.055
_CLUMP = 0.3  # A clump of touching blobs is a little curved too.
_MANY_ROWS = 4000  # With so many, the tree finds the necks between blobs itself.
_SMALL_BLOB = 48  # The tree is unsure of the gaps between blobs with fewer rows.
_STRADDLING = 0.05  # The share of the rows that lie across a gap from most of their ellipsoid.
_PART = 0.25  # The share of an ellipsoid's rows that makes it a part of a group.
_FLAT = 0.2  # The spread of the log radii in an evenly filled group.
_TAILS = 2.1  # The 90th over the 50th percentile of distance: 1.8 if even, and 2.4 if normal.
_NECK = 1.6  # The mean score of the ellipsoids' necks, above which they are real.
_PLAIN_NECK = 3.0  # A score that chance seldom gives.
_CHANCE_NECK = 1.7  # What one neck may add by chance, in a curve or an evenly filled group.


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
    if count > tree.largest_count:
        return False
    n_rows, dimensions = tree.graph.rows.shape
    finest = max(count, tree.count)  # Fewer groups are unions of these, and always look curved.
    is_sure = 1 < min(count, tree.count) <= tree.sure_count
    bend = tree.bend(finest)
    if dimensions > FEW_DIMENSIONS:
        return bend > (SHARP_BEND if is_sure else WINDING)
    enough = SHARP_BEND
    if is_sure and count < finest:
        enough = CURVED
    elif is_sure and n_rows >= _MANY_ROWS:
        enough = _CLUMP
    if max(bend, tree.bend(tree.count)) > enough:
        return True
    if count < finest:
        return False
    if tree.sure_count > 1 and _straddle(tree.labels(tree.sure_count), ellipsoids()):
        return True
    return _refutes(tree, count, n_columns, ellipsoids)


def is_beyond_doubt(tree: ClusterTree) -> bool:
    """Whether the tree's curved groups can't be chains of touching blobs.

    Parameters
    ----------
    tree : ClusterTree

    Returns
    -------
    bool
    """
    n_rows = len(tree.graph.rows)
    bend = tree.bend(tree.count)
    if n_rows < _SMALL_BLOB * tree.most:
        return False
    if tree.graph.irregularity.mean() < ON_CURVES and bend > SHARP_BEND:
        return True
    return n_rows >= _MANY_ROWS or (tree.sure_count > 1 and bend > WINDING)


def have_necks(tree: ClusterTree, ellipsoids: np.ndarray) -> bool:
    """Whether ellipsoids keep within the tree's groups, and mostly cut them at plain necks.

    Parameters
    ----------
    tree : ClusterTree
    ellipsoids : ndarray of int
        Each of the tree's rows' ellipsoid, or -1.

    Returns
    -------
    bool
    """
    groups = tree.labels(tree.count)
    parts = _parts(groups, ellipsoids)
    if (parts < 0).all() or _straddle(groups, ellipsoids):
        return False
    if np.median(_neck_scores(tree, groups, parts) or 0) < _PLAIN_NECK:
        return False
    # Two pieces of a curve also seem to narrow where they meet.
    numbers = np.unique(parts[parts >= 0])
    return all(bend(tree.graph, np.flatnonzero(parts == part)) <= CURVED for part in numbers)


def _refutes(
    tree: ClusterTree, count: int, n_columns: int, ellipsoids: Callable[[], np.ndarray]
) -> bool:
    """Whether the ellipsoids cut the tree's groups for no good reason, or blur a curved border."""
    bend = tree.bend(count)
    is_flat = _is_flat(tree)
    if count > tree.most:
        return is_flat and bend > CURVED
    if count == 1 and bend < _CLUMP:
        return False

    is_bent = bend > _SLIGHT_BEND
    # In more columns, groups that a mixture tells apart may have no neck on the tree's axes.
    if not (is_bent or (count <= tree.sure_count and n_columns == 2)):
        return False
    groups = tree.labels(count)
    parts = _parts(groups, ellipsoids())
    if (parts < 0).all():  # No group is cut: only a curved border can tell the two apart.
        return is_bent and _straddle(groups, ellipsoids(), _STRADDLING / 2)
    scores = _neck_scores(tree, groups, parts)
    allowance = _CHANCE_NECK if count > 1 and (bend > CURVED or is_flat) else 0.0
    return sum(scores) <= _NECK * len(scores) + allowance and not _have_tails(tree, parts)


def _is_flat(tree: ClusterTree) -> bool:
    """Whether a third of the rows lie in evenly filled groups, which no ellipsoid fits."""
    log_radii = tree.graph.log_radii
    flat = (group for group in tree.groups(tree.count) if log_radii[group].std() < _FLAT)
    return 3 * sum(map(len, flat)) > len(log_radii)


def _shared_rows(groups: np.ndarray, ellipsoids: np.ndarray) -> np.ndarray:
    """How many rows each group shares with each ellipsoid; in a last column, with none."""
    shared = np.zeros((groups.max() + 1, ellipsoids.max() + 2))
    np.add.at(shared, (groups, ellipsoids), 1)
    return shared


def _straddle(groups: np.ndarray, ellipsoids: np.ndarray, share: float = _STRADDLING) -> bool:
    shared = _shared_rows(groups, ellipsoids)[:, :-1]
    return bool(shared.max(axis=0).sum() < (1 - share) * shared.sum())


def _parts(groups: np.ndarray, ellipsoids: np.ndarray) -> np.ndarray:
    """Each row's ellipsoid if that is one of several parts of its group, and otherwise -1."""
    shared = _shared_rows(groups, ellipsoids)
    is_part = shared > _PART * shared.sum(axis=0)
    is_part[:, -1] = False
    is_part[is_part.sum(axis=1) < 2] = False
    return np.where(is_part[groups, ellipsoids], ellipsoids, -1)


def _have_tails(tree: ClusterTree, parts: np.ndarray) -> bool:
    """Whether the parts thin out at both ends, as pieces cut from a curve do not."""
    tails = []
    for part in np.unique(parts[parts >= 0]):
        rows = tree.graph.rows[parts == part]
        offsets = rows - rows.mean(axis=0)
        places = offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
        first, low, middle, high, last = np.quantile(places, [0.05, 0.25, 0.5, 0.75, 0.95])
        tails.append(min(middle - first, last - middle) / ((high - low) / 2 + 1e-300))
    return bool(np.median(tails) > _TAILS)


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
