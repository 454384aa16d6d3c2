"""Every optimizer on every method's objective: it solves it, or says which optimizers do."""

import numpy as np
import pytest
import textbook

from fuzzymoo.clustering import Data, make_method, make_optimizer
from fuzzymoo.clustering.registry import METHODS, OPTIMIZERS
from fuzzymoo.optimizers.running import run

LEVELS = np.repeat([40.0, 90, 140], 4) + np.random.default_rng(0).normal(0, 5, (12, 12))
IMAGE, TABLE = Data(LEVELS[None, :, :, None]), Data(textbook.blobs(size=12)[0] + 5)


def small(name):
    sized = name.startswith(("lion", "ga", "de", "pso")) or "nsga" in name
    return make_optimizer(f"{name}:pop_size=8" if sized else name)


@pytest.mark.parametrize("method_name", METHODS)
def test_every_optimizer_on_one_method(method_name):
    data = TABLE if METHODS[method_name].data == "tables" else IMAGE
    method = make_method(method_name, data.is_image).calibrate(data)
    problem = method.problem(method.prepare(data), 3)
    for name in OPTIMIZERS:
        algorithm = small(name)
        suits = (OPTIMIZERS[name].kind == "pareto") == (problem.n_obj > 1)
        if not suits or (not getattr(problem, "searchable", True) and name != "alternating"):
            with pytest.raises(ValueError, match=r"use .*(alternating|nsga2)"):
                run(problem, algorithm, 0)
            continue
        first, later = (run(problem, algorithm, 0, ("n_gen", n)) for n in (1, 2))
        X, F = later.opt.get("X", "F")
        assert np.isfinite(F).all(), name
        if getattr(problem, "searchable", True):
            np.testing.assert_allclose(problem.evaluate(X), F, rtol=1e-5, err_msg=name)
        if problem.n_obj == 1 and problem.descends:
            assert F.min() <= first.opt.get("F").min() + 1e-6 * abs(F.min()), name
