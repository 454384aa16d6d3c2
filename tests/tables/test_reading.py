import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fuzzymoo.tables.columns.selection import select_columns
from fuzzymoo.tables.io import decoding, sheets, table, workbook
from fuzzymoo.tables.io.reading import read_table

CLEAN = "name,height,mass\nZoë,1.5,1200.25\nBo,-2.25,880\nCy,0.125,3000\nDi,4,45000.5\n"
VALUES = [[1.5, 1200.25], [-2.25, 880], [0.125, 3000], [4, 45000.5]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


@pytest.fixture
def sheet(tmp_path):
    def sheet(*sheets, **options):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for number, rows in enumerate(sheets):
            page = book.create_sheet(f"page {number}")
            for row in rows:
                page.append(row)
        book.save(tmp_path / "t.xlsx")
        return read_table(tmp_path / "t.xlsx", **options)

    return sheet


SPELLINGS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "mark and quotes": '\ufeff"name"' + CLEAN[4:],
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   ").replace("\n", " \n "),
    "spaces after commas": CLEAN.replace(",", ", ").replace("880", '"880"'),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("3000", "3.000"),
    "thousands spaces": EUROPEAN.replace("1200", "1\N{NARROW NO-BREAK SPACE}200"),
    "thousands commas": CLEAN.replace("3000", '"3,000"'),
    "money": CLEAN.replace("3000", '"$3,000"').replace("880", "880 €"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "brackets": CLEAN.replace("-2.25", "(2.25)"),
    "title": "Survey, spring 2024\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "export details": "# Exported: today\nRows,4\n" + CLEAN,
    "group names": ",Body,\n" + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "units": CLEAN.replace("mass\n", "mass\n,m,kg\n"),
    "blank lines": "\n" + CLEAN.replace("Cy", "\n  \nCy") + "\n\n",
    "empty rows below": CLEAN + ",,\n,,\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after the data only": CLEAN.replace("\n", ",\n").replace("mass,", "mass"),
    "statistics and a footnote": CLEAN + "Mean,1,2\nSD,3,4\nSource: a survey,,\n",
    "total": CLEAN + "\nTotal,3.375,50080.75\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, spelling):
    found = read(SPELLINGS[spelling])
    assert found.names == ["name", "height", "mass"]
    assert list(found.cells["name"]) == ["Zoë", "Bo", "Cy", "Di"]
    assert select_columns(found).values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("1.5,2\n3,4\n", ["column_1", "column_2"], [1.5, 2]),
        ("1,5;2,5\n3,5;4\n", ["column_1", "column_2"], [1.5, 2.5]),
        ("A title\nBo,1.5\nCy,3\n", ["column_1", "column_2"], [1.5]),
        ("0,1\n5,9\n7,3\n", ["column_1", "column_2"], [0, 1]),
        ("  1.5  2\n 13.5  4\n", ["column_1", "column_2"], [1.5, 2]),
        ("0,1\n1.5,7.5\n3.5,0.5\n", ["0", "1"], [1.5, 7.5]),
        ("land,2019,2020\nA,5,3\nB,9,4\n", ["land", "2019", "2020"], [5, 3]),
        ("400,402,404,406,408\n1,5,2,8,3\n2,1,7,3,3\n", None, [1, 5, 2, 8, 3]),
        ("# a b\n1.5 2\n3 4\n", ["a", "b"], [1.5, 2]),
        ('"a","b"\n"r1",1.5,2\n"r2",3,4\n', ["column_1", "a", "b"], [1.5, 2]),
        ("a,a,\n1.5,2,3\n4,5,6\n", ["a", "a_2", "column_3"], [1.5, 2, 3]),
        ("mass\n1,5\n2,25\n", ["mass"], [1.5]),
        ("body mass\n1.5\n2\n", ["body mass"], [1.5]),
        ("Na,K\n1.5,2\n", ["Na", "K"], [1.5, 2]),
    ],
)
def test_headers_are_told_from_data(read, text, names, first):
    found = read(text)
    assert names in (None, found.names)
    assert select_columns(found).values[0].tolist() == first


