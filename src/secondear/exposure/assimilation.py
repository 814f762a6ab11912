"""How often each second-language consonant is heard as each first-language one.

The matrix is a long table: `stimulus` (second language), `response` (first language) and
`proportion`, which is above 0 and sums to 1 over each stimulus.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from secondear.core.errors import UserError, some
from secondear.core.tables import as_numbers, read_table
from secondear.exposure.vcv import spellings

_PAIR = ["stimulus", "response"]
_COUNTS = ("count", "n")
_AMOUNTS = (*_COUNTS, "proportion", "percent", "percentage")


def from_confusions(confusions: pd.DataFrame, where: str = "The assimilation") -> pd.DataFrame:
    """The matrix, from a table of `stimulus`, `response` and `count` in any unit."""
    counts = confusions.groupby(_PAIR)["count"].sum()
    totals = counts.groupby("stimulus").sum()
    if empty := totals.index[totals <= 0].tolist():
        raise UserError(
            f"{where} has no responses for {len(empty)} consonant(s): {some(empty, 40)}. "
            "Give each at least one response above 0."
        )
    return counts[counts > 0].div(totals, level="stimulus").rename("proportion").reset_index()


def read_assimilation(path: Path, stimuli: Sequence[str], responses: Sequence[str]) -> pd.DataFrame:
    """The matrix in a user's table of counts or percentages, checked against both inventories.

    A long table has the columns `stimulus`, `response`, and one of `_AMOUNTS`. A wide one has a
    row per stimulus, named in `stimulus` or else its first column, and a column per response,
    in which blank or NA means 0.
    """
    table = read_table(path, optional=_PAIR)
    cells = _long(table, path) if "response" in table else _wide(table, path)
    if len(bad := cells[~(np.isfinite(cells["count"]) & (cells["count"] >= 0))]):
        raise UserError(f"{path}, line {bad.index[0]}: an amount must be a number, 0 or more.")
    cells = respelt(cells, stimuli, responses, str(path))
    return from_confusions(cells, str(path))


def respelt(
    matrix: pd.DataFrame, stimuli: Sequence[str], responses: Sequence[str], where: str
) -> pd.DataFrame:
    """The matrix in the inventories' spelling. It must have each stimulus, and no other phone."""
    for column, known, language in (
        ("stimulus", sorted(set(stimuli)), "second"),
        ("response", sorted(set(responses)), "first"),
    ):
        given = matrix[column]
        spelt = given.map(spellings(known, given))
        if unknown := [f"'{label}'" for label in given[spelt.isna()].unique()]:
            raise UserError(
                f"{where} names {len(unknown)} unknown {column} label(s): {some(unknown, 40)}. "
                f"The {language} language's consonants are: {some(known, 60)}."
            )
        matrix = matrix.assign(**{column: spelt})
    if missing := sorted(set(stimuli) - set(matrix["stimulus"])):
        raise UserError(
            f"{where} has no row for {len(missing)} consonant(s): {some(missing, 40)}. "
            "Add one for each, or take them out of the inventory."
        )
    return matrix


def _long(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    # Only here is case ignored: a wide table's headings are phones, such as `n` and `N`.
    amounts = [name for name in table if name.lower() in _AMOUNTS]
    if "stimulus" not in table or not amounts:
        raise UserError(
            f"{path} has a `response` column, so it also needs `stimulus` and one of: "
            f"{', '.join(_AMOUNTS)}."
        )
    grouped = table[amounts[0]].str.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
    if amounts[0].lower() in _COUNTS and grouped.any():
        raise UserError(
            f"{path}, line {grouped.idxmax()}: write a count as a whole number, with no mark."
        )
    return table[_PAIR].assign(count=_amounts(table, amounts[0], path))


def _wide(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    if len(table.columns) < 2:
        raise UserError(f"{path} needs a column of stimuli, then a column for each response.")
    rows = "stimulus" if "stimulus" in table else table.columns[0]
    stimuli = pd.DataFrame({"stimulus": table[rows]})
    return pd.concat(
        stimuli.assign(response=name, count=_amounts(table, name, path).fillna(0))
        for name in table.columns.drop(rows)
    )


def _amounts(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    bare = table[[column]].copy()  # The copy keeps what the reader learnt of the decimal mark.
    bare[column] = bare[column].str.rstrip("% ")
    return as_numbers(bare, column, path)
