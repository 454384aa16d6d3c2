"""Rows joined to their nearest neighbours: the density at each, and the basins of its peaks."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from fuzzymoo.compute.threads import for_each_slice

NEIGHBOURS = 16  # Tuned: with fewer, chance gaps break thin curves.
FEWEST_ROWS = 6  # Tuned: fewer rows above a saddle are no group.
ON_CURVES = -1.0  # The mean irregularity is about -1.5 on a thin curve, and -0.7 on a plane.
_DENSITY_NEIGHBOURS = 10  # Tuned: 6 is noisier, and 16 blurs narrow gaps.
_CLOSE_NEIGHBOURS = 3  # Tuned.
_REPEATED = -3.0  # Tuned: only repeated rows are more irregular, and they would swamp the rest.
_PROBES = 64
_BLOCK_ROWS = 1280  # About two milliseconds' work for a thread.
_SPILLS = 2  # Further rounds cost more than they save: the tree joins what is left.


def intrinsic_dimension(rows: np.ndarray) -> float:
    """How many dimensions rows fill near each other, from how distance grows with rank.

    Parameters
    ----------
    rows : ndarray of shape (n, d)
        More than three times `NEIGHBOURS` of them.

    Returns
    -------
    float
        About 1 on a curve, and 2 on a surface.
    """
    distances = np.sort(cdist(rows[:_PROBES], rows)) + 1e-300
    growth = np.log(distances[:, 3 * NEIGHBOURS] / distances[:, NEIGHBOURS])
    return float(np.log(3) / (np.median(growth) + 1e-300))


class Saddle(NamedTuple):
    """The densest edge between two basins."""

    radius: float
    """The edge's mutual reachability: its length, or the radius at either end if that is more."""
    first: int
    second: int
    """The rows at its ends."""


class _Edges(NamedTuple):
    """The fields of `Saddle`, for many edges."""

    radii: np.ndarray
    first: np.ndarray
    second: np.ndarray

    def take(self, kept: np.ndarray) -> "_Edges":
        return _Edges(*(field.take(kept) for field in self))


