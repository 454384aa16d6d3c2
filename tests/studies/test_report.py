import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pymoo.problems.multi import ZDT1
from study_code import study_of

import fuzzymoo as fm

NASTY = "=1+1 </td><script>$\\frac{a_b%&#~^\x00 -->"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def figures(self):
        return {given["alt"]: given["src"] for tag, given in self.tags if tag == "img"}


def test_the_folder_has_everything_and_names_stay_text(tmp_path):
    noise = np.linspace(-0.19, 0.19, 15)
    runs = {NASTY: 100 + noise, "_b": 100.14 + noise, "broken": [None] * 15}
    study = study_of({f"../{NASTY}": runs})
    page = Page(study.save(tmp_path / "out"))

    assert {tag for tag, _ in page.tags}.isdisjoint({"script", "link", "a"})
    assert NASTY.replace("\x00", " ") in page.text
    assert page.text.index("is small: only 0.14%") < page.text.index("Ranks")
    assert f"numpy {np.__version__}" in page.text
    assert "0 to 14" in page.text
    assert "Failed runs" in page.text
    assert list(page.figures) == ["ranks", "convergence", "mean-convergence", "boxes", "run-times"]
    for source in page.figures.values():
        drawing = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        assert ElementTree.fromstring(drawing).tag.endswith("svg")

    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    figures = sorted((tmp_path / "out/figures").iterdir())
    assert [path.suffix for path in figures] == [".pdf", ".svg"] * 5
    assert figures[0].read_bytes().startswith(b"%PDF")
    written = pd.read_csv(tmp_path / "out/runs.csv")
    np.testing.assert_allclose(written.best, study.runs.best, rtol=1e-14)
    assert written.optimizer[0].startswith("'=1+1")


def test_a_report_of_fronts_is_one_file(tmp_path):
    study = fm.compare(ZDT1(n_var=3), "nsga2:pop_size=10", 1, 50)
    page = Page(study.report(tmp_path / "report.html"))
    assert "fronts" in page.figures
    assert "IGD+" in page.text
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    with pytest.raises(ValueError, match="html file"):
        study.report(tmp_path / "data.csv")


def test_a_study_with_no_result_still_reports(tmp_path):
    study = study_of({name: {"a": [None], "b": [None]} for name in "pq"})
    assert "Every run failed." in Page(study.save(tmp_path)).text
