import os
import subprocess
import sys

import pytest
from PIL import Image

from fuzzymoo.cli.app import app, run
from fuzzymoo.clustering.registry import METHODS, OPTIMIZERS


def test_the_demo_draws_its_pictures_and_keeps_a_users_file(tmp_path, capsys):
    assert run(["demo", "-o", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "noisy-camera: 3 clusters" in printed
    assert "texture: 3 textures" in printed
    assert "defects: 2 defects" in printed
    sizes = [Image.open(path).size for path in tmp_path.glob("*.png")]
    assert len(sizes) == 3
    assert all(width > 1500 for width, _ in sizes)

    (tmp_path / "methods.png").write_text("mine")
    assert run(["demo", "-o", str(tmp_path)]) == 2
    assert (tmp_path / "methods.png").read_text() == "mine"


@pytest.mark.parametrize("command", [each.callback.__name__ for each in app.registered_commands])
def test_every_command_takes_a_seed_and_refuses_a_misspelt_option(command, capsys):
    assert run([command, "--sed", "1"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "--seed" in line


def test_help_imports_nothing_heavy():
    code = "import sys; from fuzzymoo.cli.app import run; run(['--help']); print(*sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "segment" in shown.stdout
    assert not {"numpy", "numba", "pymoo", "pandas"} & set(shown.stdout.split())


def test_redirected_output_survives_a_name_that_its_encoding_lacks(tmp_path):
    (tmp_path / "数据.csv").write_text("x\n1\n2\n8\n9\n")
    command = [sys.executable, "-m", "fuzzymoo", "cluster", "数据.csv", "--no-pictures"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert rb"\u6570\u636e.csv" in done.stdout


def test_ctrl_c_in_a_finalizer_still_stops_the_command():
    code = """
import time, weakref
from fuzzymoo.cli import app

def interrupt():
    raise KeyboardInterrupt

def run():
    try:
        weakref.finalize(set(), interrupt)
        for _ in range(1000):
            time.sleep(0.01)
    except KeyboardInterrupt:
        return 130

app.run = run
app.main()
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 130


def test_help_gives_the_summary_of_each_name_that_a_command_takes(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "150")
    run(["segment", "--help"])
    lines = [" ".join(line.strip("│ ").split()) for line in capsys.readouterr().out.splitlines()]
    for name, entry in (METHODS | OPTIMIZERS).items():
        is_for_tables = name in METHODS and entry.data == "tables"
        assert (f"{name} {entry.summary}" in lines) != is_for_tables
