"""How the time and memory of `cluster` and `predict` grow with ten times the table.

python benchmarks/table_growth.py
"""

import contextlib
import io
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzymoo.cli.app import run

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
rng = np.random.default_rng(0)


def numbers(n_rows, n_columns):
    centers = rng.normal(0, 4, (3, n_columns))
    rows = rng.normal(centers[rng.integers(3, size=n_rows)])
    return pd.DataFrame(rows.round(3)).add_prefix("v")


def answers(n_rows, n_columns, levels):
    usual = rng.integers(len(levels), size=(3, n_columns))[rng.integers(3, size=n_rows)]
    stray = rng.integers(len(levels), size=usual.shape)
    given = np.where(rng.random(usual.shape) < 0.7, usual, stray)
    return pd.DataFrame(np.take(levels, given)).add_prefix("q")


def words(n_columns):
    text = np.char.add("w", rng.integers(1000, size=(200, n_columns)).astype(str))
    return numbers(200, 3).join(pd.DataFrame(text).add_prefix("t"))


TABLES = {
    "Rows of numbers": (lambda size: numbers(size, 5), 10_000),
    "Rows of prices": (lambda size: numbers(size, 5).abs().map("${:,.2f}".format), 5000),
    "Columns of numbers": (lambda size: numbers(100, size), 300),
    "Columns of text": (words, 100),
    "Questions on a scale": (lambda size: answers(300, size, AGREEMENT), 30),
    "Questions with no order": (lambda size: answers(300, size, list("abcd")), 30),
    "Length of a cell": (lambda size: numbers(300, 3).assign(note='a "b",\n' * size), 300),
}


def seconds(*arguments):
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert run([*map(str, arguments), "--force"]) == 0
    return time.process_time() - start


def costs(frame, folder):
    """The time to cluster and to predict, and the peak of Python's and NumPy's memory."""
    table, model, output = (folder / name for name in ("in.csv", "model.json", "out.csv"))
    frame.to_csv(table, index=False)
    cluster = "cluster", table, "-o", output, "--save", model, "--no-pictures"
    tracemalloc.start()  # This run also imports and compiles what the timed one needs.
    seconds(*cluster)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds(*cluster), seconds("predict", model, table, "-o", output), peak])


def warm_up(folder):
    numbers(300, 3).to_csv(folder / "first.csv", index=False)
    return folder / "first.csv", "-o", folder, "--no-pictures"


if __name__ == "__main__":
    print("| Ten times the | `cluster` | `predict` | Memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        seconds("cluster", *warm_up(Path(scratch)))
        for name, (make, size) in TABLES.items():
            small, large = (costs(make(each), Path(scratch)) for each in (size, 10 * size))
            ratios = " | ".join(f"{ratio:.1f}x" for ratio in large / small)
            print(f"| {name} ({large[0]:.1f} s) | {ratios} |", flush=True)
