"""The results table, split into learners and baselines, with factors as text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from secondear.analysis.display import plus_minus
from secondear.analysis.findings import Findings
from secondear.analysis.variables import UntestableError
from secondear.core.errors import some

LABELS = ("listener", "seed", "train_sample", "test_sample", "replicate", "model")
# The factors that say how far a listener has come in its learning.
TIMES = ("session", "stage")


def level_text(level: object) -> str:
    """A level reads the same from YAML as from a column that blanks have turned into floats."""
    if pd.api.types.is_scalar(level) and pd.isna(level):
        return ""
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def with_text(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """`table` with these columns as text, blank if it lacks one."""
    table = table.reset_index(drop=True)
    for name in columns:
        codes, levels = pd.factorize(table.get(name, pd.Series("", table.index)))
        table[name] = pd.array([*map(level_text, levels), ""], dtype="str")[codes]
    return table


def shares(level: str) -> list[float]:
    """The parts of a ratio in percent, or none if the level is no ratio."""
    if not re.fullmatch(r"\d+(\.\d+)?(:\d+(\.\d+)?)+", level):
        return []
    parts = [float(part) for part in level.split(":")]
    return [100 * part / (sum(parts) or 1) for part in parts]


def select(factor: str, wanted: Sequence[str], present: list[str]) -> list[str]:
    """The levels that `wanted` names, all of which must be there. None wanted means all."""
    if not present:
        raise UntestableError(f"The results have no factor '{factor}'.")
    named = {
        "first": present[:1],
        "last": present[-1:],
        "mixed": [level for level in present if sum(map(bool, shares(level))) > 1],
    } | {level: [level] for level in present}
    if absent := [name for name in wanted if not named.get(name)]:
        lacking = "of two languages" if absent == ["mixed"] else some(absent)
        raise UntestableError(f"The results have no {factor} {lacking}.")
    return list(dict.fromkeys(level for name in wanted for level in named[name])) or present


@dataclass(frozen=True)
class Scores:
    learners: pd.DataFrame
    baselines: pd.DataFrame
    factors: dict[str, list[str]]

    @classmethod
    def of(cls, findings: Findings) -> "Scores":
        factors = {name: list(map(level_text, own)) for name, own in findings.factors.items()}
        rows = with_text(findings.results.dropna(subset="value"), [*factors, *LABELS])
        rows["value"] = rows["value"].astype(float)
        # A task's further metrics are tasks of their own, so that no mean mixes two.
        further = rows["metric"] != rows.groupby("task")["metric"].transform("first")
        rows["task"] = rows["task"].mask(further, rows["task"] + "_" + rows["metric"])
        learnt = rows["replicate"] != ""
        if not learnt.any():
            learnt = ~learnt
        grid = [*factors, "task"]
        if (rows[learnt].groupby(grid)["listener"].nunique() > 1).any():
            factors = {"listener": [], **factors}
        for name, listed in factors.items():
            found = [level for level in rows.loc[learnt, name].unique() if level]
            factors[name] = list(dict.fromkeys([*listed, *found]))
        return cls(rows[learnt], rows[~learnt], factors)

    @property
    def tasks(self) -> list[str]:
        return list(self.learners["task"].unique())

    @property
    def grid(self) -> list[str]:
        """The factors that belong to a model, as against those within a task."""
        counts = self.learners.groupby("model")[list(self.factors)].nunique()
        return [name for name in self.factors if counts[name].max() == 1]

    @property
    def caption(self) -> str:
        """What the cells of a table of means hold."""
        if self.learners.duplicated(["task", *self.factors]).any():
            return "Means ± 1 SE over models and test samples."
        return "Each score is from one model. Add seeds for means and errors."

    def task(self, name: str) -> pd.DataFrame:
        rows = self.learners[self.learners["task"] == name]
        if rows.empty:
            raise UntestableError(f"The results have no task '{name}'.")
        return rows

    def levels(self, rows: pd.DataFrame, factor: str) -> list[str]:
        """The levels that `rows` have, in order."""
        found = set(rows[factor]) if factor in self.factors else set()
        return [level for level in self.factors.get(factor, ()) if level in found]

    def varying(self, rows: pd.DataFrame) -> list[str]:
        return [name for name in self.factors if rows[name].nunique() > 1]

    def cells(self, rows: pd.DataFrame, factors: list[str]) -> dict[str, pd.DataFrame]:
        """The rows of each combination of levels, in order, under its name."""
        if not factors:
            return {"": rows} if len(rows) else {}
        ranks = [{level: at for at, level in enumerate(self.factors[name])} for name in factors]
        groups = sorted(
            rows.groupby(factors),
            key=lambda group: [r.get(v, -1) for r, v in zip(ranks, group[0], strict=True)],
        )
        return {" · ".join(filter(None, levels)): group for levels, group in groups}

    def conditions(self) -> dict[str, pd.DataFrame]:
        """The rows of each cell of the grid, then of each baseline."""
        cells = self.cells(self.learners, self.grid) | dict([*self.baselines.groupby("listener")])
        return {name or "learner": rows for name, rows in cells.items()}

    def main_table(self, most: int = 5) -> pd.DataFrame:
        """Mean ± SE, with a row per task and a column per condition and baseline.

        A task's own factor is shown at no more than `most` levels, closer together early on,
        and wherever a condition's levels end.
        """
        grid, conditions = self.grid, self.conditions()
        own = [name for name in self.factors if name not in grid]
        shown = {}
        for name in own:
            levels = self.factors[name]
            last = len(levels) - 1
            few = [0, 1, *(last // 2**n for n in range(most - 2))]
            shown[name] = ["", *(levels if len(levels) <= most else (levels[at] for at in few))]
            shown[name] += [end for r in conditions.values() for end in self.levels(r, name)[-1:]]
        labels = ["task", "metric", *own]
        columns = {}
        for listener, rows in conditions.items():
            for name in own:
                rows = rows[rows[name].isin(shown[name])]
            means = rows.groupby(labels, sort=False)["value"].agg(["mean", "sem"])
            texts = list(map(plus_minus, means["mean"], means["sem"]))
            columns[listener] = pd.Series(texts, means.index, dtype="str")
        table = pd.concat(columns, axis=1, sort=False).fillna("").reset_index()
        orders = {"task": self.tasks, **self.factors}
        return table.sort_values(
            ["task", *own],
            key=lambda labels: labels.map({v: at for at, v in enumerate(orders[labels.name])}),
            kind="stable",
            ignore_index=True,
        )
