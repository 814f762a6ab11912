"""An experiment's grid, as one set of settings per condition."""

from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from secondear.core.errors import UserError, suggest
from secondear.experiment.config import build, change
from secondear.experiment.schema import Experiment

MAX_RUNS = 100_000
# Every condition hears the same speech and takes the same tasks, so only these may vary.
VARIABLE = ("exposure", "pairs", "listener", "categories")
# Columns of results.csv and models.csv.
RESERVED = (
    *("task", "metric", "value", "n", "seed", "model", "replicate", "synthetic", "key"),
    *("train_sample", "test_sample", "session", "stage", "distance", "snr"),
)


@dataclass(frozen=True)
class Condition:
    factors: dict[str, Any]
    settings: Experiment


def conditions(experiment: Experiment) -> list[Condition]:
    levels = [_levels(experiment, factor) for factor in experiment.grid]
    if (runs := prod(map(len, levels)) * experiment.seeds) > MAX_RUNS:
        raise UserError(f"The grid has {runs:,} runs, past the limit of {MAX_RUNS:,}.")
    columns = [factor.rpartition(".")[2] for factor in experiment.grid]
    if len(set(columns)) < len(columns):
        raise UserError(f"grid: two factors would share a column name, among {columns}.")
    if taken := [name for name in columns if name in RESERVED]:
        raise UserError(
            f"grid: '{taken[0]}' is already a column of the results. Give the factor another name "
            "and named levels, as in `size: {small: {listener.hidden: 64}}`."
        )
    found, alone = [], experiment.model_copy(update={"grid": {}})
    for combination in product(*levels):
        factors = dict(zip(columns, (name for name, _ in combination), strict=True))
        changes = {key: value for _, level in combination for key, value in level.items()}
        where = "grid, at " + ", ".join(f"{name}={level}" for name, level in factors.items())
        found.append(Condition(factors, vary(alone, changes, where)))
    return found


def vary(experiment: Experiment, changes: dict[str, Any], where: str) -> Experiment:
    """The experiment with some dotted settings changed."""
    values = experiment.model_dump(exclude_unset=True, by_alias=True)
    # Another kind starts afresh, so it goes first, or it would wipe the other changes.
    for key in sorted(changes, key=lambda key: key.removesuffix(".kind") not in VARIABLE):
        if key.partition(".")[0] not in VARIABLE:
            raise UserError(f"{where}: only settings of {', '.join(VARIABLE)} can vary, not {key}.")
        values = change(values, key, changes[key])
    return build(values, where)


def _levels(experiment: Experiment, factor: str) -> list[tuple[Any, dict[str, Any]]]:
    """Each level's name, and the settings that it changes."""
    levels = experiment.grid[factor]
    if not levels:
        raise UserError(f"grid.{factor} has no levels.")
    if isinstance(levels, dict):
        whole = factor in VARIABLE  # Then each level is that part's settings.
        return [(name, {factor: level} if whole else level) for name, level in levels.items()]
    if factor == "listener" and not all(isinstance(level, str) for level in levels):
        raise UserError(
            "grid.listener lists kinds, as in [cae, mfcc], or names settings, as in "
            "{small: {kind: cae, hidden: 64}}."
        )
    key = factor if "." in factor else _locate(experiment, factor)
    names = [level if isinstance(level, int | float) else str(level) for level in levels]
    if len(set(names)) < len(names):
        raise UserError(f"grid.{factor} lists a level twice.")
    return [(name, {key: level}) for name, level in zip(names, levels, strict=True)]


def _locate(experiment: Experiment, factor: str) -> str:
    """The dotted key of a setting that is named by its last part alone."""
    if factor == "listener":
        return "listener.kind"
    fields = {part: type(getattr(experiment, part)).model_fields for part in VARIABLE}
    parts = [part for part in VARIABLE if factor in fields[part]]
    if len(parts) == 1:
        return f"{parts[0]}.{factor}"
    known = [f"{part}.{factor}" for part in parts] or {n for own in fields.values() for n in own}
    raise UserError(f"grid.{factor} does not name one setting. {suggest(factor, known)}")
