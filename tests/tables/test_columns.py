import numpy as np
import pandas as pd
import pytest

from fuzzymoo.tables.columns.selection import select_columns
from fuzzymoo.tables.io.reading import as_table, read_table

N = 60
_random = np.random.default_rng(0)
MEASURED = _random.normal(size=N)
COUNTS = _random.integers(0, 30, N)
DISTINCT = _random.choice(90_000, N, replace=False) + 10_000
CODES = _random.integers(0, 3, N)
DAYS = pd.date_range("2024-01-01", periods=N)


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("id", DISTINCT, "id"),
        ("CustomerID", COUNTS, "id"),
        ("customerid", 500 + _random.choice(2 * N, N, replace=False), "id"),
        ("Sample No.", DISTINCT, "id"),
        ("zip", DISTINCT, "id"),
        ("Unnamed: 0", np.arange(N), "id"),
        ("anything", np.arange(N) + 1001, "id"),
        ("shuffled", _random.permutation(N), "id"),
        ("Kundennummer", 7000 + _random.choice(3 * N, N, replace=False), "id"),
        ("some_rows_removed", np.sort(_random.choice(3 * N, N, replace=False)), "id"),
        ("branch", [f"{count:05d}" for count in COUNTS], "id"),
        ("visit", DAYS, "date"),
        ("visit", DAYS.strftime("%d.%m.%Y"), "date"),
        ("visit_date", DAYS.strftime("%Y%m%d").astype(int), "date"),
        ("created_at", 1_700_000_000 + DISTINCT, "date"),
        ("signup", DAYS.strftime("%Y%m%d").astype(int), "date"),
        ("created", 1_700_000_000 + DISTINCT, "date"),
        ("day", 45_000 + COUNTS, "date"),
        ("year", 2000 + COUNTS, "date"),
        ("label", CODES, "label"),
        ("Class", CODES + 0.0, "label"),
        ("y", CODES, "label"),
        ("species", np.array(["a", "b", "c"])[CODES], "label"),
        ("member", CODES > 0, "text"),
        ("cabin", [f"A/{n}" if n % 3 else str(n) for n in DISTINCT], "text"),
        ("comment", [None] * N, "empty"),
        ("membership_0", _random.random(N), "result"),
        ("ID", MEASURED, "feature"),
        ("ID", 18 + COUNTS, "feature"),
        ("Madrid", DISTINCT, "feature"),
        ("lines_of_code", DISTINCT, "feature"),
        ("copy_number", COUNTS, "feature"),
        ("reynolds_number", DISTINCT, "feature"),
        ("n_species", CODES, "feature"),
        ("mean_outcome", CODES, "feature"),
        ("id_score", CODES, "feature"),
        ("score_subject", COUNTS, "feature"),
        ("wine_class", CODES, "label"),
        ("patient", 18 + COUNTS, "feature"),
        ("age_at_diagnosis", 18 + COUNTS, "feature"),
        ("students_per_class", COUNTS, "feature"),
        ("sales_target", 18 + COUNTS, "feature"),
        ("sales_per_day", 45_000 + COUNTS, "feature"),
        ("revenue_to_date", 45_000 + COUNTS, "feature"),
        ("revenue", 300_000_000 + 5000 * DISTINCT, "feature"),
        ("price", 100 + np.sort(_random.choice(4 * N, N, replace=False)), "feature"),
        ("dose", 25 * np.arange(N), "feature"),
        ("paid", DISTINCT, "feature"),
        ("population", 20_000_000 + DISTINCT, "feature"),
        ("lipid", COUNTS, "feature"),
        ("income", DISTINCT, "feature"),
        ("income", np.sort(DISTINCT), "feature"),
        ("number_of_rooms", CODES, "feature"),
        ("time", COUNTS, "feature"),
        ("target", MEASURED, "feature"),
        ("y", DISTINCT, "feature"),
        ("constant", [7] * N, "feature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("saved", [False, True], ids=["frame", "csv"])
def test_roles_in_any_place(tmp_path, name, cells, role, saved):
    frame = pd.DataFrame({"size": MEASURED[::-1], name: cells})
    for ordered in frame, frame.iloc[:, ::-1]:
        ordered.to_csv(tmp_path / "t.csv", index=False)
        found = select_columns(as_table(tmp_path / "t.csv" if saved else ordered))
        assert {each.name: each.role for each in found.columns} == {"size": "feature", name: role}


def test_the_index_of_a_sample_that_pandas_wrote_is_an_id(tmp_path):
    pd.DataFrame({"a": MEASURED}).sample(30, random_state=0).to_csv(tmp_path / "t.csv")
    assert select_columns(read_table(tmp_path / "t.csv")).features == ["a"]


def test_a_benchmark_file_without_a_header_loses_its_classes_and_row_numbers(tmp_path):
    np.savetxt(tmp_path / "t.txt", np.column_stack([np.arange(N), MEASURED, COUNTS, CODES]), "%g")
    found = select_columns(read_table(tmp_path / "t.txt"))
    assert (found.features, found.truth) == (["column_2", "column_3"], "column_4")


TABLE = as_table(pd.DataFrame({"id": DISTINCT, "Body Mass": MEASURED, "n": COUNTS, "kind": CODES}))


def test_the_user_has_the_last_word():
    assert select_columns(TABLE).features == ["Body Mass", "n", "kind"]
    assert select_columns(TABLE, columns=["body_mass", "id"]).features == ["id", "Body Mass"]
    assert select_columns(TABLE, ignore=["n"]).features == ["Body Mass", "kind"]
    found = select_columns(TABLE, weights="n", truth="kind")
    assert (found.features, found.truth) == (["Body Mass"], "kind")
    assert found.weights.tolist() == COUNTS.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["kinds"]}, "no column 'kinds': did you mean 'kind'"),
        ({"columns": ["n"], "weights": "n"}, "both columns and weights"),
        ({"weights": "Body Mass"}, "row 1, column 'Body Mass': a weight must be"),
    ],
)
def test_a_request_that_cannot_be_met(options, message):
    with pytest.raises(ValueError, match=message):
        select_columns(TABLE, **options)


def test_a_word_that_recurs_among_numbers_is_an_error_and_not_a_text_column():
    cells = [str(value) if value > -0.5 else "<LOD" for value in MEASURED]
    with pytest.raises(ValueError, match="'<LOD' is a limit"):
        select_columns(as_table(pd.DataFrame({"a": MEASURED, "lead": cells})))
