"""A paper's tables: against a control, as LaTeX, of sweeps, joined and exported."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from study_code import Guess, Sphere, study_of

import fuzzymoo as fm
from fuzzymoo.studies.analysis.paper_table import PaperTable
from fuzzymoo.studies.export import write_latex, write_results_table
from fuzzymoo.studies.plots import draw_mean_convergence
from fuzzymoo.studies.reporting.heat_maps import problem_heat_map

STEPS = np.arange(1.0, 8)
TWO_PROBLEMS = {
    "p": {"mine": STEPS, "good": STEPS - 10, "bad": STEPS + 10},
    "q": {"mine": STEPS, "good": STEPS + 0.5, "bad": [0.0] + [None] * 6},
}


def test_the_table_against_a_control():
    study = study_of(TWO_PROBLEMS, accuracy={"mine": 0.9, "good": 0.5, "bad": 0.95})
    assert study.table(control="mine").to_dict("index") == {
        "p": {"good": "**-6.0000 (2.2)** +", "bad": "14.000 (2.2) -", "mine": "4.0000 (2.2)"},
        "q": {"good": "4.5000 (2.2) =", "bad": "0 †-", "mine": "**4.0000 (2.2)**"},
        "Mean rank": {"good": "**1.50**", "bad": "3.00", "mine": "**1.50**"},
        "+/=/-": {"good": "1/1/0", "bad": "0/0/2", "mine": ""},
    }
    assert study.table("bad", statistic="median").loc["p", "mine"] == "4.0000 (3.0) +"
    higher_is_better = study.table(score="accuracy").loc["p"].tolist()
    assert higher_is_better == ["0.5000 (0.0000) -", "**0.9500 (0.0000)** +", "0.9000 (0.0000)"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"control": "mien"}, "did you mean mine"),
        ({"score": "ari"}, "needs a truth"),
        ({"score": "speed"}, "unknown score"),
        ({"statistic": "mode"}, "unknown statistic"),
    ],
)
def test_a_table_that_cannot_be_made_says_why(arguments, message):
    with pytest.raises(ValueError, match=message):
        study_of(TWO_PROBLEMS).table(**arguments)


def test_latex_and_csv_keep_text_as_text(tmp_path):
    frame = pd.DataFrame({"name": ["[a_b] 5% \\x λ", "@SUM(A1)"], "value": [-1.5, np.nan]})
    for name in "t.tex", "t.csv":
        write_results_table(frame, tmp_path / name)
    lines = (tmp_path / "t.tex").read_text().splitlines()
    assert r"{[}a\_b{]} 5\% \textbackslash{}x $\lambda$ & $-$1.5 \\" in lines
    assert r"@SUM(A1) & -- \\" in lines
    assert pd.read_csv(tmp_path / "t.csv").name.tolist() == ["[a_b] 5% \\x λ", "'@SUM(A1)"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX with booktabs")
def test_tables_of_any_size_fit_an_articles_page(tmp_path):
    rng = np.random.default_rng(0)
    names = [
        "(μ+λ)-ES ≥ e\u0301",
        "W" * 70,
        "my_module:MyOptimizer:pop_size=100,rate=0.25+alternating",
    ]
    names += [f"rival {k}" for k in range(6)]
    body = []
    for n_problems, n_optimizers in (3, 3), (8, 9), (26, 2):
        values = {
            f"problem #{k} & {'co' * (k % 20)}": {
                name: rng.normal(size=3) * 10.0 ** rng.integers(-12, 12)
                for name in names[:n_optimizers]
            }
            for k in range(n_problems)
        }
        study = study_of(values)
        write_latex(PaperTable(study, None).sheet(), tmp_path / f"{n_problems}a.tex")
        write_results_table(study.summary(), tmp_path / f"{n_problems}b.tex")
    for path in tmp_path.iterdir():
        is_long = "longer than a page" in path.read_text()
        table = rf"\input{{{path.name}}}"
        body.append(table if is_long else rf"\begin{{table}}\caption{{A}}{table}\end{{table}}")
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([opening, *body, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout
    assert "too large" not in done.stdout


def test_a_sweep_gives_columns_and_a_heat_map():
    sweep = "study_code:Guess:size=2|5|10,fail_on=7|8"
    study = fm.compare(Sphere(), [sweep, "random"], 2, 10)
    assert study.optimizers[1] == "study_code:Guess:size=2,fail_on=8"
    summary = study.summary()
    assert summary["size"].dropna().tolist() == [2, 2, 5, 5, 10, 10]
    assert summary.fail_on.dropna().tolist() == [7, 8] * 3

    figure = Figure()
    problem_heat_map(study.sweeps[0], study.outcomes["Sphere"].sample(), "map").draw(figure)
    (axes,) = figure.axes
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("size", "fail_on")
    shown = [float(text.get_text()) for text in axes.texts]
    assert shown == pytest.approx(summary["median"][:6].tolist(), rel=1e-4)

    by_instance = fm.compare(Sphere(), {"few": Guess(2), "many": Guess(9)}, 1, 10)
    assert by_instance.runs["size"].tolist() == [2, 9]


def test_the_mean_convergence_is_in_raw_units():
    study = fm.compare(Sphere(shift=50), Guess(), 3, 40)
    axes = Figure().subplots()
    draw_mean_convergence(axes, study.outcomes["Sphere"])
    counts, means = axes.lines[0].get_data()
    assert means == pytest.approx(study.curves(counts).groupby("evaluations").best.mean().tolist())


def test_a_studys_own_csv_files_join_another(tmp_path):
    whole = fm.compare(Sphere(), {"ours": "random", "=theirs": Guess()}, 5, 30)
    ours = fm.compare(Sphere(), {"ours": "random"}, 5, 30)
    for frame in whole.runs, whole.curves():
        write_results_table(frame[frame.optimizer != "ours"], tmp_path / "runs.csv")
        joined = ours.join(tmp_path / "runs.csv")
        assert joined.table().equals(whole.table())
    assert "=theirs came from elsewhere" in joined.findings()[1]
    with pytest.raises(ValueError, match="is an input"):
        joined.save(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "Problem;Algorithm;Best\np;new;1,25\np;new;2,5\n;;\n",
        "Results of May\n\nproblem\toptimizer\tbest\np \tnew\t1.25\n\np\t new\t2.5\n",
        '"","optimizer","problem","best","error"\n"1","new","p",1.25,NA\n"2","new","p",2.5,NA\n',
        "problem,optimizer,run,evaluations,best\np,new,1,9,7\np,new,1,99,1.25\np,new,2,99,2.5\n",
    ],
)
def test_results_join_as_people_save_them(tmp_path, text):
    (tmp_path / "theirs.csv").write_text(text)
    runs = study_of(TWO_PROBLEMS).join(tmp_path / "theirs.csv").runs
    assert runs[runs.optimizer == "new"].best.tolist() == [1.25, 2.5]


@pytest.mark.parametrize(
    ("written", "better"), [(60.51, "tie"), (60.5, "tie"), (60.52, "ours"), (60.5051, "theirs")]
)
def test_an_optimum_that_was_rounded_ties_with_itself(written, better):
    study = study_of({"p": {"ours": [60.505711] * 6}})
    theirs = pd.DataFrame({"optimizer": "theirs", "best": [written] * 6})
    assert study.join(theirs).pairwise().better[0] == better


def test_joined_results_may_be_fewer_and_cover_some_problems():
    study = study_of(TWO_PROBLEMS)
    rows = pd.DataFrame({"problem": "p", "optimizer": "published", "best": [-50, -51, -52, -53]})
    joined = study.join(rows)
    assert joined.table().published.tolist()[:2] == ["**-51.500 (1.3)** +", "\N{EN DASH}"]
    assert joined.summary("p").success_rate.tolist()[-1] == 0.25
    assert "published" not in study.optimizers


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"problem": "r"}, "unknown problem 'r'"),
        ({"optimizer": "mine"}, "already has mine on p"),
        ({"best": "low"}, "best must hold numbers"),
        ({"evaluations": 101}, "the budget is 100"),
        ({"error": 0.01}, "error says why a run failed"),
        ({"seed": 3}, "seed 3 twice"),
    ],
)
def test_results_that_do_not_fit_are_refused(changes, message):
    rows = pd.DataFrame({"problem": "p", "optimizer": "new", "best": 1.0} | changes, index=[0, 1])
    with pytest.raises(ValueError, match=message):
        study_of(TWO_PROBLEMS).join(rows)


def test_the_ioh_export_has_every_runs_curve(tmp_path):
    problem = fm.objectives.FCMEnergy([[0.0], [1], [5], [9]], 2)
    study = fm.compare({"a/b": problem}, ["alternating", Guess()], 2, 30)
    descriptions = sorted(study.export_ioh(tmp_path).glob("*/IOHprofiler_f1_a-b.json"))
    for path, name in zip(descriptions, study.optimizers, strict=True):
        description = json.loads(path.read_text())
        (scenario,) = description["scenarios"]
        assert (description["algorithm"]["name"], scenario["dimension"]) == (name, 2)
        _, *blocks = (path.parent / scenario["path"]).read_text().split("evaluations raw_y\n")
        for seed, (block, about) in enumerate(zip(blocks, scenario["runs"], strict=True)):
            run = study["a/b", name, seed]
            curve = dict(np.loadtxt(block.splitlines()))
            assert (min(curve), max(curve), about["evals"]) == (1, *[run.evaluations] * 2)
            assert [curve[at] for at in run.at] == run.values.tolist()
            assert about["best"]["y"] == run.F[0, 0]
