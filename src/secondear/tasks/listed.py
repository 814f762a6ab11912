"""The exact ABX trials that people heard, answered by a listener."""

import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from secondear.core.errors import UserError, some, suggest
from secondear.core.percepts import Percepts
from secondear.core.tables import read_table
from secondear.core.tokens import Tokens
from secondear.tasks.space import Distance, Space

ROLES = ("a", "b", "x")
KEY = "correct_answer"
ADDED = ("distance_a", "distance_b", "delta", "model_answer", "model_correct")


def read_trials(path: Path | str) -> pd.DataFrame:
    """A table with the columns a, b and x, perhaps correct_answer, and any others."""
    return read_table(path, ROLES, optional=[KEY])


def locate(trials: pd.DataFrame, tokens: Tokens, where: str = "the trials") -> np.ndarray:
    """(trials, 3): the row positions in `tokens` of A, B and X.

    A stimulus is named by its token's id, or by the end of its audio's path, with or without the
    extension. A name that fits several tokens is refused.
    """
    if missing := [role for role in ROLES if role not in trials]:
        hint = suggest(missing[0], map(str, trials.columns))
        raise UserError(f"{where}: there is no column '{missing[0]}'. {hint}")
    if trials.empty:
        raise UserError(f"{where}: there are no trials.")
    rows = defaultdict(set)
    for row, audio in enumerate(tokens["audio"]):
        path = _path(audio)
        for whole in (path, path.parent / path.stem):
            for n in range(len(whole.parts)):
                rows[whole.parts[n:]].add(row)
    ids = {name: {row} for row, name in enumerate(tokens["id"])}
    names = trials[list(ROLES)].astype(str).fillna("")
    found = {
        name: ids.get(name) or rows[tuple(part for part in _path(name).parts if part != "..")]
        for name in np.unique(names)
    }
    faults = {
        "match no token id or audio file": [name for name in found if not found[name]],
        "match several tokens; give more of the path, or the token's id": [
            name for name in found if len(found[name]) > 1
        ],
    }
    for fault, bad in faults.items():
        if bad:
            lines = some(list(trials.index[names.isin(bad).any(axis=1)]))
            raise UserError(f"{where}, line(s) {lines}: {some([*map(repr, bad)])} {fault}.")
    return names.map(lambda name: min(found[name])).to_numpy()


def answer_trials(
    trials: pd.DataFrame,
    tokens: Tokens,
    percepts: Percepts,
    distance: Distance = "angular",
    where: str = "the trials",
) -> pd.DataFrame:
    """`trials` with the listener's answers, given a percept for each row of `tokens`.

    `delta` is the distance from X to the wrong answer minus that to the right one, so it is
    positive where the listener is right. `model_correct` is 1, 0, or 0.5 for a tie.
    """
    if taken := [name for name in ADDED if name in trials]:
        raise UserError(
            f"{where}: the answers would overwrite {some(taken)}. Rename or remove them."
        )
    rows = locate(trials, tokens, where)
    key = _key(trials, where)
    to_a, to_b = Space.of(percepts, tokens, distance).from_first(rows[:, [2, 0, 1]]).T
    delta = np.where(key == "a", to_b - to_a, to_a - to_b)
    return trials.assign(
        **({} if KEY in trials else {KEY: key}),
        distance_a=to_a,
        distance_b=to_b,
        delta=delta,
        model_answer=np.select([to_a < to_b, to_b < to_a], ["a", "b"], "tie"),
        model_correct=(np.sign(delta) + 1) / 2,
    )


def _key(trials: pd.DataFrame, where: str) -> pd.Series:
    """The right answer to each trial, `a` or `b`. It is `a` where the table gives none."""
    if KEY not in trials:
        # Taking A as right beside such a column would silently flip half of the deltas.
        for name in trials.columns.difference(ROLES):
            if set(trials[name].astype(str).str.lower()) == {"a", "b"}:
                raise UserError(
                    f"{where}: the column '{name}' holds a and b. If it is the right answer, name "
                    f"it {KEY}. If not, add a column {KEY} (all `a`, if A is always right)."
                )
        return pd.Series("a", trials.index)
    given = trials[KEY].astype(str)
    key = given.str.lower().mask(given == trials["a"], "a").mask(given == trials["b"], "b")
    key = key.mask(given.isin(["a", "b"]), given)
    if lines := list(trials.index[~key.isin(["a", "b"])]):
        raise UserError(
            f"{where}, line(s) {some(lines)}: {KEY} must be a, b, or the stimulus in one of them."
        )
    return key


def _path(text: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", text).replace("\\", "/"))
