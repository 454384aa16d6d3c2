"""A hierarchy of groups of any shape, made by joining basins across their least real saddles."""

import functools
import heapq
import itertools
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fuzzymoo.objectives.shapes.neighbour_graph import (
    NEIGHBOURS,
    ON_CURVES,
    NeighbourGraph,
    Saddle,
    members_of,
)
from fuzzymoo.objectives.shapes.recount import fewer_groups, more_groups
from fuzzymoo.objectives.shapes.separation import (
    CURVED,
    bend,
    break_evidence,
    gap_evidence,
    log_elongation,
    neck_score,
)
from fuzzymoo.objectives.shapes.thin_field import with_thin_field

FEW_DIMENSIONS = 3
"""In more, neighbours show only wide gaps, and any clump of blobs looks curved."""
NECK_ROWS = 150
"""The most rows on each side of a neck: more would reach round its bends. Tuned."""

_END_ROWS = 40  # Tuned: the rows on each side of a saddle that show its direction.
_NO_GAP = -7.0  # Tuned: basins with less evidence than this between them are one leaf.
_BEYOND_DOUBT = 10.0  # A gap with this much evidence needs no further test.
_EVEN_ODDS_NECK = 3.75  # Tuned, in standard deviations.
_NECK_SLOPE = 2.0  # Tuned.
_END_TO_END = 2.0  # Tuned: the most that a gap loses in line with its sides, or gains between them.
_GOOD_PART = 0.15  # Tuned: a share of the rows.
_REFUTED = -4.0  # Tuned: a valley with less evidence than this parts nothing.
_SURE = 2.5  # Tuned: the evidence for a gap that is beyond reasonable doubt.
_PLAIN = 4.5  # Tuned: above this, more evidence makes a gap no likelier to be the one wanted.
_DOUBT = 2.0  # Tuned: how far the evidence that parts true groups varies from table to table.
_LEAST_CHANCE = 1e-3  # Of the likeliest count's: it keeps the scores finite.
_ONE_SHAPE = 0.15  # Tuned: but people seldom cluster a table that holds one curve.


class Join(NamedTuple):
    """Two nodes of the tree, and the evidence that they should have stayed apart."""

    evidence: float
    first: int
    second: int


