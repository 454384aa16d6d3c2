"""The Pareto front of a two-objective method. It holds no data, so it is small and picklable."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.model import Model
from fuzzymoo.common.checks import whole_number
from fuzzymoo.objectives.validity.indices import INDICES

SEPARATED_PBM = "separated-pbm"
"""A score that is 0 unless a member is well separated. If none is, Xie-Beni's index decides."""


def higher_is_better(index: str) -> bool:
    return index == SEPARATED_PBM or INDICES[index].higher_is_better


@dataclass(frozen=True, eq=False)
class Member:
    """One trade-off between compactness and separation.

    Attributes
    ----------
    compactness : float
        Lower is better.
    separation : float
        Higher is better.
    scores : dict of float
        Validity indices by name.
    model : Model
        Labels new data with this member's centres.
    x : ndarray
        Its variables in the objectives' `at_count` problem.
    n_clusters : int
        Its count.
    centers : ndarray of shape (n_clusters, n_features)
        In the data's units.
    """

    compactness: float
    separation: float
    scores: dict[str, float]
    model: Model = field(repr=False)
    x: np.ndarray = field(repr=False)

    @property
    def n_clusters(self) -> int:
        return self.model.n_clusters

    @property
    def centers(self) -> np.ndarray:
        return self.model.centers


@dataclass(frozen=True, eq=False)
class Front:
    """The members that no other beats on both objectives. It is a sequence of them.

    Attributes
    ----------
    members : tuple of Member
        In order of count, and then of compactness.
    rule : str
        The name of the index that chooses among them, or "separated-pbm".
    scatter : float
        The compactness of a single cluster, whose separation is 0.
    chosen : int
        The position of the member in use.
    """

    members: tuple[Member, ...]
    rule: str
    scatter: float
    chosen: int = 0

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members)

    def __getitem__(self, position: int) -> Member:
        return self.members[position]

    @property
    def counts(self) -> list[int]:
        """The numbers of clusters that occur, in rising order."""
        return sorted({member.n_clusters for member in self})

    @property
    def F(self) -> np.ndarray:
        """The objectives as pymoo minimises them: (compactness, -separation) for each member."""
        return np.array([(member.compactness, -member.separation) for member in self])

    def hypervolume(self, reference: ArrayLike | None = None) -> float:
        """The area that the front dominates.

        Parameters
        ----------
        reference : array_like of shape (2,), optional
            The point up to which it is measured, like a row of `F`. By default one cluster's.

        Returns
        -------
        float
            Higher is better.
        """
        from pymoo.indicators.hv import HV

        point = np.asarray((self.scatter, 0.0) if reference is None else reference, float)
        if point.shape != (2,):
            raise ValueError(f"reference must be (compactness, -separation), not {reference!r}")
        return float(HV(ref_point=point)(self.F))

    def pick(self, member: int | None = None, *, n_clusters: int | None = None) -> Self:
        """Put another member in use, with no new search.

        Parameters
        ----------
        member : int, optional
            Its position.
        n_clusters : int, optional
            Or a count, at which the rule's best member is taken.

        Returns
        -------
        Front
            A copy, with `chosen` changed.
        """
        if member is None:
            return replace(self, chosen=self.best(n_clusters))
        if n_clusters is not None:
            raise ValueError("pick a member or a number of clusters, not both")
        return replace(self, chosen=whole_number("member", member, 0, len(self) - 1))

    def best(self, n_clusters: int | None = None) -> int:
        """Find the member that the rule prefers.

        Parameters
        ----------
        n_clusters : int, optional
            The count that it must have.

        Returns
        -------
        int
            Its position.
        """
        among = [at for at, member in enumerate(self) if n_clusters in (None, member.n_clusters)]
        if not among:
            raise ValueError(
                f"no member of the front has {n_clusters!r} clusters, only "
                f"{', '.join(map(str, self.counts))}: fit again with that count fixed"
            )
        return self.best_among(among)

    def best_among(self, among: list[int]) -> int:
        index, scores = self.judged(among)
        sign = -1 if higher_is_better(index) else 1
        return min(scores, key=lambda at: np.nan_to_num(sign * scores[at], nan=np.inf))

    def judged(self, among: list[int]) -> tuple[str, dict[int, float]]:
        """The index that decides among these positions, and its value at each."""
        index = self.rule
        if index == SEPARATED_PBM and not any(self[at].scores[index] for at in among):
            index = "xie-beni"
        return index, {at: self[at].scores[index] for at in among}

    def records(self) -> list[dict[str, Any]]:
        """The members as plain values, for JSON or `pandas.DataFrame`.

        Returns
        -------
        list of dict
            One for each member. NaN becomes None.
        """
        return [
            {
                "member": at,
                "chosen": at == self.chosen,
                "n_clusters": member.n_clusters,
                "compactness": member.compactness,
                "separation": member.separation,
                **{name: v if np.isfinite(v) else None for name, v in member.scores.items()},
                "centers": member.centers.tolist(),
            }
            for at, member in enumerate(self)
        ]

    def __repr__(self) -> str:
        names = list(self[0].scores)
        headings = ["member", "clusters", "compactness", "separation", *names]
        widths = [max(len(heading), 9) for heading in headings]
        lines = ["  ".join(map(str.rjust, headings, widths))]
        for at, member in enumerate(self):
            numbers = at, member.n_clusters, member.compactness, member.separation
            cells = [f"{n:.4g}" for n in (*numbers, *member.scores.values())]
            lines.append("  ".join(map(str.rjust, cells, widths)) + "  <" * (at == self.chosen))
        return "\n".join(lines)


def required(front: Front | None) -> Front:
    if front is None:
        raise ValueError("only a fit by a multi-objective method, such as mifca, has a front")
    return front