class NeighbourGraph:
    """The k-nearest-neighbour graph of a sample.

    Parameters
    ----------
    rows : ndarray of shape (n, d)
        More than `NEIGHBOURS` rows, with no empty cells.

    Attributes
    ----------
    radii : ndarray of shape (n,)
        The typical distance to a row's neighbours: the smaller, the denser.
    own_radii : ndarray of shape (n,)
        The same before it is averaged over those neighbours.
    irregularity : ndarray of shape (n,)
        The logarithm of that distance for a few neighbours over that for all. It varies as much as
        chance makes the radii vary, and hardly at all where rows are evenly spaced.
    basins : ndarray of shape (n,)
        The peak that each row reaches by stepping to denser neighbours, numbered from 0. A peak
        with too few rows to be a group is part of the next.
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows
        self.search = KDTree(rows, leafsize=20, balanced_tree=False)
        distances, neighbours = self._query()
        self._distances = distances[:, 1:] + 1e-12 * rows.std()
        self._neighbours = np.ascontiguousarray(neighbours[:, 1:])
        close = self._log_radii(_CLOSE_NEIGHBOURS)
        self.irregularity = np.maximum(close - self._log_radii(NEIGHBOURS), _REPEATED)
        own = self._log_radii(_DENSITY_NEIGHBOURS)
        self.log_radii = own[neighbours[:, : _DENSITY_NEIGHBOURS + 1]].mean(axis=1)
        self.own_radii = np.exp(own)
        self.radii = np.exp(self.log_radii)
        peaks, self._borders = self._without_bumps(self._climb())
        self._peaks, self.basins = np.unique(peaks, return_inverse=True)

    def _query(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's distances to itself and its neighbours, and which rows they are."""
        distances = np.empty((len(self.rows), NEIGHBOURS + 1))
        neighbours = np.empty(distances.shape, np.intp)

        def query(part: slice) -> None:
            # In the tree's own order, each search finds the last one's rows in the cache.
            own = self.search.indices[part]
            distances[own], neighbours[own] = self.search.query(self.rows[own], NEIGHBOURS + 1)

        for_each_slice(query, len(self.rows), _BLOCK_ROWS)
        return distances, neighbours

    def _log_radii(self, count: int) -> np.ndarray:
        nearest = self._distances[:, :count]
        return np.log(np.einsum("ij,ij->i", nearest, nearest) / count) / 2

    def _climb(self) -> np.ndarray:
        """Each row's peak. A step is no longer than the row's radius, so it crosses no gap."""
        everyone = np.arange(len(self.rows))
        own = self.radii[:, None]
        is_uphill = (self.radii[self._neighbours] < own) & (self._distances <= own)
        nearest = self._neighbours[everyone, is_uphill.argmax(axis=1)]
        return _roots(np.where(is_uphill.any(axis=1), nearest, everyone))

    def _without_bumps(self, peaks: np.ndarray) -> tuple[np.ndarray, _Edges]:
        """Each row's peak once the small basins have spilled over, and the edges between basins."""
        crossing = self._crossing(peaks)
        edges = self._edges(
            crossing // NEIGHBOURS, self._neighbours.take(crossing), self._distances.take(crossing)
        )
        everyone = np.arange(len(peaks))
        for _ in range(_SPILLS):
            first = peaks.take(edges.first)
            second = peaks.take(edges.second)
            levels = np.full(len(peaks), np.inf)
            np.minimum.at(levels, first, edges.radii)
            np.minimum.at(levels, second, edges.radii)
            sizes = np.bincount(peaks, self.radii < levels.take(peaks), len(peaks))
            parents = everyone.copy()
            for own, other in (second, first), (first, second):
                is_saddle = edges.radii == levels.take(own)
                parents[own[is_saddle]] = other[is_saddle]
            is_small = sizes < FEWEST_ROWS
            # Small basins that share a saddle must not spill into each other.
            stays = (levels[parents] == levels) & is_small[parents] & (parents > everyone)
            parents = _roots(np.where(is_small & ~stays, parents, everyone))
            peaks = parents.take(peaks)
            edges = edges.take(np.flatnonzero(parents.take(first) != parents.take(second)))
        return peaks, edges

    def _edges(self, first: np.ndarray, second: np.ndarray, lengths: np.ndarray) -> _Edges:
        radii = np.maximum(self.radii.take(first), self.radii.take(second))
        return _Edges(np.maximum(radii, lengths), first, second)

    def nearest_to(self, saddle: Saddle, groups: Sequence[np.ndarray], most: int) -> np.ndarray:
        """As many rows of each group, up to `most`, in order of their distance from a saddle."""
        middle = (self.rows[saddle.first] + self.rows[saddle.second]) / 2
        nearest = np.empty((len(groups), min(most, *map(len, groups))), np.intp)
        for found, group in zip(nearest, groups, strict=True):
            offsets = self.rows.take(group, axis=0) - middle
            squares = np.einsum("ij,ij->i", offsets, offsets)
            close = squares.argpartition(len(found) - 1)[: len(found)]
            found[:] = group[close[squares[close].argsort()]]
        return nearest

    def edges_between(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two ends of the edges that join rows with different labels."""
        edges = self._crossing(labels)
        return edges // NEIGHBOURS, self._neighbours.take(edges)

    def _crossing(self, labels: np.ndarray) -> np.ndarray:
        """The same edges, as flat indices into the table of neighbours."""
        return np.flatnonzero(labels[:, None] != labels.take(self._neighbours))

    def saddles(self) -> list[Saddle]:
        """The saddles between basins, which together connect them all.

        Returns
        -------
        list of Saddle
            The densest first.
        """
        saddles = self._densest(self._borders)
        both = zip(saddles, self._bridges(saddles), strict=True)
        return sorted(map(Saddle, *(np.concatenate(fields).tolist() for fields in both)))

    def _densest(self, edges: _Edges) -> _Edges:
        """The densest of these edges between each pair of basins."""
        basins = self.basins.take(edges.first), self.basins.take(edges.second)
        pairs = np.minimum(*basins) * len(self._peaks) + np.maximum(*basins)
        order = edges.radii.argsort()
        # Sorting by pair and then by rank, as one number, is far quicker than a stable sort.
        keys = np.sort(pairs[order] * len(order) + np.arange(len(order)))
        pairs, ranks = np.divmod(keys, len(order))
        return edges.take(order[ranks[np.diff(pairs, prepend=-1) > 0]])

    def _bridges(self, saddles: _Edges) -> _Edges:
        """Short edges that connect the islands of the graph, from the basins of nearest peaks."""
        ends = self.basins[saddles.first], self.basins[saddles.second]
        links = coo_array((saddles.radii, ends), (len(self._peaks), len(self._peaks)))
        count, islands = connected_components(links, directed=False)
        if count == 1:
            return saddles.take(np.empty(0, np.intp))
        basins = islands.argsort(kind="stable")
        bounds = np.r_[0, np.bincount(islands).cumsum()]
        peaks = self.rows[self._peaks[basins]]
        distances = cdist(peaks, peaks)
        gaps = np.minimum.reduceat(np.minimum.reduceat(distances, bounds[:-1], axis=1), bounds[:-1])
        members = members_of(self.basins)
        bridges = []
        for a, b in zip(*minimum_spanning_tree(coo_array(gaps)).nonzero(), strict=True):
            i, j = _least(distances[bounds[a] : bounds[a + 1], bounds[b] : bounds[b + 1]])
            here = members[basins[bounds[a] + i]]
            there = members[basins[bounds[b] + j]]
            i, j = _least(cdist(self.rows[here], self.rows[there]))
            bridges.append((here[i], there[j]))
        first, second = np.transpose(bridges)
        lengths = np.linalg.norm(self.rows[first] - self.rows[second], axis=1)
        return self._edges(first, second, lengths)


def members_of(labels: np.ndarray) -> list[np.ndarray]:
    """The rows that have each label.

    Parameters
    ----------
    labels : ndarray of int
        From 0 up.

    Returns
    -------
    list of ndarray
    """
    order = labels.argsort(kind="stable")
    bounds = itertools.pairwise([0, *np.bincount(labels).cumsum().tolist()])
    return [order[start:stop] for start, stop in bounds]


def _least(matrix: np.ndarray) -> tuple[int, int]:
    return divmod(int(matrix.argmin()), matrix.shape[1])


def _roots(parents: np.ndarray) -> np.ndarray:
    """Where each node of a forest leads."""
    while not np.array_equal(further := parents.take(parents), parents):
        parents = further
    return parents
