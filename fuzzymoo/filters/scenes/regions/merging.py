"""Merging regions across their weakest border, many times over, to see which belong together."""

import math
from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.special import expit

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.filters.scenes.regions.superpixels import HISTOGRAM_ENDS, RegionGraph


class Cue(NamedTuple):
    """One factor of a border's strength: (value + floor) ** exponent."""

    exponent: float
    floor: float
    usual: float
    """The value on a doubtful border, whose strength a changed exponent should not move."""


# Tuned on two thirds of Berkeley's training photographs.
CUES = {
    "smaller area": Cue(0.3, 0.0, 0.04),
    "larger area": Cue(0.25, 0.0, 0.16),
    "lightness gradient on the border": Cue(0.8, 0.5, 5.0),
    "lightness gradient within": Cue(-0.25, 0.3, 1.7),
    "hue gradient on the border": Cue(0.9, 0.1, 0.7),
    "hue gradient within": Cue(-0.65, 0.1, 0.5),
    "distance between colours": Cue(0.55, 0.03, 0.4),
    "distance between roughnesses": Cue(0.28, 0.01, 0.1),
    "distance between directions": Cue(0.28, 0.01, 0.03),
}
_SPECK = 0.001  # Below this share of the image, a region fades quickly: nobody draws specks.
_PIECES = 160  # Up to here every order of merging gives much the same, so it is done once.
_RUNS = 12
_CUE_JITTER = 0.25  # Each run scales each exponent by about this much.
_BORDER_JITTER = 0.3  # And adds this much to each log strength.
_SOFTNESS = 0.15  # The doubt about the log strength to stop at.


