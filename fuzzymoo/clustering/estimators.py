"""The scikit-learn estimators."""

import copy
import dataclasses
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzymoo.clustering.data import Data, is_chunked
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.pareto_front import required
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.clustering.specs import with_parameter
from fuzzymoo.clustering.stability import cluster_stability
from fuzzymoo.objectives.data.nearest_centers import squared_distances
from fuzzymoo.objectives.data.validation import as_rows, as_weights, masked_as_nan, refuse_infinite
from fuzzymoo.objectives.fcm.kernel import Assignment


class FuzzyEstimator(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """What both estimators share: everything but the choice of method."""

    def _method(self) -> Method:
        raise NotImplementedError

    def _settings(self) -> Settings:
        return Settings(**{f.name: getattr(self, f.name) for f in dataclasses.fields(Settings)})

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X. NaN marks an empty cell, and a weight of 2 is a repeated row.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)
        y : ignored
        sample_weight : array_like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        settings = self._settings()
        method = self._method()
        data = self._data(X, sample_weight, reset=True)
        if is_chunked(X):
            from fuzzymoo.clustering.chunked import assign_table, fit_table

            fitted = fit_table(data, method, settings)
            return self._keep(fitted, assign_table(fitted.model, data))
        fitted = fit(data, method, settings)
        return self._keep(fitted, fitted.assign())

    def _keep(self, fitted: Fit, assignment: Assignment) -> Self:
        self.model_ = fitted.model
        self.count_ = fitted.count
        self.front_ = fitted.front
        self.cluster_centers_ = self.model_.centers
        self.n_clusters_ = self.model_.n_clusters
        self.labels_, self.membership_ = assignment
        self.objective_ = fitted.objective
        self.n_iter_ = fitted.n_iter
        self.column_weights_ = self.model_.column_weights
        return self

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's cluster: the one of its largest membership, or -1 if it has none.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._assign(X, fuzzy=False).labels

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each row's memberships.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_clusters_)
        """
        return self._assign(X, fuzzy=True).membership

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Each row's memberships as features, for the next step of a `Pipeline`.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_clusters_)
        """
        return self.predict_proba(X)

    def stability(
        self, X: ArrayLike, n_resamples: int = 20, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        """How well each cluster survives resampling: below 0.6 it dissolves; 0.85 is stable.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)
            The rows that were fitted.
        n_resamples : int, default 20
            How many random halves of them to fit, each with `n_clusters_` clusters.
        sample_weight : array_like of shape (n_samples,), optional

        Returns
        -------
        ndarray of shape (n_clusters_,)
            The mean Jaccard index of each cluster with its best match in those fits.
        """
        check_is_fitted(self)
        data = self._data(np.asarray(X) if is_chunked(X) else X, sample_weight)
        return cluster_stability(self.model_, data, self._method(), self._settings(), n_resamples)

    def _assign(self, X: ArrayLike, fuzzy: bool) -> Assignment:
        check_is_fitted(self)
        if is_chunked(X):
            from fuzzymoo.clustering.chunked import assign_table

            return assign_table(self.model_, self._data(X))
        return self.model_.assign(self._data(X), fuzzy)

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the weighted sum of squared distances to the nearest centres, as for `KMeans`.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)
        y : ignored
        sample_weight : array_like of shape (n_samples,), optional

        Returns
        -------
        float
        """
        check_is_fitted(self)
        data = self._data(np.asarray(X) if is_chunked(X) else X, sample_weight)
        nearest = np.nan_to_num(squared_distances(data.values, self.cluster_centers_).min(axis=0))
        return -float(nearest.sum() if data.weights is None else nearest @ data.weights)

    def set_params(self, **params: object) -> Self:
        """Also takes `method__window=3` and `optimizer__pop_size=50`, for `GridSearchCV`."""
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for key, value in params.items():
            owner, nested, name = key.partition("__")
            if nested and owner not in {"method", "optimizer"} & self.get_params().keys():
                raise ValueError(f"{type(self).__name__} has no parameter {key!r}")
            if nested:
                setattr(self, owner, with_parameter(getattr(self, owner), name, value))
        return self

    def _data(
        self, X: ArrayLike, sample_weight: ArrayLike | None = None, reset: bool = False
    ) -> Data:
        if is_chunked(X):
            from fuzzymoo.clustering.chunked import chunked_table

            data = chunked_table(X, sample_weight)
            validate_data(self, data.values, reset=reset, skip_check_array=True)
            return data
        # scikit-learn's conversion takes a tenth of a small fit, and leaves such an array as it is.
        is_ready = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind in "uif"
        options = {"reset": reset, "skip_check_array": is_ready, "ensure_all_finite": False}
        rows = as_rows(validate_data(self, masked_as_nan(X), **options))
        refuse_infinite(rows)
        return Data(rows, as_weights(sample_weight, len(rows)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class FuzzyCMeans(FuzzyEstimator):
    """Textbook fuzzy c-means, under any optimizer.

    Parameters
    ----------
    n_clusters : int or "auto"
    m : float or "auto"
        The fuzzifier, above 1. "auto" is 2, or less where 2 would merge the centres.
    optimizer : str or pymoo Algorithm
        A name such as "lion", "ga:pop_size=50" or "pso+alternating". "auto" is the swap search.
    index : str
        The validity index that chooses the count, such as "xie-beni".
    random_state : int, numpy Generator or None
    init : array of shape (n_clusters, n_features), optional
        Centres to start from.
    max_iter : int, optional
        The most steps of an iteration, or the generations of a population search.
    tol : float, optional
        An iteration ends when no centre moves more than this share of the data's spread.
    min_clusters, max_clusters : int, optional
        Bounds on an automatic count.

    Attributes
    ----------
    cluster_centers_, labels_, membership_, n_clusters_, n_iter_
    objective_ : float
        The energy, in the data's units.
    count_ : CountChoice or None
        The index at each count, the best count and the runner-up.
    model_ : Model
        The calibrated method and what it learnt; `model_.method.m` is the m that was used.

    Examples
    --------
    >>> import fuzzymoo as fm
    >>> fitted = fm.FuzzyCMeans(2, random_state=0).fit([[0], [1], [10], [11]])
    >>> fitted.labels_
    array([0, 0, 1, 1])
    >>> fitted.cluster_centers_.round(1).ravel()
    array([ 0.5, 10.5])
    """

    def __init__(
        self,
        n_clusters: int | str = "auto",
        m: float | str = "auto",
        optimizer: object = "auto",
        index: str = "auto",
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
        *,
        init: ArrayLike | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        min_clusters: int | None = None,
        max_clusters: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.optimizer = optimizer
        self.index = index
        self.random_state = random_state
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.min_clusters = min_clusters
        self.max_clusters = max_clusters

    def _method(self) -> Method:
        return FCM(self.m)


class FuzzyClustering(FuzzyEstimator):
    """Any method by name, under any optimizer. By default it finds groups of any shape.

    Parameters
    ----------
    n_clusters : int or "auto"
    method : str or Method
        A name such as "gustafson-kessel" or "fcm:m=1.5". "auto" is "mixture", which hands
        yes/no columns to "latent-classes" and a continuum to "fcm".
    optimizer : str, pymoo Algorithm or function
        A name such as "lion" or "pso+alternating". "auto" is the one that the objective names.
    random_state : int, numpy Generator or None
        The default method and optimizer need none.
    index : str
        The validity index that chooses the count. "auto" is the valleys between groups.
    init : array of shape (n_clusters, n_features), optional
        Centres to start from.
    max_iter : int, optional
        The most steps of an iteration, or the generations of a population search.
    tol : float, optional
        The move below which an iteration ends.
    min_clusters, max_clusters : int, optional
        Bounds on an automatic count.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        For a curved cluster, a point on it.
    labels_, membership_, n_clusters_, n_iter_, objective_, model_
        As for `FuzzyCMeans`.
    count_ : CountChoice or None
        The best count, the runner-up and how clear it was; or that the rows are a continuum.
    column_weights_ : ndarray of shape (n_features,) or None
        For the default method, how far each column sets the clusters apart: 0 if it is ignored.
    front_ : Front or None
        The Pareto front of a method with two objectives.

    Examples
    --------
    >>> import fuzzymoo as fm
    >>> from sklearn.datasets import make_moons
    >>> fitted = fm.FuzzyClustering().fit(make_moons(300, noise=0.05, random_state=0)[0])
    >>> fitted.n_clusters_, fitted.predict([[0, 1], [1, -0.5]])
    (2, array([0, 1]))
    """

    def __init__(
        self,
        n_clusters: int | str = "auto",
        method: str | Method = "auto",
        optimizer: object = "auto",
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
        *,
        index: str = "auto",
        init: ArrayLike | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        min_clusters: int | None = None,
        max_clusters: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.optimizer = optimizer
        self.random_state = random_state
        self.index = index
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.min_clusters = min_clusters
        self.max_clusters = max_clusters

    def _method(self) -> Method:
        return make_method(self.method, for_image=False)

    def pick(
        self, X: ArrayLike, member: int | None = None, *, n_clusters: int | None = None
    ) -> Self:
        """A copy that uses another member of `front_`, with no new search. Its labels are X's.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)
        member : int, optional
            Its place on the front.
        n_clusters : int, optional
            Or else the count that it must have.

        Returns
        -------
        FuzzyClustering
        """
        check_is_fitted(self)
        picked = copy.copy(self)
        picked.front_ = front = required(self.front_).pick(member, n_clusters=n_clusters)
        chosen = front[front.chosen]
        picked.model_ = chosen.model
        picked.objective_ = chosen.compactness
        picked.count_ = None
        picked.cluster_centers_ = chosen.centers
        picked.n_clusters_ = chosen.n_clusters
        picked.labels_, picked.membership_ = picked._assign(X, fuzzy=True)
        return picked
