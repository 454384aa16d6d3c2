import csv
import datetime
import decimal
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

from fuzzymoo import cluster_table, plot_table, save_model

POINTS, GROUPS = datasets.make_blobs(90, centers=[[0, 0], [9, 1], [4, 8]], random_state=0)
BLOBS = pd.DataFrame(POINTS.round(4), columns=["a", "b"])
TEXTS = ["007", "=1+1", "+49 30 1", "@me", "#N/A", "NA", ' a, "b"', "two\nlines", "1e5", "é;\t"]


def fitted(table, **options):
    return cluster_table(table, 3, "fcm", **options)


def rows_of(path, delimiter=","):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.fixture
def messy(tmp_path):
    frame = BLOBS.assign(zip=[f"{k:05d}" for k in range(90)], text=TEXTS * 9, version="1.10")
    frame.insert(0, "id", np.arange(90) + 10**17)
    frame.to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


def test_a_numeric_id_is_kept_left_out_and_reported(messy, tmp_path):
    result = fitted(messy, ignore="version")
    assert result.features == ["a", "b"]
    assert result.summary()["left_out"]["id"] == "an id"
    assert adjusted_rand_score(GROUPS, result.labels) == 1
    result.write(tmp_path / "out.csv")
    written = rows_of(tmp_path / "out.csv")
    assert [row[:6] for row in written] == rows_of(messy)
    assert written[0][6:] == ["cluster", "membership_0", "membership_1", "membership_2"]
    added = np.array([row[6:] for row in written[1:]], float)
    np.testing.assert_allclose(added, np.c_[result.labels, result.membership], atol=1e-8)


def test_wine_is_scaled_unasked_and_its_centres_come_back_in_its_units():
    wine = datasets.load_wine(as_frame=True).frame
    result = fitted(wine)
    assert result.summary()["scaled"]
    assert "target" not in result.features
    assert result.scores.ari == pytest.approx(adjusted_rand_score(wine.target, result.labels))
    assert result.scores.ari > 0.85 > 0.4 > fitted(wine, scale=False).scores.ari
    powers = result.membership**result.model.model.method.m
    means = powers.T @ wine[result.features].to_numpy() / powers.sum(axis=0)[:, None]
    np.testing.assert_allclose(result.centers, means, rtol=1e-3)


@pytest.mark.parametrize("method", ["auto", "fcm"])
def test_a_row_is_clustered_on_the_cells_it_has_and_with_none_gets_no_cluster(tmp_path, method):
    holed = BLOBS.copy()
    top = np.flatnonzero(GROUPS == 2)[-1]
    holed.loc[top, "a"], holed.loc[5] = np.nan, np.nan
    for frame in (holed, holed.reset_index(names="id")):
        frame.to_csv(tmp_path / "in.csv", index=False)
        result = cluster_table(tmp_path / "in.csv", 3, method)
        assert adjusted_rand_score(np.delete(GROUPS, 5), np.delete(result.labels, 5)) == 1
        assert result.labels[5] == -1
        assert "first: row 7" in " ".join(result.notes)
        result.write(tmp_path / "out.csv")
        assert rows_of(tmp_path / "out.csv")[6][-4:] == [""] * 4


@pytest.mark.parametrize(
    ("number", "options", "is_empty"),
    [
        (-999, {}, True),
        (9999, {}, True),
        (-999.25, {}, True),
        (-950, {}, False),
        (-999, {"missing": []}, False),
        (-1, {"missing": [-1]}, True),
    ],
)
def test_a_stand_in_is_an_empty_cell_in_the_fit_and_in_the_model(number, options, is_empty):
    rows = BLOBS.index.isin([3, 40, 41])
    marked = BLOBS.assign(a=BLOBS.a.mask(rows, number))
    result = fitted(marked, **options)
    assert ("as empty in 3 cells of a" in " ".join(result.notes)) == is_empty
    holed = fitted(BLOBS.assign(a=BLOBS.a.mask(rows)))
    assert np.array_equal(result.centers, holed.centers) == is_empty
    for one_row in (marked[3:4], marked[3:4].to_numpy()):
        np.testing.assert_array_equal(result.model.predict_proba(one_row), result.membership[3:4])


