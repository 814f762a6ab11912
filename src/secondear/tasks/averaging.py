"""From the errors of cells to one figure, and its interval."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from secondear.core.errors import UserError
from secondear.tasks.cells import codes

Order: TypeAlias = Literal["speakers-first", "contexts-first"]
Resample: TypeAlias = Literal["speakers", "contexts"]

# X's code is -1 where it is A's own.
_UNITS = {"speakers": ["speaker", "x_speaker"], "contexts": ["context", "x_context"]}
# What each round of averaging removes. The second order is ZeroSpeech's.
_ROUNDS = {
    "speakers-first": (["direction"], _UNITS["speakers"], _UNITS["contexts"], ["contrast"]),
    "contexts-first": ([*_UNITS["contexts"], "x_speaker"], ["speaker"], ["contrast", "direction"]),
}
# With fewer, nearly every resample is the sample itself and the interval has no width.
FEWEST_UNITS = 3


def average(cells: pd.DataFrame, order: Order = "speakers-first") -> float:
    """The mean of the cells' `error`, taken one level at a time so that none outweighs another."""
    return float(_means(cells, codes(cells, []), order)[0])


def averages(cells: pd.DataFrame, per: list[str], order: Order = "speakers-first") -> pd.DataFrame:
    """`error`, `cells` and `triplets` for each combination of the columns `per`."""
    part = codes(cells, per)
    error = _means(cells, part, order)
    table = cells[per].iloc[_one_of_each(part)].reset_index(drop=True)
    triplets = cells["triplets"].groupby(part).sum().to_numpy()
    return table.assign(error=error, cells=np.bincount(part), triplets=triplets)


def interval(
    cells: pd.DataFrame, order: Order, resample: Resample, draws: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The 95% percentile interval of `average`. A speaker is drawn for both roles at once."""
    units = np.unique(cells[_UNITS[resample]])
    units = units[units >= 0]
    if len(units) < FEWEST_UNITS:
        raise UserError(
            f"An interval over {resample} needs at least {FEWEST_UNITS} of them, and the cells "
            f"have {len(units)}. Resample the other unit, or ask for no interval."
        )
    rounds = [
        (removed.filter(_UNITS[resample]).to_numpy(np.int64).T, into)
        for removed, into in _rounds(cells, codes(cells, []), order)
    ]
    means = []
    times = np.ones(units.max() + 2)  # The last entry serves the code -1.
    for _ in range(draws):
        times[units] = rng.multinomial(len(units), np.full(len(units), 1 / len(units)))
        error, present = cells["error"].to_numpy(), np.ones(len(cells), bool)
        for removed, into in rounds:
            weight = times[removed].prod(axis=0) * present
            total = np.bincount(into, weight)
            error, present = np.bincount(into, error * weight) / total.clip(min=1), total > 0
        means.extend(error[present])
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def _means(cells: pd.DataFrame, part: np.ndarray, order: Order) -> np.ndarray:
    error = cells["error"].to_numpy()
    for _, into in _rounds(cells, part, order):
        error = np.bincount(into, error) / np.bincount(into)
    return error


def _rounds(
    cells: pd.DataFrame, part: np.ndarray, order: Order
) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """Per round: the columns that it removes, and the row of the next round that each row joins."""
    keys = cells[[name for names in _ROUNDS[order] for name in names]].assign(part=part)
    for names in _ROUNDS[order]:
        rest = keys.drop(columns=names)
        into = codes(rest, list(rest))
        yield keys[names], into
        keys = rest.iloc[_one_of_each(into)]


def _one_of_each(code: np.ndarray) -> np.ndarray:
    rows = np.empty(code.max(initial=-1) + 1, np.int64)
    rows[code] = np.arange(len(code))
    return rows
