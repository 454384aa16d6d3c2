"""What the valleys say of one count: whether it is firm, and whether it only cuts a continuum."""

import numpy as np

from fuzzymoo.clustering.count.few_rows import FEW_VALUES
from fuzzymoo.clustering.count.valleys import FILLING, REPLICABLE, valley_scores
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.mixture.model_selection import MOST_COMPONENTS
from fuzzymoo.objectives.mixture.structure import has_room, structure_of
from fuzzymoo.objectives.shapes.cluster_tree import FEW_DIMENSIONS

_ROWS_A_DIMENSION = 50  # Tuned: about what it takes to show two groups four deviations apart.
_LIKELY = 0.6  # Tuned: many weak rivals can outweigh a count that leads each of them.
_UNLIKE = 3.0  # Tuned: a column that is this many times as wide as most is in other units.
_WORSE = 10.0  # Tuned: in log-likelihood, well beyond what a few more EM steps would gain.


def is_firm(points: Points, count: int) -> bool:
    """Whether a count would hold in a new sample, and in the very clusters that are returned.

    The scores come from a mixture that may have more components, fitted to these rows alone.

    Parameters
    ----------
    points : Points
    count : int

    Returns
    -------
    bool
    """
    if points.n_rows <= FEW_VALUES:  # They are counted by their gaps or their repeats.
        return True
    structure = structure_of(points)
    if not structure.is_informative.any():
        return True
    if structure.tree is not None and structure.has_shapes(count):
        return count == structure.tree.count and structure.tree.chance > _LIKELY
    found = structure.ellipsoids
    n_rows, dimensions = found.inliers.shape
    if count == 1:  # No valley proves little among few rows, or where the rows are lumpy.
        is_smooth = found.mixture.count == 1 or found.is_uniform
        return is_smooth and n_rows >= _ROWS_A_DIMENSION * dimensions
    if dimensions <= FEW_DIMENSIONS:  # Here the price of a valley covers what fitting adds.
        return count == found.mixture.count or structure.valleys_between(count)[-1].evidence > 0
    # Further components that do no more than the right tails would are no lumps.
    has_extras = found.mixture.count > FILLING * count
    if has_extras and found.mixture.cost < structure.start(count).mixture.cost:
        return False  # The tests are weak in many dimensions, so a lumpy cluster may well be two.
    valleys = found.valleys[: count - 1]
    if count != found.mixture.count:
        valleys += structure.valleys_between(count)
    return all(valley.evidence > REPLICABLE for valley in valleys)


def cuts_a_continuum(points: Points, count: int) -> bool:
    """Whether `count` clusters could only be segments of rows that no valley parts.

    Parameters
    ----------
    points : Points
    count : int

    Returns
    -------
    bool
        False also for groups that overlap: BIC wants several ellipsoids, and so many fit about as
        well as any number. A heap at a column's limit only mimics such a group.
    """
    if count == 1 or points.n_rows <= FEW_VALUES or not has_room(points, count):
        return False
    structure = structure_of(points)
    if count > MOST_COMPONENTS or structure.has_shapes(count):
        return False
    deviations = np.nanstd(structure.sample.cells, axis=0)
    if deviations.max() > _UNLIKE * np.median(deviations):  # Round segments would slice one column.
        return False
    start = structure.start(count)
    found = structure.for_ellipsoids()
    if not found.search_passes:  # The start's valleys were plain enough.
        return False
    scores = valley_scores(points, any_shape=True)
    if max(scores.values()) > scores[1]:
        return False
    if structure.has_heaps or found.mixture.count == 1:
        return True
    return start.mixture.cost > min(found.mixture.cost, structure.start(1).mixture.cost) + _WORSE
