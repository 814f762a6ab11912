"""Find the columns of a table of trials, and read people's answers from them."""

from pathlib import Path

import pandas as pd

from secondear.analysis.answers import TRUTH
from secondear.analysis.fit.settings import USUAL, FitSettings
from secondear.analysis.selection import matching, select_rows
from secondear.core.errors import UserError, some, suggest
from secondear.core.tables import MISSING, as_numbers, read_table

KEY = "correct_answer"
STIMULI = ["a", "b", "x"]
MAX_MODELS = 100

Roles = dict[str, list[str]]


def load(trials: Path | str | pd.DataFrame, settings: FitSettings, where: str) -> pd.DataFrame:
    """The selected rows. The index is the line of a file, or a DataFrame's own if it is unique."""
    if isinstance(trials, pd.DataFrame):
        table = trials.rename(columns=str)
        if not table.columns.is_unique:
            raise UserError(f"Two columns of {where} have the same name. Rename one.")
        table = table if table.index.is_unique else table.reset_index(drop=True)
    else:
        names = [name for role in USUAL for name in settings.named(role) or USUAL[role]]
        names += [*settings.models, *(own.partition("=")[0].rstrip("!") for own in settings.where)]
        table = read_table(trials, optional=[KEY, *STIMULI, "synthetic", *names])
    return select_rows(table, settings.where, where)


def find_roles(table: pd.DataFrame, settings: FitSettings, where: str) -> Roles:
    """The columns of each role that has any."""
    roles = {}
    for role, usual in USUAL.items():
        if (names := settings.named(role)) is None:
            names = [name for name in usual if name in table][:1]
        for name in names:
            if name not in table:
                raise UserError(f"{where} has no column '{name}'. {suggest(name, table)}")
        roles[role] = names
    if settings.correct and settings.response:
        raise UserError("Give --correct or --response, not both.")
    roles["correct" if settings.response or not roles["correct"] else "response"] = []
    if settings.item is None and not roles["item"] and set(STIMULI) <= set(table):
        roles["item"] = STIMULI
    sided = KEY in table and set(labels(table[KEY]).str.lower()) - {""} == {"a", "b"}
    if settings.position is None and not roles["position"] and sided:
        roles["position"] = [KEY]
    needed = {"listener": "who answered", "group": "each listener's first language"}
    needed["response" if roles["response"] else "correct"] = "whether each answer was right"
    for role, what in needed.items():
        if not roles[role] and (role != "group" or settings.native):
            hint = suggest(role, table)
            raise UserError(f"{where}: name the column that says {what} with --{role}. {hint}")
    return {role: names for role, names in roles.items() if names}


def find_models(
    table: pd.DataFrame, settings: FitSettings, run: list[str], where: str
) -> list[str]:
    """The columns of deltas. `run` are those that trained listeners have just filled."""
    paired = [model for pair in settings.native for model in pair.values()]
    models = []
    for pattern in (*settings.models, *run, *paired):
        if not (found := matching(pattern, table)):
            raise UserError(f"{where} has no column '{pattern}'. {suggest(pattern, table)}")
        models += found
    if not settings.models:
        models += [name for name in table if "delta" in name.lower()]
    if not (models := list(dict.fromkeys(models))):
        raise UserError(
            f"{where} has no column with 'delta' in its name. Name each model's deltas with "
            f"--model, or give --run and --speech. The columns are {some([*table], 30)}."
        )
    if len(models) + len(settings.native) > MAX_MODELS:
        raise UserError(f"There are more models to compare than the limit of {MAX_MODELS}.")
    for name in (*settings.flip, *paired):
        if name not in models:
            raise UserError(f"'{name}' is not one of the models. {suggest(name, models)}")
    return models


def labels(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip()


def scores(table: pd.DataFrame, roles: Roles, where: str) -> pd.Series:
    """Each answer as 1 or 0, or as a grade whose sign says if it was right; NaN if missing."""
    if "response" in roles:
        return _marked(table, roles["response"][0], where)
    name = roles["correct"][0]
    words = TRUTH | {"correct": "1", "incorrect": "0", "wrong": "0"}
    text = labels(table[name]).str.lower().replace(words)
    score = as_numbers(table.assign(**{name: text}), name, where)
    low, high = score.min(), score.max()
    if not low < 0:
        odd = score.notna() & ~score.isin([0, 1])
        remedy = "Write 1 or 0, or a grade that is positive if right and negative if wrong."
    elif (odd := score == 0).any():
        remedy = (
            f"There are negative values too, so 0 could be wrong or undecided. Leave out the rows "
            f"with no answer, as with --where '{name}!=0' or --where '{name}!={low:g}'."
        )
    else:
        odd = score.abs() > 5 * min(-low, abs(high))
        remedy = "That is far past the scale's other end. Leave the cell blank if it has no answer."
    if odd.any():
        line = odd.idxmax()
        raise UserError(f"{where}, line {line}: {name} is {score[line]:g}. {remedy}")
    return score


def _marked(table: pd.DataFrame, name: str, where: str) -> pd.Series:
    if KEY not in table:
        raise UserError(f"{where}: to mark '{name}', add the right answers in a column {KEY}.")
    given, key = (labels(table[own]).str.lower() for own in (name, KEY))
    known = ~given.isin(MISSING) & ~key.isin(MISSING)
    # A response that is no choice, such as "timeout", must not count as a wrong one.
    if len(choices := sorted({*given[known], *key[known]})) > 2:
        raise UserError(
            f"{where}: {name} and {KEY} should share two values, such as a and b, but hold "
            f"{some(choices)}. Leave a cell blank if it has no answer, or give --correct."
        )
    return (given == key).astype(float).where(known)
