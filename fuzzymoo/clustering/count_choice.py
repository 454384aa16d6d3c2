"""The record of an automatic count: the whole curve, the runner-up, and how clear it was."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class CountChoice:
    """How the number of clusters was chosen: an estimator's `count_`.

    Parameters
    ----------
    index : str
        What the scores measure, such as "valleys" or "xie-beni".
    scores : dict
        The index at every count that was tried.
    higher_is_better : bool
    best : int
    runner_up : int or None
        The count of the next best partition.
    clear_margin : float, optional
        The lead that settles the matter. For an index with no scale: a tenth of the curve's span.
        Infinite if the count failed a check, so that no lead makes it clear.
    rule : str, optional
        How the count follows from the scores, where it is not simply the best one.
    segments : tuple of int
        If the rows are one continuum: the best few counts to cut it into, the best first.

    Examples
    --------
    >>> choice = CountChoice.of("valleys", {1: 0.0, 2: 9.0, 3: 8.0}, True, clear_margin=3)
    >>> choice.best, choice.runner_up, choice.clarity
    (2, 3, 'close')
    """

    index: str
    scores: dict[int, float]
    higher_is_better: bool
    best: int
    runner_up: int | None
    clear_margin: float | None = None
    rule: str | None = None
    segments: tuple[int, ...] = ()

    @classmethod
    def of(
        cls,
        index: str,
        scores: dict[int, float],
        higher_is_better: bool,
        clear_margin: float | None = None,
    ) -> Self:
        """The best score wins, and the smaller count on a tie. NaN ranks last.

        Parameters
        ----------
        index, scores, higher_is_better, clear_margin
            As for the class.

        Returns
        -------
        CountChoice
        """
        sign = -1 if higher_is_better else 1
        best, *others = sorted(scores, key=lambda c: np.nan_to_num(sign * scores[c], nan=np.inf))
        return cls(index, scores, higher_is_better, best, next(iter(others), None), clear_margin)

    @property
    def continuum(self) -> bool:
        """Whether no valley parts the rows, so that any clusters are only convenient segments."""
        return self.best == 1 and bool(self.segments)

    @property
    def margin(self) -> float:
        """How far the best count's score leads the runner-up's."""
        if self.runner_up is None or not {self.best, self.runner_up} <= self.scores.keys():
            return math.inf
        lead = abs(self.scores[self.best] - self.scores[self.runner_up])
        return math.inf if math.isnan(lead) else lead

    @property
    def clarity(self) -> str:
        """Either "clear" or "close", in which case the runner-up deserves a look."""
        needed = self.clear_margin
        if needed is None:
            finite = [score for score in self.scores.values() if math.isfinite(score)]
            needed = float(np.ptp(finite or [0])) / 10
        return "clear" if self.margin > needed else "close"

    def record(self) -> dict[str, object]:
        """What a result's JSON record says of the count."""
        keys = "index", "scores", "higher_is_better", "runner_up", "margin", "clarity"
        record = {key: getattr(self, key) for key in keys}
        return record | {"continuum": self.continuum, "segments": list(self.segments)}
