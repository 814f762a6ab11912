"""Faults in an analysis that can be found before any training."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from secondear.analysis.answers import read_answers
from secondear.analysis.formula import parse_formula
from secondear.analysis.published import read_published
from secondear.analysis.scores import LABELS, level_text, select
from secondear.analysis.settings import Analysis
from secondear.analysis.study import matched
from secondear.analysis.variables import UntestableError
from secondear.core.errors import UserError, some, suggest

_RESPONSES = ("value", "error", "abx_error", "accuracy", "precision", "average_precision")
_TASK_FACTORS = ("session", "stage", "snr", "distance")


def check_analysis(
    analysis: Analysis,
    factors: dict[str, list[Any]],
    tasks: Iterable[str],
    categories: Iterable[str] = (),
) -> None:
    """Refuse, before any training, what would spoil the report afterwards.

    A listeners' file is checked against `categories`, the consonants to be learnt, if given.
    """
    read_published(analysis)
    tasks = list(tasks)
    if analysis.formula:
        formula = parse_formula(analysis.formula)
        response, *columns = formula.columns
        known = [*factors, *_TASK_FACTORS, *LABELS, "n"]
        for name, names in [(response, _RESPONSES), *((column, known) for column in columns)]:
            if name not in names:
                raise UserError(f"analysis.formula: cannot use '{name}'. {suggest(name, names)}")
        if analysis.tested is not None:
            _require_task("tested", analysis.tested, tasks, "the formula is unused")
    if ranking := analysis.ranking:
        _require_task("ranking.tasks", ranking.tasks, tasks, "nothing can be ranked")
        levels = _levels("ranking", ranking.factor, factors)
        for level in (ranking.non_native, ranking.native):
            try:
                select(ranking.factor, [level], levels)
            except UntestableError:
                raise UserError(
                    f"analysis.ranking: the grid has no {ranking.factor} {level}. Set `native` and "
                    f"`non_native` to two of {some(levels, 20)}."
                ) from None
    if analysis.comparison and analysis.comparison.tasks:
        _require_task("comparison.tasks", analysis.comparison.tasks, tasks, "the table is empty")
    if weight := analysis.learning and analysis.learning.weight:
        levels = _levels("learning.weight", weight.factor, factors)
        if len(levels) < 2 or pd.to_numeric(pd.Series(levels), errors="coerce").hasnans:
            raise UserError(
                f"analysis.learning.weight: {weight.factor} needs two levels or more, all numbers, "
                f"not {some(levels)}."
            )
    if analysis.listeners:
        if analysis.learning is None:
            raise UserError(
                "analysis.listeners is for an experiment with sessions, whose analysis has a "
                "`learning` block."
            )
        answers, _ = read_answers(analysis.listeners)
        if categories := list(categories):
            matched(answers, categories, analysis.listeners)


def _require_task(key: str, named: Sequence[str], tasks: list[str], otherwise: str) -> None:
    """A task may give several scores, whose names begin with its own."""
    if not any(name.startswith(task) for name in named for task in tasks):
        hint = suggest("".join(named[:1]), tasks)
        raise UserError(f"analysis.{key} names no task, so {otherwise}. {hint}")


def _levels(key: str, factor: str, factors: dict[str, list[Any]]) -> list[str]:
    if factor not in factors:
        raise UserError(
            f"analysis.{key}: the grid has no factor '{factor}'. {suggest(factor, factors)}"
        )
    return list(map(level_text, factors[factor]))
