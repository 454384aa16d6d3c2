"""What a table holds, found once and read by both the count and the start of a fit."""

import functools
import math
import weakref

import numpy as np

from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.mixture.informative_columns import informative_columns
from fuzzymoo.objectives.mixture.jittered_sample import Sample, draw_sample
from fuzzymoo.objectives.mixture.model_selection import ModelSelection
from fuzzymoo.objectives.mixture.principal_axes import graph_axes
from fuzzymoo.objectives.shapes.cluster_tree import ClusterTree

_FEWEST_GRAPH_ROWS = 50
_MOST_WIDE_GRAPH_ROWS = 2500  # In more than three dimensions, neighbours take long to find.
_CURVED_SHARE = 0.15  # Tuned: the share of the rows that must lie in curved groups.
_SURE_GAP = 5.0

_structures: "weakref.WeakKeyDictionary[Points, Structure]" = weakref.WeakKeyDictionary()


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
    """

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.is_informative = informative_columns(sample)

    @functools.cached_property
    def ellipsoids(self) -> ModelSelection:
        """The mixture of the informative columns."""
        if self.is_informative.all() or not self.is_informative.any():
            return self.ellipsoids_in_all_columns
        return ModelSelection(self.sample.in_columns(self.is_informative))

    @functools.cached_property
    def ellipsoids_in_all_columns(self) -> ModelSelection:
        """The mixture by which to cut a continuum, in which no column counts for less."""
        return ModelSelection(self.sample)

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
        step = math.ceil(len(coordinates) / _MOST_WIDE_GRAPH_ROWS)
        kept = slice(None, None, step if coordinates.shape[1] > 3 else 1)
        return (sample.in_rows(kept), coordinates[kept]) if coordinates.shape[1] > 1 else None

    @functools.cached_property
    def tree(self) -> ClusterTree | None:
        """The hierarchy of shapes, unless the table has one column or too few whole rows."""
        return self._graph_sample and ClusterTree(self._graph_sample[1])

    @property
    def tree_sample(self) -> Sample:
        """The sample whose rows the tree's groups number."""
        assert self._graph_sample is not None
        return self._graph_sample[0]

    def has_shapes(self, count: int | None = None) -> bool:
        """Whether the groups are better drawn as shapes than as ellipsoids.

        Parameters
        ----------
        count : int, optional
            By default, the tree's own.

        Returns
        -------
        bool
        """
        tree = self.tree
        if tree is None or (count or 1) > tree.most:
            return False
        # In many dimensions, any clump of blobs looks curved.
        if tree.graph.rows.shape[1] > 3 and not tree.is_sure(_SURE_GAP):
            return False
        counts = {tree.count, max(count or 1, tree.count)}
        return any(tree.curved_share(each) > _CURVED_SHARE for each in counts)
