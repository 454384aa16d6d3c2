import numpy as np
import pytest
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.callback import Callback
from pymoo.core.problem import ElementwiseProblem, Problem
from study_code import Guess, Sphere, blobs

import fuzzymoo as fm
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.optimizers import Alternating


class Logged(FCMEnergy):
    """Logs each pass's energy. Samples share the log."""

    def __init__(self, *args):
        super().__init__(*args)
        self.log = []

    def energies(self, X):
        return self.iterate(X)[0]

    def iterate(self, X):
        energies, stepped = super().iterate(X)
        self.log += energies.tolist()
        return energies, stepped


def one_run(problem, optimizer, budget):
    return fm.compare({"p": problem}, {"o": optimizer}, 1, budget)["p", "o", 0]


@pytest.mark.parametrize(
    "optimizer",
    [f"{name}:pop_size=30" for name in ["ga", "pso", "de", "cmaes", "lion", "lion-published"]]
    + ["ga-memetic:pop_size=30", "lion-memetic:pop_size=30", "ga:pop_size=30+pso"]
    + ["nelder-mead", "pattern-search", "random", GA(30), Guess(30)],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_a_budget_of_100_counts_exactly_100(optimizer):
    problem = Logged(blobs()[0], 3)
    run = one_run(problem, optimizer, 100)
    assert run.evaluations == len(problem.log) == 100
    assert run.F[0, 0] == min(problem.log) == pytest.approx(problem.evaluate(run.x)[0])
    assert run.values.tolist() == np.minimum.accumulate(problem.log)[run.at - 1].tolist()
    assert len(run.at) == len(set(np.minimum.accumulate(problem.log)))


def test_an_iteration_pays_for_its_start_and_stops_when_it_converges():
    problem = Logged(blobs()[0], 3)
    run = one_run(problem, "alternating", 100)
    assert run.evaluations == len(problem.log) + problem.start_passes < 100
    assert one_run(problem, "alternating", problem.start_passes + 2).at[-1] == 7


def test_passes_on_a_sample_are_charged_but_never_reported_as_energies():
    problem = Logged(blobs(4000)[0], 3)
    assert problem.sample() is not problem
    for budget in 7, 14:
        run = one_run(problem, "swap", budget)
        assert run.evaluations == budget
        assert run.F[0, 0] == pytest.approx(problem.evaluate(run.x)[0], rel=1e-12)


def test_a_step_taken_inside_an_optimizer_is_charged():
    class Stepping(Guess):
        def _infill(self):
            pop = super()._infill()
            return pop.set("X", self.problem.step(pop.get("X")))

    problem = Logged(blobs()[0], 3)
    assert one_run(problem, Stepping(), 50).evaluations == len(problem.log) == 50


@pytest.mark.parametrize("optimizer", ["alternating", "ga:pop_size=10+alternating"])
def test_where_steps_may_climb_the_answer_is_the_last_iterate(optimizer):
    class Climbing(Logged):
        descends = False

        def iterate(self, X):
            energies, stepped = super().iterate(X)
            return -energies, stepped

    problem = Climbing(blobs()[0], 3)
    run = one_run(problem, optimizer, 200)
    assert run.F[0, 0] == pytest.approx(-problem.log[-1])
    assert run.F[0, 0] > -max(problem.log)


def test_only_finite_feasible_values_count():
    class Fenced(ElementwiseProblem):
        def __init__(self):
            super().__init__(n_var=1, n_ieq_constr=1, xl=-1, xu=1)

        def _evaluate(self, x, out, *args, **kwargs):
            out["F"], out["G"] = np.nan if x[0] > 0.8 else x[0], 0.5 - x[0]

    assert 0.5 <= one_run(Fenced(), "ga:pop_size=20", 205).F[0, 0] < 0.51


def test_a_front_is_every_undominated_point_within_the_budget():
    seen = []

    class TwoBowls(Problem):
        def _evaluate(self, X, out, *args, **kwargs):
            out["F"] = np.column_stack([(X**2).sum(1), ((X - 1) ** 2).sum(1)])
            seen.extend(map(tuple, out["F"].tolist()))

    run = one_run(TwoBowls(n_var=2, n_obj=2, xl=-1, xu=2), "nsga2:pop_size=30", 100)
    front = [a for a in seen if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in seen)]
    assert len(seen) == run.evaluations == 100
    assert list(map(tuple, run.F.tolist())) == sorted(front)
    assert [seen[at - 1] for at in run.at] == list(map(tuple, run.values.tolist()))


def test_history_never_copies_the_data():
    shared = []

    class Watch(Callback):
        def notify(self, algorithm):
            shared.append(algorithm.history[-1].problem.image is problem.image)

    problem = Sphere()
    problem.image = np.zeros((64, 64))
    one_run(problem, GA(10, save_history=True, callback=Watch()), 50)
    one_run(FCMEnergy(blobs()[0], 3), Alternating(save_history=True), 50)
    assert shared == [True] * 5


def test_an_optimizer_that_stops_evaluating_ends():
    class Idle(Guess):
        def _infill(self):
            return None

    assert one_run(Sphere(), Idle(), 100).evaluations == 10


def test_a_budget_that_ends_during_the_start_says_so():
    with pytest.warns(UserWarning, match="start costs the whole budget of 2"):
        one_run(FCMEnergy(blobs()[0], 3), "alternating", 2)
