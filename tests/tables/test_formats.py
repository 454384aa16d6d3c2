"""Encodings, compression, workbooks, Parquet's types and other libraries' frames."""

import datetime
import gzip
import uuid
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import textbook
import xlsxwriter

import fuzzymoo as fm
from fuzzymoo.tables.io import sheets

POINTS, GROUPS = textbook.blobs()
FRAME = pd.DataFrame(POINTS.round(3), columns=["a", "b"])
SAMPLES = Path(__file__).parent / "samples"


def fitted(table, **options):
    return fm.cluster_table(table, 3, "fcm", **options)


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1252", ["Besançon", "Köln", "Orléans"]),
        ("cp1251", ["Новосибирск", "Москва", "Казань"]),
        ("utf-16", ["Győr", "Łódź", "Ulm"]),
        ("gbk", ["北京市", "上海", "广州"]),
    ],
)
def test_an_encoding_is_guessed_said_and_written_back(tmp_path, encoding, towns):
    FRAME.assign(town=towns * 30).to_csv(tmp_path / "in.csv", index=False, encoding=encoding)
    result = fitted(tmp_path / "in.csv")
    assert result.table.cells["town"][:3].tolist() == towns
    assert result.notes[0].startswith("Guessed the encoding")
    result.write(tmp_path / "out.csv")
    assert set(pd.read_csv(tmp_path / "out.csv", encoding=encoding)["town"]) == set(towns)


def test_a_lone_letter_in_the_last_row_returns_byte_for_byte(tmp_path):
    (tmp_path / "in.csv").write_bytes(b"x,town\n" + b"1,Bonn\n2,Ulm\n" * 40_000 + b"3,K\xf6ln\n")
    result = fitted(tmp_path / "in.csv")
    assert "'K" in result.notes[0]
    result.write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().splitlines()[-1].startswith(b"3,K\xf6ln,")


@pytest.mark.parametrize("town", ["Bonn", "Köln"])
def test_ascii_and_utf_8_need_no_remark(tmp_path, town):
    FRAME.assign(town=town).to_csv(tmp_path / "in.csv", index=False)
    table = fm.read_table(tmp_path / "in.csv")
    assert (table.dialect.encoding, table.notes) == ("utf-8", ())


def test_a_given_encoding_is_not_second_guessed(tmp_path):
    (tmp_path / "in.csv").write_bytes(b"x,town\n1,K\xf6ln\n")
    table = fm.read_table(tmp_path / "in.csv", encoding="cp1251")
    assert (table.cells["town"][0], table.notes) == ("K\N{CYRILLIC SMALL LETTER TSE}ln", ())
    with pytest.raises(ValueError, match="not utf-8 text"):
        fm.read_table(tmp_path / "in.csv", encoding="utf-8")


def test_compressed_text_reads_like_plain_text(tmp_path):
    (tmp_path / "in.csv.gz").write_bytes(gzip.compress(FRAME.to_csv(index=False).encode()))
    assert np.array_equal(fitted(tmp_path / "in.csv.gz").selection.values, FRAME)


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_other_workbooks(suffix):
    """Each has a sheet of notes, and then one with a title above the table."""
    table = fm.read_table(SAMPLES / f"shops.{suffix}")
    assert (table.sheet, table.names) == ("data", ["shop", "staff", "takings"])
    assert table.cells.to_numpy().tolist() == [["Zoë", 3, 1.5], ["007", 4, None], ["Cy", 9, 2.25]]
    assert table.row_numbers.tolist() == [3, 4, 5]


def test_formulas_give_their_saved_values_and_no_others(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "double", "never calculated"])
        for row, value in enumerate(FRAME["a"], start=1):
            sheet.write_number(row, 0, value)
            sheet.write_formula(row, 1, f"=2*A{row + 1}", None, 2 * value)
            sheet.write_formula(row, 2, f"=3*A{row + 1}")
    result = fitted(tmp_path / "in.xlsx")
    assert np.array_equal(result.selection.values, np.outer(FRAME["a"], [1, 2]))
    assert "no saved value for 90 formulas" in result.notes[0]


def test_a_sheet_keeps_its_text_and_number_formats(tmp_path):
    texts = ["two\r\nlines", "First_x0020_Name", "<r>1</r>", "http://a.example", "{=A1}"]
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["share", "note"])
        sheet.write_column(1, 0, FRAME["a"], book.add_format({"num_format": "0.0%"}))
        for row, text in enumerate(texts * 18, start=1):
            if text.startswith("<r>"):
                sheet.write_rich_string(row, 1, text[0], text[1], text[2:])
            else:
                sheet.write_string(row, 1, text)
    fitted(tmp_path / "in.xlsx").write(tmp_path / "out.xlsx")
    assert fm.read_table(tmp_path / "out.xlsx").cells["note"][:5].tolist() == texts
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].number_format == "0.0%"


