"""Figures and tables of scores by factor, and of the embedding space."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from secondear.analysis import drawing
from secondear.analysis.display import factor_name, metric_name
from secondear.analysis.drawing import Picture
from secondear.analysis.findings import Findings
from secondear.analysis.published import Published
from secondear.analysis.scores import LABELS, Scores, select, shares, with_text
from secondear.analysis.settings import Analysis, Panels
from secondear.analysis.variables import UntestableError
from secondear.core.errors import some

MOST_PANELS = 24
MOST_PROJECTIONS = 12


def remaining_panels(scores: Scores, shown: set[str]) -> list[Panels]:
    """Figures for the tasks that are not `shown`; those with the same axes go side by side."""
    alike: dict[tuple, list[str]] = {}
    for task in scores.tasks:
        if task not in shown:
            rows = scores.task(task)
            alike.setdefault((rows["metric"].iloc[0], *scores.varying(rows)), []).append(task)
    return [
        Panels(name=f"scores-{n}", title=metric_name(metric), tasks=tuple(tasks))
        for n, ((metric, *_), tasks) in enumerate(alike.items(), 1)
    ]


def score_figure(
    wanted: Panels, scores: Scores, findings: Findings, analysis: Analysis, published: Published
) -> Picture:
    tasks, rows, factor, levels, absent = _chosen(wanted, scores)
    others = [name for name in scores.varying(rows) if name != factor]
    series = [wanted.lines] if wanted.lines in others else others[:1]
    looks = {name: drawing.look(n) for n, name in enumerate(scores.cells(rows, series))}
    facets = [name for name in others if name not in series]
    parts = [
        (task, name, own)
        for task in tasks
        for name, own in scores.cells(rows[rows["task"] == task], facets).items()
    ]
    if len(parts) > MOST_PANELS:
        absent.append(f"Only the first {MOST_PANELS} of {len(parts)} panels are drawn.")
        parts = parts[:MOST_PANELS]
    quantity = published.quantities.get(wanted.published or "")
    wide = quantity or len(parts) == 4 or (len(levels) > 5 and not facets)
    across = min(len(parts), 2 if wide else 3)
    down = -(-len(parts) // across)
    widths = [1.0] * across + [0.62] * bool(quantity)
    figure = drawing.canvas(2.5 * down + 0.6, min(drawing.WIDTH, 3.9 * sum(widths)))
    grid = figure.add_gridspec(down, len(widths), width_ratios=widths)
    metrics: dict[str, Axes] = {}
    for at, (task, facet, own) in enumerate(parts):
        metric = own["metric"].iloc[0]
        axes = figure.add_subplot(grid[divmod(at, across)], sharey=metrics.get(metric))
        metrics[metric] = axes
        if series:
            for name, cell in scores.cells(own, series).items():
                _line(axes, cell, factor, levels, label=name, **looks[name])
        else:
            _bars(axes, own, factor, levels)
        _baselines(axes, scores.baselines[scores.baselines["task"] == task], factor, levels)
        step = -(-len(levels) // (10 if across < 3 else 5)) if all(map(str.isdigit, levels)) else 1
        tilt: dict = {"rotation": 35, "ha": "right"} if len("".join(levels[::step])) > 32 else {}
        axes.set_xticks(range(len(levels))[::step], levels[::step], **tilt)
        axes.set(xlabel=_axis_name(factor, scores, findings), ylabel=metric_name(metric))
        title = analysis.titles.get(task, task) if tasks[1:] or not facet else ""
        axes.set_title(fill(" · ".join(filter(None, [title, facet])), 34))
    for axes in [] if series else metrics.values():  # Bars start from 0; lines need not.
        axes.set_ylim(bottom=min(0, rows["value"].min()))
    if quantity:
        alike = {metric_name(metric): axes for metric, axes in metrics.items()}.get(quantity.unit)
        drawing.published_bars(beside := figure.add_subplot(grid[0, -1]), quantity)
        if alike:  # Bars in one unit must have one scale.
            for axes in (alike, beside):
                axes.set_ylim(0, max(alike.get_ylim()[1], beside.get_ylim()[1]))
    names = [_axis_name(name, scores, findings) for name in series]
    drawing.legend(figure, " · ".join(names) or None, 7 if across > 1 else 4)
    sizes = rows.groupby(["task", *scores.factors]).size()
    count = f"{sizes.min()}" + (f" to {sizes.max()}" if sizes.nunique() > 1 else "")
    caption = (
        f"Means ± 1 SE of {count} scores, one for each trained model and test sample."
        if sizes.max() > 1
        else "Each is one score, so there are no error bars."
    )
    source = f"The grey panel is from {published.paper}, {quantity.source}." if quantity else ""
    return Picture(wanted.name, wanted.title, " ".join([caption, source, *absent]), figure)


def score_table(wanted: Panels, scores: Scores) -> tuple[pd.DataFrame, list[str]]:
    """Mean, SD and count by task and factor, and what is absent."""
    tasks, rows, factor, _, absent = _chosen(wanted, scores)
    factors = [name for name in scores.factors if name in (factor, *scores.varying(rows))]
    table = [
        (task, name, cell["value"].mean(), cell["value"].std(), len(cell))
        for task in tasks
        for name, cell in scores.cells(rows[rows["task"] == task], factors).items()
    ]
    return pd.DataFrame(table, columns=["task", "level", "mean", "sd", "n"]), absent


def projection_figure(table: pd.DataFrame, scores: Scores) -> Picture:
    """One model's embeddings in each condition. Different models' spaces do not align."""
    rows = with_text(table, ["task", *scores.factors, *LABELS])
    learners = rows[rows["replicate"] != ""]
    cells = scores.cells(learners if len(learners) else rows, scores.grid)
    shown = list(cells.items())[:MOST_PROJECTIONS]
    figure, boxes = drawing.panels(len(shown), 3, 2.2, xticks=[], yticks=[], box_aspect=1)
    languages = list(rows["language"].unique())
    for axes, (name, cell) in zip(boxes, shown, strict=True):
        one = next(iter(cell.groupby(["task", "model", "test_sample"], sort=False)))[1]
        for n, language in enumerate(languages):
            x, y = one.loc[one["language"] == language, ["x", "y"]].to_numpy().T
            style: dict = {"linestyle": "", "markersize": 2, "markeredgewidth": 0, "alpha": 0.55}
            axes.plot(x, y, label=language, rasterized=True, **style, **drawing.look(n))
        axes.set_title(name)
        axes.spines[:].set(visible=True, color="#BBBBBB")
    handles = boxes[0].get_lines()
    figure.legend(handles, languages, loc="outside lower center", ncols=4, markerscale=3)
    caption = "Words by language, projected to two dimensions, for each condition's first model."
    if len(shown) < len(cells):
        caption += f" Only the first {len(shown)} of {len(cells)} conditions are drawn."
    return Picture("embeddings", "The embedding space", caption, figure)


def _chosen(
    wanted: Panels, scores: Scores
) -> tuple[list[str], pd.DataFrame, str, list[str], list[str]]:
    """The tasks, rows, factor and levels that can be shown, and sentences on those that cannot."""
    tasks = [task for task in wanted.tasks if task in scores.tasks]
    lacking = [task for task in wanted.tasks if task not in tasks]
    absent = [f"The results have no task {some(lacking)}."] if lacking else []
    if not tasks:
        raise UntestableError(absent[0])
    rows = scores.learners[scores.learners["task"].isin(tasks)]
    factor, named = wanted.factor or "", wanted.levels
    if not scores.levels(rows, factor):
        absent += [f"The results have no factor '{factor}'."] if factor else []
        present = [name for name in scores.factors if scores.levels(rows, name)]
        factor, named = (scores.varying(rows) or present or ["listener"])[-1], ()
    levels = select(factor, named, scores.factors.get(factor) or list(rows[factor].unique()))
    if empty := [level for level in levels if level not in set(rows[factor])]:
        absent.append(f"There is no score for {factor} {some(empty)}.")
    rows = rows[rows[factor].isin(levels)]
    if rows.empty:
        raise UntestableError(absent[-1])
    return [task for task in tasks if task in set(rows["task"])], rows, factor, levels, absent


def _axis_name(factor: str, scores: Scores, findings: Findings) -> str:
    parts = {len(shares(level)) for level in scores.factors.get(factor, ())}
    if findings.languages and parts == {len(findings.languages)}:
        return ":".join(findings.languages)
    return factor_name(factor)


def _means(rows: pd.DataFrame, factor: str, levels: list[str]) -> np.ndarray:
    return rows.groupby(factor)["value"].agg(["mean", "sem"]).reindex(levels).to_numpy().T


def _line(axes: Axes, rows: pd.DataFrame, factor: str, levels: list[str], **style: object) -> None:
    means, errors = _means(rows, factor, levels)
    options: dict = {"elinewidth": 0.7, "capsize": 1.5, **style}
    axes.errorbar(range(len(levels)), means, errors, **options)


def _bars(axes: Axes, rows: pd.DataFrame, factor: str, levels: list[str]) -> None:
    means, errors = _means(rows, factor, levels)
    axes.bar(range(len(levels)), means, 0.7, color="#8DBEDC")
    axes.errorbar(range(len(levels)), means, errors, fmt="none", color="black", capsize=3, lw=0.9)
    by_level = rows.groupby(factor)["value"]
    spread = (by_level.cumcount() + 0.5) / by_level.transform("size") - 0.5
    places = rows[factor].map(levels.index).astype(float) + 0.55 * spread
    axes.plot(places, rows["value"], ".", color=drawing.COLOURS[0], markersize=2.5, zorder=1.5)


def _baselines(axes: Axes, rows: pd.DataFrame, factor: str, levels: list[str]) -> None:
    for n, (name, own) in enumerate(rows.groupby("listener")):
        style: dict = {"color": drawing.GREY, "linestyle": ("--", ":", "-.")[n % 3], "label": name}
        if own[factor].isin(levels).any():
            axes.plot(range(len(levels)), _means(own, factor, levels)[0], **style)
        else:
            axes.axhline(own["value"].mean(), linewidth=0.9, **style)