_CURVES = np.random.default_rng(0).normal(5, 1, (30, 6)).round(2)
_SHAPES = {"wavy": _CURVES, "rising": _CURVES.cumsum(axis=1).round(2), "counts": _CURVES // 0.1}
_NAMES = "gene,a,b,c,d,e,f\n"
_IMPORT_IDS = ",".join(['"{""ImportId"":""Q""}"'] * 7) + "\n"
HEADS = {
    "uneven times": "gene,0,1,3,6,24,72\n",
    "halves": "gene,0,0.5,2,8,24,26\n",
    "replicates": "gene,0,0,8,8,240,240\n",
    "bands in any order": "gene,490,443,560,842,665,705\n",
    "falling wavenumbers": ",3998.5,3996.6,3994.7,3990.1,3981.2,3979.9\n",
    "a row of times": _NAMES + "Time,0,10,20,30,45,60\n",
    "questions": _NAMES + "Which gene?,When?,Why?,How?,Where?,Who?,What?\n",
    "questions and import ids": _NAMES + "Gene,1,2,3,4,5,6\n" + _IMPORT_IDS,
    "kinds of answer": _NAMES + ",Response,Response,Open-Ended Response,Response,Other,Other\n",
    "names alone": _NAMES,
    "nothing": "",
}


@pytest.mark.parametrize("shape", _SHAPES)
@pytest.mark.parametrize("head", HEADS)
def test_no_row_of_a_header_is_data_and_no_data_is_header(read, head, shape):
    body = pd.DataFrame(_SHAPES[shape], [f"g{k}" for k in range(30)]).to_csv(header=False)
    assert np.array_equal(select_columns(read(HEADS[head] + body)).values, _SHAPES[shape])


def test_a_table_of_words_loses_its_row_of_questions(read):
    answers = "Yes,Tea;Milk,No\nNo,Tea;Jam;Milk,No\n" * 10
    found = read("Q1,Q2,Q3\nDo you?,Which?,Will you?\n" + answers)
    assert (found.names, len(found.cells)) == (["Q1", "Q2", "Q3"], 20)


def test_limits_of_detection_are_read_as_the_user_says(read):
    text = "lead,zinc\n<1.8,1\n<0.6,2\n2.5,3\n> 9,4\n"
    with pytest.raises(ValueError, match=r"row 2, column 'lead': '<1.8' is a limit.*--censored"):
        select_columns(read(text))
    readings = {"limit": [1.8, 0.6, 2.5, 9], "half": [0.9, 0.3, 2.5, 9]}
    for reading, values in (readings | {"empty": [np.nan, np.nan, 2.5, np.nan]}).items():
        found = select_columns(read(text, censored=reading))
        np.testing.assert_array_equal(found.values[:, 0], values)


@pytest.mark.parametrize("separator", ["\t", ",", "|"])
def test_bare_hundreds_beside_three_decimals_may_be_thousands(read, separator):
    text = "sales,share\n473,0.5\n8.076,0.25\n615,1\n9.140,2\n".replace(",", separator)
    with pytest.raises(ValueError, match=r"could be 8076 or 8\.076"):
        select_columns(read(text))
    assert select_columns(read(text.replace("473", "4.7"))).values[1, 0] == 8.076


def test_the_header_can_be_given(read):
    assert read("7,3\n1,2\n5,6\n", header=1).names == ["7", "3"]
    assert len(read("0,1\n1.5,2.5\n3.5,0.5\n", header=0).cells) == 3


def test_what_was_skipped_is_said(read):
    notes = read("Survey\n" + CLEAN + "Total,1,2\n").notes
    assert notes == ("Skipped row 1, above the table.", "Skipped row 7, 'Total', below the table.")


def test_a_last_row_rated_average_or_named_max_is_data(read):
    assert len(read(CLEAN + "Max,1,2\n").cells) == 5
    assert len(read("rating,x\naverage,1\ngood,2\naverage,3\n").cells) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        (CLEAN + "Ed,1\n", "row 6 .* 2 cells"),
        (CLEAN + "Ed,1,5,7\n", "row 6 .* 4 cells.*decimal comma"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "row 2 .* 4 cells.*decimal comma"),
        ("a,b\n1,5,2\n3,5,4\n6,5,1\n", "row 2 .* 3 cells.*decimal comma"),
        ('x,note\n1,a\n2,"open\n3,b\n4,c\n', "row 3 has a quote"),
        ("x,note\n" + "1,a\n" * 300 + '2,"open\n3,b\n', "row 302 has a quote"),
        (bytes(range(9)) * 50, "--encoding"),
        (CLEAN.replace("880", "88O"), "row 3, column 'mass': '88O' is not a number"),
        ("T\n\n" + CLEAN.replace("Di,4", "\nDi,4..0"), "row 8, column 'height'"),
        (CLEAN.replace("1.5", "1.5x"), "row 2, column 'height'"),
        ("1.5x,2\n3.5,4\n5.5,6\n", "row 1, column 'column_1'"),
        ("name,x\nA,abc\nB,1\nC,2\n", "row 2, column 'x'"),
        (CLEAN.replace("880", "#DIV/0!"), "row 3, column 'mass'"),
        (CLEAN.replace("880", "1e999"), "row 3, column 'mass': '1e999' is infinite"),
        ("a\tb\n1,234\t5\n880\t6\n", "could be 1234 or 1.234.*--decimal"),
        ("a;b\n1.234;5\n880;6\n", "could be 1234 or 1.234.*--decimal"),
        ("a,b\nx,y\nz,w\n", "no column of measurements or categories"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_bad_file_gets_a_message_that_names_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        select_columns(read(content))


def test_one_typo_deep_in_a_long_file_is_found(read):
    lines = [f"{row / 7},{row % 13}" for row in range(30_000)]
    lines[25_000] = "1.2.3,4"
    with pytest.raises(ValueError, match="row 25002, column 'a'"):
        select_columns(read("a,b\n" + "\n".join(lines)))


def test_the_decimal_mark_and_the_encoding_can_be_given(read):
    text = "a;b\n1.234;5\n880;6\n"
    assert select_columns(read(text, decimal=",")).values[0, 0] == 1234
    assert select_columns(read(text, decimal=".")).values[0, 0] == 1.234
    for encoding in ("cp1252", "utf-16"):
        assert read(CLEAN.encode(encoding), encoding=encoding).cells["name"][0] == "Zoë"


def test_a_column_of_thousands_follows_its_neighbours_decimal_comma(read):
    assert select_columns(read("a;b\n1.234;0,5\n2.500;1,25\n")).values[:, 0].tolist() == [
        1234,
        2500,
    ]


def test_every_float_is_read_exactly(read):
    generator = np.random.default_rng(0)
    values = generator.normal(size=(50, 2)) * 10.0 ** generator.integers(-200, 200, (50, 2))
    text = "a,b\n" + "\n".join(f"{a!r},{b!r}" for a, b in values.tolist())
    for spelt in (text, text.replace(",", ";").replace(".", ",")):
        assert np.array_equal(select_columns(read(spelt)).values, values)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_a_wide_file_is_read_like_a_narrow_one(read, separator, mark):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 250)).round(4)).add_prefix("g")
    frame.iloc[3, 7] = np.nan
    text = frame.assign(note="a").to_csv(index=False, sep=separator, decimal=mark)
    np.testing.assert_array_equal(select_columns(read(text)).values, frame)
    cell = str(frame.iloc[5, 120]).replace(".", mark)
    with pytest.raises(ValueError, match="is not a number"):
        select_columns(read(text.replace(cell, cell + "x")))


