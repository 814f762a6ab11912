"""ABX on anyone's features: a table of items, and a file of frames or one embedding for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from secondear.core.errors import NoTrialsError, UserError, some, suggest
from secondear.core.keys import generator
from secondear.core.sequences import Sequences
from secondear.core.settings import Settings, validate
from secondear.tasks.averaging import Order, Resample, average, averages, interval
from secondear.tasks.cells import Groups, cells_across, cells_within
from secondear.tasks.feature_files import Pooling, pooled, read_features
from secondear.tasks.space import Distance, Space

Features: TypeAlias = Path | str | np.ndarray | Sequences | Sequence[np.ndarray]


class AbxOptions(Settings):
    distance: Distance = "angular"
    pooling: Pooling = "dtw"
    # Frame i of a file is centred at first_centre + i / frequency s; by default, half a frame in.
    frequency: PositiveFloat = 100
    first_centre: float | None = None
    max_group: int | None = Field(None, ge=1)
    x_speakers: int | None = Field(None, ge=1)
    order: Order = "speakers-first"
    # The BY or ACROSS column that names speakers. The others are contexts.
    speaker: str = "speaker"
    bootstrap: int = Field(0, ge=0, le=100_000)
    resample: Resample = "speakers"
    seed: int = 0


@dataclass(frozen=True)
class AbxResult:
    """`error` and its 95% `interval` are in percent."""

    error: float
    triplets: int
    interval: tuple[float, float] | None
    notes: list[str]
    # Scored cells whose a, b and x are rows of `_labels`, in which ON is the first column.
    _scored: pd.DataFrame = field(repr=False)
    _labels: pd.DataFrame = field(repr=False)
    _across: list[str] = field(repr=False)
    _order: Order = field(repr=False)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row per cell: its labels, error and triplets."""
        on, *rest = self._labels
        parts = [("a", [on], "_a"), ("b", [on], "_b"), ("a", rest, ""), ("x", self._across, "_x")]
        labels = [self._named(self._scored[role], names, end) for role, names, end in parts]
        return pd.concat([*labels, self._scored[["error", "triplets"]]], axis=1)

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """A row per pair of ON values: its error, cells and triplets."""
        one = self._scored.drop_duplicates("contrast").sort_values("contrast")
        sides = np.where(one["direction"], (one["b"], one["a"]), (one["a"], one["b"]))
        names = [self._named(sides[n], self._labels.columns[:1], f"_{n + 1}") for n in (0, 1)]
        errors = averages(self._scored, ["contrast"], self._order).drop(columns="contrast")
        return pd.concat([*names, errors], axis=1)

    def _named(self, rows: pd.Series | np.ndarray, names: Sequence[str], end: str) -> pd.DataFrame:
        return self._labels[names].iloc[rows].add_suffix(end).reset_index(drop=True)


def score_abx(
    items: pd.DataFrame,
    features: Features,
    on: str,
    by: str | Sequence[str] = (),
    across: str | Sequence[str] = (),
    **options: object,
) -> AbxResult:
    """The ABX error of `features`, with any of `AbxOptions` as keywords.

    `features` is a folder of `<file>.npy`, for items with `file`, `onset` and `offset`; or an array
    of (items, dimensions); or an array of (frames, dimensions) for each item.
    """
    settings = validate(AbxOptions, options, "abx")
    on, by, across = _conditions(items, on, by, across)
    named = "speaker" in settings.model_fields_set
    speaker = _column(items, settings.speaker) if named else settings.speaker
    if named and speaker not in (*by, *across):
        raise UserError(f"The speaker column '{speaker}' must also be a BY or ACROSS column.")
    if settings.bootstrap and settings.bootstrap < 100:
        raise UserError("A 95% interval needs at least 100 bootstrap samples.")
    space, notes = _space(items, features, settings)
    if len(by) > 1 and not across and speaker not in by:
        notes.append("No BY column is named as the speaker, so all are averaged as one context.")

    rng = generator("abx", settings.seed)
    groups = Groups.of(items, on, by, across, rng, speaker=speaker, largest=settings.max_group)
    cells = cells_across(groups, rng, settings.x_speakers) if across else cells_within(groups)
    if cells.empty:
        need = f"another {' and '.join(across)} for X" if across else "a second item of one for X"
        raise NoTrialsError(
            f"No triplets, so no score. The {len(items):,} items have {items[on].nunique():,} "
            f"value(s) of {on}, in {len(groups.table):,} group(s) of at most "
            f"{groups['size'].max()}. A triplet needs two values of {on}"
            + (f" with the same {', '.join([*by, *across])}" if by or across else "")
            + f", and {need}."
        )
    cells = space.score(groups, cells)
    bounds = None
    if settings.bootstrap:
        bounds = interval(cells, settings.order, settings.resample, settings.bootstrap, rng)

    # As categories, a million cells' labels cost no more than their codes.
    labels = items[[on, *by, *across]].astype("category")
    error, total = average(cells, settings.order), int(cells["triplets"].sum())
    cells = cells.assign(**{role: groups.first(cells[role]) for role in "abx"})
    return AbxResult(error, total, bounds, notes, cells, labels, across, settings.order)


