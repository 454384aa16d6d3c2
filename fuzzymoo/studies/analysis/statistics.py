"""Tests between optimizers or methods, each with the size of its effect."""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from fuzzymoo.studies.analysis.outcomes import ScoreSample

ALPHA = 0.05
_MOST_COUNTED = 120 * 60  # A pair's runs times its smaller side's. Counting takes the square.
_MOST_SHUFFLED_BLOCKS = 50  # With more, the chi-squared approximation holds despite ties.
_SHUFFLES = 9999  # SciPy's default.
_TOO_RARE_TO_SHUFFLE = 1e-3  # Ten shuffles in all would give a p with an error of a third.


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's (1979) step-down adjustment for testing several hypotheses at once."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)


def rank_sum_test(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """Mann and Whitney's two-sided p, and the chance that a loss of `a` is below one of `b`.

    Among ties SciPy approximates, and so calls three runs a side significant, or 10 successes
    against 6. There the test is by permutation.
    """
    ranks = stats.rankdata(np.concatenate([a, b]))
    ranks_a, ranks_b = np.split(ranks, [len(a)])
    a12 = float(ranks_b.mean() - (len(b) + 1) / 2) / len(a)
    n_distinct = len(np.unique(ranks))
    if n_distinct == 1:
        return 1.0, a12
    if n_distinct == len(ranks):
        return float(stats.mannwhitneyu(ranks_a, ranks_b).pvalue), a12
    fewer, more = sorted([ranks_a, ranks_b], key=len)
    if len(ranks) * len(fewer) > _MOST_COUNTED:
        return _shuffled_p(fewer, more), a12
    doubled = tuple(np.sort(2 * ranks).astype(int).tolist())  # A tie's rank may be a half.
    chances = _rank_sum_distribution(doubled, len(fewer))
    observed = round(2 * fewer.sum())
    return float(min(1, 2 * min(chances[: observed + 1].sum(), chances[observed:].sum()))), a12


def _shuffled_p(ranks_a: np.ndarray, ranks_b: np.ndarray) -> float:
    """Shuffles give no p below two in their number, which Holm's correction may need.

    With equal sizes the rank sum is symmetric, and the normal tail that far out errs high.
    """
    approximate = float(stats.mannwhitneyu(ranks_a, ranks_b).pvalue)
    if len(ranks_a) == len(ranks_b) and approximate < _TOO_RARE_TO_SHUFFLE:
        return approximate
    shuffled = stats.permutation_test(
        (ranks_a, ranks_b),
        lambda x, y, axis: x.sum(axis),
        n_resamples=_SHUFFLES,
        batch=1000,
        random_state=0,
    )
    return float(shuffled.pvalue)


@functools.lru_cache(maxsize=256)
def _rank_sum_distribution(ranks: tuple[int, ...], size: int) -> np.ndarray:
    """The chance of each sum of `size` of these rising ranks, drawn without replacement."""
    ways = np.zeros((size + 1, sum(ranks[-size:]) + 1))  # By how many were drawn, and their sum.
    ways[0, 0] = 1
    for seen, rank in enumerate(ranks):
        least = max(size - (len(ranks) - seen), 0)  # Fewer could no longer be made up to `size`.
        most = min(seen + 1, size)
        sums = sum(ranks[seen + 1 - most : seen]) + 1
        ways[least + 1 : most + 1, rank : rank + sums] += ways[least:most, :sums].copy()
    return ways[size] / ways[size].sum()


class Pair(NamedTuple):
    """The test between two entrants on one problem."""

    a: str
    b: str
    difference: float
    """Of the medians: 0 if they tie, and NaN if most runs of either failed."""
    relative_difference: float
    a12: float
    """Vargha and Delaney's chance that a run of a beats a run of b, ties counting half."""
    p: float
    p_holm: float
    better: str
    """The winner, or "tie" if the medians are equal, or "unclear"."""


def pairwise(sample: ScoreSample, pairs: Iterable[tuple[str, str]] | None = None) -> list[Pair]:
    """The tests of these pairs, by default all, with Holm's correction over them."""
    pairs = list(itertools.combinations(sample.losses, 2) if pairs is None else pairs)
    tests = [_tested(sample, a, b) for a, b in pairs]
    medians = {name: sample.median(name) for name in sample.losses}
    rows = []
    for (a, b), (p, a12), p_holm in zip(pairs, tests, holm([p for p, _ in tests]), strict=True):
        is_tie = sample.median_losses[a] == sample.median_losses[b]
        difference = 0.0 if is_tie else medians[a] - medians[b]
        if np.inf in (sample.median_losses[a], sample.median_losses[b]):
            difference = np.nan
        size = max(abs(medians[a]), abs(medians[b])) or 1.0
        winner = a if a12 > 0.5 else b
        neither = "tie" if is_tie and difference == 0 else "unclear"
        better = winner if p_holm < ALPHA else neither
        rows.append(Pair(a, b, difference, difference / size, a12, p, float(p_holm), better))
    return rows


def _tested(sample: ScoreSample, a: str, b: str) -> tuple[float, float]:
    if (a, b) not in sample.tests:
        sample.tests[a, b] = rank_sum_test(sample.losses[a], sample.losses[b])
    return sample.tests[a, b]


@dataclass(frozen=True)
class Ranking:
    """Friedman's test, and Nemenyi's critical difference (Demšar, 2006).

    Attributes
    ----------
    ranks : dict
        Each optimizer's mean rank, best first. 1 is best, and ties share a rank.
    blocks : int
        How many rankings were averaged.
    over : str
        What the blocks are: "problems"; "seeds" when there is one problem; or "inputs" when each
        of several has several noises.
    statistic, p : float
        Friedman's chi-squared, and its p-value.
    kendall_w : float
        The effect size: 0 when the blocks don't agree at all, 1 when all rank alike.
    critical_difference : float
        The least difference of mean ranks that is significant.
    """

    ranks: dict[str, float]
    blocks: int
    over: str
    statistic: float
    p: float
    kendall_w: float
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
    n, k = losses.shape
    ranks = stats.rankdata(losses, axis=1)
    if np.ptp(ranks) == 0:
        statistic = 0.0
        p = 1.0
    elif k == 2:  # Friedman's test is then the sign test, which is exact.
        wins, defeats = np.sum(ranks == 1, axis=0)
        statistic = (wins - defeats) ** 2 / (wins + defeats)
        p = stats.binomtest(wins, wins + defeats).pvalue
    else:
        statistic, p = stats.friedmanchisquare(*ranks.T)
        has_ties = (np.diff(np.sort(ranks), axis=1) == 0).any()
        if has_ties and n <= _MOST_SHUFFLED_BLOCKS:
            p = _friedman_by_permutation(ranks)
    return _ranking(ranks.mean(axis=0), n, optimizers, over, statistic, p)


def friedman_by_input(losses: np.ndarray, inputs: Sequence[str], methods: list[str]) -> Ranking:
    """`losses` is (problems, methods), and `inputs` says which input each problem is a noise of.

    The noises of one input are no independent evidence, so their ranks are averaged into one block.
    """
    ranks = stats.rankdata(losses, axis=1)
    owners = np.array(inputs)
    blocks = np.array([ranks[owners == name].mean(axis=0) for name in dict.fromkeys(inputs)])
    n, k = blocks.shape
    mean_ranks = blocks.mean(axis=0).round(12)  # Equal ranks must stay equal, however summed.
    statistic = 12 * n / (k * (k + 1)) * np.sum((mean_ranks - (k + 1) / 2) ** 2)
    return _ranking(mean_ranks, n, methods, "inputs", statistic, _friedman_by_permutation(blocks))


def _ranking(
    mean_ranks: np.ndarray, n: int, optimizers: list[str], over: str, statistic: float, p: float
) -> Ranking:
    k = len(optimizers)
    q = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) / math.sqrt(2)
    means = sorted(zip(optimizers, mean_ranks.tolist(), strict=True), key=lambda x: x[1])
    return Ranking(
        dict(means),
        n,
        over,
        float(statistic),
        float(p),
        kendall_w=float(statistic / (n * (k - 1))),
        critical_difference=float(q * math.sqrt(k * (k + 1) / (6 * n))),
    )


def _friedman_by_permutation(ranks: np.ndarray) -> float:
    """Friedman's statistic rises with the squares of the rank sums. Blocks are shuffled apart."""
    test = stats.permutation_test(
        tuple(ranks.T),
        lambda *columns, axis: sum(column.sum(axis) ** 2 for column in columns),
        permutation_type="samples",
        alternative="greater",
        n_resamples=_SHUFFLES,
        batch=1000,
        random_state=0,
    )
    return float(test.pvalue)
