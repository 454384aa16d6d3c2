"""What a table holds, found once and read by both the count and the start of a fit."""

import functools
import math
import weakref
from collections.abc import Callable

import numpy as np

from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.mixture.informative_columns import dependent_columns, informative_columns
from fuzzymoo.objectives.mixture.initialisation import Start, split
from fuzzymoo.objectives.mixture.jittered_sample import Sample, draw_sample
from fuzzymoo.objectives.mixture.model_selection import SURE, ModelSelection
from fuzzymoo.objectives.mixture.principal_axes import graph_axes
from fuzzymoo.objectives.mixture.valleys import Valley
from fuzzymoo.objectives.shapes.arbitration import (
    SHARP_BEND,
    WINDING,
    are_shapes,
    have_necks,
    is_beyond_doubt,
)
from fuzzymoo.objectives.shapes.cluster_tree import FEW_DIMENSIONS, ClusterTree
from fuzzymoo.objectives.shapes.neighbour_graph import intrinsic_dimension
from fuzzymoo.objectives.shapes.separation import CURVED, bend

_FEWEST_GRAPH_ROWS = 50  # Derived: three neighbourhoods.
_MOST_WIDE_GRAPH_ROWS = 2500  # In more than three dimensions, neighbours take long to find.
_CHASM = 30.0  # Tuned: the evidence for a valley that no gentle curve gives.
_ROUND = 4.0  # Tuned: a ratio of variances.
_MANY_BLOBS = 5  # Tuned: fewer like components can also tile a thick arc.
_THIN = 2.8  # Tuned: rows that fill more dimensions than this lie on no curve or surface.

_structures: "weakref.WeakKeyDictionary[Points, Structure]" = weakref.WeakKeyDictionary()


def has_room(points: Points, n_clusters: int) -> bool:
    """Whether there are three rows for each cluster. With fewer, there is no structure to find."""
    return points.n_rows >= 3 * n_clusters


def structure_of(points: Points) -> "Structure":
    """The one `Structure` of these points."""
    if points not in _structures:
        _structures[points] = Structure(draw_sample(points))
    return _structures[points]