def test_a_price_of_999_is_a_price():
    prices = np.append(np.resize([199.0, 349, 499], 89), 999)
    assert fitted(BLOBS.assign(price=prices)).selection.values[-1, 2] == 999


def test_new_rows_may_bring_a_stand_in_that_the_fit_never_saw():
    model = fitted(BLOBS).model
    assert np.array_equal(model.predict_proba([[9, -999]]), model.predict_proba([[9, np.nan]]))
    assert fitted(BLOBS * 1000).model.missing == ()


def test_new_rows_in_another_unit_are_remarked_on():
    table = BLOBS + 100
    model = fitted(table, scale=True).model
    assert model.apply(table).notes == []
    for factor in (1000, 0.001):
        (note,) = model.apply(table * [1, factor]).notes
        assert note.startswith("b runs from")


def test_a_renamed_column_is_not_guessed():
    with pytest.raises(ValueError, match=r"needs a, b, but .* did you mean 'b \(kg\)'"):
        fitted(BLOBS).model.predict(BLOBS.rename(columns={"b": "b (kg)"}))


def test_an_empty_row_between_named_rows_is_only_a_gap(tmp_path):
    text = BLOBS.assign(w=1).reset_index(names="id").to_csv(index=False)
    (tmp_path / "in.csv").write_text(text.replace("\n40,", "\n,,,\n40,"))
    assert np.array_equal(fitted(tmp_path / "in.csv", weights="w").labels, fitted(BLOBS).labels)


def test_an_unmarked_row_of_sums_is_refused(tmp_path):
    pd.concat([BLOBS, BLOBS.sum().to_frame().T]).to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(ValueError, match="row 92 holds the sums"):
        fitted(tmp_path / "in.csv")


def test_weights_count_as_repeated_rows():
    weights = np.arange(90) % 3
    weighted = fitted(BLOBS.assign(n=weights), weights="n", scale=True)
    repeated = fitted(BLOBS.loc[BLOBS.index.repeat(weights)], scale=True)
    np.testing.assert_allclose(weighted.centers, repeated.centers, rtol=1e-6)


def test_a_data_frame_keeps_its_index_and_types_and_is_not_changed():
    frame = BLOBS.assign(kind=pd.Categorical(GROUPS), when=pd.Timestamp("2024-01-31", tz="UTC"))
    frame.index = ["same"] * 90
    before = frame.copy()
    result = fitted(frame)
    pd.testing.assert_frame_equal(result.to_frame()[frame.columns], before)
    pd.testing.assert_frame_equal(frame, before)
    assert result.to_frame()["cluster"].tolist() == result.labels.tolist()


def test_clustering_an_output_again_keeps_the_old_result_and_does_not_use_it():
    again = fitted(fitted(BLOBS).to_frame())
    assert again.features == ["a", "b"]
    assert {"cluster", "new_cluster", "new_membership_2"} < set(again.to_frame())


def test_a_european_file_is_answered_in_kind(tmp_path):
    BLOBS.to_csv(tmp_path / "in.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    result = fitted(tmp_path / "in.csv")
    result.write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfa;b;cluster;")
    back = pd.read_csv(tmp_path / "out.csv", sep=";", decimal=",")
    np.testing.assert_allclose(back.iloc[:, 3:], fitted(BLOBS).membership, atol=1e-8)


def test_text_stays_text_in_a_workbook_and_numbers_are_numbers(messy, tmp_path):
    fitted(messy, ignore="version").write(tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2))
    assert [(row[4].value, row[4].data_type) for row in rows[:10]] == [(t, "s") for t in TEXTS]
    first = [cell.value for cell in rows[1][:6]]
    assert first == ["100000000000000001", *BLOBS.iloc[1], "00001", "=1+1", "1.10"]


