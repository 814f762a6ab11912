"""Read people's answers in an identification experiment, trial by trial or summarised."""

from pathlib import Path

import numpy as np
import pandas as pd

from secondear.core.errors import UserError, some
from secondear.core.tables import MISSING, as_numbers, read_table

MAX_LISTENERS = 2000
TESTS = ("pre", "mid", "post")

_COLUMNS = ("listener", "phase", "stimulus", "response", "count", "correct", "n", "accuracy")
_ALIASES = {
    "participant": "listener",
    "subject": "listener",
    "consonant": "stimulus",
    "accuracy %": "accuracy",
}
TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def read_answers(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """The answers, and notes on how they were read. The index is the line.

    Columns: listener, phase (`test` or `training`), session (a number as text, or one of TESTS),
    stimulus (blank for an overall score), response if the file has it, and `right` out of `n`.
    """
    table = read_table(path, ["session"], optional=_COLUMNS, aliases=_ALIASES)
    notes = []
    if unused := [name for name in table if name and name not in ("session", *_COLUMNS)]:
        notes.append(f"{path.name}: all rows are pooled, whatever their {some(unused, 10)}.")
    answers = _occasions(table, path)
    for name in ("listener", "stimulus"):
        answers[name] = table.get(name, "")
    if "listener" in table:
        _refuse(table, "listener", table["listener"] == "", path, "Name every row's listener.")
    if (count := answers["listener"].nunique()) > MAX_LISTENERS:
        raise UserError(f"{path} has {count:,} listeners; the limit is {MAX_LISTENERS:,}.")
    answers = answers.join(_scores(table, path))
    if len(lines := answers.index[answers[["right", "n"]].isna().any(axis=1)]):
        notes.append(
            f"{path.name}: left out {len(lines):,} line(s) with no score: {some([*lines])}."
        )
    answers = answers.drop(lines).query("n > 0")
    if answers.empty:
        raise UserError(f"{path} has no scores.")
    return answers, notes


def _occasions(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    session = table["session"].str.lower().str.replace(r"[-_ ]?test$|\.0+$", "", regex=True)
    session = session.str.replace(r"^0+(?=[0-9])", "", regex=True).replace("0", "pre")
    named = session.isin(TESTS)
    known = named | session.str.fullmatch(r"[0-9]{1,6}")
    _refuse(table, "session", ~known, path, "Write a whole number, or pre, mid or post.")
    if "phase" in table:
        phase = table["phase"].str.lower().replace("train", "training")
        wrong = ~phase.isin(["test", "training"]) | (named & (phase != "test"))
        _refuse(table, "phase", wrong, path, "Write test or training; 0, pre, mid, post are tests.")
        return pd.DataFrame({"phase": phase, "session": session})
    numbers = set(session[~named].astype(int))
    if numbers != set(range(1, len(numbers) + 1)):
        raise UserError(
            f"{path} has sessions {some(sorted(numbers))}, which could be tests or training. Add "
            "a column 'phase' that says test or training, or name the tests pre, mid and post."
        )
    return pd.DataFrame({"phase": np.where(named, "test", "training"), "session": session})


def _scores(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    sizes = [name for name in ("count", "n") if name in table]
    n = as_numbers(table, sizes[0], path) if sizes else pd.Series(1.0, table.index)
    if sizes:
        _refuse(table, sizes[0], n < 0, path, "It cannot be negative.")
    if "response" in table:
        blank = table.get("stimulus", pd.Series("", table.index)) == ""
        _refuse(table, "response", blank, path, "A response needs a stimulus beside it.")
        # Whether it is right is settled once the labels are matched to the inventory.
        given = ~table["response"].isin(["", "NA"])
        return pd.DataFrame({"response": table["response"], "right": n.where(given), "n": n})
    if "correct" in table:
        table = table.assign(correct=table["correct"].str.lower().replace(TRUTH))
        right = as_numbers(table, "correct", path)
        remedy = "Write 1 or 0 for a trial, or a count with its total in a column 'n'."
        _refuse(table, "correct", (right < 0) | (right > n), path, remedy)
        return pd.DataFrame({"right": right, "n": n})
    if "accuracy" not in table:
        raise UserError(
            f"{path} needs a column 'response', 'correct' or 'accuracy'. It has {some([*table])}."
        )
    marked = table["accuracy"].str.endswith("%")
    table = table.assign(accuracy=table["accuracy"].str.removesuffix("%"))
    percent = as_numbers(table, "accuracy", path)
    _refuse(table, "accuracy", (percent < 0) | (percent > 100), path, "Write a percentage.")
    if percent.max() <= 1 and not marked[~table["accuracy"].str.lower().isin(MISSING)].all():
        raise UserError(
            f"{path}: no accuracy is above 1. Write percentages, or name the column 'correct' if "
            "it holds proportions or 0 and 1."
        )
    return pd.DataFrame({"right": n * percent / 100, "n": n})


def _refuse(table: pd.DataFrame, column: str, wrong: pd.Series, path: Path, remedy: str) -> None:
    if wrong.any():
        line = wrong.idxmax()
        raise UserError(
            f"{path}, line {line}: {column} is {table.loc[line, column]!r:.40}. {remedy}"
        )
