"""The trials that every model and a person answered, as arrays."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from secondear.analysis.fit.columns import STIMULI, Roles, labels, scores
from secondear.analysis.fit.settings import FitSettings
from secondear.core.errors import UserError, some, suggest
from secondear.core.tables import as_numbers

MAX_LEVELS = 50  # of position and of dataset


@dataclass(frozen=True)
class Trials:
    """Arrays have a row per trial. Listeners, groups, items and contrasts are codes from 0."""

    lines: pd.Index
    score: np.ndarray
    # A column per model, each divided by its SD.
    deltas: pd.DataFrame
    # The covariates of the probit, numeric and dummy coded.
    covariates: np.ndarray
    position: np.ndarray
    listener: np.ndarray
    group: np.ndarray
    item: np.ndarray
    contrast: np.ndarray
    groups: list[str]
    # A row per code of `contrast`.
    contrasts: pd.DataFrame
    # For each pair of models, under its name in `deltas`: the model of group 0, and of group 1.
    pairs: dict[str, tuple[str, str]]
    dropped: pd.DataFrame
    notes: list[str]

    @property
    def right(self) -> np.ndarray:
        return self.score > 0


def complete_trials(
    table: pd.DataFrame, roles: Roles, models: list[str], settings: FitSettings, where: str
) -> Trials:
    """A row that lacks anything is dropped for all models, so that they meet the same trials."""
    answer = (roles.get("correct") or roles["response"])[0]
    numbers = pd.DataFrame(
        {name: as_numbers(table, name, where) for name in (*models, *roles.get("trial", ()))}
        | {answer: scores(table, roles, where)}
    )
    text = pd.DataFrame({name: labels(table[name]) for own in roles.values() for name in own})
    lacks = pd.concat(
        [numbers.isna(), text.drop(columns=[*numbers], errors="ignore") == ""], axis=1
    )
    gone = lacks.any(axis=1)
    counts = some([f"{name} ({n:,})" for name, n in lacks.sum().items() if n], 10)
    if gone.all():
        raise UserError(f"{where} has no complete row. Missing: {counts or 'every row'}.")
    reasons = [", ".join(lacks.columns[row]) for row in lacks[gone].to_numpy()]
    dropped = pd.DataFrame({"line": table.index[gone], "missing": reasons})
    notes = []
    if gone.any():
        lines = some(list(dropped["line"]))
        notes.append(f"Dropped {gone.sum():,} row(s) for all models: {lines}. Missing: {counts}.")
    numbers, text = numbers[~gone], text[~gone]

    def of(role: str) -> pd.Series:
        return text[roles[role][0]] if role in roles else pd.Series("", text.index)

    score = numbers[answer].to_numpy()
    if (score > 0).all() or not (score > 0).any():
        raise UserError(
            f"{where}: the answers are all right or all wrong, so nothing predicts them."
        )
    group, groups = pd.factorize(of("group"), sort=True)
    # Two groups may each number their listeners from 1.
    listener = _codes(of("group"), of("listener"))
    if "trial" in roles and (
        n := len(text) - _codes(listener, of("dataset"), of("trial")).max() - 1
    ):
        notes.append(
            f"{n:,} row(s) repeat a listener's trial number. Check that each row is one answer, "
            "and that no two people share a name."
        )
    names = _contrast_names(text[roles["contrast"]]) if "contrast" in roles else of("contrast")
    contrast = _codes(of("dataset"), names)
    contrasts = (
        pd.DataFrame({"dataset": of("dataset"), "contrast": names}).groupby(contrast).first()
    )
    deltas = _scaled(numbers[models], settings.flip, where)
    if roles.get("item") == STIMULI:
        item = _codes(contrast, *np.sort(text[["a", "b"]].to_numpy(), axis=1).T, text["x"])
    elif "item" in roles:
        item = _codes(contrast, *(text[name] for name in roles["item"]))
    else:
        item = _codes(contrast, *deltas.to_numpy().T)
        notes.append("With no --item, trials of a contrast with the same deltas are one item.")
    pairs = _pairs(settings.native, list(groups), where)
    matched = {name: deltas[a].where(group == 0, deltas[b]) for name, (a, b) in pairs.items()}
    factors = [_dummies(of(role).str.lower(), role, where) for role in ("position", "dataset")]
    return Trials(
        lines=text.index,
        score=(score > 0).astype(float) if settings.binary else score,
        deltas=deltas.assign(**matched),
        covariates=np.column_stack([*factors, numbers[roles.get("trial", [])].to_numpy(float)]),
        position=_codes(of("position").str.lower()),
        listener=listener,
        group=group,
        item=item,
        contrast=contrast,
        groups=list(groups),
        contrasts=contrasts if "dataset" in roles else contrasts[["contrast"]],
        pairs=pairs,
        dropped=dropped,
        notes=notes,
    )


def _codes(*columns: pd.Series | np.ndarray) -> np.ndarray:
    """Numbered in sorted order, so that the bootstrap does not depend on the order of rows."""
    keys = pd.DataFrame(dict(enumerate(map(np.asarray, columns))))
    return keys.groupby(list(keys)).ngroup().to_numpy()


def _contrast_names(columns: pd.DataFrame) -> pd.Series:
    """Both directions of a contrast get one name, from its two phones or from a label like p-b."""
    if columns.shape[1] == 2:
        return pd.Series(map("-".join, np.sort(columns.to_numpy(), axis=1)), columns.index)
    given = columns.iloc[:, 0]
    first: dict[tuple[str, ...], str] = {}
    names = {}
    for label in sorted(given.unique()):
        phones = re.findall(r"[^\s\-–_/~]+", label)
        two = len(phones) == 2 and not all(phone.isdigit() for phone in phones)
        names[label] = first.setdefault(tuple(sorted(phones)) if two else (label,), label)
    return given.map(names)


def _scaled(deltas: pd.DataFrame, flip: tuple[str, ...], where: str) -> pd.DataFrame:
    if flat := list(deltas.columns[deltas.nunique() == 1]):
        raise UserError(f"{where}: {some(flat)} has the same delta on every trial. Leave it out.")
    deltas = deltas / deltas.abs().max()  # Squares of extreme values would overflow.
    return deltas / deltas.std() * np.where(deltas.columns.isin(flip), -1, 1)


def _dummies(values: pd.Series, role: str, where: str) -> np.ndarray:
    if (count := values.nunique()) > MAX_LEVELS:
        raise UserError(
            f"{where}: the {role} has {count:,} values, and the limit is {MAX_LEVELS}. Name "
            f"another column with --{role}, or none with --{role} ''."
        )
    return pd.get_dummies(values, drop_first=True).to_numpy(float)


def _pairs(
    native: tuple[dict[str, str], ...], groups: list[str], where: str
) -> dict[str, tuple[str, str]]:
    for pair in native:
        for name in pair:
            if name not in groups:
                raise UserError(f"{where} has no group '{name}'. {suggest(name, groups)}")
        if len(pair) != 2 or len(set(pair.values())) != 2:
            raise UserError("--native takes two groups and two models: GROUP=MODEL,GROUP=MODEL.")
        if len(groups) != 2:
            raise UserError(
                f"The native-language effect compares two groups, but {where} has {some(groups)}. "
                "Leave out the others with --where 'COLUMN!=VALUE'."
            )
    return {
        ", ".join(f"{name}={pair[name]}" for name in groups): (pair[groups[0]], pair[groups[1]])
        for pair in native
    }
