"""Rows joined to their nearest neighbours: the density at each, and the basins of its peaks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

NEIGHBOURS = 16  # Tuned: with fewer, chance gaps break thin curves.
_DENSITY_NEIGHBOURS = 10  # Tuned: 6 is noisier, and 16 blurs narrow gaps.
_CLOSE_NEIGHBOURS = 3  # Tuned.
_PROBES = 64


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
        The peak that each row reaches by stepping to denser neighbours, numbered from 0.
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows
        self.search = KDTree(rows, balanced_tree=False)
        distances, neighbours = self.search.query(rows, NEIGHBOURS + 1)
        self._distances = distances[:, 1:] + 1e-12 * rows.std()
        self._neighbours = np.ascontiguousarray(neighbours[:, 1:])
        close = self._log_radii(_CLOSE_NEIGHBOURS)
        self.irregularity = close - self._log_radii(NEIGHBOURS)
        own = self._log_radii(_DENSITY_NEIGHBOURS)
        self.log_radii = own[neighbours[:, : _DENSITY_NEIGHBOURS + 1]].mean(axis=1)
        self.own_radii = np.exp(own)
        self.radii = np.exp(self.log_radii)
        self._peaks, self.basins = np.unique(self._climb(), return_inverse=True)

    def _log_radii(self, count: int) -> np.ndarray:
        nearest = self._distances[:, :count]
        return np.log(np.einsum("ij,ij->i", nearest, nearest) / count) / 2

    def _climb(self) -> np.ndarray:
        """Each row's peak. A step is no longer than the row's radius, so it crosses no gap."""
        everyone = np.arange(len(self.rows))
        own = self.radii[:, None]
        is_uphill = (self.radii[self._neighbours] < own) & (self._distances <= own)
        nearest = self._neighbours[everyone, is_uphill.argmax(axis=1)]
        reached = np.where(is_uphill.any(axis=1), nearest, everyone)
        while not np.array_equal(further := reached[reached], reached):
            reached = further
        return reached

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
        edges = self._crossing(self.basins)
        second = self._neighbours.take(edges)
        saddles = self._densest(edges // NEIGHBOURS, second, self._distances.take(edges))
        first, second = self._bridges(*saddles[1:])
        lengths = np.linalg.norm(self.rows[first] - self.rows[second], axis=1)
        both = zip(saddles, self._densest(first, second, lengths), strict=True)
        return sorted(map(Saddle, *(np.concatenate(parts).tolist() for parts in both)))

    def _densest(
        self, first: np.ndarray, second: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of these edges, the densest between each pair of basins: their radii and their ends."""
        radii = np.maximum(np.maximum(self.radii[first], self.radii[second]), lengths)
        basins = self.basins[first], self.basins[second]
        pairs = np.minimum(*basins) * len(self._peaks) + np.maximum(*basins)
        order = radii.argsort()
        # Sorting by pair and then by rank, as one number, is far quicker than a stable sort.
        keys = np.sort(pairs[order] * len(order) + np.arange(len(order)))
        pairs, ranks = np.divmod(keys, len(order))
        kept = order[ranks[np.diff(pairs, prepend=-1) > 0]]
        return radii[kept], first[kept], second[kept]

    def _bridges(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The ends, (2, bridges), of the shortest edges between peaks that connect the graph."""
        shape = len(self._peaks), len(self._peaks)
        edges = coo_array((np.ones(len(first)), (self.basins[first], self.basins[second])), shape)
        count, islands = connected_components(edges, directed=False)
        if count == 1:
            return np.empty((2, 0), np.intp)
        peaks = self._peaks[islands.argsort(kind="stable")]
        bounds = np.r_[0, np.bincount(islands).cumsum()]
        distances = cdist(self.rows[peaks], self.rows[peaks])
        gaps = np.minimum.reduceat(np.minimum.reduceat(distances, bounds[:-1]), bounds[:-1], axis=1)
        bridges = []
        for a, b in zip(*minimum_spanning_tree(coo_array(gaps)).nonzero(), strict=True):
            between = distances[bounds[a] : bounds[a + 1], bounds[b] : bounds[b + 1]]
            i, j = divmod(between.argmin(), between.shape[1])
            bridges.append(peaks[[bounds[a] + i, bounds[b] + j]])
        return np.array(bridges, np.intp).reshape(-1, 2).T
