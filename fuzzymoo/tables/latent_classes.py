"""The number of clusters in a table of unordered categories.

Such rows have no density in which to look for valleys. The count is instead that of a latent class
model, in which a row's answers are independent once its class is known:

    p(x) = sum_k share_k * prod_j chance_kj(x_j)

Counts are ranked by BIC plus the entropy of the memberships. That is half of what the integrated
classification likelihood adds, and it keeps classes that are only shades of another from counting.
On a few questions it can miss a class that overlaps another, so the choice is only "close" where
the more lenient AIC3, which charges 3 for each parameter, finds more classes.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fuzzymoo.clustering.count_choice import CountChoice

FEWEST_COLUMNS = 3  # With fewer, the model can't tell one count from another.
_MOST_ROWS = 2000
_MOST_CLASSES = 20
_PATIENCE = 2  # counts with no gain, after which the search ends
_STARTS = 6
_EM_STEPS = 60
_PRIOR_ROWS = 0.1  # added to every level, so that no answer is impossible
_CLEAR_MARGIN = 10.0  # in BIC: very strong evidence, by the usual reading of Bayes factors
_MOST_SEGMENTS = 3


def count_classes(
    levels: np.ndarray,
    names: Sequence[str],
    weights: np.ndarray | None,
    least: int | None,
    most: int | None,
    seed: int,
) -> CountChoice:
    """The count for rows of level numbers, with NaN for no answer, from `least` to `most`."""
    rng = np.random.default_rng(seed)
    weights = np.ones(len(levels)) if weights is None else weights
    rows = rng.permutation(np.flatnonzero(weights))[:_MOST_ROWS]
    by_name = np.argsort(names)  # so that the order of the columns changes nothing
    answers = _Answers(levels[rows][:, by_name], weights[rows])
    least = least or 1
    most = max(least, min(most or _MOST_CLASSES, len(answers.weights)))
    scores: dict[int, float] = {}
    lenient: dict[int, float] = {}
    for count in range(least, most + 1):
        scores[count], lenient[count] = answers.criteria(count, rng)
        if count >= min(scores, key=scores.__getitem__) + _PATIENCE:
            break
    choice = CountChoice.of("latent classes", scores, False, _CLEAR_MARGIN)
    if (rival := min(lenient, key=lenient.__getitem__)) > choice.best:
        return replace(choice, runner_up=rival, clear_margin=math.inf)
    if choice.best > 1:
        return choice
    others = sorted(scores.keys() - {1}, key=scores.__getitem__)
    return replace(choice, segments=tuple(others[:_MOST_SEGMENTS]))


class _Criteria(NamedTuple):
    """Lower is better."""

    bic_with_entropy: float
    aic3: float


class _Answers:
    """The distinct rows, as a yes/no column for each level."""

    def __init__(self, levels: np.ndarray, weights: np.ndarray) -> None:
        distinct, which = np.unique(np.nan_to_num(levels), axis=0, return_inverse=True)
        self.weights = np.bincount(which.ravel(), weights)
        # Weights that are too many to be rows would make any difference a class.
        self.weights *= min(1, _MOST_ROWS / self.weights.sum())
        blocks = [column[:, None] == np.unique(column[column > 0]) for column in distinct.T]
        self.given = np.hstack(blocks).astype(float)
        widths = [block.shape[1] for block in blocks if block.size]
        self.widths = np.array(widths)
        self.starts = np.cumsum(widths) - widths

    def criteria(self, count: int, rng: np.random.Generator) -> _Criteria:
        """Of the likeliest fit from several starts."""
        membership = np.array([self._start(count, rng) for _ in range(_STARTS)])
        for _ in range(_EM_STEPS if count > 1 else 1):
            membership, log_likelihood = self._step(membership)
        best = log_likelihood.argmax()
        entropy = -np.sum(membership[best] * np.log(membership[best] + 1e-300) * self.weights)
        n_parameters = count * (self.widths - 1).sum() + count - 1
        bic = n_parameters * np.log(self.weights.sum()) - 2 * log_likelihood[best]
        return _Criteria(float(bic + entropy), float(3 * n_parameters - 2 * log_likelihood[best]))

    def _start(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Memberships around rows that are drawn far apart, as in k-means++."""
        n_answers = self.given.sum(axis=1)
        disagreements: list[np.ndarray] = []
        nearest = np.ones(len(self.given))
        for _ in range(count):
            chances = self.weights * nearest**2 + 1e-12
            row = rng.choice(len(chances), p=chances / chances.sum())
            disagreements.append(n_answers - self.given @ self.given[row])
            nearest = np.min(disagreements, axis=0)
        closeness = np.exp(nearest - disagreements)
        return closeness / closeness.sum(axis=0)

    def _step(self, membership: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One step of EM on (starts, classes, rows), and each start's log-likelihood."""
        mass = membership * self.weights
        tallies = mass @ self.given + _PRIOR_ROWS
        totals = np.add.reduceat(tallies, self.starts, axis=2).repeat(self.widths, axis=2)
        shares = mass.sum(axis=2, keepdims=True) / self.weights.sum()
        log_joint = np.log(tallies / totals) @ self.given.T + np.log(shares + 1e-300)
        peak = log_joint.max(axis=1, keepdims=True)
        joint = np.exp(log_joint - peak)
        total = joint.sum(axis=1, keepdims=True)
        return joint / total, (peak + np.log(total))[:, 0] @ self.weights
