"""Clusters of any shape: each is a union of small ellipsoids, whose densities add."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.kmeans_starts import k_means, k_means_passes
from fuzzymoo.objectives.data.nearest_centers import nearest_centers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids, Moments, ellipsoid_moments
from fuzzymoo.objectives.ellipsoids.parameters import COMPONENT, in_data_units, shaped_membership
from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters
from fuzzymoo.objectives.mixture.principal_axes import MOST_SHAPED_FEATURES
from fuzzymoo.objectives.mixture.priors import Family, ShrinkagePrior
from fuzzymoo.objectives.mixture.structure import structure_of
from fuzzymoo.objectives.shapes.cluster_tree import ClusterTree
from fuzzymoo.objectives.shapes.neighbour_graph import NEIGHBOURS
from fuzzymoo.objectives.shapes.separation import CURVED, bend

_FEWEST_ROWS = 6  # Tuned: the rows of one component, where rows are scarce.
_N_CELLS = 48, 160  # Tuned: enough for two rings, and for a spiral of several turns.
_MISPLACED = 0.001  # Tuned: a share of the rows.
_REACH = 2.0  # Tuned: how far a shape can move each way, in widths of a component.


class UnionEnergy(ClusteringProblem):
    r"""A mixture whose clusters are shapes, each of which can be moved and weighed.

    .. math::

        J = -\sum_i w_i \log\Big(0.99 \sum_k p_k \sum_j q_{kj}\, t(x_i - v_k;\, c_{kj}, S_{kj})
            + 0.01 / V\Big)

    The variables are each cluster's centre :math:`v_k`, which is a point on it, and its share
    :math:`p_k`. Its components :math:`(q_{kj}, c_{kj}, S_{kj})` tile one group of the table's
    cluster tree, and stay fixed: the likelihood can't say which cluster a free component is in.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features), or Points
    n_clusters : int
    sample_weight : array_like of shape (n_samples,), optional

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from fuzzymoo.objectives import UnionEnergy
    >>> problem = UnionEnergy(make_moons(400, noise=0.05, random_state=0)[0], 2)
    >>> problem.membership(problem.step([0.5] * problem.n_var)).sum(axis=0).round()
    array([200., 200.])
    """

    optimizer = ALTERNATING
    rule = Family().rule
    tolerance = 0.01

    def __init__(
        self, X: ArrayLike | Points, n_clusters: int, sample_weight: ArrayLike | None = None
    ) -> None:
        super().__init__(X, n_clusters, sample_weight, extras=[0.5])
        structure = structure_of(self.points)
        tree = structure.tree
        if tree is None or n_clusters > tree.largest_count:
            raise ValueError(f"the rows don't fall into {n_clusters} shapes: use MixtureEnergy")
        sample = structure.tree_sample
        groups = tree.groups(n_clusters)
        cells, self._owners = _tile(tree, groups)
        is_spherical = len(sample.columns) > MOST_SHAPED_FEATURES
        scatters = Scatters.of_labels(sample.rows, cells, len(self._owners), None, is_spherical)
        # Spheres of one size are blind to the noise of the many other columns.
        self._components = ShrinkagePrior(scatters, is_spherical).clusters(scatters)
        self._precisions = np.linalg.inv(self._components.covariances)
        self._shares = np.bincount(self._owners, self._components.shares)
        self.columns = sample.columns

        self._anchors = np.tile(self.points.mean, (n_clusters, 1))
        for anchor, group in zip(self._anchors, groups, strict=True):
            anchor[self.columns] = sample.rows[_central_rows(tree, group)].mean(axis=0)
        variances = np.diagonal(self._components.covariances, axis1=1, axis2=2)
        self._reach = np.zeros(self.points.n_features)
        self._reach[self.columns] = _REACH * np.sqrt(np.median(variances, axis=0))
        self.setup_passes = NEIGHBOURS + k_means_passes(len(self._owners), tries=1)

    # The coding: a centre as its place within the reach of its anchor, then a share's root.

    def centers(self, X: np.ndarray) -> np.ndarray:
        """The centres, (..., c, d), in the frame's units."""
        moves = np.zeros((*X.shape[:-1], *self._anchors.shape))
        moves[..., self._free] = 2 * self.by_cluster(X)[..., :-1] - 1
        return self._anchors + moves * self._reach

    def _fractions(self, centers: np.ndarray) -> np.ndarray:
        moves = (centers - self._anchors) / np.where(self._reach, self._reach, np.inf)
        return (moves[..., self._free].clip(-1, 1) + 1) / 2

    def encode(self, centers: ArrayLike) -> np.ndarray:
        """The x that moves each shape as near as it can to one of these centres."""
        from scipy.optimize import linear_sum_assignment  # Slow to import, and seldom needed.

        super().encode(centers)  # It checks their shape.
        entered = self.points.frame.enter(np.asarray(centers, float))
        for each in entered.reshape(-1, *self._anchors.shape):
            each[:] = each[linear_sum_assignment(cdist(self._anchors, each))[1]]
        return self.join(entered)

    def components(self, x: np.ndarray) -> Ellipsoids:
        """The ellipsoids of all the clusters of x, in the frame's units and in `columns` alone."""
        moves = (self.centers(x) - self._anchors)[:, self.columns]
        factors = self.extras(x)[:, 0] ** 2 + 1e-12
        shares = self._components.shares * factors[self._owners]
        centers = self._components.centers + moves[self._owners]
        return Ellipsoids(shares / shares.sum(), centers, self._components.covariances)

    def parameters(self, x: ArrayLike) -> dict[str, np.ndarray]:
        """In the data's units: centers, shares, and the components, padded with shares of 0."""
        components = self.components(np.asarray(x, float))
        parameters = {
            "centers": self.decode(x),
            "shares": np.bincount(self._owners, components.shares),
            "freedom": np.full(self.n_clusters, self.rule.freedom),
        }
        counts = np.bincount(self._owners)
        exists = np.arange(counts.max()) < counts[:, None]
        for name, values in in_data_units(components, self.points, self.columns).items():
            parameters[COMPONENT + name] = np.zeros(exists.shape + values.shape[1:])
            parameters[COMPONENT + name][exists] = values
        return parameters

    # What every objective has.

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One pass over the data for each row of X: its energy, and its next x by EM."""
        energies = np.empty(len(X))
        stepped = np.empty(X.shape)
        for row, x in enumerate(X):
            sums = self.points.summed(
                ellipsoid_moments, self.components(x), self.rule, self.columns
            )
            moments = Moments(*sums)
            energies[row] = moments.energy * self.points.frame.heaviest
            centers = self.centers(x)
            centers[:, self.columns] += self._best_moves(moments)
            roots = np.sqrt(np.bincount(self._owners, moments.masses) / self._shares) + 1e-100
            stepped[row] = self.join(centers, roots[:, None] / roots.max() / 2)
        return energies, stepped

    def _best_moves(self, moments: Moments) -> np.ndarray:
        """Weighted least squares: a component resists a move most across its narrow direction."""
        firsts = self._owners.searchsorted(np.arange(self.n_clusters))
        pulls = moments.pulls[:, None, None] + 1e-100
        stiffness = np.add.reduceat(pulls * self._precisions, firsts)
        # A sphere's precision is one number, which serves each column in turn.
        sums = moments.sums.reshape(*self._precisions.shape[:2], -1)
        forces = np.add.reduceat(self._precisions @ sums, firsts)
        return np.linalg.solve(stiffness, forces).reshape(self.n_clusters, -1)

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The (n, c) memberships of `rows`, which are in the data's units."""
        return shaped_membership(self.parameters(x), self.rule, rows)

    @property
    def start_passes(self) -> int:
        """The start is free: its cost is in `setup_passes`."""
        return 0

    @property
    def pass_operations(self) -> int:
        """Roughly what a pass costs."""
        return super().pass_operations * len(self._owners) // self.n_clusters

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """Each shape where the tree found it."""
        return np.full(self.n_var, 0.5)

    def movement(self, x: np.ndarray, other: np.ndarray) -> float:
        """The largest move of a centre, in reaches, or of a share's root."""
        return float(abs(other - x).max())

    def canonical(self, X: np.ndarray) -> np.ndarray:
        """X as it is: each cluster has its own shape, so their order matters."""
        return X

    def swaps(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Copies of x, each with one shape moved at random within its reach."""
        trials = np.tile(x, (count, 1))
        moved = rng.integers(self.n_clusters, size=count)
        self.by_cluster(trials)[np.arange(count), moved, :-1] = rng.random((count, len(self._free)))
        return trials


def _tile(tree: ClusterTree, groups: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Cut each group into cells by k-means. Returns each row's cell, and each cell's group.

    A few large cells will do if every row is nearer to one of its own group's than to another's.
    """
    rows = tree.graph.rows
    everything = Points(rows, np.ones(len(rows)))
    parts = [Points(rows[group], np.ones(len(group)), everything.frame) for group in groups]
    for n_cells in _N_CELLS:
        cell_size = max(len(rows) / n_cells, _FEWEST_ROWS)
        cells = np.empty(len(rows), np.intp)
        owners = list[int]()
        centers = []
        for owner, (group, points) in enumerate(zip(groups, parts, strict=True)):
            count = math.ceil(len(group) / cell_size)
            own = k_means(points, count, np.random.default_rng(0), tries=1)
            used, labels = np.unique(nearest_centers(points, own).labels, return_inverse=True)
            cells[group] = len(owners) + labels
            owners += [owner] * len(used)
            centers.append(own[used])
        nearest = nearest_centers(everything, np.concatenate(centers)).labels
        if np.mean(np.take(owners, nearest) != np.take(owners, cells)) < _MISPLACED:
            break
    return cells, np.array(owners)


def _central_rows(tree: ClusterTree, group: np.ndarray) -> np.ndarray:
    """Rows whose mean lies on the group: for a curved one, those round its medoid."""
    graph = tree.graph
    if bend(graph, group) <= CURVED:
        return group
    core = group[graph.radii[group] <= np.median(graph.radii[group])]
    rows = graph.rows[core]
    medoid = rows[cdist(rows.mean(axis=0)[None], rows).argmin()]
    return core[cdist(medoid[None], rows)[0].argsort()[:_FEWEST_ROWS]]
