"""What the lesson shows: an easy case and a trap, each seen in two ways, and a Pareto front."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem

from fuzzymoo.clustering.specs import OptimizerLike
from fuzzymoo.common.optimizer_registry import (
    ALTERNATING,
    GA,
    LION,
    NELDER_MEAD,
    NSGA2,
    SMS_EMOA,
    SPEA2,
)
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.studies.problem_suite.data import groups

Motion = Literal["population", "simplex", "iteration", "unknown"]
"""How an optimizer moves, which decides what is drawn and said of it."""


class Player(NamedTuple):
    """An optimizer, and the idea behind it in a sentence."""

    optimizer: OptimizerLike
    idea: str
    motion: Motion = "population"


class Scene(NamedTuple):
    """One problem, and the optimizers that race on it."""

    title: str
    story: str
    question: str
    answer: str
    view: Literal["landscape", "plane", "front"]
    problem: Problem
    rows: np.ndarray
    start: np.ndarray | None
    """The centres that every optimizer evaluates first."""
    budget: int
    players: Mapping[str, Player]


ONE_OBJECTIVE_PLAYERS = {
    "Genetic algorithm": Player(
        f"{GA}:pop_size=20", "Mixes pairs of good solutions, mutates them, and keeps the best 20."
    ),
    "Lion swarm": Player(
        f"{LION}:pop_size=20",
        "The king guards the best place, lionesses hunt in pairs, and cubs follow or roam.",
    ),
    "Nelder-Mead": Player(
        NELDER_MEAD, "Flips the worst corner of a simplex through the others.", "simplex"
    ),
    "Alternating iteration": Player(
        f"{ALTERNATING}:accelerate=False",
        "Shares the data among the centres, then moves each to the mean of its share.",
        "iteration",
    ),
}

TWO_OBJECTIVE_PLAYERS = {
    "NSGA-II": Player(
        f"{NSGA2}:pop_size=30",
        "Keeps what nothing beats on both counts, and the least crowded first.",
    ),
    "SPEA2": Player(
        f"{SPEA2}:pop_size=30",
        "Ranks a solution by the strength of those that beat it on both counts.",
    ),
    "SMS-EMOA": Player(
        f"{SMS_EMOA}:pop_size=30", "Drops the solutions that add least to the area under the front."
    ),
}


class FitAndSeparation(Problem):
    """Minimise FCM's energy per row, and minus the distance between the two nearest centres."""

    def __init__(self, rows: np.ndarray, n_clusters: int) -> None:
        self.fcm = FCMEnergy(rows, n_clusters)
        self._n_rows = len(rows)
        super().__init__(n_var=self.fcm.n_var, n_obj=2, xl=0, xu=1)

    def decode(self, X: np.ndarray) -> np.ndarray:
        """The centres of each solution, (..., c, d), in the data's units."""
        return self.fcm.decode(X)

    def _evaluate(
        self, X: np.ndarray, out: dict[str, np.ndarray], *args: object, **kwargs: object
    ) -> None:
        centers = self.decode(X)
        first, second = np.triu_indices(self.fcm.n_clusters, 1)
        separation = np.linalg.norm(centers[:, first] - centers[:, second], axis=-1).min(axis=1)
        out["F"] = np.column_stack([self.fcm.energies(X) / self._n_rows, -separation])


def _rows(places: ArrayLike, sizes: ArrayLike, spread: float) -> np.ndarray:
    # `groups` rounds to whole numbers, so draw at a finer scale.
    return groups(100 * np.array(places), sizes, 100 * spread, seed=0).values / 100


def _race(
    view: Literal["landscape", "plane"],
    rows: np.ndarray,
    start: ArrayLike,
    budget: int,
    **text: str,
) -> Scene:
    centers = np.array(start, float)
    return Scene(
        **text,
        view=view,
        problem=FCMEnergy(rows, len(centers)),
        rows=rows,
        start=centers,
        budget=budget,
        players=ONE_OBJECTIVE_PLAYERS,
    )


def scenes() -> list[Scene]:
    """The lesson's scenes, in the order of teaching."""
    two_groups = _rows([[25, 50], [75, 50]], 90, spread=10)
    return [
        _race(
            "landscape",
            _rows([[70], [175]], [550, 450], spread=22),
            start=[[18], [105]],
            budget=400,
            title="Easy: landscape",
            story="Two centres must sum up the grey levels in the histogram. Each pair of centres "
            "is one point of the landscape, and darker is better. The two valleys mirror each "
            "other: they hold the same centres, swapped.",
            question="Why does alternating iteration need so few evaluations?",
            answer="It uses the energy's formula to jump to the best centres "
            "for the present memberships. The others learn only one number from each evaluation.",
        ),
        _race(
            "plane",
            _rows([[22, 28], [50, 76], [80, 36]], 60, spread=7),
            start=[[15, 80], [30, 60], [50, 20]],
            budget=2000,
            title="Easy: 2-D data",
            story="Three centres in the plane make six variables, too many for a landscape. So "
            "watch the centres themselves. Each row takes the colour of the nearest of the best "
            "centres so far.",
            question="From two variables to six: which optimizers pay most for that?",
            answer="Those that only compare values: there are far more directions to try. "
            "Alternating iteration moves every centre at once, and needs hardly more steps.",
        ),
        _race(
            "landscape",
            _rows([[30], [105], [230]], [450, 450, 100], spread=8),
            start=[[16], [238]],
            budget=600,
            title="Trap: landscape",
            story="Now two centres must serve three groups. They can split off the small bright "
            "group, or separate the two large ones. Each way is a valley, and all start near "
            "the shallower one.",
            question="Can a trapped optimizer tell that it is trapped?",
            answer="No. Every small move makes things worse, just as at the true bottom. Only a "
            "trial far away can show that there is a deeper valley.",
        ),
        _race(
            "plane",
            _rows([[14, 22], [80, 16], [58, 84], [90, 72]], [75, 50, 50, 50], spread=4),
            start=[[10, 30], [22, 14], [70, 24], [72, 70]],
            budget=2000,
            title="Trap: 2-D data",
            story="Four groups and four centres, but two centres start in one group. To mend that, "
            "one would have to cross empty ground, and the energy would rise on the way.",
            question="How would you combine a fast local search with a slow global one?",
            answer="Jump, then iterate. A memetic search gives each candidate a few alternating "
            "steps, and swap search lifts one centre and drops it elsewhere. To watch them, run "
            "fuzzymoo lesson --optimizers swap,ga-memetic.",
        ),
        Scene(
            title="Pareto front",
            story="Now there are two wishes: centres that fit the data, and centres far apart. "
            "Gaining on one loses on the other, so the answer is a front of compromises. Point at "
            "a front to see the centres behind it.",
            question="Which point of the front is the right clustering?",
            answer="The objectives can't say: no point beats another on both counts. Choosing "
            "takes a further rule, such as a validity index, or someone who knows the data.",
            view="front",
            problem=FitAndSeparation(two_groups, 2),
            rows=two_groups,
            start=None,
            budget=1000,
            players=TWO_OBJECTIVE_PLAYERS,
        ),
    ]