class Structure:
    """Two accounts of a sample's groups: as ellipsoids, and as shapes. Each is made on demand.

    They depend on the rows alone, and not on their order, the columns' order or any seed.

    Parameters
    ----------
    sample : Sample

    Attributes
    ----------
    is_informative : ndarray of bool
        Which of the sample's columns can carry groups.
    has_heaps : bool
        Whether many cells lie at some column's floor or ceiling.
    """

    def __init__(self, sample: Sample) -> None:
        is_dependent = dependent_columns(sample)
        self.sample = sample.uncensored(is_dependent)
        self.has_heaps = bool((self.sample.steps > sample.steps).any())
        self.is_informative = informative_columns(self.sample, is_dependent)
        self._starts: dict[int, Start] = {}
        self._valleys: dict[int, list[Valley]] = {}

    @functools.cached_property
    def ellipsoids(self) -> ModelSelection:
        """The mixture of the informative columns."""
        if self.is_informative.all() or not self.is_informative.any():
            return self.ellipsoids_in_all_columns
        return ModelSelection(self.sample.in_columns(self.is_informative), self._n_peaks)

    @functools.cached_property
    def ellipsoids_in_all_columns(self) -> ModelSelection:
        """The mixture by which to cut a continuum, in which no column counts for less."""
        return ModelSelection(self.sample, self._n_peaks)

    def _n_peaks(self) -> int | None:
        tree = self.tree
        return tree.most if tree and tree.graph.rows.shape[1] <= FEW_DIMENSIONS else None

    def for_ellipsoids(self) -> ModelSelection:
        """The informative columns' mixture if it shows groups, and otherwise that of them all."""
        found = self.ellipsoids
        if found is self.ellipsoids_in_all_columns or any(v.evidence > 0 for v in found.valleys):
            return found
        return self.ellipsoids_in_all_columns

    @functools.cached_property
    def _graph_sample(self) -> tuple[Sample, np.ndarray] | None:
        """The rows that the tree is built on, and their coordinates."""
        sample = self.sample
        # A spiral's two columns can pass for independent, and a shape needs both.
        if self.is_informative.sum() > 1 or len(sample.columns) > 2:
            sample = sample.in_columns(self.is_informative)
        sample = sample.in_rows(~np.isnan(sample.rows).any(axis=1))
        if len(sample.rows) < _FEWEST_GRAPH_ROWS or len(sample.columns) < 2:
            return None
        coordinates = graph_axes(sample.rows)
        dimensions = coordinates.shape[1]
        if dimensions <= FEW_DIMENSIONS:
            return (sample, coordinates) if dimensions > 1 else None
        kept = slice(None, None, math.ceil(len(coordinates) / _MOST_WIDE_GRAPH_ROWS))
        is_thin = intrinsic_dimension(coordinates[kept]) < _THIN
        return (sample.in_rows(kept), coordinates[kept]) if is_thin else None

    @functools.cached_property
    def tree(self) -> ClusterTree | None:
        """The hierarchy of shapes, unless the rows are few or fill one or many dimensions."""
        return self._graph_sample and ClusterTree(self._graph_sample[1])

    @property
    def tree_sample(self) -> Sample:
        """The sample whose rows the tree's groups number."""
        assert self._graph_sample is not None
        return self._graph_sample[0]

    def start(self, count: int) -> Start:
        """The sample's rows in `count` ellipsoids."""
        if count not in self._starts:
            self._starts[count] = split(self.for_ellipsoids(), count)
        return self._starts[count]

    def valleys_between(self, count: int) -> list[Valley]:
        """The valleys between the ellipsoids of `start(count)`, the surest first."""
        if count not in self._valleys:
            self._valleys[count] = self.for_ellipsoids().valleys_of(self.start(count).mixture)
        return self._valleys[count]

    def has_shapes(self, count: int, n_ellipsoids: Callable[[], int] | None = None) -> bool:
        """Whether `count` shapes describe the rows better than ellipsoids do.

        Parameters
        ----------
        count : int
        n_ellipsoids : callable, optional
            Gives their number, if it is needed. By default there are `count` of them too.

        Returns
        -------
        bool
        """
        tree = self.tree
        if tree is None:
            return False
        dense = tree.in_a_field[:-1]
        if len(dense) == count - 1 and any(bend(tree.graph, rows) > CURVED for rows in dense):
            return True
        if self.is_informative.sum() == 1:  # Then only a spiral needs the other column.
            return count <= tree.largest_count and tree.bend(tree.count) > WINDING

        def ellipsoids() -> np.ndarray:
            start = self.start(n_ellipsoids() if n_ellipsoids else count)
            return self._on_the_tree(self.for_ellipsoids().sample.positions, start.labels)

        if not are_shapes(tree, count, len(self.tree_sample.columns), ellipsoids):
            return False
        if is_beyond_doubt(tree):
            return True
        found = self.ellipsoids
        n_chasms = sum(valley.evidence > _CHASM for valley in found.valleys)
        is_gentle = tree.bend(tree.count) <= SHARP_BEND
        # Pieces of two curves have chasms between them too, but no necks along each curve.
        if is_gentle and n_chasms >= max(count, tree.count) and self._has_necks(1 + n_chasms):
            return False
        return found.mixture.count > count and not self._has_touching_blobs

    @functools.cached_property
    def _has_touching_blobs(self) -> bool:
        """Whether the mixture parts convex groups that the tree has run together."""
        tree = self.tree
        assert tree is not None
        found = self.ellipsoids
        if found.mixture.count < _MANY_BLOBS:
            return False
        count = 1 + sum(valley.evidence > SURE for valley in found.valleys)
        variances = np.linalg.eigvalsh(found.mixture.clusters.covariances[0])
        are_round = variances[-1] < _ROUND * variances[-2:].min()
        are_apart = found.mixture.family.tied and 2 * count > found.mixture.count
        if are_round and (are_apart or found.are_like_blobs):
            return True
        return tree.count >= _MANY_BLOBS and self._has_necks(count)

    def _has_necks(self, count: int) -> bool:
        """Whether the mixture's `count` surest groups cut the tree's at plain necks."""
        assert self.tree is not None
        found = self.ellipsoids
        labels = self._on_the_tree(found.inlier_positions, found.between_valleys(count))
        return have_necks(self.tree, labels)

    def _on_the_tree(self, positions: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The labels of some of the sample's rows, for the tree's rows; -1 where it has none."""
        everyone = np.full(self.sample.positions.max() + 1, -1)
        everyone[positions] = labels
        return everyone[self.tree_sample.positions]
