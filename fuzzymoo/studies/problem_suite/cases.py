"""The suite's problems as the cases of a study, with their best known solutions."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.studies.cases import Case
from fuzzymoo.studies.problem_suite.problems import (
    ONE_OBJECTIVE,
    TWO_OBJECTIVES,
    Definition,
    Difficulty,
)

BEST_KNOWN = Path(__file__).with_name("best_known")
"""A file for each problem: solutions `X` in rows, and their objectives `F`."""

# Chosen: a tenth of the usual share, since the hard problems have other optima within that.
_NEAR_ENOUGH = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class SuiteCase(Case):
    """A `Case` of the suite.

    Attributes
    ----------
    solution : ndarray
        The best known x, whose value is `target`. With two objectives, a row of variables for each
        row of `reference`.
    difficulty : {"easy", "medium", "hard", "very hard"}
        A rough guide, for an optimizer that only evaluates the objective.
    """

    solution: np.ndarray
    difficulty: Difficulty


def suite(n_obj: int = 1) -> dict[str, SuiteCase]:
    """Benchmark problems, from easy to very hard, each with its best known solution.

    The data is generated, or comes with scikit-learn and scikit-image.

    Parameters
    ----------
    n_obj : {1, 2}
        With one objective, a run succeeds if it ends within 0.01% of the case's `target`. With
        two, the case's `reference` is the best known Pareto front.

    Returns
    -------
    dict of str to SuiteCase
        Ready for `compare`, the easiest first.

    Examples
    --------
    >>> case = suite()["iris-3"]
    >>> round(case.target, 3)
    60.506
    >>> case.problem.decode(case.solution).shape
    (3, 4)
    """
    if n_obj not in (1, 2):
        raise ValueError(f"the suite has problems of 1 or 2 objectives, not n_obj={n_obj!r}")
    definitions = ONE_OBJECTIVE if n_obj == 1 else TWO_OBJECTIVES
    return {name: _case(name, definition) for name, definition in definitions.items()}


def _case(name: str, definition: Definition) -> SuiteCase:
    values, truth, scaled = definition.data()
    problem = definition.objective(values)
    known = json.loads((BEST_KNOWN / f"{name}.json").read_bytes())
    X = np.array(known["X"])
    F = np.array(known["F"])
    if problem.n_obj > 1:
        return SuiteCase(
            problem,
            reference=F,
            description=definition.description,
            solution=X,
            difficulty=definition.difficulty,
        )
    return SuiteCase(
        problem,
        truth,
        target=F.item(),
        tolerance=_NEAR_ENOUGH * abs(F.item()),
        image=Data(values[None]) if values.ndim == 3 else None,
        scaled=scaled,
        description=definition.description,
        solution=X[0],
        difficulty=definition.difficulty,
    )
