"""The quick parser of large tables gives what the careful one gives."""

import numpy as np
import pytest

import omidient as om
from omidient.io import lines, values


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 500)
    monkeypatch.setattr(values, "BULK_CHARACTERS", 1000)
    monkeypatch.setattr(values, "LEAST_BULK_CELLS", 1)

    def read(line, sep=",", decimal="."):
        rows = [f"G{i}{sep}gene {i}{sep}{i}{decimal}5{sep}NA" for i in range(400)]
        text = [sep.join(["id", "note", "a", "b"]), *rows[:300], line, *rows[300:]]
        (tmp_path / "t.csv").write_text("\n".join(text), encoding="utf-8")
        return om.read_omics({"x": tmp_path / "t.csv"}, orientation="features-in-rows")["x"]

    return read


@pytest.mark.parametrize(
    ("line", "note", "numbers"),
    [
        ("007,NA,1e3,-2", "NA", [1000, -2]),
        ('"007","a, b",1,', "a, b", [1, np.nan]),
        ('007,"two\nlines",n/a,"1,200"', "two lines", [np.nan, 1200]),
        ('\n,,,\n# a note,,,\n007, "x",1,2', "x", [1, 2]),
    ],
)
def test_irregular_lines_among_regular_ones(read, line, note, numbers):
    omic = read(line)
    assert omic.var.iloc[300].to_dict() == {"note": note}
    np.testing.assert_equal(omic[:, "007"].X.ravel(), numbers)
    np.testing.assert_equal(np.delete(omic.X[0], 300), np.arange(400) + 0.5)


def test_regular_lines_take_the_quick_way_with_either_decimal_mark(read, monkeypatch):
    by_cell, n_rows = values._by_cell, []

    def counted(*arguments):
        for block in by_cell(*arguments):
            n_rows.append(len(block.values))
            yield block

    monkeypatch.setattr(values, "_by_cell", counted)
    assert read("x;y;0,25;1", ";", ",").X[:, 300].tolist() == [0.25, 1]
    assert sum(n_rows) < 110


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x,y,1", "line 302 .* has 3 cells"),
        ("x,y,1\nz,y,1,2,3", "line 302 .* has 3 cells"),
        ('x,"y,z",1', "line 302 .* has 3 cells"),
        ("x,y,1,2x", "line 302, column 'b'"),
        (",y,1,2", "line 302 has no id"),
    ],
)
def test_faults_keep_their_line(read, line, message):
    with pytest.raises(ValueError, match=message):
        read(line)