class Hierarchies(NamedTuple):
    """Several orders in which the same pieces merge. Trees are SciPy's linkage matrices."""

    pieces: np.ndarray
    """The piece that each superpixel is in."""
    areas: np.ndarray
    """Of the pieces."""
    trees: np.ndarray
    """(runs, pieces - 1, 4), with the strengths of borders as heights."""
    heights: np.ndarray
    """(runs, pairs of pieces): the log strength at which each pair comes together."""
    consensus: np.ndarray
    """The tree, by average linkage, of each pair's median strength."""

    def counts(self, strength: float) -> tuple[int, np.ndarray]:
        """The number of regions whose borders are stronger: in the consensus, and in each run."""
        in_runs = 1 + (self.trees[..., 2] > strength).sum(axis=1)
        return 1 + int((self.consensus[:, 2] > strength).sum()), in_runs

    def cut(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The consensus of this many regions, and how often the runs then join two pieces."""
        if len(self.areas) == 1:
            return np.zeros(1, int), np.ones((1, 1))
        n_merges = max(len(self.areas) - count, 0)
        levels = np.log(self.consensus[:, 2])
        level = levels[max(n_merges - 1, 0) : n_merges + 1].mean() + _SOFTNESS * (count == 1)
        chances = expit((np.float32(level) - self.heights) / _SOFTNESS).mean(axis=0)
        return _cut(self.consensus, count), squareform(chances) + np.eye(len(self.areas))


def _cut(tree: np.ndarray, count: int) -> np.ndarray:
    in_order = tree.copy()
    in_order[:, 2] = np.arange(len(tree))  # So that no tie leaves fewer groups.
    return hierarchy.fcluster(in_order, len(tree) - count + 0.5, "distance") - 1


def merge_hierarchies(graph: RegionGraph) -> Hierarchies:
    """Merge a graph's regions into pieces, and those in several slightly different ways.

    Parameters
    ----------
    graph : RegionGraph

    Returns
    -------
    Hierarchies
    """
    exponents, floors, usual = np.array(list(CUES.values())).T.copy()
    pieces = np.arange(len(graph.sums))
    if len(pieces) > _PIECES:
        pieces = _cut(merge_tree(graph, exponents, floors, np.zeros(1)), _PIECES)
        graph = graph.grouped(pieces)

    rng = np.random.default_rng(0)
    trees = []
    for _ in range(_RUNS // 2):
        scaling = _CUE_JITTER * rng.standard_normal(len(CUES))
        jitter = _BORDER_JITTER * rng.standard_normal(1009)
        for sign in (1, -1):  # Opposite pairs of runs keep the mean where it was.
            own = exponents * (1 + sign * scaling)
            level = (exponents - own) @ np.log(usual + floors)
            trees.append(merge_tree(graph, own, floors, level + sign * jitter))
    if len(graph.sums) == 1:
        return Hierarchies(pieces, graph.sums[:, 0], np.array(trees), np.empty(0), trees[0])
    heights = np.log([hierarchy.cophenet(tree) for tree in trees], dtype=np.float32)
    medians = np.sort(heights, axis=0)[_RUNS // 2 - 1 : _RUNS // 2 + 1].mean(axis=0)
    consensus = hierarchy.linkage(medians - medians.min(), "average")
    consensus[:, 2] = np.exp(consensus[:, 2] + medians.min())
    return Hierarchies(pieces, graph.sums[:, 0], np.array(trees), heights, consensus)


def merge_tree(
    graph: RegionGraph, exponents: np.ndarray, floors: np.ndarray, jitter: np.ndarray
) -> np.ndarray:
    """Merge the two regions with the weakest border until one is left.

    Parameters
    ----------
    graph : RegionGraph
        In one piece.
    exponents, floors : ndarray
        For each of `CUES`.
    jitter : ndarray
        Added in turn to each log strength that is computed.

    Returns
    -------
    ndarray of shape (regions - 1, 4)
        A linkage matrix. A merge's height is the strongest border that it took to get there.
    """
    sums, histograms, pairs, borders = (each.copy() for each in graph)
    roots = np.sqrt(histograms / sums[:, :1], dtype=np.float32)
    state = sums, histograms, roots, pairs, borders
    tree = np.empty((len(sums) - 1, 4))
    nodes = np.column_stack([np.arange(len(sums)), np.ones(len(sums))])
    scratch = np.empty(len(pairs)), np.full(len(sums), -1), np.empty(len(CUES))
    _merge(*state, sums[:, 0].sum(), exponents, floors, jitter, *scratch, nodes, tree)
    tree[:, 2] = np.exp(np.maximum.accumulate(tree[:, 2]))
    return tree


@inline
def _measure_cues(
    sums: np.ndarray,
    roots: np.ndarray,
    a: int,
    b: int,
    border: np.ndarray,
    whole_area: float,
    cues: np.ndarray,
) -> None:
    smaller = min(sums[a, 0], sums[b, 0]) / whole_area
    cues[0] = smaller * min(smaller / _SPECK, 1.0) ** 3
    cues[1] = max(sums[a, 0], sums[b, 0]) / whole_area
    for k in (1, 2):
        cues[2 * k] = border[k] / border[0]
        cues[2 * k + 1] = min(sums[a, k] / sums[a, 0], sums[b, k] / sums[b, 0])
    for k in range(3):  # Squared Hellinger distances.
        overlap = 0.0
        for j in range(HISTOGRAM_ENDS[k], HISTOGRAM_ENDS[k + 1]):
            overlap += roots[a, j] * roots[b, j]
        cues[6 + k] = 1 - overlap


@kernel
def _merge(
    sums: np.ndarray,
    histograms: np.ndarray,
    roots: np.ndarray,
    pairs: np.ndarray,
    borders: np.ndarray,
    whole_area: float,
    exponents: np.ndarray,
    floors: np.ndarray,
    jitter: np.ndarray,
    strengths: np.ndarray,
    border_with: np.ndarray,
    cues: np.ndarray,
    nodes: np.ndarray,
    tree: np.ndarray,
) -> None:
    """The live borders are the first `n_borders`. `nodes` holds each region's number and size."""
    n_borders = len(pairs)
    n_measured = 0
    kept = -1
    for step in range(len(tree)):
        weakest = 0
        for e in range(n_borders):
            if step == 0 or pairs[e, 0] == kept:
                other = pairs[e, 1]
                border_with[other] = -1
                _measure_cues(sums, roots, pairs[e, 0], other, borders[e], whole_area, cues)
                strengths[e] = jitter[n_measured % len(jitter)]
                n_measured += 1
                for k in range(len(cues)):
                    strengths[e] += exponents[k] * math.log(cues[k] + floors[k])
            if strengths[e] < strengths[weakest]:
                weakest = e

        kept = pairs[weakest, 0]
        gone = pairs[weakest, 1]
        tree[step, 0] = nodes[kept, 0]
        tree[step, 1] = nodes[gone, 0]
        tree[step, 2] = strengths[weakest]
        nodes[kept, 0] = len(nodes) + step
        nodes[kept, 1] += nodes[gone, 1]
        tree[step, 3] = nodes[kept, 1]
        for k in range(3):
            sums[kept, k] += sums[gone, k]
        for j in range(histograms.shape[1]):
            histograms[kept, j] += histograms[gone, j]
            roots[kept, j] = math.sqrt(histograms[kept, j] / sums[kept, 0])

        # The merged region's borders with one neighbour add up. Each names it first.
        e = 0
        while e < n_borders:
            first_is_ours = pairs[e, 0] == kept or pairs[e, 0] == gone
            second_is_ours = pairs[e, 1] == kept or pairs[e, 1] == gone
            if not (first_is_ours or second_is_ours):
                e += 1
                continue
            if first_is_ours != second_is_ours:
                other = pairs[e, 1] if first_is_ours else pairs[e, 0]
                if border_with[other] < 0:
                    border_with[other] = e
                    pairs[e, 0] = kept
                    pairs[e, 1] = other
                    e += 1
                    continue
                for k in range(3):
                    borders[border_with[other], k] += borders[e, k]
            n_borders -= 1
            strengths[e] = strengths[n_borders]
            for k in range(2):
                pairs[e, k] = pairs[n_borders, k]
            for k in range(3):
                borders[e, k] = borders[n_borders, k]
