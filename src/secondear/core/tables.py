"""Tables as people save them, and as R and Excel can open them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from secondear.core.errors import UserError, some
from secondear.core.sheets import Row, Sheet, sheets
from secondear.core.text import FileError

MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
HEADER_WITHIN = 30  # rows

NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
MISSING = ("", "na", "n/a", "#n/a", "nan")
# A spreadsheet would compute such a cell, so it is written after an apostrophe. Text that has
# apostrophes there already gets one more, which lets reading undo exactly what writing did.
FORMULA = r"['\s]*[=+\-@][\s\S]"


def read_table(
    path: Path | str,
    required: Sequence[str] = (),
    numbers: Sequence[str] = (),
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """A CSV, TSV or xlsx file as trimmed NFC text, indexed by line number; a blank is "".

    The columns named in the arguments are found whatever their case and spacing, or under one
    of their `aliases`. Those in `numbers` become floats. Other names stay as written, and an
    unnamed first column (the row names that R and pandas write) is named "".
    """
    path = Path(path)
    known = {_loose(name): name for name in (*optional, *numbers, *required)}
    known |= {_loose(alias): name for alias, name in (aliases or {}).items()}
    headers = [(sheet, row) for sheet in sheets(path) if (row := _header(sheet, known, required))]
    if not headers:
        raise FileError(path, 0, "holds no table. It needs a row of column names, then data.")

    def fit(found: tuple[Sheet, Row]) -> tuple[int, int]:
        sheet, (_, cells) = found
        width = len(cells) if sheet.separator else min(sum(map(bool, cells)), 2)
        # The right separator gives the most columns; the right sheet is the first with a table.
        return len(set(required) & set(cells)), width

    sheet, (line, names) = max(headers, key=fit)
    if missing := [name for name in required if name not in names]:
        found = some([repr(name[:40]) for name in names if name], 20)
        raise FileError(path, line, f"no column named {some(missing)}. The columns are {found}.")
    table = _named(_body(sheet, line, len(names), path), names, line, path)
    table.attrs["separator"] = sheet.separator
    _refuse_totals(table, path)
    for name in numbers:
        if name in table:
            table[name] = as_numbers(table, name, path)
    return table


def as_numbers(table: pd.DataFrame, column: str, where: Path | str) -> pd.Series:
    """A column as finite floats. Blank, NA and NaN are missing; a comma may be the decimal mark."""
    values, faults = parse_numbers(table, column)
    if len(faults):
        more = f" So it is on lines {some(list(faults.index[1:]))}." if len(faults) > 1 else ""
        raise UserError(f"{where}, line {faults.index[0]}: {faults.iloc[0]}{more}")
    return values


def parse_numbers(table: pd.DataFrame, column: str) -> tuple[pd.Series, pd.Series]:
    """A column as floats, and a message for each row that does not hold one plain number."""
    given = table[column]
    if pd.api.types.is_numeric_dtype(given):
        values = given.astype(float)
        bad, unclear = np.isinf(values), np.zeros(len(given), bool)
    else:
        text = given.astype("str").fillna("")
        if not text.str.isascii().all():  # Normalising is slow, and seldom needed.
            text = text.str.normalize("NFKC").str.replace("−", "-")
        plain = text.str.strip().str.replace(",", ".")
        values = plain.where(plain.str.fullmatch(NUMBER)).astype(float)
        bad = ~np.isfinite(values) & ~plain.str.lower().isin(MISSING)
        unclear = _may_be_thousands(text.where(~bad, ""), table.attrs.get("separator", ","))
    shown = given[bad | unclear].map(lambda cell: f"{column} is {cell!r:.40}, ").astype("str")
    reasons = np.where(
        bad[bad | unclear],
        "which is not a number.",
        "whose mark could group thousands or start decimals. Use a decimal point, and no groups.",
    )
    return values.mask(bad | unclear), shown + reasons


def write_table(table: pd.DataFrame, target: Path | str | TextIO) -> None:
    """Write UTF-8 CSV, without the index, in which no cell is a formula.

    A file with letters beyond ASCII starts with a byte-order mark, without which Excel would
    garble them. A stream never gets one.
    """
    safe = table.rename(columns=str)
    plain = all(name.isascii() for name in safe)
    for position, kind in enumerate(table.dtypes):
        if kind.kind not in "biufmM":
            text = table.iloc[:, position].astype("str")
            safe.isetitem(position, _escaped(text).array)
            plain = plain and text.dropna().str.isascii().all()
    safe.columns = pd.Index(_escaped(pd.Series(safe.columns, dtype="str")))
    if not isinstance(target, Path | str):
        safe.to_csv(target, index=False, lineterminator="\n")
        return
    try:
        with Path(target).open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
            safe.to_csv(file, index=False, lineterminator="\n")
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror}.") from None


def _escaped(text: pd.Series) -> pd.Series:
    text = text.str.replace(r"\r\n?", "\n", regex=True)  # A bare return would start a new row.
    return text.mask(text.str.match(FORMULA) & ~text.str.fullmatch(NUMBER), "'" + text)


def _cleaned(cells: Iterable[str]) -> list[str]:
    cells = list(cells)
    clean = {cell: unicodedata.normalize("NFC", cell).strip() for cell in set(cells)}
    for cell, text in clean.items():
        if text.startswith("'") and re.match(FORMULA, text):
            clean[cell] = text[1:]
    return [clean[cell] for cell in cells]


def _loose(name: str) -> str:
    return re.sub(r"[\s_.()\[\]-]", "", unicodedata.normalize("NFKC", name).casefold())


def _header(sheet: Sheet, known: dict[str, str], required: Sequence[str]) -> Row | None:
    """The first row with the required names, or else the first that is not a title."""
    rows: list[Row] = []
    with suppress(FileError):  # The wrong separator trips on quotes; the right one does so again.
        for line, cells in islice(sheet.rows(), HEADER_WITHIN):
            rows.append((line, _renamed(_cleaned(cells[: MAX_COLUMNS + 1]), known)))
    filled = [sum(map(bool, cells)) for _, cells in rows]
    untitled = [
        row
        for row, count, below in zip(rows, filled, [*filled[1:], 1], strict=False)
        if count and not row[1][0].startswith("# ") and (below or count > 1 or max(filled) == 1)
    ]
    complete = [row for row in rows if required and set(required) <= set(row[1])]
    return next(iter(complete + untitled), None)


def _renamed(names: list[str], known: dict[str, str]) -> list[str]:
    exact, taken = set(known.values()), set(names)
    meant = [name if name in exact else known.get(_loose(name), name) for name in names]
    return [old if new in taken else new for old, new in zip(names, meant, strict=True)]


def _body(sheet: Sheet, header: int, width: int, path: Path) -> pd.DataFrame:
    if width > MAX_COLUMNS:
        raise FileError(path, header, f"more than the limit of {MAX_COLUMNS:,} columns.")

    def rows() -> Iterator[Row]:
        count = 0
        for line, cells in sheet.rows():
            if (count := count + max(width, len(cells))) > MAX_CELLS:
                raise FileError(path, line, f"more than the limit of {MAX_CELLS:,} cells.")
            if line <= header or not "".join(cells).strip():
                continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise FileError(
                        path,
                        line,
                        f"more cells than the {width} column names on line {header}. Name every "
                        "column, and put quotes round a cell that holds the separator.",
                    )
                cells = cells[:width] + [""] * (width - len(cells))
            yield line, cells

    parts, remaining = [], rows()
    while batch := list(islice(remaining, 500_000 // width)):
        lines, cells = zip(*batch, strict=True)
        columns = dict(enumerate(map(_cleaned, zip(*cells, strict=True))))
        parts.append(pd.DataFrame(columns, index=list(lines), dtype="str"))
    if not parts:
        raise FileError(path, header, "there are column names, but no rows below them.")
    return pd.concat(parts)


def _named(body: pd.DataFrame, names: list[str], line: int, path: Path) -> pd.DataFrame:
    used = [column for column, name in enumerate(names) if name or body[column].ne("").any()]
    if unnamed := [column + 1 for column in used[1:] if not names[column]]:
        remedy = "Give every column its name, in one row."
        raise FileError(path, line, f"column {some(unnamed)} has no name. {remedy}")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise FileError(path, line, f"two columns are named {some(twice)}. Rename one.")
    return body[used].set_axis([names[column] for column in used], axis="columns")


def _refuse_totals(table: pd.DataFrame, path: Path) -> None:
    if len(table) < 3 or not re.fullmatch(r"(?i)(grand )?(totals?|sum):?", table.iloc[-1, 0]):
        return
    for name in table.columns[1:]:
        values, _ = parse_numbers(table, name)
        if values.iloc[-1] and np.isclose(values.iloc[:-1].sum(), values.iloc[-1]):
            raise FileError(path, table.index[-1], "this is a row of totals. Remove it.")


def _may_be_thousands(text: pd.Series, separator: str) -> pd.Series:
    """The cells like 1,234 whose column does not settle what the mark means."""
    commas, points = text.str.contains(",", regex=False), text.str.contains(".", regex=False)
    grouped = text.str.fullmatch(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
    if commas.any() and points.any():
        return grouped & (commas if (points & ~grouped).any() or separator != ";" else points)
    if separator == ";":  # Semicolons come from places that write decimal commas.
        hundreds = text.str.fullmatch(r"[+-]?[0-9]{3}").any()
        return points & (hundreds and grouped[points].all())
    return commas & grouped[commas].all()
