"""The rows of a CSV, TSV or xlsx file, under each way of reading it."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from secondear.core.text import MAX_FILE_BYTES, FileError, decode, read_bytes, too_large

Row = tuple[int, list[str]]  # A line number, and the cells that start on it.
EXCEL_ROWS = 1_048_576


class Sheet(NamedTuple):
    """A sheet of a workbook (which has no separator), or text split at one separator."""

    separator: str
    rows: Callable[[], Iterator[Row]]


def sheets(path: Path) -> list[Sheet]:
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return [Sheet("", partial(_cells, sheet, path)) for sheet in _workbook(data, path)]
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError(path, 0, "is an old or locked Excel file. Save it as .xlsx or CSV UTF-8.")
    text = decode(data, path)
    separators = ",;\t"
    if hint := re.match(r'"?sep=([^"\n ])"?\n', text):
        separators, text = hint[1], text[hint.end() - 1 :]
    data = text.encode()  # StringIO would hold four bytes to a character.
    return [Sheet(mark, partial(_fields, data, mark, path)) for mark in separators]


def _fields(data: bytes, separator: str, path: Path) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = 'A cell that holds " must be in quotes, with its own quotes doubled.'
        raise FileError(path, line, f"cannot split this row ({error}). {remedy}") from None


def _workbook(data: bytes, path: Path) -> list[Any]:
    import openpyxl

    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if size <= MAX_FILE_BYTES:
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise _damaged(path, error) from None
    raise too_large(path)


def _cells(sheet: Any, path: Path) -> Iterator[Row]:
    try:
        sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
        for line, values in enumerate(sheet.values, 1):
            if line > EXCEL_ROWS:
                raise ValueError(f"it has more than {EXCEL_ROWS:,} rows")
            yield line, ["" if value is None else str(value) for value in values]
    except Exception as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> FileError:
    return FileError(path, 0, f"cannot be read as a workbook ({error}). Save it as CSV UTF-8.")
