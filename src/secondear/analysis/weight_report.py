"""The part of a report that fits a weight to listeners."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator

from secondear.analysis import drawing, learning_figures
from secondear.analysis.display import Summary, factor_name, with_interval
from secondear.analysis.drawing import Picture
from secondear.analysis.page import Page
from secondear.analysis.settings import Weight
from secondear.analysis.study import TEST, Study, mean
from secondear.analysis.variables import UntestableError
from secondear.analysis.weights import ALL, ANY, FEWEST_UNITS, Fit, Sweep

SECTION = "Fitted weight"


def add_weight(page: Page, study: Study, settings: Weight) -> Summary | None:
    """Add the curves and the fit. Return the cross-validation, if there is one."""
    name = factor_name(settings.factor)
    try:
        sweep = Sweep.of(study, settings.factor)
        page.picture(SECTION, _curves(sweep, study, name))
        fit = (
            Fit.of(sweep, study, study.listeners, settings.most_lapses) if study.listeners else None
        )
    except UntestableError as error:
        page.add(SECTION, "", f"No weight was fitted. {error}")
        return None
    if fit is None:
        text = (
            "No listeners' answers were given, so no weight was fitted: the estimates, their "
            "intervals and the cross-validation are missing. To compute them, add:"
        )
        page.add(SECTION, "", text, code="--set analysis.listeners=listeners.csv")
        return None
    page.add(SECTION, "", " ".join(study.notes))
    estimates = fit.estimates()
    _add_estimates(page, fit, estimates, name)
    fixed = tuple(weight for weight in settings.fixed if weight in sweep.levels)
    unrun = [f"The grid has no weight {w:g}." for w in settings.fixed if w not in fixed]
    title = "Cross-validation"
    if (table := fit.validation(fixed)).empty:
        page.add(SECTION, title, f"Missing: this needs {FEWEST_UNITS} {fit.unit} or more.")
        return None
    file = page.csv("weight-validation", table)
    shown = table.drop(columns="held_out")
    if "low" in shown:
        ends = shown.pop("low"), shown.pop("high")
        shown["less_one_weight"] = list(map(with_interval, shown["less_one_weight"], *ends))
    overall = estimates[estimates["consonant"] == ALL].set_index("strategy")
    shown.insert(1, "fitted_weight", shown["strategy"].map(_with_intervals(overall)))
    shown["fitted_weight"] = shown["fitted_weight"].mask(shown["strategy"].duplicated(), "")
    shown["held_out_rms"] = shown["held_out_rms"].map("{:.2f}".format)
    text = (
        f"Each of the {len(fit.people):,} {fit.unit} is predicted, in points of accuracy, by a fit "
        f"to the others, which includes their share of guesses. In the rows of '{ANY}', the fit "
        "also chooses the strategy. Weights per consonant also help a strategy that is simply "
        "wrong, so judge them by those rows. Differences are paired, and below 0 is better."
    )
    page.table(SECTION, title, shown, [text, *unrun], file)
    return Summary(shown, text)


def _with_intervals(rows: pd.DataFrame) -> pd.Series:
    texts = list(map(with_interval, rows["weight"], rows["low"], rows["high"]))
    return pd.Series(texts, rows.index).replace("", "undetermined")


def _add_estimates(page: Page, fit: Fit, estimates: pd.DataFrame, name: str) -> None:
    file = page.csv("weight-estimates", estimates)
    overall = estimates[(estimates["consonant"] == ALL) & (estimates["strategy"] != ANY)]
    shown = pd.DataFrame(
        {
            "strategy": overall["strategy"],
            name.lower(): _with_intervals(overall),
            "guesses (%)": overall["lapse_percent"],
            "best in % of resamples": overall["best_percent"].round(1),
        }
    )
    first, last = fit.sweep.levels[[0, -1]]
    chosen = estimates.loc[estimates["strategy"] == ANY, "chosen"].iloc[0]
    text = [
        f"The best fit with one weight is by {chosen}. Brackets hold 95% "
        f"bootstrap intervals over {fit.unit} ({len(fit.people):,}) and replicates "
        f"({len(fit.models)}); they need {FEWEST_UNITS} {fit.unit}. Only weights from {first:g} "
        f"to {last:g} were tried, so an interval that ends there may reach further."
    ]
    if not fit.by_consonant:
        text.append("The listeners' scores by consonant are missing, and with them those weights.")
    page.table(SECTION, "One weight for all consonants", shown, text, file)
    if fit.by_consonant:
        page.picture(SECTION, _by_consonant(fit, estimates, name))


def _curves(sweep: Sweep, study: Study, name: str) -> Picture:
    figure, boxes = drawing.panels(len(sweep.strategies), 3, 2.6)
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(sweep.levels)))
    sessions = np.arange(study.last + 1)
    for axes, strategy, groups in zip(boxes, sweep.strategies, sweep.groups, strict=True):
        for level, colour, group in zip(sweep.levels, colours, groups, strict=True):
            axes.plot(sessions, mean(group.overall[:, TEST]), color=colour, label=f"{level:g}")
        learning_figures.listeners_curve(axes, study, sessions)
        axes.set(title=strategy, xlabel="Session (0 is the pre-test)", ylabel="Correct (%)")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 5, 10]))
        if axes is not boxes[0]:
            axes.sharey(boxes[0])
    boxes[0].autoscale()
    drawing.legend(figure, name, 10 if study.listeners is None else 6)
    caption = "The models on the test set: means over consonants and replicates."
    if study.listeners:
        caption += " The listeners' line is of their training trials, heard before that test."
    return Picture("weight-curves", "Learning curves by weight", caption, figure)


def _by_consonant(fit: Fit, estimates: pd.DataFrame, name: str) -> Picture:
    levels, strategies = fit.sweep.levels, fit.sweep.strategies
    figure, boxes = drawing.panels(len(strategies), 1, 1.7)
    for axes, strategy in zip(boxes, strategies, strict=True):
        rows = estimates[estimates["strategy"] == strategy]
        values = rows[["weight", "low", "high"]].to_numpy().T
        weight, low, high = np.interp(values, levels, range(len(levels)))
        places = np.arange(len(rows))
        axes.axhline(weight[0], color=drawing.GREY, linestyle="--", linewidth=0.7)
        axes.vlines(places, low, high, color=drawing.COLOURS[0], linewidth=0.9)
        axes.plot(places, weight, "o", color=drawing.COLOURS[0])
        axes.set_xticks(places, rows["consonant"], size=9)
        axes.set_yticks(range(len(levels)), [f"{level:g}" for level in levels], size=7)
        axes.set(title=strategy, ylim=(-0.4, len(levels) - 0.6))
    figure.supylabel(name, size=8)
    caption = (
        "The weight that best fits the answers to each stimulus, with its 95% interval. The levels "
        "that were run are evenly spaced. A line with no point is a consonant on which the weight "
        "has no effect."
    )
    return Picture("weight-by-consonant", "A weight for each consonant", caption, figure)
