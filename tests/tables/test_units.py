"""Cells with a unit, durations, and text that only describes a row."""

import numpy as np
import pandas as pd
import pytest
import textbook

import fuzzymoo as fm

POINTS, GROUPS = textbook.blobs()
NOISE = np.random.default_rng(0).normal(size=(90, 8))


def test_cells_that_share_a_unit_are_numbers_and_keep_it_in_the_result():
    masses = (10 * GROUPS + NOISE[:, 0] + 5).round(1)
    frame = pd.DataFrame(
        {
            "mass": [f"{mass} kg" for mass in masses],
            "mixed": ["900 g", "1.5 kg", "2 kg"] * 30,
            "seat": [f"{row}B" for row in range(90)],
        }
    )
    result = fm.cluster_table(frame, 3, "fcm")
    assert result.features == ["mass"]
    np.testing.assert_array_equal(result.selection.values[:, 0], masses)
    assert result.to_frame()["mass"].equals(frame["mass"])


def test_a_saved_model_refuses_new_rows_in_another_unit(tmp_path):
    frame = pd.DataFrame({"mass": [f"{10 * group + 5} kg" for group in GROUPS]})
    result = fm.cluster_table(frame, 3, "fcm")
    fm.save_model(result, tmp_path / "model.json")
    model = fm.load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(model.predict(frame), result.labels)
    with pytest.raises(ValueError, match="'mass' in kg, but the table has it in lb"):
        model.predict(pd.DataFrame({"mass": ["11 lb"]}))


def test_columns_that_only_describe_a_row_stay_out():
    countries = ["UK", "France", "Spain"] * 30
    frame = pd.DataFrame(
        {
            "x": POINTS[:, 0],
            "dose": ["10 mg", "20 mg", "placebo"] * 30,
            "finish": [*(f"0:27:{second % 60:02}" for second in range(89)), "DNF"],
            "bedtime": ["23:10:00", "00:20:00", "00:45:00"] * 30,
            **dict.fromkeys(["billing", "shipping", "card"], countries),
        }
    )
    assert fm.cluster_table(frame, 3, "fcm").features == ["x"]
    assert "dose" in fm.cluster_table(frame, 3, "fcm", columns=["dose"]).selection.categories
    with pytest.raises(ValueError, match="'DNF' is not a number"):
        fm.cluster_table(frame, columns=["finish"])


def test_durations_are_seconds_and_times_of_day_are_left_out():
    frame = pd.DataFrame(
        {
            "talk": ["0:01:30", "00:20:00", "1:00:05", ""] * 3,
            "wait": pd.to_timedelta([1, 2, 90_000, 4.5] * 3, "s"),
            "start": ["09:15:00", "13:00:10", "17:45:00", "00:00:00"] * 3,
        }
    )
    result = fm.cluster_table(frame, 2, "fcm")
    expected = [[90, 1], [1200, 2], [3605, 90_000], [np.nan, 4.5]]
    np.testing.assert_array_equal(result.selection.values[:4], expected)
    assert fm.cluster_table(frame, 2, "fcm", columns=["start"]).selection.values[0] == 33_300
