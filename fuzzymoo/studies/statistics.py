"""Tests between optimizers, each with the size of its effect."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from fuzzymoo.studies.outcomes import Outcomes

ALPHA = 0.05


def holm(p_values: Any) -> np.ndarray:
    """Holm's (1979) step-down adjustment for testing several hypotheses at once."""
    p = np.asarray(p_values, float)
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)


def pairwise(outcomes: Outcomes) -> list[dict[str, Any]]:
    """A two-sided Mann-Whitney test for each pair of optimizers on one problem.

    `a12` is Vargha and Delaney's chance that a run of a beats a run of b, ties counting half.
    """
    rows = []
    ranks = stats.rankdata(outcomes.losses).reshape(outcomes.losses.shape)
    for a, b in itertools.combinations(range(len(ranks)), 2):
        test = stats.mannwhitneyu(ranks[b], ranks[a])
        medians = outcomes.sign * outcomes.median_losses[[a, b]]
        difference = medians[0] - medians[1] if np.isfinite(medians).all() else np.nan
        rows.append(
            {
                "a": outcomes.optimizers[a],
                "b": outcomes.optimizers[b],
                "difference": difference,
                "relative_difference": difference and difference / abs(medians).max(),
                "a12": test.statistic / ranks.shape[1] ** 2,
                "p": 1.0 if np.ptp(ranks[[a, b]]) == 0 else test.pvalue,
            }
        )
    for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
        winner = row["a"] if row["a12"] > 0.5 else row["b"]
        neither = "tie" if row["difference"] == 0 else "unclear"
        row |= {"p_holm": adjusted, "better": winner if adjusted < ALPHA else neither}
    return rows


@dataclass(frozen=True)
class Ranking:
    """Friedman's test, and Nemenyi's critical difference (Demšar, 2006)."""

    ranks: dict[str, float]
    """Each optimizer's mean rank, best first. 1 is best, and ties share a rank."""
    blocks: int
    over: str
    """What the blocks are: "problems", or "seeds" when there is one problem."""
    statistic: float
    p: float
    kendall_w: float
    """The effect size: 0 when the blocks don't agree at all, 1 when all rank alike."""
    critical_difference: float

    def groups(self) -> list[list[str]]:
        """The longest runs of optimizers that the test can't tell apart."""
        reach = self.critical_difference if self.p < ALPHA else math.inf
        groups: list[list[str]] = []
        for first in self.ranks.values():
            group = [name for name, rank in self.ranks.items() if 0 <= rank - first < reach]
            if len(group) > 1 and not (groups and group[-1] == groups[-1][-1]):
                groups.append(group)
        return groups


def friedman(losses: np.ndarray, optimizers: list[str], over: str) -> Ranking:
    """`losses` is (blocks, optimizers)."""
    (n, k), ranks = losses.shape, stats.rankdata(losses, axis=1)
    if np.ptp(ranks) == 0:
        statistic, p = 0.0, 1.0
    elif k == 2:  # Friedman's test is then the sign test, which is exact.
        wins, defeats = np.sum(ranks == 1, axis=0)
        statistic = (wins - defeats) ** 2 / (wins + defeats)
        p = stats.binomtest(wins, wins + defeats).pvalue
    else:
        statistic, p = stats.friedmanchisquare(*ranks.T)
    q = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) / math.sqrt(2)
    means = sorted(zip(optimizers, ranks.mean(axis=0).tolist(), strict=True), key=lambda x: x[1])
    return Ranking(
        dict(means),
        n,
        over,
        float(statistic),
        float(p),
        kendall_w=float(statistic / (n * (k - 1))),
        critical_difference=float(q * math.sqrt(k * (k + 1) / (6 * n))),
    )
