import csv

import numpy as np
import pandas as pd

from fuzzymoo.tables.io.csv_writing import write_csv


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", " @me", "-A1", "+cmd|x", "\t=2", "-1+2"]
    harmless = ["-1", "+2.5e-3", "-", 'a,"b"\nc', -3, "x=1"]
    write_csv(pd.DataFrame({"=a": formulas + harmless, "b": -0.1}), tmp_path / "t.csv")
    with open(tmp_path / "t.csv", newline="") as file:
        first, second = zip(*csv.reader(file), strict=True)
    assert list(first) == ["'=a", *("'" + text for text in formulas), *map(str, harmless)]
    assert set(second) == {"b", "-0.1"}


def test_every_digit_and_empty_cell_is_kept(tmp_path):
    frame = pd.DataFrame({"x": [np.pi, np.nan, -np.inf], "name": ["é", None, "c"], "ok": True})
    write_csv(frame, tmp_path / "t.csv")
    back = pd.read_csv(tmp_path / "t.csv", float_precision="round_trip")
    pd.testing.assert_frame_equal(back, frame)
    write_csv(frame[:0], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "x,name,ok\n"