def test_a_workbook_keeps_its_dates_and_shown_zeros_and_makes_no_formula_in_csv(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["a", "b", "day", "branch", "note"])
    for a, b in BLOBS.to_numpy().tolist():
        book.active.append([a, b, datetime.date(2024, 1, 31), 42, "=SUM(A1)"])
        book.active.cell(book.active.max_row, 4).number_format = "0000"
    book.save(tmp_path / "in.xlsx")
    result = fitted(tmp_path / "in.xlsx")
    for name in ("out.xlsx", "out.csv", "out.parquet"):
        result.write(tmp_path / name)
    cells = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]]
    assert cells[2:5] == [datetime.datetime(2024, 1, 31), "0042", "=SUM(A1)"]
    assert rows_of(tmp_path / "out.csv")[1][2:5] == ["2024-01-31", "0042", "'=SUM(A1)"]
    assert pd.read_parquet(tmp_path / "out.parquet")["a"].tolist() == BLOBS["a"].tolist()


def test_every_kind_of_cell_reaches_a_workbook(tmp_path):
    moment = datetime.datetime(2024, 1, 31, 8, 30)
    kinds = [moment, moment.time(), datetime.timedelta(hours=30), True, 7, -1e-300, None]
    kinds += ["<a & b>", "two\nlines ", "-"]
    fitted(BLOBS.assign(note=kinds * 9), ignore="note").write(tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet["C"][:11]] == ["note", *kinds]
    assert sheet["C11"].quotePrefix


def test_parquet_keeps_every_type(tmp_path):
    carried = {
        "id": pa.array([2**62 + 1, None] * 45),
        "when": pa.array([datetime.datetime(2024, 1, 31, 8)] * 90, pa.timestamp("ms", "UTC")),
        "kind": pa.array(["x", "y"] * 45).dictionary_encode(),
        "tags": pa.array([[1, 2], None] * 45),
        "raw": pa.array([b"\xff"] * 90),
        "flag": pa.array([True, None] * 45),
        "nothing": pa.nulls(90),
    }
    cents = pa.array([decimal.Decimal(f"{b:.2f}") for b in BLOBS["b"]])
    source = pa.table({"a": pa.array(BLOBS["a"], pa.float32()), "b": cents, **carried})
    pyarrow.parquet.write_table(source, tmp_path / "in.parquet", row_group_size=40)
    result = fitted(tmp_path / "in.parquet")
    assert result.features == ["a", "b"]
    for name in ("out.parquet", "out.tsv", "out.xlsx"):
        result.write(tmp_path / name)
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").select(range(9)).equals(source)
    assert rows_of(tmp_path / "out.tsv", "\t")[1][2] == str(2**62 + 1)


def test_a_pareto_front_is_reported_in_the_table_s_units():
    result = cluster_table(BLOBS * [1, 1000], method="mifca", max_iter=5)
    (chosen,) = (member for member in result.summary()["front"] if member["chosen"])
    np.testing.assert_allclose(chosen["centers"], result.centers)


def test_80_000_rows_with_a_silhouette_index_need_no_table_of_pairs():
    options = {"method": "fcm", "index": "fuzzy-silhouette", "min_clusters": 3, "max_clusters": 4}
    cluster_table(BLOBS, **options)  # compiles outside the measurement
    points = datasets.make_blobs(80_000, centers=[[0, 0], [9, 1], [4, 8]], random_state=0)[0]
    tracemalloc.start()
    try:
        result = cluster_table(pd.DataFrame(points, columns=["a", "b"]), **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.n_clusters == 3
    assert peak < 100 * points.nbytes


def test_an_input_is_never_overwritten(messy):
    before = messy.read_bytes()
    result = fitted(messy)
    for write in type(result).write, save_model, plot_table:
        with pytest.raises(ValueError, match="is an input"):
            write(result, messy)
    assert messy.read_bytes() == before
