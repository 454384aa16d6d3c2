import tracemalloc

import numpy as np
import pytest
import textbook
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris
from sklearn.metrics import calinski_harabasz_score, silhouette_samples

import fuzzymoo as fm
from fuzzymoo.cli.app import run
from fuzzymoo.objectives import FCMEnergy, ValidityObjective
from fuzzymoo.objectives.validity.indices import INDICES, Partition
from fuzzymoo.studies import Case
from fuzzymoo.studies.inputs import Reader

X, TRUTH = textbook.blobs()
X = 7 * X + 100
CENTERS = X[[0, 30, 60]] + 3
M = 1.7


def score(name, rows=X, centers=CENTERS, m=M, weights=None):
    problem = FCMEnergy(rows, len(centers), m, weights)
    return Partition(problem, problem.encode(centers)).score(name)


def formulas():
    u, d2 = textbook.membership(X, CENTERS, M), textbook.squared_distances(X, CENTERS)
    n, c = u.shape
    within, between = (u**M * d2).sum(), (u**M * ((CENTERS - X.mean(axis=0)) ** 2).sum(1)).sum()
    to_mean = np.linalg.norm(X - X.mean(axis=0), axis=1).sum()
    second, first = np.sort(u)[:, -2:].T
    return {
        "partition-coefficient": (u**2).sum() / n,
        "modified-partition-coefficient": (c * (u**2).sum() / n - 1) / (c - 1),
        "partition-entropy": -(u * np.log(u)).sum() / n,
        "xie-beni": (u**2 * d2).sum() / n / pdist(CENTERS).min() ** 2,
        "fukuyama-sugeno": (within - between),
        "pbm": (to_mean * pdist(CENTERS).max() / c / (u * np.sqrt(d2)).sum()) ** 2,
        "calinski-harabasz": between / (c - 1) / (within / (n - c)),
        "fuzzy-silhouette": np.average(silhouette_samples(X, u.argmax(1)), weights=first - second),
    }


@pytest.mark.parametrize("name", INDICES)
def test_each_index_is_its_formula(name):
    assert score(name) == pytest.approx(formulas()[name])


@pytest.mark.parametrize("name", INDICES)
def test_weights_are_repeats(name):
    weights = np.arange(len(X)) % 4
    assert score(name, weights=weights) == pytest.approx(score(name, np.repeat(X, weights, axis=0)))


def test_a_nearly_hard_partition_has_scikit_learns_calinski_harabasz():
    found = score("calinski-harabasz", centers=X.reshape(3, 30, 2).mean(axis=1), m=1.01)
    assert found == pytest.approx(calinski_harabasz_score(X, TRUTH))


def test_coincident_centres_have_infinite_xie_beni():
    assert score("xie-beni", centers=CENTERS[[0, 0, 1]]) == np.inf


def test_the_silhouette_of_80000_rows_needs_linear_memory():
    rows = 7 * textbook.blobs(size=26_667)[0] + 100
    few = score("fuzzy-silhouette", rows[::40])
    tracemalloc.start()
    many = score("fuzzy-silhouette", rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert many == pytest.approx(few, abs=0.01)
    assert peak < 100 * rows.nbytes


def test_e1071s_values_on_the_irises_follow_from_the_documented_differences():
    """The expected numbers are what e1071 1.7-13 printed."""
    rows = load_iris().data
    centers = textbook.converged(rows, rows[[0, 60, 120]])
    squares = textbook.membership(rows, centers, 2) ** 2
    between = (squares * ((centers - centers.mean(axis=0)) ** 2).sum(axis=1)).sum()

    def ours(name):
        return score(name, rows, centers, m=2)

    assert ours("xie-beni") / len(rows) == pytest.approx(0.000912721, rel=1e-5)
    assert textbook.energy(rows, centers, 2) / len(rows) - between == pytest.approx(-510.6058)
    assert ours("partition-coefficient") == pytest.approx(0.7833975)
    assert ours("partition-entropy") == pytest.approx(0.3954916)


@pytest.mark.parametrize("name", INDICES)
@pytest.mark.parametrize("n_clusters", [3, "auto"])
def test_as_an_objective_an_index_is_lower_when_better(name, n_clusters):
    problem = ValidityObjective(X, n_clusters, name, m=M)
    sign = 1 if name in ("partition-entropy", "xie-beni", "fukuyama-sugeno") else -1
    assert problem.evaluate(problem.encode(CENTERS))[0] == pytest.approx(sign * formulas()[name])


def test_any_solution_is_judged_labelled_and_stepped_by_its_active_centres_alone():
    problem = ValidityObjective(X, min_clusters=3, max_clusters=6)
    for x in np.random.default_rng(0).random((20, problem.n_var)):
        centers = problem.decode(x)
        assert len(centers) == max(3, (x[2::3] > 0.5).sum())
        assert problem.evaluate(x)[0] == pytest.approx(score("xie-beni", centers=centers, m=2))
        np.testing.assert_allclose(problem.membership(x), textbook.membership(X, centers, 2))
        np.testing.assert_allclose(problem.decode(problem.step(x)), textbook.step(X, centers, 2))


@pytest.mark.parametrize("optimizer", ["ga-memetic:pop_size=20", "de:pop_size=20+alternating"])
def test_a_search_finds_the_count(optimizer):
    problem = ValidityObjective(X, max_clusters=5)
    study = fm.compare({"p": Case(problem, TRUTH)}, {"o": optimizer}, 1, budget=800, workers=1)
    assert len(problem.decode(study["p", "o", 0].x)) == 3
    assert study["p", "o", 0].accuracy > 0.95


def test_an_undefined_index_is_the_worst_value():
    problem = ValidityObjective(X, 2, "fuzzy-silhouette")
    assert problem.evaluate(problem.encode(CENTERS[[0, 0]]))[0] == np.inf


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"index": "dunn"}, "choose from"),
        ({"n_clusters": 1}, "n_clusters"),
        ({"min_clusters": 5, "max_clusters": 4}, "max_clusters"),
    ],
)
def test_a_senseless_objective_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        ValidityObjective(X, **given)


@pytest.mark.parametrize(("count", "n_var"), [("3", 3 * 2), ("auto", 4 * 3)])
def test_the_command_takes_an_index_as_its_objective(tmp_path, count, n_var):
    table = tmp_path / "rows.csv"
    np.savetxt(table, X, delimiter=",", header="a,b", comments="")
    options = f"--objective pbm:max_clusters=4 -c {count} --optimizers de --seeds 1 --budget 200"
    assert run(["compare", str(table), *options.split(), "-o", str(tmp_path / "out")]) == 0
    (found,) = fm.studies.stored_runs(tmp_path / "out" / "store").best
    (read,) = Reader(3 if count == "3" else count, objective="pbm:max_clusters=4").read(
        [str(table)]
    )
    assert read.case.problem.n_var == n_var
    assert found == fm.compare(read.case, "de", 1, 200).runs.best[0]
