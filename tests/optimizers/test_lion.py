import numpy as np
import pytest
from numpy.testing import assert_allclose
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from fuzzymoo.optimizers import LionSwarm


class Sphere(Problem):
    """A box of side 20 `unit` around `origin`, with the optimum `shift` units from its centre."""

    def __init__(self, origin=0.0, unit=1.0, shift=3.0):
        super().__init__(n_var=6, xl=origin - 10 * unit, xu=origin + 10 * unit)
        self.origin, self.unit, self.shift = origin, unit, shift

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = (((X - self.origin) / self.unit - self.shift) ** 2).sum(axis=1)


def test_the_invariant_form_takes_the_same_path_in_any_units():
    plain = minimize(Sphere(), LionSwarm(), ("n_gen", 30), seed=0)
    moved = minimize(Sphere(1000, 0.01), LionSwarm(), ("n_gen", 30), seed=0)
    assert_allclose((moved.X - 1000) / 0.01, plain.X, atol=1e-6)
    assert minimize(Sphere(), LionSwarm(), seed=0).F[0] < 1e-6


def test_the_published_form_is_drawn_to_the_origin():
    centred, shifted = (
        minimize(Sphere(shift=shift), LionSwarm(form="published"), seed=0).F[0] for shift in (0, 3)
    )
    assert centred < 1e-12
    assert shifted > 1e-3


def test_reranking_makes_the_best_lion_king():
    lions = minimize(Sphere(), LionSwarm(pop_size=50), ("n_gen", 20), seed=0).algorithm
    assert (np.diff(lions.pop.get("f")) >= 0).all()
    assert lions.roles == ["king"] + ["lioness"] * 9 + ["cub"] * 40


def test_a_third_of_the_cubs_are_expelled_to_the_far_side():
    lions = LionSwarm(pop_size=1000, form="published").setup(Sphere(), seed=0)
    lions.next()
    lions.personal_best[:] = 4.0
    lions.termination.perc = 1 - 1e-12  # No noise is left, so a cub lands halfway to -4.
    cubs = lions.ask().get("X")[200:, 0]
    assert set(cubs.round(6)) == {0, 4}
    assert np.mean(abs(cubs) < 1e-6) == pytest.approx(1 / 3, abs=0.05)


def test_it_respects_constraints():
    result = minimize(get_problem("g6"), LionSwarm(), ("n_gen", 200), seed=0)
    assert result.CV[0] == 0
    assert result.F[0] == pytest.approx(-6961.81, rel=0.05)


def test_nan_is_never_the_optimum():
    class Holed(Sphere):
        def _evaluate(self, X, out, *args, **kwargs):
            out["F"] = np.where(X[:, 0] < 0, np.nan, (X**2).sum(axis=1))

    assert minimize(Holed(), LionSwarm(), ("n_gen", 5), seed=0).X[0] >= 0


@pytest.mark.parametrize("bad", [{"pop_size": 3}, {"form": "new"}, {"adult_share": 1}])
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        LionSwarm(**bad)


def test_it_needs_bounds():
    with pytest.raises(ValueError, match="bounds"):
        minimize(Problem(n_var=2), LionSwarm())
