"""The method for a table of categories, whose rows have no density in which to find valleys.

Counts are ranked by BIC plus the entropy of the memberships. That is half of what the integrated
classification likelihood adds, and it keeps classes that are only shades of another from counting.
On a few questions it can miss a class that overlaps another, so the choice is only "close" where
a more lenient criterion, like AIC, finds more classes.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.common.progress import report
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.latent_classes import LatentClassEnergy, class_probabilities
from fuzzymoo.objectives.mixture.structure import structure_of

FEWEST_QUESTIONS = 3
"""With fewer, the model can't tell one count from another."""

_FEWEST_PATTERNS = 2**FEWEST_QUESTIONS

# These six bound the time. More rows would also make any slight dependence a class.
_MOST_ROWS = 2000
_MOST_COLUMNS = 1000
_MOST_CLASSES = 20
_PATIENCE = 2  # counts with no gain, after which the search ends
_STARTS = 6
_EM_STEPS = 60
_SETTLED = 0.05  # Tuned: a change of the log-likelihood.
_CLEAR_MARGIN = 10.0  # in BIC: very strong evidence, by the usual reading of Bayes factors
_LENIENT_PENALTY = 2.5  # for each parameter; tuned on generated tables, between AIC and AIC3
_MOST_SEGMENTS = 3


@dataclass(frozen=True)
class LatentClasses(Method):
    """Classes of rows that answer alike, for yes/no columns and categories.

    Memberships are probabilities.

    Parameters
    ----------
    questions : tuple of int, optional
        A number for each column. Those with the same number are the levels of one category, as
        `cluster_table` makes them. By default each column is a yes/no question.
    """

    questions: tuple[int, ...] = ()

    def problem(self, prepared: Data, n_clusters: int) -> LatentClassEnergy:
        """The negative log-posterior."""
        return LatentClassEnergy(prepared.points, n_clusters, questions=self.questions)

    def choose(self, solver: Solver) -> Fit:
        """By its own criterion, unless the user gave a count or an index."""
        settings = solver.settings
        if settings.n_clusters != "auto":
            return self._solve(solver, settings.n_clusters)
        if settings.index != "auto":
            return super().choose(solver)
        count = self.count(solver.prepared, settings)
        return replace(self._solve(solver, count.best), count=count)

    def _solve(self, solver: Solver, n_clusters: int) -> Fit:
        if solver.settings.init is not None:
            return solver.solve(n_clusters)
        problem = self.problem(solver.prepared, n_clusters)
        start = _likeliest(problem.sample(), np.random.default_rng(solver.seed))
        return solver.solve_problem(problem, start)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        """The centres, and each class's log-probabilities."""
        assert isinstance(problem, LatentClassEnergy)
        return problem.parameters(x)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        """Each class's probability, given a row's answers."""
        return class_probabilities(parameters, prepared.rows)

    def count(self, data: Data, settings: Settings) -> CountChoice:
        """The number of classes.

        Parameters
        ----------
        data : Data
            A table.
        settings : Settings
            The seed, and any bounds on the count.

        Returns
        -------
        CountChoice
        """
        report("Counting")
        rng = np.random.default_rng(settings.seed())
        weights = np.ones(len(data.rows)) if data.weights is None else data.weights
        rows = rng.permutation(np.flatnonzero(weights))[:_MOST_ROWS]
        are_repeats = np.array_equal(weights, weights.round())  # Other weights have no scale.
        n_rows = min(weights[rows].sum(), _MOST_ROWS) if are_repeats else len(rows)
        points = Points.of(data.rows[rows], weights[rows] * n_rows / weights[rows].sum())
        least = settings.min_clusters or 1
        most = max(least, min(settings.max_clusters or _MOST_CLASSES, points.n_rows))
        scores: dict[int, float] = {}
        lenient: dict[int, float] = {}
        for count in range(least, most + 1):
            problem = LatentClassEnergy(points, count, questions=self.questions)
            deviance, entropy = problem.deviance_and_entropy(_likeliest(problem, rng))
            scores[count] = deviance + problem.n_parameters * math.log(n_rows) + entropy
            lenient[count] = deviance + _LENIENT_PENALTY * problem.n_parameters
            if count >= min(scores, key=scores.__getitem__) + _PATIENCE:
                break
        return _choice(scores, lenient)


def questions_of(points: Points) -> tuple[int, ...]:
    """The questions that a table's columns ask, if it holds only answers of yes and no.

    Parameters
    ----------
    points : Points

    Returns
    -------
    tuple of int
        For `LatentClasses`. Dummies that add up to 1 are one question. It is empty if a column
        has a third value, or if too few questions go together to show any classes.
    """
    if points.n_rows < _FEWEST_PATTERNS or points.n_features > _MOST_COLUMNS:
        return ()
    for rows in slice(_FEWEST_PATTERNS), slice(None):  # A few rows refute most tables.
        answers = points.take(rows)
        no = np.fmin.reduce(answers)
        if ((no < answers) & (answers < np.fmax.reduce(answers))).any():
            return ()
    if structure_of(points).is_informative.sum() < FEWEST_QUESTIONS:
        return ()
    yeses = (answers > no).astype(np.float32)
    rates = yeses.sum(axis=0, dtype=float) / np.count_nonzero(~np.isnan(answers), axis=0)
    levels = ((yeses.T @ yeses == 0) | np.eye(len(rates), dtype=bool)) & (rates > 0)
    is_category = np.isclose(levels @ rates, 1) & (rates > 0)
    questions = np.arange(len(rates))
    for column in np.flatnonzero(is_category):
        questions[levels[column]] = levels[column].argmax()
    is_enough = len(set(questions[rates > 0])) >= FEWEST_QUESTIONS
    return tuple(questions.tolist()) if is_enough else ()


def _likeliest(problem: LatentClassEnergy, rng: np.random.Generator) -> np.ndarray:
    """The best of several runs of EM."""
    X = np.array([problem.initial(rng) for _ in range(_STARTS)])
    energies, X = problem.iterate(X)
    for _ in range(_EM_STEPS):
        last = energies
        energies, X = problem.iterate(X)
        if (last - energies).max() < _SETTLED:
            break
    return X[energies.argmin()]


def _choice(scores: dict[int, float], lenient: dict[int, float]) -> CountChoice:
    choice = CountChoice.of("latent classes", scores, False, _CLEAR_MARGIN)
    if (rival := min(lenient, key=lenient.__getitem__)) > choice.best:
        return replace(choice, runner_up=rival, clear_margin=math.inf)
    if choice.best > 1:
        return choice
    others = sorted(scores.keys() - {1}, key=scores.__getitem__)
    return replace(choice, segments=tuple(others[:_MOST_SEGMENTS]))
