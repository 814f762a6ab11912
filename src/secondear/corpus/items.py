"""ZeroSpeech item files: a header, then a line to each item, with fields parted by spaces."""

import unicodedata
from pathlib import Path

import pandas as pd

from secondear.core.errors import some
from secondear.core.tables import MAX_COLUMNS, as_numbers
from secondear.core.text import FileError, read_text

NEEDED = ("file", "onset", "offset")


def read_items(path: Path | str) -> pd.DataFrame:
    """The items, indexed by line number. Onset and offset are seconds; the rest is text.

    Columns keep the header's names (`#phone`, `prev-phone`), except that `#file` is `file`.
    """
    path = Path(path)
    lines = enumerate(unicodedata.normalize("NFC", read_text(path)).split("\n"), 1)
    rows = {line: fields for line, text in lines if (fields := text.split())}
    first = next(iter(rows), 0)
    names = [_name(field) for field in rows.pop(first, [])]
    if missing := [name for name in NEEDED if name not in names]:
        example = "#file onset offset #phone prev-phone next-phone speaker"
        raise FileError(path, first, f"the header lacks {some(missing)}. An example: {example}")
    if len(set(names)) < len(names) or len(names) > MAX_COLUMNS:
        raise FileError(path, first, f"the header needs different names, {MAX_COLUMNS:,} at most.")
    if not rows:
        raise FileError(path, first, "there is a header, but no items below it.")
    if ragged := [line for line, fields in rows.items() if len(fields) != len(names)]:
        message = f"each item needs the header's {len(names)} fields. See lines {some(ragged)}."
        raise FileError(path, ragged[0], message)
    items = pd.DataFrame(list(rows.values()), index=list(rows), columns=names, dtype="str")
    items = items.assign(**{name: as_numbers(items, name, path) for name in ("onset", "offset")})
    if wrong := list(items.index[~(items.onset.ge(0) & items.offset.ge(items.onset))]):
        message = f"times must be seconds with 0 <= onset <= offset. See lines {some(wrong)}."
        raise FileError(path, wrong[0], message)
    return items


def _name(field: str) -> str:
    plain = field.lower().removeprefix("#")
    return plain if plain in NEEDED else field