def test_missing_cells_have_many_spellings(read):
    found = select_columns(read("a,b\n1.5,1\n,2\nNA,3\n n/a ,4\n?,5\nNaN,6\n#N/A,7\n"))
    assert np.isnan(found.values[:, 0]).tolist() == [False] + [True] * 6


def test_a_sheet_with_a_title_a_margin_and_numbers_as_text(sheet):
    rows = [
        ["Survey"],
        [],
        [None, "a", "b"],
        [None, 1.725, "2,5"],
        [None, "3", 4],
        [None, 5, "n/a"],
    ]
    found = sheet([["Read me"]], rows)
    assert found.row_numbers.tolist() == [4, 5, 6]
    assert "'page 1'" in found.notes[0]
    np.testing.assert_array_equal(select_columns(found).values, [[1.725, 2.5], [3, 4], [5, np.nan]])


def test_a_sheet_can_be_named(sheet):
    pages = [["a"], [1]], [["b"], [2]]
    assert sheet(*pages, sheet="page 1").names == ["b"]
    with pytest.raises(ValueError, match="no sheet 'x': it has page 0, page 1"):
        sheet(*pages, sheet="x")


@pytest.mark.parametrize("cell", ["=A2*2", datetime.date(2024, 5, 1), True])
def test_a_stray_formula_date_or_truth_value_among_numbers_is_reported(sheet, cell):
    with pytest.raises(ValueError, match="row 3, column 'b'"):
        select_columns(sheet([["a", "b"], [1.5, 2.5], [2.5, cell], [3.5, 1.5], [4.5, 0.5]]))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("t.xlsx", "not an xlsx"),
        ("t.parquet", "not a Parquet"),
        ("t.xls", "not an xls"),
        ("t.csv.gz", "not a gzip"),
        ("t.json", "use CSV, TSV, xlsx"),
    ],
)
def test_a_file_that_is_not_what_it_says(read, name, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN, name)


