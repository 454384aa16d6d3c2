"""Ellipsoids as a model keeps them, in the data's units, and the memberships that they give."""

import math

import numpy as np

from fuzzymoo.compute.threads import for_each_slice
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids, MembershipRule, ellipsoid_membership

COMPONENT = "component_"
"""What starts the names of the parameters of clusters that are unions of ellipsoids."""


def in_data_units(
    clusters: Ellipsoids, points: Points, columns: np.ndarray
) -> dict[str, np.ndarray]:
    """Ellipsoids in all the columns of a table.

    Parameters
    ----------
    clusters : Ellipsoids
        In the frame's units, and in `columns` alone.
    points : Points
    columns : ndarray of int
        In the others, the centres are at the mean and the variances are 0.

    Returns
    -------
    dict
        "centers", "shares", and "covariances" or, for spheres, "variances".
    """
    count = len(clusters.shares)
    frame = points.frame
    centers = np.zeros((count, points.n_features))
    if len(columns) < points.n_features:
        centers[:] = points.mean.clip(frame.enter(frame.low), frame.enter(frame.high))
    centers[:, columns] = clusters.centers
    parameters = {"centers": frame.leave(centers), "shares": clusters.shares}
    covariances = clusters.covariances * frame.scale * frame.scale
    if covariances.shape[1] < len(columns):
        parameters["variances"] = np.zeros(centers.shape)
        parameters["variances"][:, columns] = covariances[:, 0]
    else:
        parameters["covariances"] = np.zeros((*centers.shape, points.n_features))
        parameters["covariances"][:, columns[:, None], columns] = covariances
    return parameters


def shaped_membership(
    parameters: dict[str, np.ndarray], rule: MembershipRule, rows: np.ndarray
) -> np.ndarray:
    """The memberships of rows in ellipsoids, or in unions of them, whose memberships add.

    Parameters
    ----------
    parameters : dict
        As from `in_data_units`, or from `UnionEnergy.parameters`.
    rule : MembershipRule
    rows : ndarray of shape (n, d)
        In the data's units.

    Returns
    -------
    ndarray of shape (n, c)
        All 0 for a row with no cells.
    """
    components, first_of_each = _components(parameters)
    variances = _variances(components)
    used = np.flatnonzero(variances[0])
    unit = math.sqrt(variances.max())
    origin = components["centers"][0, used]
    if "variances" in components:
        shapes = variances[:, used[:1], None]
    else:
        shapes = components["covariances"][:, used[:, None], used]
    centers = (components["centers"][:, used] - origin) / unit
    ellipsoids = Ellipsoids(components["shares"], centers, shapes / unit / unit)
    membership = np.empty((len(rows), len(first_of_each)))

    def assign(part: slice) -> None:
        found = ellipsoid_membership((rows[part][:, used] - origin) / unit, ellipsoids, rule)
        if len(first_of_each) < len(centers):
            found = np.add.reduceat(found, first_of_each, axis=1)
        found[np.isnan(rows[part]).all(axis=1)] = 0
        membership[part] = found

    for_each_slice(assign, len(rows), 2**18 // max(rows.shape[1], len(centers)) + 1024)
    return membership


def column_weights(parameters: dict[str, np.ndarray]) -> np.ndarray:
    """The share of each column's variance that lies between the ellipsoids, and not within them.

    Parameters
    ----------
    parameters : dict
        As for `shaped_membership`.

    Returns
    -------
    ndarray of shape (d,)
        From 0 to 1. It is 0 for a column that the model ignores.
    """
    components, _ = _components(parameters)
    shares = components["shares"]
    offsets = components["centers"] - components["centers"][0]
    between = shares @ (offsets - shares @ offsets) ** 2
    within = shares @ _variances(components)
    return np.divide(between, between + within, out=np.zeros_like(within), where=within > 0)


def _components(parameters: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The ellipsoids of all the clusters in one list, and where each cluster's begin."""
    if COMPONENT + "shares" not in parameters:
        return parameters, np.arange(len(parameters["centers"]))
    exists = parameters[COMPONENT + "shares"] > 0
    components = {
        name.removeprefix(COMPONENT): padded[exists]
        for name, padded in parameters.items()
        if name.startswith(COMPONENT)
    }
    counts = exists.sum(axis=1)
    return components, counts.cumsum() - counts


def _variances(components: dict[str, np.ndarray]) -> np.ndarray:
    if "variances" in components:
        return components["variances"]
    return np.diagonal(components["covariances"], axis1=1, axis2=2)
