"""From a table to the variables of a model."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from secondear.analysis.formula import Formula, Variable, name_of
from secondear.core.errors import UserError, some, suggest
from secondear.core.tables import MISSING, as_numbers

_NUMBER = re.compile(r"[-+−]?(?=[.,]?\d)[\d.,'\s]+([eE][-+]?\d+)?\s*%?")


class UntestableError(UserError):
    """The data cannot answer the question, so there is no p-value."""


def in_order(levels: Iterable[str]) -> list[str]:
    """Levels as R sorts them: numbers by size, and words by the alphabet."""
    levels = list(levels)
    try:
        return sorted(levels, key=float)
    except ValueError:
        return sorted(levels, key=lambda level: (level.casefold(), level.swapcase()))


def model_frame(table: pd.DataFrame, formula: Formula, where: str) -> pd.DataFrame:
    """The complete rows, with a column per variable, and a `|group` column of codes per group."""
    for column in formula.columns:
        if column not in table:
            raise UserError(f"{where} has no column '{column}'. {suggest(column, map(str, table))}")
    values = {str(formula.response): _transformed(table, formula.response, where)}
    for variable in formula.predictors:
        numeric = _is_numeric(table[variable.column], variable)
        values[str(variable)] = (
            _transformed(table, variable, where) if numeric else _labels(table[variable.column])
        )
    for part in formula.random:
        labels = pd.DataFrame({str(v): _labels(table[v.column]) for v in part.group})
        codes = labels.groupby(list(labels)).ngroup()
        values[f"|{name_of(part.group)}"] = codes.mask(labels.isna().any(axis=1))
    frame = pd.DataFrame(values).dropna()
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = pd.Categorical(frame[name], in_order(frame[name].unique()))
    return frame


def _is_numeric(values: pd.Series, variable: Variable) -> bool:
    """Mostly numbers is numeric, so that a mistyped number is refused and not made a level."""
    if variable.function:
        return not variable.function.endswith("factor")
    if values.dtype == "category" or pd.api.types.is_bool_dtype(values):
        return False
    text = _text(values)
    given = text[~text.str.lower().isin(MISSING)].unique()
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in given) > len(given)


def _transformed(table: pd.DataFrame, variable: Variable, where: str) -> pd.Series:
    values = as_numbers(table, variable.column, where)
    with np.errstate(all="ignore"):
        match variable.function:
            case "":
                return values
            case "log":
                result = np.log(values)
            case "sqrt":
                result = np.sqrt(values)
            case "scale":
                result = (values - values.mean()) / values.std()
            case _:
                raise UserError(f"The response must be a number, not {variable}.")
    if len(lines := result.index[~np.isfinite(result) & values.notna()]):
        raise UserError(f"{where}: {variable} is not finite on line {some(list(lines))}.")
    return result


def _text(values: pd.Series) -> pd.Series:
    return values.astype("str").fillna("").str.strip()


def _labels(values: pd.Series) -> pd.Series:
    return _text(values).replace("", None)
