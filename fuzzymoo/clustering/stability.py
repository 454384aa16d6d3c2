"""Each cluster's stability under resampling, by the Jaccard index (after Hennig, 2007)."""

import warnings
from dataclasses import replace

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import Model
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.common.checks import whole_number


def cluster_stability(
    model: Model, data: Data, method: Method, settings: Settings, n_resamples: int
) -> np.ndarray:
    """Fit random halves of a table, and see how well their clusters match the model's.

    Parameters
    ----------
    model : Model
    data : Data
        The table that it was fitted on.
    method : Method
    settings : Settings
        How it was fitted. Each half gets the model's count, and a start of its own.
    n_resamples : int

    Returns
    -------
    ndarray of shape (n_clusters,)
        The mean Jaccard index of each cluster with its best match, over all the rows.
    """
    whole_number("n_resamples", n_resamples, 1)
    count = model.n_clusters
    weights = np.ones(len(data.values)) if data.weights is None else data.weights
    labels = model.assign(data, fuzzy=False).labels
    counted = np.flatnonzero((weights > 0) & (labels >= 0))
    rng = np.random.default_rng(settings.seed())
    total = np.zeros(count)
    for _ in range(n_resamples):
        kept = rng.permutation(counted)[: (len(counted) + 1) // 2]
        half = Data(data.values[kept], weights[kept])
        own = replace(settings, n_clusters=min(count, half.points.n_rows), init=None)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # A poor fit shows in the index.
            found = fit(half, method, own).model.assign(data, fuzzy=False).labels
        shared = np.zeros((count, count + 1))  # The last column is for rows with no cluster.
        np.add.at(shared, (labels[counted], found[counted]), weights[counted])
        either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        total += (shared / either.clip(1e-300))[:, :count].max(axis=1)
    return total / n_resamples
