import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import textbook
from PIL import Image

import fuzzymoo as fm
from fuzzymoo.plotting import painter

COMMAND = """
import os, sys
from fuzzymoo.cli.app import run

os.cpu_count = lambda: 2
run(["cluster", "t.csv", "-c", "3", "--method", "fcm"])
sys.exit("matplotlib" in sys.modules)
"""


def test_a_command_gets_the_same_picture_without_importing_matplotlib(tmp_path):
    pd.DataFrame(textbook.blobs()[0], columns=["a", "b"]).to_csv(tmp_path / "t.csv", index=False)
    subprocess.run([sys.executable, "-c", COMMAND], cwd=tmp_path, capture_output=True, check=True)
    fm.plot_table(fm.cluster_table(tmp_path / "t.csv", 3, "fcm"), tmp_path / "here.png", "t.csv")
    painted, drawn = (
        Image.open(tmp_path / each) for each in ("t.clusters.summary.png", "here.png")
    )
    np.testing.assert_array_equal(painted, drawn)


def write_word(path):
    path.write_text("drawn here")


@pytest.mark.parametrize(
    "program", ["raise SystemExit(1)", "print('half'); raise MemoryError", "print('hi')"]
)
def test_the_picture_is_drawn_here_if_the_painter_dies(tmp_path, monkeypatch, program):
    monkeypatch.setattr(painter, "_PROGRAM", program)
    monkeypatch.setattr(painter.os, "cpu_count", lambda: 2)
    monkeypatch.delitem(sys.modules, "matplotlib", raising=False)
    with painter.standing_by(True), painter.painting(write_word, tmp_path / "p"):
        pass
    assert (tmp_path / "p").read_text() == "drawn here"