class ClusterTree:
    """The groups that gaps and necks keep apart, at every count.

    Parameters
    ----------
    rows : ndarray of shape (n, d)
        A sample with no empty cells, in few dimensions.

    Attributes
    ----------
    evidence : ndarray of shape (most - 1,)
        The log odds for a second cluster, then for a third, and so on. It never rises.
    scores : ndarray of shape (most,)
        The logarithm of each count's chance, from 1 up, in the units of the evidence.
    count : int
        The likeliest.
    chance : float
        Its chance of being right.
    sure_count : int
        The number of groups that gaps beyond doubt keep apart.
    most : int
        The greatest count at which valleys part all the groups.
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.graph = NeighbourGraph(rows)
        self._nodes, saddles = _leaves(self.graph)
        self._bends: dict[int, float] = {}
        self._n_leaves = len(self._nodes)
        self._joins = self._agglomerate(saddles)
        self.evidence = np.maximum.accumulate([join.evidence for join in self._joins])[::-1]
        # A count is right if the unknown level lies between its last evidence and the next.
        chances = -np.diff([1.0, *expit(self.evidence / _DOUBT), 0])
        chances /= np.arange(1, len(chances) + 1)  # Beforehand, fewer shapes are likelier.
        chances[0] *= _ONE_SHAPE
        self.scores = _DOUBT * np.log(chances + _LEAST_CHANCE * chances.max())
        self.count = 1 + int(self.scores.argmax())
        self.chance = float(chances.max() / chances.sum())
        self.most = max(1 + int(np.count_nonzero(self.evidence > _REFUTED)), self.count)
        self.sure_count = min(1 + int(np.count_nonzero(self.evidence > _SURE)), self.count)

    @property
    def largest_count(self) -> int:
        """The most groups that leave each enough rows to have a shape."""
        return max(len(self.graph.rows) // NEIGHBOURS, self.most)

    def groups(self, count: int) -> list[np.ndarray]:
        """The rows of each of `count` groups, which is at most `largest_count`."""
        if 0 < len(self.in_a_field) <= count:
            return more_groups(self.graph, self.in_a_field, count)
        plain = 1 + int(np.count_nonzero(self.evidence > _PLAIN))
        groups = [self._nodes[node] for node in self._cut(min(max(count, plain), self.most))]
        return more_groups(self.graph, fewer_groups(self.graph, groups, count), count)

    @functools.cached_property
    def in_a_field(self) -> list[np.ndarray]:
        """The likeliest groups, and last a thin field round some of them. Empty if it has none."""
        if self.graph.rows.shape[1] > FEW_DIMENSIONS:
            return []
        regions = _labels([self._nodes[node] for node in self._cut(self.sure_count)])
        groups = [self._nodes[node] for node in self._cut(self.count)]
        return with_thin_field(self.graph, regions, groups)

    def labels(self, count: int) -> np.ndarray:
        """Each row's group, when there are `count` groups."""
        return _labels(self.groups(count))

    def bend(self, count: int) -> float:
        """The bend that a good part of the rows' groups reach, when there are `count` groups."""
        nodes = self._cut(min(count, self.most))
        nodes.sort(key=self._bend_of, reverse=True)
        covered = np.cumsum([len(self._nodes[node]) for node in nodes])
        return self._bend_of(nodes[covered.searchsorted(_GOOD_PART * covered[-1])])

    def _bend_of(self, node: int) -> float:
        if node not in self._bends:
            self._bends[node] = bend(self.graph, self._nodes[node])
        return self._bends[node]

    def _cut(self, count: int) -> list[int]:
        made = self._joins[: self._n_leaves - count]
        joined = {node for join in made for node in (join.first, join.second)}
        return [node for node in range(self._n_leaves + len(made)) if node not in joined]

    def _agglomerate(self, saddles: list[dict[int, Saddle]]) -> list[Join]:
        """Join the pair with the least evidence, weigh the new node's saddles, and repeat."""
        waiting = [
            self._weigh(node, other, saddle)
            for node, around in enumerate(saddles)
            for other, saddle in around.items()
            if other < node
        ]
        heapq.heapify(waiting)
        joins = list[Join]()
        joined = set[int]()
        while waiting:
            join = heapq.heappop(waiting)
            if join.first in joined or join.second in joined:
                continue
            joins.append(join)
            joined |= {join.first, join.second}
            node = len(self._nodes)
            self._nodes.append(np.concatenate([self._nodes[join.first], self._nodes[join.second]]))
            saddles.append({})
            for other, saddle in itertools.chain(*(saddles[each].items() for each in join[1:])):
                if other not in joined:
                    densest = min(saddle, saddles[node].get(other, saddle))
                    saddles[node][other] = saddles[other][node] = densest
            for other, saddle in saddles[node].items():
                heapq.heappush(waiting, self._weigh(node, other, saddle))
        return joins

    def _weigh(self, first: int, second: int, saddle: Saddle) -> Join:
        """The stronger of the gap and the neck between two nodes; less if they are in line."""
        graph = self.graph
        groups = self._nodes[first], self._nodes[second]
        evidence = max(gap_evidence(graph, *groups, saddle), _NO_GAP)
        if evidence > _BEYOND_DOUBT or graph.rows.shape[1] > FEW_DIMENSIONS:
            return Join(evidence, first, second)
        near = graph.nearest_to(saddle, groups, NECK_ROWS)
        neck = _NECK_SLOPE * (neck_score(*graph.rows[near]) - _EVEN_ODDS_NECK)
        may_be_neck = neck > max(evidence, _REFUTED) and graph.irregularity[near].mean() > ON_CURVES
        if may_be_neck and all(map(self._is_convex_near, (first, second), near)):
            evidence = neck
        ends = graph.rows[near[:, :_END_ROWS]]
        elongation = log_elongation(*ends)
        evidence -= _END_TO_END * min(max(elongation, -1), 1)
        if elongation > 1:  # One thin curve, in which chance leaves gaps.
            evidence = min(evidence, break_evidence(ends[0], ends[1], sum(map(len, groups))))
        return Join(evidence, first, second)

    def _is_convex_near(self, node: int, near: np.ndarray) -> bool:
        return self._bend_of(node) <= CURVED or bend(self.graph, near) <= CURVED


def _labels(groups: list[np.ndarray]) -> np.ndarray:
    labels = np.empty(sum(map(len, groups)), np.intp)
    for label, group in enumerate(groups):
        labels[group] = label
    return labels


def _leaves(graph: NeighbourGraph) -> tuple[list[np.ndarray], list[dict[int, Saddle]]]:
    """Join basins from the densest saddle down, except across what may be a gap.

    Returns each leaf's rows, and its saddles with the other leaves.
    """
    members = dict(enumerate(members_of(graph.basins)))
    basins = graph.basins.tolist()
    parents = list(members)

    def leaf_of(row: int) -> int:
        leaf = basins[row]
        while parents[leaf] != leaf:
            parents[leaf] = parents[parents[leaf]]
            leaf = parents[leaf]
        return leaf

    parted: dict[tuple[int, int], Saddle] = {}
    for saddle in graph.saddles():
        first = leaf_of(saddle.first)
        second = leaf_of(saddle.second)
        if first == second or (first, second) in parted or (second, first) in parted:
            continue
        if gap_evidence(graph, members[first], members[second], saddle) > _NO_GAP:
            parted[first, second] = saddle
            continue
        smaller, larger = sorted((first, second), key=lambda leaf: len(members[leaf]))
        parents[smaller] = larger
        members[larger] = np.concatenate([members[larger], members.pop(smaller)])

    numbers = {leaf: number for number, leaf in enumerate(members)}
    saddles: list[dict[int, Saddle]] = [{} for _ in members]
    for saddle in reversed(parted.values()):  # So that the densest of a pair's saddles stays.
        first = numbers[leaf_of(saddle.first)]
        second = numbers[leaf_of(saddle.second)]
        if first != second:
            saddles[first][second] = saddles[second][first] = saddle
    return list(members.values()), saddles