def test_limits(read, sheet, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="limit is 25,000"):
        read(("1," * 25_000 + "1\n") * 2)
    monkeypatch.setattr(sheets, "MAX_SHEET_CELLS", 3)
    with pytest.raises(ValueError, match="limit of 3 cells"):
        sheet([["a", "b"], [1, 2], [3, 4]])
    monkeypatch.setattr(workbook, "MAX_UNZIPPED_BYTES", 100)
    with pytest.raises(ValueError, match="unzipped"):
        sheet([["a"], [1]])
    monkeypatch.setattr(table, "MAX_CELLS", 5)
    pd.DataFrame(VALUES, columns=["a", "b"]).to_parquet(tmp_path / "t.parquet")
    for attempt in (lambda: read(CLEAN), lambda: read_table(tmp_path / "t.parquet")):
        with pytest.raises(ValueError, match="limit of 5 cells"):
            attempt()
    monkeypatch.setattr(decoding, "MAX_TEXT_BYTES", 5)
    with pytest.raises(ValueError, match="for a text file"):
        read(CLEAN)


MEASUREMENTS = np.random.default_rng(0).normal(5, 1, (26, 3)).round(2)


@pytest.mark.parametrize("header", ["country,1990,2000,2019", "compound,101.07,89.02,255.23"])
def test_numbers_far_from_their_columns_are_a_header(read, header):
    rising = np.sort(MEASUREMENTS)
    rows = [",".join([chr(97 + at), *map(str, row)]) for at, row in enumerate(rising)]
    assert read("\n".join([header, *rows])).names == header.split(",")
    assert len(read("\n".join(rows)).cells) == len(rows)


@pytest.mark.parametrize("spelling", ["{} U", "<LOD ({})", "{}*", "n.d."])
def test_a_measurement_with_many_marked_cells_is_not_dropped_as_text(read, spelling):
    rows = [f"{spelling.format(a) if a < 5.2 else a},{b}" for a, b, _ in MEASUREMENTS]
    with pytest.raises(ValueError, match=r"column 'lead'.* not a number"):
        select_columns(read("\n".join(["lead,zinc", "9.5,5", *rows])))


def test_thousands_beside_small_numbers_are_not_taken_for_fractions(read, sheet):
    cells = [3, "8.070", 12, "9.114", 7, "20.356"]
    for found in (
        read("sales\n" + "\n".join(map(str, cells))),
        sheet([["sales"], *([cell] for cell in cells)]),
    ):
        with pytest.raises(ValueError, match="could be 8070"):
            select_columns(found)


@pytest.mark.parametrize("name", ["Temp (°C)", "Blei (µg/L)", "Größe", "año"])
def test_one_western_word_among_many_numbers_is_decoded(read, name):
    rows = "".join(f"{a},{b}\n" for a, b, _ in MEASUREMENTS) * 8
    assert read(f"{name},depth\n{rows}".encode("cp1252")).names[0] == name


@pytest.mark.parametrize(("reading", "value"), [("limit", 0.4), ("half", 0.2), ("empty", np.nan)])
def test_a_cell_that_gives_no_limit_takes_the_least_of_its_column(read, reading, value):
    table = read("site,lead\na,0.4\nb,n.d.\nc,7.5\nd,<LOD\ne,2\n", censored=reading)
    np.testing.assert_array_equal(select_columns(table).values[:, 0], [0.4, value, 7.5, value, 2])
