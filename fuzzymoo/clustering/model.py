"""What a fit leaves behind: enough to label new data, and nothing of the old."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment

Parameters = dict[str, np.ndarray]
"""What a fit learns, in the data's units: "centers", and any other array with a row per cluster."""


class MethodStages(Protocol):
    """What a solver and a model ask of a calibrated `Method`, which explains each stage."""

    def prepare(self, data: Data) -> Data: ...
    def problem(self, prepared: Data, n_clusters: int) -> ClusteringProblem: ...
    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters: ...
    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment: ...
    def halo(self, data: Data) -> int: ...


@dataclass(frozen=True, eq=False)
class Model:
    method: MethodStages
    """Calibrated."""
    parameters: Parameters

    @property
    def centers(self) -> np.ndarray:
        return self.parameters["centers"]

    @property
    def n_clusters(self) -> int:
        return len(self.centers)

    def check_input(self, data: Data) -> None:
        """Raise ValueError if the data, as a whole, doesn't suit the model."""
        self._check_width(data)

    def _check_width(self, data: Data) -> None:
        if (found := data.values.shape[-1]) != (fitted := self.centers.shape[1]):
            what = "channels" if data.is_image else "columns"
            raise ValueError(f"the model was fitted on {fitted} {what}, but the data has {found}")

    def assign(self, data: Data, fuzzy: bool = True) -> Assignment:
        """Labels and, if `fuzzy`, memberships. Masked pixels get -1 and memberships of 0."""
        self._check_width(data)
        return self.assign_prepared(self.method.prepare(data), fuzzy)

    def assign_prepared(self, prepared: Data, fuzzy: bool = True) -> Assignment:
        labels, membership = self.method.assign(self.parameters, prepared, fuzzy)
        if prepared.is_image and prepared.weights is not None:
            outside = ~prepared.weights
            labels[outside], membership[outside] = -1, 0
        return Assignment(labels, membership)


def numbered(parameters: Parameters, is_image: bool) -> Parameters:
    """Clusters from dark to bright, or by a table's first columns, whatever the seed."""
    centers = parameters["centers"]
    centers = centers - centers[0]
    if is_image:
        key = centers @ [0.299, 0.587, 0.114] if centers.shape[1] == 3 else centers.sum(axis=1)
    else:  # Irrational weights, so that centres on a grid don't tie.
        key = centers @ np.cumsum(centers.any(axis=0)).clip(1) ** -np.pi
    order = np.argsort(key, kind="stable")
    return {name: values[order] for name, values in parameters.items()}
