"""The latent class model, in which a row's answers are independent once its class is known."""

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.mixture.canonical_order import canonical_order

_PRIOR_ROWS = 0.1  # Tuned. Added to every answer and class, so that none is impossible.
_LEAST_CHANCE = 1e-12  # for a search that reaches the side of the box


class LatentClassEnergy(ClusteringProblem):
    """The negative log-posterior of a mixture of answers to questions.

    J = -sum_i w_i log sum_k share_k prod_q chance_kq(x_iq) - 0.1 (sum log chance + sum log share)

    A column says "no" with its least value and "yes" with its greatest, so a centre's place in the
    bounding box is its class's chance of a yes. A step is one of EM.

    Parameters
    ----------
    X : (n, d) array or Points
        NaN marks no answer.
    n_clusters : int
    sample_weight : (n,) array, optional
        If the distinct rows weigh less than 1 on average, all are scaled up until they do.
    questions : d ints, optional
        Columns with the same number are the levels of one question, of which a row has just one.
        By default each column is a question.

    Examples
    --------
    >>> answers = [[1, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]]
    >>> problem = LatentClassEnergy(answers, n_clusters=2)
    >>> x = problem.step(problem.encode([[0.9, 0.9, 0.1], [0.1, 0.1, 0.9]]))
    >>> problem.membership(x).round(2)[:, 0].tolist()
    [1.0, 1.0, 0.0, 0.0]
    """

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        sample_weight: ArrayLike | None = None,
        questions: Sequence[int] = (),
    ) -> None:
        super().__init__(X, n_clusters, sample_weight, extras=[0.5])
        # Seeded starts draw rows by their place, which must not follow the order of the columns.
        self.points = self.points.subset(canonical_order(self.points)[0])
        n_columns = self.points.n_features
        if len(questions) not in (0, n_columns):
            raise ValueError(f"questions needs a number for each of the {n_columns} columns")
        asked = np.array(questions or range(n_columns))[self._free]
        _, self._asked, n_levels = np.unique(asked, return_inverse=True, return_counts=True)
        self._by_question = self._asked.argsort(kind="stable")
        self._first_levels = n_levels.cumsum() - n_levels
        self._is_yes_no = n_levels[self._asked] == 1
        n_answers = len(asked) + np.count_nonzero(self._is_yes_no)
        self.n_parameters = n_clusters * (n_answers - len(set(asked)) + 1) - 1

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each solution's energy, and its next step of EM."""
        yeses, noes = self._answers
        log_yes, log_no, log_shares = self._logarithms(X)
        membership, log_density = self._posterior(log_yes, log_no, log_shares)
        log_prior = _PRIOR_ROWS * (log_yes + log_no).sum(axis=(1, 2))
        log_prior += _PRIOR_ROWS * log_shares.sum(axis=(1, 2))

        masses = membership * self._weights
        n_yes = _product(masses, yeses) + _PRIOR_ROWS
        totals = self._question_totals(n_yes)
        totals[..., self._is_yes_no] += _product(masses, noes) + _PRIOR_ROWS
        sizes = masses.sum(axis=2, keepdims=True) + _PRIOR_ROWS
        chances = n_yes / totals
        stepped = np.concatenate([chances, sizes / sizes.sum(axis=1, keepdims=True)], axis=2)
        return -log_density @ self._weights - log_prior, stepped.reshape(X.shape)

    def deviance_and_entropy(self, x: np.ndarray) -> tuple[float, float]:
        """Minus twice the log-likelihood of x, and the entropy of its memberships."""
        membership, log_density = self._posterior(*self._logarithms(x))
        entropy = -np.sum(membership * np.log(membership + 1e-300) * self._weights)
        return float(-2 * log_density @ self._weights), float(entropy)

    def parameters(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """The centres, and each class's log-probability as a line in every column's value."""
        frame = self.points.frame
        log_yes, log_no, log_shares = self._logarithms(x)
        spans = (frame.high - frame.low)[self._free]
        slopes, intercepts = np.zeros((2, self.n_clusters, self.points.n_features))
        slopes[:, self._free] = (log_yes - log_no) / np.where(spans > 0, spans, np.inf)
        intercepts[:, self._free] = log_no
        return {
            "centers": self.decode(x),
            "slopes": slopes,
            "intercepts": intercepts - slopes * frame.low,
            "log_shares": log_shares[:, 0],
        }

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each class's probability, given a row's answers."""
        return class_probabilities(self.parameters(x), rows)

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """Classes that lean to the answers of rows drawn far apart, as in k-means++.

        Disagreements are whole numbers, so ties fall alike in any order of the columns.
        """
        yeses = self._fractions(self.points.take())
        noes = np.nan_to_num(1 - yeses)
        yeses = np.nan_to_num(yeses)
        nearest = np.full(len(yeses), float(yeses.shape[1]))
        leanings = []
        for _ in range(self.n_clusters):
            chances = self._weights * nearest**2 + _LEAST_CHANCE
            row = rng.choice(len(chances), p=chances / chances.sum())
            nearest = np.minimum(nearest, yeses @ noes[row] + noes @ yeses[row])
            leanings.append([*(0.5 + (yeses[row] - noes[row]) / 4), 0.5])
        return np.ravel(leanings)

    def swaps(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """A class that moves to a row only leans to its answers, or no other row would join it."""
        trials = super().swaps(x, count, rng)
        return np.where(trials == x, x, 0.25 + trials / 2)

    @functools.cached_property
    def _weights(self) -> np.ndarray:
        """At least 1 on average, or the prior would outweigh weights that add up to 1."""
        weights = self.points.weights
        return weights * max(self.points.frame.heaviest, 1 / weights.mean())

    @functools.cached_property
    def _answers(self) -> tuple[np.ndarray, np.ndarray]:
        """The yeses of every column, and the noes of those that are a question of their own."""
        yeses = self._fractions(self.points.take())
        return np.nan_to_num(yeses), np.nan_to_num(1 - yeses[:, self._is_yes_no])

    def _question_totals(self, values: np.ndarray) -> np.ndarray:
        """For each column, the sum over the levels of its question."""
        totals = np.add.reduceat(values[..., self._by_question], self._first_levels, axis=-1)
        return totals[..., self._asked]

    def _posterior(
        self, log_yes: np.ndarray, log_no: np.ndarray, log_shares: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        yeses, noes = self._answers
        log_joint = _product(log_yes, yeses.T) + _product(log_no[..., self._is_yes_no], noes.T)
        return _posterior(log_joint + log_shares)

    def _logarithms(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of the chances of yes and of no, and of the shares. A level's "no" says nothing."""
        variables = self.by_cluster(X).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        chances = variables[..., :-1]
        sizes = variables[..., -1:]
        totals = np.where(self._is_yes_no, 1, self._question_totals(chances))
        log_shares = np.log(sizes / sizes.sum(axis=-2, keepdims=True))
        return np.log(chances / totals), np.log1p(-chances) * self._is_yes_no, log_shares


def class_probabilities(parameters: Mapping[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    """The (n, c) memberships of rows, from `LatentClassEnergy.parameters`. All 0 if empty."""
    is_answered = ~np.isnan(rows)
    log_joint = parameters["slopes"] @ np.nan_to_num(rows).T
    log_joint += parameters["intercepts"] @ is_answered.T + parameters["log_shares"][:, None]
    return np.ascontiguousarray((_posterior(log_joint)[0] * is_answered.any(axis=1)).T)


def _posterior(log_joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (..., classes, rows): the memberships, and each row's log-probability."""
    peak = log_joint.max(axis=-2, keepdims=True)
    joint = np.exp(log_joint - peak)
    total = joint.sum(axis=-2, keepdims=True)
    return joint / total, (peak + np.log(total))[..., 0, :]


def _product(stack: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`stack @ matrix` as one product, which reads the large matrix once."""
    flat = stack.reshape(math.prod(stack.shape[:-1]), len(matrix))
    return (flat @ matrix).reshape(*stack.shape[:-1], matrix.shape[1])
