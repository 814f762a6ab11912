"""One table of conditions by tasks, with the best of each column."""

import pandas as pd

from secondear.analysis.display import Summary, plus_minus
from secondear.analysis.page import Page
from secondear.analysis.scores import Scores, select
from secondear.analysis.settings import Comparison
from secondear.analysis.variables import UntestableError


def add_comparison(page: Page, scores: Scores, settings: Comparison) -> Summary | None:
    """Add the table, and return it unless it is empty."""
    columns, notes = compare(scores, settings)
    heading = " · ".join(scores.grid) or "listener"
    if not columns:
        page.add("Comparison", "", "Not shown.", *notes)
        return None
    listed = [*scores.conditions()]
    numbers = pd.concat(columns, axis=1).reindex(listed).dropna(how="all")
    shown = pd.DataFrame(index=numbers.index)
    for name, own in columns.items():
        # A star on every row would say nothing.
        best = (own["rank"] == 1) & (own["rank"] > 1).any()
        texts = map(plus_minus, own["mean"], own["se"])
        stars = best.map({True: "* ", False: ""})
        shown[name] = stars + pd.Series(list(texts), own.index, dtype="str")
    numbers.columns = [f"{name}: {part}" for name, part in numbers.columns]
    file = page.csv("comparison", numbers.reset_index(names=heading))
    text = (
        f"{scores.caption} A star marks the best mean of its column: the lowest error, or the "
        "highest of any other score. It is not a test."
    )
    shown = shown.fillna("").reset_index(names=heading)
    page.table("Comparison", "", shown, [text, *notes], file)
    return Summary(shown, text)


def compare(scores: Scores, settings: Comparison) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Each column's mean, se and rank of every condition, and notes on what is absent."""
    columns, notes, conditions = {}, [], scores.conditions()
    for task in settings.tasks or scores.tasks:
        try:
            learnt = scores.task(task)
        except UntestableError as error:
            notes.append(str(error))
            continue
        metric = learnt["metric"].iloc[0]
        parts = {
            f"{task} {metric.split('_')[-1]}": {
                name: rows[rows["task"] == task] for name, rows in conditions.items()
            }
        }
        for factor in scores.factors:
            if factor not in scores.grid and scores.levels(learnt, factor):
                wanted = settings.at.get(factor, ("first", "last"))
                parts = _split(parts, factor, wanted, scores, notes)
        for column, cells in parts.items():
            values = {name: rows["value"] for name, rows in cells.items() if len(rows)}
            table = pd.concat(values).groupby(level=0, sort=False).agg(mean="mean", se="sem")
            ranks = table["mean"].round(9).rank(method="min", ascending="error" in metric)
            columns[column] = table.assign(rank=ranks.astype("Int64"))
    return columns, list(dict.fromkeys(notes))


def _split(
    parts: dict[str, dict[str, pd.DataFrame]],
    factor: str,
    wanted: tuple[str, ...],
    scores: Scores,
    notes: list[str],
) -> dict[str, dict[str, pd.DataFrame]]:
    """Each column becomes one for each wanted level. `first` and `last` are a condition's own."""
    found = {}
    for column, cells in parts.items():
        for level in wanted:
            chosen = {}
            for name, rows in cells.items():
                present = scores.levels(rows, factor)
                if present and level in (*present, "first", "last"):
                    chosen[name] = rows[rows[factor].isin(select(factor, [level], present))]
            if not chosen:
                notes.append(f"There is no {column} at {factor} {level}.")
                continue
            shared, *others = {rows[factor].iloc[0] for rows in chosen.values()}
            # A baseline learns nothing, so its one score holds at every session or stage.
            steady = {name: rows for name, rows in cells.items() if (rows[factor] == "").all()}
            found[f"{column}, {factor} {level if others else shared}"] = chosen | steady
    return found