def _conditions(
    items: pd.DataFrame, on: str, by: str | Sequence[str], across: str | Sequence[str]
) -> tuple[str, list[str], list[str]]:
    on = _column(items, on)
    by, across = (
        [_column(items, name) for name in ([names] if isinstance(names, str) else names)]
        for names in (by, across)
    )
    names = [on, *by, *across]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"'{twice[0]}' is given twice. A column is either ON, BY or ACROSS.")
    if items.empty:
        raise UserError("There are no items.")
    for name in names:
        if (blank := items[name].isna() | items[name].isin([""])).any():
            raise UserError(f"'{name}' is blank in the items' line(s) {some(items.index[blank])}.")
    return on, by, across


def _column(items: pd.DataFrame, name: str) -> str:
    """The column of this name. A leading # starts a comment in a shell, so it may be left off."""
    for spelling in (name, f"#{name}", name.removeprefix("#")):
        if spelling in items:
            return spelling
    raise UserError(f"The items have no column '{name}'. {suggest(name, map(str, items.columns))}")


def _space(
    items: pd.DataFrame, features: Features, settings: AbxOptions
) -> tuple[Space, list[str]]:
    notes: list[str] = []
    if isinstance(features, Path | str):
        centre = (
            0.5 / settings.frequency if settings.first_centre is None else settings.first_centre
        )
        data, starts, lengths, names, notes = read_features(
            items, Path(features), settings.frequency, centre
        )
    else:
        if len(features) != len(items):
            raise UserError(f"There are features for {len(features):,} of {len(items):,} items.")
        ragged, names = _as_sequences(features), "item " + items.index.to_series().astype(str)
        data, starts, lengths = ragged.data, ragged.offsets[:-1], ragged.lengths
    if settings.pooling != "dtw":
        data = pooled(data, starts, lengths, settings.pooling)
        starts, lengths = np.arange(len(data)), lengths.clip(max=1)
    if settings.distance == "angular" and data.shape[1] == 1:
        notes.append("In one dimension the angular distance sees only signs. Try euclidean.")
    return Space.of_spans(data, starts, lengths, names, settings.distance), notes


def _as_sequences(features: np.ndarray | Sequences | Sequence[np.ndarray]) -> Sequences:
    if isinstance(features, Sequences):
        return features
    try:
        if isinstance(features, np.ndarray | pd.DataFrame) and features.ndim <= 2:
            vectors = np.asarray(features, np.float32).reshape(len(features), -1)
            return Sequences(vectors, np.arange(len(vectors) + 1))
        found = Sequences.of(np.atleast_2d(np.asarray(part, np.float32)) for part in features)
    except ValueError as error:
        raise UserError(f"Features must be numbers, with equal dimensions: {error}") from None
    if found.data.ndim != 2:
        raise UserError("Each item's features must be (frames, dimensions), or one vector.")
    return found
