"""What a fit leaves behind: enough to label new data, and nothing of the old."""

from dataclasses import dataclass, replace
from typing import ClassVar, Protocol, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.common.wording import counted
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment

Parameters = dict[str, np.ndarray]
"""What a fit learns, in the data's units: "centers", and any other array with a row per cluster."""


class OutsideLevelsWarning(UserWarning):
    """A ready model was applied to an image that lies almost wholly outside its levels."""


class MethodStages(Protocol):
    """What a solver and a model ask of a calibrated `Method`, which explains each stage."""

    sees_whole_image: ClassVar[bool]
    is_reusable: ClassVar[bool]

    def prepare(self, data: Data) -> Data: ...
    def problem(self, prepared: Data, n_clusters: int) -> ClusteringProblem: ...
    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters: ...
    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment: ...
    def halo(self, data: Data) -> int: ...
    def adapt(self, parameters: Parameters, prepared: Data) -> Parameters: ...
    def findings(self, labels: np.ndarray, prepared: Data | None) -> dict[str, object]: ...


def require_reusable(method: MethodStages) -> None:
    """Raise ValueError if the method's models can't be saved, shared or applied."""
    if not method.is_reusable:
        raise ValueError(
            "this method's clusters are places in one image, so its model can't be saved or "
            "applied to another: segment each image with the method itself"
        )


@dataclass(frozen=True, eq=False)
class Model:
    """What a fit leaves behind: enough to label new data.

    Attributes
    ----------
    method : Method
        Calibrated.
    parameters : dict of ndarray
        What was learnt, with a row for each cluster.
    centers : ndarray of shape (n_clusters, n_features)
        In the data's units.
    n_clusters : int
        The count.
    """

    method: MethodStages
    parameters: Parameters

    @property
    def centers(self) -> np.ndarray:
        return self.parameters["centers"]

    @property
    def n_clusters(self) -> int:
        return len(self.centers)

    @property
    def column_weights(self) -> np.ndarray | None:
        """How far each column sets the clusters apart, from 0 to 1; None unless it is a mixture.

        It is the share of the column's variance that lies between the model's ellipsoids. A column
        that carries no groups has exactly 0, and takes no part in the memberships.
        """
        from fuzzymoo.objectives.ellipsoids.parameters import column_weights  # Slow to import.

        return column_weights(self.parameters) if "freedom" in self.parameters else None

    def check_input(self, data: Data) -> None:
        """Raise ValueError if the data, as a whole, doesn't suit the model."""
        require_reusable(self.method)
        self._check_width(data)

    def _check_width(self, data: Data) -> None:
        if (found := data.values.shape[-1]) != (fitted := self.centers.shape[1]):
            what = counted(fitted, "channel" if data.is_image else "column")
            raise ValueError(f"the model was fitted on {what}, but the data has {found}")

    def assign(self, data: Data, fuzzy: bool = True) -> Assignment:
        """Labels and, if `fuzzy`, memberships. Masked pixels get -1 and memberships of 0.

        Parameters
        ----------
        data : Data
            A table or an image.
        fuzzy : bool, default True
            Whether memberships are wanted.

        Returns
        -------
        Assignment
            The pair (labels, membership).
        """
        self._check_width(data)
        prepared = self.method.prepare(data)
        return self.adapted_to(prepared).assign_prepared(prepared, fuzzy)

    def adapted_to(self, prepared: Data) -> Self:
        """This model as it applies to new data, which may have a defect that the old lacked."""
        return replace(self, parameters=self.method.adapt(self.parameters, prepared))

    def assign_prepared(self, prepared: Data, fuzzy: bool = True) -> Assignment:
        labels, membership = self.method.assign(self.parameters, prepared, fuzzy)
        if prepared.is_image and prepared.weights is not None:
            outside = ~prepared.weights
            np.copyto(labels, -1, where=outside)
            if fuzzy:
                membership[outside] = 0
        return Assignment(labels, membership)


def numbered(parameters: Parameters, is_image: bool) -> Parameters:
    """Clusters from dark to bright, or by a table's first columns, whatever the seed.

    A method whose numbers have another meaning gives each cluster's "rank".
    """
    centers = parameters["centers"]
    centers = centers - centers[0]
    if "rank" in parameters:
        key = parameters["rank"]
    elif is_image:
        key = centers @ [0.299, 0.587, 0.114] if centers.shape[1] == 3 else centers.sum(axis=1)
    else:  # Irrational weights, so that centres on a grid don't tie.
        key = centers @ np.cumsum(centers.any(axis=0)).clip(1) ** -np.pi
    order = np.argsort(key, kind="stable")
    return {name: values[order] for name, values in parameters.items()}
