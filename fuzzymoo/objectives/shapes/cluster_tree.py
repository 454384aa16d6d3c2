"""A hierarchy of groups of any shape, made by joining basins across their least real saddles."""

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from fuzzymoo.objectives.shapes.neighbour_graph import NeighbourGraph, Saddle
from fuzzymoo.objectives.shapes.separation import continuation, gap_evidence, is_curved, neck_evidence

_NO_GAP = -7.0  # Tuned: basins with less evidence than this between them are one leaf.
_BEYOND_DOUBT = 10.0  # A gap with this much evidence needs no further test.
_NECK_ROWS = 150  # Tuned: more rows on a side reach round its bends.
_CONTINUATION_ROWS = 40  # Tuned.
_WEAK = -5.0, 4.0  # Tuned: the range of evidence that chance gives to a saddle.
_HEAD_START = 2.0  # Tuned: what a saddle gains by being the only weak one.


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
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.graph = NeighbourGraph(rows)
        self._nodes, saddles = _leaves(self.graph)
        self._curved: dict[int, bool] = {}
        self.most = len(self._nodes)
        self._joins = self._agglomerate(saddles)
        evidence = np.maximum.accumulate([join.evidence for join in self._joins])[::-1]
        # Of many weak saddles, one will look real.
        weak = np.count_nonzero((evidence > _WEAK[0]) & (evidence < _WEAK[1]))
        self.evidence = evidence - np.log1p(weak) + _HEAD_START

    @property
    def count(self) -> int:
        """The number of groups that are more likely apart than not."""
        return 1 + int(np.count_nonzero(self.evidence > 0))

    def is_sure(self, least: float) -> bool:
        """Whether there are several groups, each with at least this much evidence."""
        return self.count > 1 and bool(self.evidence[self.count - 2] > least)

    def groups(self, count: int) -> list[np.ndarray]:
        """The rows of each of `count` groups, which is at most `most`."""
        return [self._nodes[node] for node in self._cut(count)]

    def curved_share(self, count: int) -> float:
        """The share of the rows that lie in curved groups, when there are `count` groups."""
        curved = filter(self._is_curved, self._cut(count))
        return sum(len(self._nodes[node]) for node in curved) / len(self.graph.rows)

    def _cut(self, count: int) -> list[int]:
        made = self._joins[: self.most - count]
        joined = {node for join in made for node in (join.first, join.second)}
        return [node for node in range(self.most + len(made)) if node not in joined]

    def _is_curved(self, node: int) -> bool:
        if node not in self._curved:
            self._curved[node] = is_curved(self.graph, self._nodes[node])
        return self._curved[node]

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
        """The stronger of the gap and the neck between two nodes, less their continuation."""
        graph = self.graph
        groups = self._nodes[first], self._nodes[second]
        evidence = max(gap_evidence(graph, *groups, saddle), _NO_GAP)
        if evidence > _BEYOND_DOUBT:
            return Join(evidence, first, second)
        size = min(*map(len, groups), _NECK_ROWS)
        near = np.array([graph.nearest_to(saddle, group)[:size] for group in groups])
        neck = neck_evidence(*graph.rows[near])
        if neck > evidence and not any(is_curved(graph, side) for side in near):
            evidence = neck
        evidence -= continuation(*graph.rows[near[:, :_CONTINUATION_ROWS]])
        return Join(evidence, first, second)


def _leaves(graph: NeighbourGraph) -> tuple[list[np.ndarray], list[dict[int, Saddle]]]:
    """Join basins from the densest saddle down, except across what may be a gap.

    Returns each leaf's rows, and its saddles with the other leaves.
    """
    order = graph.basins.argsort(kind="stable")
    members = dict(enumerate(np.split(order, np.bincount(graph.basins).cumsum()[:-1])))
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
