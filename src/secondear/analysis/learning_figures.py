"""Figures of category learning over sessions, with listeners where there are any."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from secondear.analysis import drawing
from secondear.analysis.agreement import WAYS, curve
from secondear.analysis.drawing import Picture
from secondear.analysis.published import Quantity
from secondear.analysis.study import TEST, TRAINING, Group, Study, mean, ordered, sem

_LISTENERS: dict[str, Any] = {"color": "black", "marker": "*"}
_CORRECT = "Correct (%)"


def assimilation(
    table: pd.DataFrame, study: Study, languages: list[str], quantity: Quantity | None
) -> Picture:
    stimuli = ordered(list(table["stimulus"].unique()), study.settings.categories)
    responses = ordered(list(table["response"].unique()), study.settings.responses)
    sums = table.groupby(["stimulus", "response"])["proportion"].sum().unstack(fill_value=0)
    matrix = sums.reindex(index=stimuli, columns=responses).to_numpy()
    across = 5.1 if quantity else 6.7
    figure = drawing.canvas(float(np.clip(across * len(stimuli) / len(responses), 2, 8)) + 0.9)
    grid = figure.add_gridspec(2, 2, width_ratios=(4, 1))
    axes = figure.add_subplot(grid[:, 0] if quantity else grid[:, :])
    drawing.squares(axes, 100 * matrix / matrix.sum(1, keepdims=True), stimuli, responses)
    axes.set_aspect("auto")  # The figure's height makes the cells about square.
    first, second = (languages or ["First-language", "Second-language"])[:2]
    source = ", ".join(table["source"].unique()) if "source" in table else "not stated"
    axes.set(xlabel=f"{first} response", ylabel=f"{second} stimulus", title=f"Source: {source}")
    if quantity:
        drawing.published_bars(figure.add_subplot(grid[0, 1]), quantity)
    caption = f"A square's area is the share of that stimulus's responses. Source: {source}."
    return Picture("figure-1-assimilation", "Figure 1. Assimilation", caption, figure)


def pre_test(study: Study) -> Picture:
    figure, [axes] = drawing.panels(1, 1, 2.4)
    _bars(axes, study, _initial(study), 0)
    drawing.legend(figure, across=5)
    title = "Figure 2. Identification before training"
    return Picture("figure-2-pre-test", title, _caption(study, 0), figure)


def later_tests(study: Study) -> Picture:
    figure, boxes = drawing.panels(2, 1, 2.1)
    for axes, (test, session) in zip(boxes, list(study.tests.items())[1:], strict=True):
        _bars(axes, study, {name: study.models[name] for name in study.detailed}, session)
        axes.set_title(f"{test.capitalize()}-test, after session {session}")
    drawing.legend(figure, across=5)
    title = "Figure 5. Identification at the mid-test and post-test"
    return Picture("figure-5-later-tests", title, _caption(study, study.last), figure)


def confusions(study: Study, before: bool) -> Picture:
    test = 0 if before else -1
    later = {name: study.models[name] for name in study.detailed}
    groups = _with_listeners(study, _initial(study) if before else later)
    matrices = {name: mean(group.confusions[:, test]) for name, group in groups.items()}
    matrices = {name: matrix for name, matrix in matrices.items() if np.isfinite(matrix).any()}
    across = 2 if len(matrices) <= 4 else 3
    figure, boxes = drawing.panels(max(len(matrices), 1), across, 6.6 / across)
    if len(matrices) < 2:
        figure.set_figwidth(drawing.WIDTH / 2)
    for axes, (name, matrix) in zip(boxes, matrices.items(), strict=False):
        drawing.squares(axes, matrix, study.categories, study.categories)
        axes.set(title=name, xlabel="Response", ylabel="Stimulus")
        axes.tick_params(labelsize=min(7, 330 / across / len(study.categories)))
    caption = "A square's area is the share of that stimulus's responses."
    if "Listeners" not in matrices:
        caption += " Listeners' confusions are missing."
    if before:
        title = "Figure 3. Confusions before training"
        return Picture("figure-3-confusions-pre", title, caption, figure)
    title = "Figure 6. Confusions at the post-test"
    return Picture("figure-6-confusions-post", title, caption, figure)


def curves(study: Study, quantity: Quantity | None) -> Picture:
    sessions = np.arange(study.last + 1)
    theirs = curve(study.listeners, TRAINING) if study.listeners else np.full((1, 1), np.nan)
    compared = bool(np.isfinite(theirs[:, 1:]).any())
    widths = [1.0, 1.0] + [0.6] * bool(quantity)
    figure = drawing.canvas(5.2 if compared else 3.4)
    grid = figure.add_gridspec(1 + compared, len(widths), width_ratios=widths)
    shared: dict[int, Axes] = {}
    for column, (way, phase) in enumerate(WAYS.items()):
        for row in range(1 + compared):
            axes = shared[row] = figure.add_subplot(grid[row, column], sharey=shared.get(row))
            for name, group in study.models.items():
                ours = curve(group, phase) - (mean(theirs) if row else 0)
                _curve(axes, sessions, ours, name, _look(study, name))
            if row:
                axes.axhline(0, color="black", linewidth=0.8)
            else:
                axes.set_title(f"Models on {'the ' * (phase == TEST)}{way}")
                listeners_curve(axes, study, sessions)
            axes.set(xlabel="Session (0 is the pre-test)")
            axes.set_ylabel("Model minus listeners (points)" if row else _CORRECT)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 5, 10]))
    drawing.legend(figure)
    if quantity:
        _published_points(figure.add_subplot(grid[0, -1], sharey=shared[0]), quantity)
    caption = (
        "Means over consonants, ± 1 SE over replicates or listeners. Left, models are tested after "
        "each session. Right, they answer each session's own tokens before learning from them, as "
        "listeners do."
    )
    if not compared:
        caption += " Listeners' scores by session are missing, and with them the differences."
    return Picture("figure-4-curves", "Figure 4. Learning curves", caption, figure)


def by_day(study: Study) -> Picture:
    figure, boxes = drawing.panels(len(study.categories), 6, 1.35, ylim=(-4, 104))
    groups = _with_listeners(study, {name: study.models[name] for name in study.detailed})
    scores = {
        k: study.by_day(g, TEST if k in study.models else TRAINING) for k, g in groups.items()
    }
    days = np.arange(next(iter(scores.values())).shape[1])
    ticks = days[:: -(-len(days) // 5)]
    for at, (axes, category) in enumerate(zip(boxes, study.categories, strict=True)):
        for name, own in scores.items():
            if np.isfinite(own).any():
                style = {"markersize": 2.5, "linewidth": 0.9, **_look(study, name)}
                axes.plot(days, mean(own[..., at]), label=name, **style)
        axes.set_xticks(ticks, [f"d{day}" if day else "pre" for day in ticks], size=6.5)
        first = axes.get_subplotspec().is_first_col()  # type: ignore[union-attr]
        axes.set_yticks([0, 50, 100], ["0", "50", "100"] if first else [""] * 3)
        axes.set_title(category, y=1, pad=2, size=10)
    figure.supylabel(_CORRECT, size=8)
    drawing.legend(figure, across=5)
    caption = (
        f"The pre-test, then means of each day's {study.settings.sessions_per_day} session(s): "
        "models on the test set, listeners on their training trials."
    )
    if not np.isfinite(scores.get("Listeners", np.full((1, 1), np.nan))[:, 1:]).any():
        caption += " Listeners' training scores by consonant are missing."
    return Picture("figure-7-by-day", "Figure 7. Each consonant by day", caption, figure)


def _initial(study: Study) -> dict[str, Group]:
    """The models at the pre-test: as one, if they all answer alike, as strategies do."""
    before = np.stack([group.confusions[:, 0] for group in study.models.values()])
    if (np.abs(before - mean(before)) > 1e-9).any():
        return {name: study.models[name] for name in study.detailed}
    parts = zip(*(vars(group).values() for group in study.models.values()), strict=True)
    return {"Initial model": Group(*(mean(np.stack(arrays)) for arrays in parts))}


def _with_listeners(study: Study, groups: dict[str, Group]) -> dict[str, Group]:
    return {"Listeners": study.listeners, **groups} if study.listeners else groups


def _look(study: Study, name: str) -> dict[str, Any]:
    if name in study.models:
        return drawing.look(list(study.models).index(name))
    return _LISTENERS if name == "Listeners" else drawing.look(0)


def _caption(study: Study, session: int) -> str:
    if study.listeners and np.isfinite(study.listeners.correct[:, TEST, session]).any():
        return "Means ± 1 SE over replicates or listeners."
    return "Means ± 1 SE over replicates. Listeners' scores by consonant are missing."


def _bars(axes: Axes, study: Study, groups: dict[str, Group], session: int) -> None:
    scores = {k: g.correct[:, TEST, session] for k, g in _with_listeners(study, groups).items()}
    scores = {name: own for name, own in scores.items() if np.isfinite(own).any()}
    places = np.arange(len(study.categories))
    for n, (name, own) in enumerate(scores.items()):
        width = 0.8 / len(scores)
        at, colour = places - 0.4 + width * (n + 0.5), _look(study, name)["color"]
        axes.bar(at, mean(own), width, color=colour, label=name)
        axes.errorbar(at, mean(own), sem(own), fmt="none", color=drawing.GREY, linewidth=0.7)
    axes.set_xticks(places, study.categories, size=9)
    axes.set(ylim=(0, 104), xlim=(-0.6, len(places) - 0.4), ylabel=_CORRECT)


def _curve(axes: Axes, x: np.ndarray, values: np.ndarray, name: str, look: dict[str, Any]) -> None:
    middle, error = mean(values), sem(values)
    if (known := np.isfinite(middle)).any():
        x, middle, error = x[known], middle[known], error[known]
        axes.plot(x, middle, label=name, linewidth=1, markersize=2.8, **look)
        axes.fill_between(x, middle - error, middle + error, color=look["color"], alpha=0.15, lw=0)


def listeners_curve(axes: Axes, study: Study, sessions: np.ndarray) -> None:
    if study.listeners:
        _curve(axes, sessions, curve(study.listeners, TRAINING), "Listeners", _LISTENERS)
        if np.isfinite(tests := mean(study.listeners.overall[:, TEST, 1:])).any():
            axes.plot(sessions[1:], tests, "ko", fillstyle="none", ms=6, label="Listeners' tests")


def _published_points(axes: Axes, quantity: Quantity) -> None:
    """Single points, never joined: the paper states nothing between them."""
    drawing.published_panel(axes, quantity, 20)
    series = list(dict.fromkeys(point.series for point in quantity.points))
    last = max(float(point.level) for point in quantity.points)
    for point in quantity.points:
        place = (float(point.level), point.value)
        marker = drawing.MARKERS[series.index(point.series)]
        axes.plot(*place, marker, color=drawing.GREY, label=point.series)
        side: dict[str, Any] = {"xytext": (3, -2), "textcoords": "offset points", "size": 6}
        if place[0] == last:
            side |= {"xytext": (-4, -2), "ha": "right"}
        axes.annotate(point.note or f"{point.value:g}", place, **side)
    handles = {str(line.get_label()): line for line in axes.get_lines()}
    axes.legend(handles.values(), handles, loc="upper left", fontsize=6, handletextpad=0)
    axes.set_xlabel("Session")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.margins(x=0.1)
