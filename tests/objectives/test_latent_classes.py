import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import fuzzymoo as fm
from fuzzymoo.objectives.latent_classes import LatentClassEnergy


def test_the_energy_and_memberships_follow_the_formula_and_em_descends():
    generator = np.random.default_rng(0)
    colour = generator.integers(3, size=40)
    owns = generator.integers(2, size=40)
    weights = generator.integers(1, 4, size=40)
    rows = np.column_stack([np.eye(3)[colour], 5.0 + 2 * owns])
    rows[0, 3] = np.nan
    problem = LatentClassEnergy(rows, 2, weights, questions=(0, 0, 0, 1))

    of_colour = np.array([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]])
    of_owning = np.array([[0.7, 0.3], [0.4, 0.6]])
    shares = np.array([[0.25], [0.75]])
    joint = shares * of_colour[:, colour] * np.where(np.arange(40), of_owning[:, owns], 1)
    prior = 0.1 * np.log(np.hstack([of_colour, of_owning, shares])).sum()
    x = np.hstack([of_colour, of_owning[:, 1:], shares]).ravel()
    assert problem.evaluate(x)[0] == pytest.approx(-weights @ np.log(joint.sum(axis=0)) - prior)
    np.testing.assert_allclose(problem.membership(x), (joint / joint.sum(axis=0)).T)
    assert problem.n_parameters == 7
    for _ in range(10):
        stepped = problem.step(x)
        assert problem.evaluate(stepped) <= problem.evaluate(x)
        x = stepped


def test_a_table_of_rare_yeses_gets_its_classes_and_a_model_that_reloads(tmp_path):
    generator = np.random.default_rng(1)
    groups = generator.integers(3, size=300)
    chances = np.where(np.arange(24) % 3 == groups[:, None], 0.6, 0.05)
    table = pd.DataFrame(np.where(generator.random(chances.shape) < chances, "yes", "no"))
    result = fm.cluster_table(table, stability=True)
    assert result.summary()["method"] == "latent-classes"
    assert adjusted_rand_score(groups, result.labels) > 0.93
    assert result.stability.min() > 0.85
    fm.save_model(result, tmp_path / "model.json")
    assert np.array_equal(
        fm.load_model(tmp_path / "model.json").predict_proba(table), result.membership
    )