def test_rare_parquet_types_and_metadata_pass_through(tmp_path):
    rare = {
        "key": pa.array([uuid.UUID(int=k).bytes for k in range(90)], pa.uuid()),
        "document": pa.array(['{"a": 1}'] * 90, pa.json_()),
        "pairs": pa.array([[("a", 1)], None] * 45, pa.map_(pa.string(), pa.int8())),
        "place": pa.array([{"x": 1.5, "tags": ["a"]}] * 90),
        "view": pa.array(["a", None] * 45, pa.string_view()),
        "took": pa.array(range(90), pa.duration("ns")),
        "clock": pa.array([datetime.time(8)] * 90),
        "pair": pa.array([[1.0, 2.0]] * 90, pa.list_(pa.float32(), 2)),
        "half": pa.array(np.ones(90, np.float16)),
    }
    source = pa.table({**FRAME, **rare}).replace_schema_metadata({"geo": "{}"})
    source = source.cast(source.schema.set(0, pa.field("a", "float64", False, {"unit": "m"})))
    pyarrow.parquet.write_table(source, tmp_path / "in.parquet")
    result = fitted(tmp_path / "in.parquet")
    assert result.summary()["features"] == ["a", "b", "took", "half"]
    for name in ("out.parquet", "out.csv", "out.xlsx"):
        result.write(tmp_path / name)
    before, after = (pyarrow.parquet.read_table(tmp_path / f"{k}.parquet") for k in ("in", "out"))
    assert after.select(before.column_names).equals(before, check_metadata=True)


def test_a_pandas_index_comes_back_from_parquet_as_the_index(tmp_path):
    frame = FRAME.set_axis(pd.Index([f"r{k}" for k in range(90)], name="row"))
    frame.to_parquet(tmp_path / "in.parquet")
    fitted(tmp_path / "in.parquet").write(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet")[["a", "b"]], frame)


def test_polars_and_arrow_frames(tmp_path):
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame({"a": FRAME["a"], "b": FRAME["b"], "name": ["x", None] * 45})
    frame = frame.with_columns(kind=polars.col("name").cast(polars.Categorical))
    expected = fitted(FRAME)
    for source in (frame, frame.lazy(), frame.to_arrow()):
        result = fitted(source)
        assert np.array_equal(result.membership, expected.membership)
        assert np.array_equal(result.model.predict(source), expected.labels)
        assert list(result.to_frame())[:5] == ["a", "b", "name", "kind", "cluster"]
        assert list(result.summary()["left_out"]) == ["name", "kind"]
        result.write(tmp_path / "out.parquet")
        assert pd.read_parquet(tmp_path / "out.parquet")["kind"][0] == "x"


def test_a_sheet_shows_no_cell_in_another_currency_or_on_another_day(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["price", "since"])
    for row, sign in enumerate("$£$£", start=2):
        book.active.append([row + 0.5, datetime.datetime(1900, 1, 1, 5)])
        book.active.cell(row, 1).number_format = f'"{sign}"0.00'
    book.save(tmp_path / "t.xlsx")
    fm.cluster_table(tmp_path / "t.xlsx", 2, "fcm").write(tmp_path / "out.xlsx")
    written = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert written["A3"].number_format == "General"
    assert str(written["B2"].value) == "1900-01-01 05:00:00"


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".xlsx"])
def test_dates_beyond_pythons_are_carried_through(tmp_path, suffix):
    until = pa.array([0, 2**63 - 1] * 3, pa.timestamp("us"))
    stored = pa.table({"size": [1.0, 1.1, 1.2, 5.0, 5.1, 5.2], "until": until})
    pyarrow.parquet.write_table(stored, tmp_path / "t.parquet")
    result = fm.cluster_table(tmp_path / "t.parquet", 2, "fcm")
    result.write(tmp_path / f"out{suffix}")
    assert list(result.summary()["left_out"]) == ["until"]
    assert len(fm.read_table(tmp_path / f"out{suffix}").cells) == 6


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [("£3.50", "cp1252"), ("Price (£)", "cp1252"), ("東京", "cp932"), ("Цена", "cp1251")],
)
def test_one_cell_beyond_ascii_among_many_words_is_enough_for_a_guess(tmp_path, cell, encoding):
    towns = [cell, *(f"{stem}{letter}" for stem in ("north", "bay", "hill") for letter in "abcde")]
    frame = pd.DataFrame({"id": range(len(towns)), "town": towns})
    frame.to_csv(tmp_path / "in.csv", index=False, encoding=encoding)
    assert fm.read_table(tmp_path / "in.csv").cells["town"][0] == cell


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_both_readers_of_xlsx_give_the_same_cells(tmp_path, engine):
    cells = [
        *(7, -0.25, 1e300, 2**40, True, None, "007", " padded ", "a\nb", "<b>&", "#N/A", "é"),
        *("x\ry", datetime.date(2024, 2, 29), datetime.datetime(2024, 2, 29, 13, 5, 7)),
        *(datetime.date(1900, 1, 5), 1),
    ]
    path = tmp_path / "in.xlsx"
    pd.DataFrame({"cell": cells, "n": 1}).to_excel(path, engine=engine, startrow=2, startcol=1)
    with closing(sheets.open_sheets(path)) as quick, closing(sheets._Openpyxl(path)) as careful:
        assert isinstance(quick, sheets._Calamine)
        found, expected = (list(each.rows("Sheet1"))[3:] for each in (quick, careful))
    assert found == expected


@pytest.mark.parametrize("cell", [datetime.date(1859, 11, 24), 9_100_000_000_000_002])
def test_an_early_date_or_a_long_number_in_a_workbook_is_kept(tmp_path, cell):
    pd.DataFrame({"cell": [cell] * 3, "n": 1}).to_excel(
        tmp_path / "in.xlsx", index=False, engine="openpyxl"
    )
    assert repr(fm.read_table(tmp_path / "in.xlsx").cells["cell"][0]) == repr(cell)


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused_without_filling_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(ValueError, match="past the limit"):
        fm.read_table(tmp_path / "in.xlsx")
