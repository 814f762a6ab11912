"""The gap between a non-native and a native model on each contrast, with its interval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from secondear.analysis.findings import Findings
from secondear.analysis.mixed import Estimate
from secondear.analysis.scores import LABELS, Scores, select, with_text
from secondear.analysis.settings import Ranking
from secondear.analysis.shrinkage import shrunken
from secondear.analysis.variables import UntestableError
from secondear.core.errors import some
from secondear.corpus.ipa import unordered


@dataclass(frozen=True)
class Gaps:
    """One task's contrasts: the ranked ones in order, then the rest. All is in points of error."""

    table: pd.DataFrame
    # Over the ranked contrasts.
    mean: Estimate
    replicates: int
    notes: list[str]

    @property
    def ranked(self) -> pd.DataFrame:
        return self.table[self.table["rank"].notna()]

    def top(self, count: int) -> pd.DataFrame:
        """The first contrasts, and the marked ones."""
        return self.table[(self.table["rank"] <= count).fillna(False) | self.table["marked"]]


def crossed_mean(values: np.ndarray) -> Estimate:
    """The mean of a full table whose rows and columns are both samples.

    This is the REML fit of `y ~ 1 + (1|row) + (1|column)` with Satterthwaite's degrees of freedom,
    which a balanced table has in closed form.
    """
    mean, (rows, columns) = values.mean(), values.shape
    if min(rows, columns) < 2:
        return Estimate(mean)
    effects = [
        (columns * np.sum((values.mean(1) - mean) ** 2), rows - 1),
        (rows * np.sum((values.mean(0) - mean) ** 2), columns - 1),
    ]
    rest = np.sum((values - values.mean(0) - values.mean(1, keepdims=True) + mean) ** 2)
    free, parts = (rows - 1) * (columns - 1), []
    for squares, df in sorted(effects, key=lambda effect: effect[0] / effect[1]):
        if squares / df > rest / free:
            parts.append((squares / df, df))
        else:  # Its variance is estimated as 0, and it joins the residual.
            rest, free = rest + squares, free + df
    parts.append(((1 - len(parts)) * rest / free, free))
    total = sum(square for square, _ in parts)
    if total < 1e-20:
        return Estimate(mean)
    df = total**2 / sum(square**2 / df for square, df in parts)
    return Estimate.of(mean, np.sqrt(total / values.size), df)


def _possible(gap: Estimate, less: float = 0) -> Estimate:
    """With an interval that stays within what two percentages can differ by."""
    low, high = np.clip([gap.low, gap.high], -100 - less, 100 - less)
    return gap._replace(low=low, high=high)


def phones_of(contrast: str) -> tuple[str, str]:
    first, _, second = contrast[1:].partition("-")
    return contrast[0] + first, second


def rank_contrasts(task: str, findings: Findings, scores: Scores, settings: Ranking) -> Gaps:
    rows, notes = _paired(task, findings, scores, settings)
    by_pair = rows.groupby(["contrast", "pair", "replicate"])[["non_native", "native"]].mean()
    errors = by_pair.unstack("replicate")
    if len(partial := errors.index[errors.isna().any(axis=1)]):
        notes.append(f"Left out {len(partial):,} pair(s) that not every replicate was tested on.")
        errors = errors.drop(partial)
    gaps = errors["non_native"] - errors["native"]
    own = {name: gaps.to_numpy()[at] for name, at in gaps.groupby("contrast").indices.items()}
    table = pd.DataFrame([_possible(crossed_mean(values)) for values in own.values()], list(own))
    table = table.rename(columns={"estimate": "gap"}).rename_axis("contrast")

    pairs = gaps.groupby("contrast").size()
    ranked = pairs >= settings.fewest_pairs
    # A contrast without a p-value is still one of those that were looked at.
    adjusted = stats.false_discovery_control(table["p"][ranked].fillna(1))
    table["p_fdr"] = pd.Series(adjusted, table.index[ranked]).where(table["p"].notna())
    means = gaps.groupby("contrast").mean()[ranked]
    general = means.mean().to_numpy()
    beyond = [_possible(crossed_mean(values - general), general.mean()) for values in own.values()]
    excess = pd.DataFrame(beyond, table.index)
    table[["excess", "excess_low", "excess_high"]] = excess[["estimate", "low", "high"]]
    for model in ("non_native", "native"):
        table[f"{model}_error"] = errors[model].mean(axis=1).groupby("contrast").mean()
    trials = rows.drop_duplicates(["test_sample", "contrast", "position", "pair"])
    table = table.assign(pairs=pairs, triplets=trials.groupby("contrast")["triplets"].sum())

    marks = {unordered(pair): "-".join(pair) for pair in settings.mark}
    found = [unordered(phones_of(name)) for name in table.index]
    table["marked"] = [phones in marks for phones in found]
    if absent := [name for phones, name in marks.items() if phones not in found]:
        notes.append(f"There are no trials for {some(absent, 20)}.")
    table.insert(0, "rank", table["gap"][ranked].round(9).rank(method="min", ascending=False))
    names = table.index[ranked]
    table["shrunken_gap"] = pd.Series(shrunken([own[name] for name in names]), names)
    if table["shrunken_gap"].nunique() == 1:
        notes.append("The gaps differ no more than their noise would make them: trust no rank.")
    table = table.astype({"rank": "Int64"}).reset_index()
    table = table.sort_values(["rank", "gap"], ascending=[True, False], ignore_index=True)
    mean = _possible(crossed_mean(means.to_numpy())) if len(means) else Estimate(np.nan)
    return Gaps(table, mean, gaps.shape[1], notes)


def _paired(
    task: str, findings: Findings, scores: Scores, settings: Ranking
) -> tuple[pd.DataFrame, list[str]]:
    """The `non_native` and `native` errors of one replicate on the same trials, and notes."""
    table, factor = findings.tables.get("contrasts"), settings.factor
    if table is None or not (table["task"] == task).any():
        raise UntestableError(f"The results have no contrasts for task '{task}'.")
    rows = table[(table["task"] == task) & (table["speakers"] == settings.speakers)]
    rows = with_text(rows, [*scores.factors, *LABELS])
    rows, notes = rows[rows["replicate"] != ""], []
    if rows.empty:
        raise UntestableError(f"Task '{task}' has no trials {settings.speakers} speakers.")
    if "in_score" in (trials := findings.tables.get("trials", pd.DataFrame())):
        unscored = trials.loc[(trials["task"] == task) & trials["in_score"].eq(False), "position"]
        if len(positions := list(unscored.unique())):
            notes.append(f"As in the task's score, position {some(positions)} is left out.")
            rows = rows[~rows["position"].isin(positions)]
    if others := [name for name in scores.varying(rows) if name != factor]:
        notes.append(f"Errors are averaged over {some(others)}.")
    keys = ["replicate", "test_sample", "contrast", "position", "pair", *others]
    sides = []
    for level in (settings.non_native, settings.native):
        own = rows[rows[factor].isin(select(factor, [level], scores.levels(rows, factor)))]
        sides.append(own.groupby(keys).agg(error=("error", "mean"), triplets=("triplets", "max")))
    both = sides[0].rename(columns={"error": "non_native"})
    both = both.join(sides[1]["error"].rename("native"), how="inner").reset_index()
    if both.empty:
        raise UntestableError("No replicate has both models.")
    if lone := sorted(set(rows["replicate"]) - set(both["replicate"])):
        notes.append(f"Left out {some(lone)}, for lack of one of the two models.")
    return both, notes
