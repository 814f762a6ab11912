import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from secondear.core import sheets, text
from secondear.core.errors import UserError
from secondear.core.tables import as_numbers, read_table, write_table

PLAIN = "word,rt\nNA,1.5\nlã,-2\n"


def saved(tmp_path, content, encoding="utf-8"):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode(encoding))
    return path


@pytest.mark.parametrize("required", [(), ("word", "rt")])
@pytest.mark.parametrize(
    ("content", "encoding", "lines"),
    [
        (PLAIN, "utf-8", [2, 3]),
        (PLAIN.replace("\n", "\r"), "utf-8", [2, 3]),
        (PLAIN.replace(",", "\t"), "utf-16", [2, 3]),
        ("word;rt\r\nNA;1,5\r\nla\u0303;−2,0\r\n;\r\n", "utf-8-sig", [2, 3]),
        ('"word";"rt"\n"NA";"1,5"\n"lã";"-2"', "utf-8", [2, 3]),
        ("sep=|\nword|rt\nNA|1.5\nlã|-2\n", "utf-8", [3, 4]),
        ("Results,\n,\nword, RT ,\n NA , 15e-1,\n\nlã,-2,\n", "utf-8", [4, 6]),
        ("# Exported: today, at noon\n" + PLAIN, "utf-8", [3, 4]),
    ],
)
def test_reads_the_same_table_however_it_was_saved(tmp_path, content, encoding, lines, required):
    table = read_table(saved(tmp_path, content, encoding), required, numbers=["rt"])
    assert table.to_dict("list") == {"word": ["NA", "lã"], "rt": [1.5, -2.0]}
    assert list(table.index) == lines


def test_finds_the_table_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet()
    for row in [[], [None, "Word", "rt"], [None, "NA", 1.5], [None, 7, None]]:
        sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    table = read_table(tmp_path / "table.xlsx", ["word"])
    assert table.to_dict("index") == {3: {"word": "NA", "rt": "1.5"}, 4: {"word": "7", "rt": ""}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        ("word,rt\n", "no rows"),
        ("wrod,rt\na,1\n", "no column named word"),
        ("word,rt,rt\na,1,2\n", "two columns are named rt"),
        ("word,rt\na,1,5\n", "line 2: more cells"),
        ('word,rt\na,1\n"b,2\nc,3\n', "line 3: cannot split"),
        ("word,rt\na,1\nb,#DIV/0!\n", "line 3: rt is '#DIV/0!'"),
        ("word,rt\na,inf\n", "not a number"),
        ("word,rt\na,1e999\n", "not a number"),
        ('word,rt\na,"1,234"\nb,987\n', "thousands"),
        ("word;rt\na;1.234\nb;987,5\n", "line 2.*thousands"),
        ("word;rt\na;1.234\nb;987\n", "line 2.*thousands"),
        ("word,rt\na,1\nb,2\nTotal,3\n", "line 4.*totals"),
        ("word,rt" + ",x" * 6000 + "\na,1\n", "limit of 5,000 columns"),
    ],
)
def test_refuses_what_it_cannot_be_sure_of(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read_table(saved(tmp_path, content), ["word"], ["rt"])


def test_refuses_a_legacy_encoding_and_an_oversized_file(tmp_path):
    with pytest.raises(UserError, match=r"line 3.*UTF-8"):
        read_table(saved(tmp_path, PLAIN, "latin-1"))
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(text.MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="limit"):
        read_table(tmp_path / "big.csv")


def test_refuses_a_small_file_that_would_grow_too_large(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="limit of 100,000,000 cells"):
        read_table(saved(tmp_path, "word" + ",x" * 4000 + "\n" * 30_000))
    monkeypatch.setattr(sheets, "MAX_FILE_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", " " * 10_001)
    with pytest.raises(UserError, match="holds more than the limit"):
        read_table(tmp_path / "book.xlsx")


def test_missing_numbers_and_row_names(tmp_path):
    table = read_table(saved(tmp_path, ";x\np;NA\nt;\nk;1,234\n"))
    assert list(table[""]) == ["p", "t", "k"]
    np.testing.assert_array_equal(as_numbers(table, "x", "here"), [np.nan, np.nan, 1.234])


def test_writes_no_formula_and_keeps_numbers(tmp_path):
    labels = ["=1+1", "@U", "-2+3", "'=x", "-1.5", "ɹ", "@", None]
    table = pd.DataFrame({"label": labels, "=y": -np.arange(8) / 3})
    write_table(table, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    seen = pd.read_csv(tmp_path / "out.csv")
    assert list(seen) == ["label", "'=y"]
    assert list(seen.label[:7]) == ["'=1+1", "'@U", "'-2+3", "''=x", "-1.5", "ɹ", "@"]
    back = read_table(tmp_path / "out.csv", numbers=["=y"])
    assert back.to_dict("list") == table.fillna("").to_dict("list")
    write_table(table, stream := io.StringIO())
    assert stream.getvalue().startswith("label,")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("=+-@'\",;\t\n #1aɹ", max_size=5).map(str.strip), min_size=1, max_size=5))
def test_any_text_comes_back_unchanged(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_table(pd.DataFrame({"text": cells, "n": 1}), path)
    assert list(read_table(path).text) == cells
    with path.open(encoding="utf-8-sig", newline="") as file:
        for cell, _ in csv.reader(file):
            assert len(cell) < 2 or cell[0] not in "=+-@" or cell[1:].isdigit()
