import csv
import gzip
import io

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omidient.io.cells import read_cells

CLEAN = "term,gene\nT1,007\nT2,NA\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Gene sets of 2024\n\n" + CLEAN,
        "Gene sets,\n,\n" + CLEAN + ",\n",
        "# made by hand, twice\n" + CLEAN + "# the end\n",
        "term,,gene,\nT1,,007,\nT2,,NA,\n",
        ",term,gene\n,T1,007\n,T2,NA\n",
        '"term", "gene"\n T1\xa0,"007"\nT2 ,NA',
    ],
)
def test_layouts_give_the_same_text(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_cells(tmp_path / "t.csv").to_dict("list") == {"term": ["T1", "T2"], "gene": ["007", "NA"]}


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ('"","Gene","Term"\n"1","TP53","T1"\n"2","7157","T1"\n', ["", "Gene", "Term"]),
        (",sex,age\nP1,F,>89\nP2,M,61\nP3,F,54\n", ["", "sex", "age"]),
        (",tumour,normal\ngene,S1,S2\nTP53,1,2\n", ["gene", "S1", "S2"]),
        (",Patient,,Outcome\nid,sex,age,days\nP1,F,61,300\n", ["id", "sex", "age", "days"]),
    ],
)
def test_a_header_with_a_blank_corner_is_told_from_a_row_of_groups(tmp_path, text, header):
    (tmp_path / "t.csv").write_text(text)
    assert list(read_cells(tmp_path / "t.csv")) == header


def test_a_workbook_is_read_from_its_first_visible_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this file"])
    hidden, sheet = book.create_sheet("old"), book.create_sheet("data")
    hidden.append(["stale", "table"])
    hidden.sheet_state = "hidden"
    for row in (["A title"], [], [None, "term", "gene"], [None, "T1", "007"], [None, "T2", 7157]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read_cells(tmp_path / "t.xlsx").to_dict("list") == {"term": ["T1", "T2"], "gene": ["007", "7157"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "holds no table"),
        ("t.csv", b"term,gene\n", "holds no table"),
        ("t.csv", gzip.compress(CLEAN.encode(), mtime=0), "not text in one encoding"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-10], "not a complete gzip"),
        ("t.xlsx", CLEAN.encode(), "cannot be opened as a workbook"),
        ("t.csv", b'a,b\n1,2\n3,"4\n5,6\n', "line 3: a quotation mark"),
        ("t.csv", b"a,b,c\n1,2,3\n4,5,6\n7,8", "line 4 .* has 2 cells"),
        ("t.csv", b"a,b\n1,2\n3,4\n5,6,7\n", "line 4: '7' is in column 3"),
        ("t.csv", b"a,b,c,\n1,2,3,4\n5,6,7,8\n", "line 2: '4' is in column 4"),
        ("t.csv", b"a,b,b\n1,2,3\n", "several columns named 'b'"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_cells(tmp_path / name)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "Zo\xeb"),
        ("cp1252", "5 \u20ac"),
        ("utf-16", "\u03b2"),
        ("utf-8", "\u226565"),
        ("utf-8", "\u20ac"),
    ],
)
def test_what_excel_saves_is_decoded(tmp_path, encoding, word):
    text = "id\tnote\r\n" + "P1\tplain\r\n" * 3000 + f"P2\t{word}\r\n"
    (tmp_path / "t.txt").write_bytes(text.encode(encoding))
    assert read_cells(tmp_path / "t.txt").iloc[-1].to_dict() == {"id": "P2", "note": word}


def test_trailing_empty_cells_may_be_left_out_throughout(tmp_path):
    (tmp_path / "t.tsv").write_text("id\tage\tnote\nP1\t50\nP2\t60\tmoved\nP3\t70\n")
    assert read_cells(tmp_path / "t.tsv")["note"].tolist() == ["", "moved", ""]
    (tmp_path / "t.tsv").write_text("id\ta\tb\nP1\t50\nP2\t60\t1\nP3\t70\n")
    with pytest.raises(ValueError, match=r"line 2 .* has 2 cells"):
        read_cells(tmp_path / "t.tsv")


def test_a_damaged_parquet_file_is_refused_and_the_process_lives(tmp_path, capfd):
    pl.DataFrame({"id": ["a", "b"], "x": [1.5, 2.5]}).write_parquet(
        tmp_path / "t.parquet", compression="uncompressed"
    )
    assert read_cells(tmp_path / "t.parquet")["x"].tolist() == ["1.5", "2.5"]
    content = (tmp_path / "t.parquet").read_bytes()
    (tmp_path / "t.parquet").write_bytes(content[:6] + b"\xff" * 40 + content[46:])
    with pytest.raises(ValueError, match="cannot be read as a Parquet table"):
        read_cells(tmp_path / "t.parquet")
    assert not capfd.readouterr().err


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no file .*gone\.csv"):
        read_cells(tmp_path / "gone.csv")


cell = st.text("ab07,;\t\"'\n é", max_size=6).map(lambda text: f"x{text}x")


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    rows=st.lists(st.lists(cell, min_size=3, max_size=3), min_size=1, max_size=5), sep=st.sampled_from(",;\t")
)
def test_quoted_text_survives_any_delimiter(tmp_path_factory, rows, sep):
    text = io.StringIO()
    csv.writer(text, delimiter=sep, quoting=csv.QUOTE_ALL).writerows([["a", "b", "c"], *rows])
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    path.write_bytes(text.getvalue().encode())
    assert read_cells(path).to_numpy().tolist() == [[" ".join(c.split()) for c in row] for row in rows]
