"""Choose a table's rows by their text."""

import re
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase

import pandas as pd

from secondear.core.errors import UserError, suggest


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The name itself, or failing that those that fit it with `*` standing for any text."""
    names, pattern = list(names), unicodedata.normalize("NFC", pattern)
    if pattern in names:
        return [pattern]
    stars_only = re.sub(r"([\[?])", r"[\1]", pattern)  # Both occur in phone labels.
    return [name for name in names if fnmatchcase(name, stars_only)]


def select_rows(table: pd.DataFrame, conditions: Iterable[str], where: str) -> pd.DataFrame:
    """The rows that meet every condition, `COLUMN=VALUE` or `COLUMN!=VALUE`."""
    for condition in conditions:
        name, equals, value = condition.partition("=")
        column, value = name.removesuffix("!").strip(), value.strip()
        if not equals:
            raise UserError(f"Write a condition as COLUMN=VALUE, not '{condition}'.")
        if column not in table:
            raise UserError(f"{where} has no column '{column}'. {suggest(column, table)}")
        text = table[column].astype("str").fillna("")
        if not (found := matching(value, text.unique())):
            hint = suggest(value, text.unique())
            raise UserError(f"No row of {where} has {column}={value}. {hint}")
        table = table[text.isin(found) != name.endswith("!")]
        if table.empty:
            raise UserError(f"No row of {where} has {condition}.")
    return table
