"""Fuzzy c-means that discounts outliers: with a noise cluster, or with typicalities."""

from dataclasses import dataclass

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment
from fuzzymoo.objectives.fcm.possibilistic import (
    NoiseClusterEnergy,
    PossibilisticEnergy,
    noise_cluster_membership,
    typicality,
)


@dataclass(frozen=True)
class NoiseCluster(FCM):
    """A row farther than `delta` from every centre is noise, and is labelled -1."""

    delta: float | None = None

    def problem(self, prepared: Data, n_clusters: int) -> NoiseClusterEnergy:
        return NoiseClusterEnergy(prepared.points, n_clusters, self.m, self.delta)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        assert isinstance(problem, NoiseClusterEnergy)
        return {"centers": problem.decode(x), "delta": np.full(problem.n_clusters, problem.delta)}

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        centers = parameters["centers"]
        delta = parameters["delta"][0]
        return noise_cluster_membership(prepared.rows, centers, self.m, delta)

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        membership = self.membership(parameters, prepared)
        is_noise = membership.max(axis=1) < 1 - membership.sum(axis=1)
        return Assignment(np.where(is_noise, -1, membership.argmax(axis=1)), membership)


@dataclass(frozen=True)
class Possibilistic(FCM):
    """`a` weighs the memberships, and `b` the typicalities, whose fuzzifier is `eta`."""

    eta: float = 2.0
    a: float = 1.0
    b: float = 1.0
    radius: float | None = None

    def problem(self, prepared: Data, n_clusters: int) -> PossibilisticEnergy:
        settings = self.m, self.eta, self.a, self.b, self.radius
        return PossibilisticEnergy(prepared.points, n_clusters, *settings)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        assert isinstance(problem, PossibilisticEnergy)
        return {"centers": problem.decode(x), "radius": np.full(problem.n_clusters, problem.radius)}

    def typicality(self, parameters: Parameters, rows: np.ndarray) -> np.ndarray:
        """How typical each row is of each cluster, from 0 to 1, whatever the other clusters."""
        half_way = parameters["radius"][0] / np.sqrt(self.b)
        return typicality(np.asarray(rows, float), parameters["centers"], self.eta, half_way)
