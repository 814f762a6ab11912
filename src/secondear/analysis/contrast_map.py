"""The part of a report that ranks contrasts by the gap between two models."""

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from secondear.analysis import drawing
from secondear.analysis.display import with_interval
from secondear.analysis.drawing import Picture
from secondear.analysis.findings import Findings
from secondear.analysis.gaps import Gaps, phones_of, rank_contrasts
from secondear.analysis.page import Page
from secondear.analysis.scores import Scores
from secondear.analysis.settings import Ranking
from secondear.analysis.variables import UntestableError
from secondear.core.settings import CONF, read_yaml
from secondear.corpus.ipa import VOWELS, canonical

SECTION = "Contrast map"
_GAP = "Non-native minus native ABX error (points)"
_MARKED = drawing.COLOURS[4]


def add_ranking(
    page: Page, findings: Findings, scores: Scores, settings: Ranking, titles: dict[str, str]
) -> pd.DataFrame | None:
    """Add each task's blocks, and return the top of the rankings if there are any."""
    found = {}
    for task in settings.tasks:
        try:
            found[task] = rank_contrasts(task, findings, scores, settings)
        except UntestableError as error:
            page.add(SECTION, titles.get(task, task), f"Not shown. {error}")
    if not found:
        return None
    file = page.csv("contrast-map", _joined({task: gaps.table for task, gaps in found.items()}))
    for n, (task, gaps) in enumerate(found.items(), 1):
        title = titles.get(task, task)
        page.add(SECTION, title, _summary(gaps, settings), *gaps.notes)
        if len(gaps.top(settings.top)):
            page.picture(SECTION, _ranked_figure(f"contrast-ranking-{n}", title, gaps, settings))
        page.picture(SECTION, _matrix_figure(f"contrast-matrix-{n}", title, gaps))
        text = (
            "Errors are in percent. The excess is the gap less the mean gap. p fdr is adjusted "
            "for the false discovery rate among the ranked contrasts."
        )
        shown = _shown(gaps, settings.top)
        page.table(SECTION, f"{title}: the top of the ranking", shown, [text], file)
    return _joined({task: _shown(gaps, settings.top) for task, gaps in found.items()})


def _joined(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["task"]).reset_index("task").reset_index(drop=True)


def _summary(gaps: Gaps, settings: Ranking) -> str:
    count, mean = len(gaps.ranked), gaps.mean
    text = (
        f"The gap is the error at {settings.factor} {settings.non_native} less that at "
        f"{settings.native}, {settings.speakers} speakers. Of {len(gaps.table):,} contrasts, "
        f"{count:,} have {settings.fewest_pairs} pairs or more and are ranked."
    )
    if count:
        text += f" Their mean gap is {with_interval(mean.estimate, mean.low, mean.high, 1)} points."
    for row in gaps.table[gaps.table["marked"]].itertuples():
        place = "has too few pairs to rank" if pd.isna(row.rank) else f"ranks {row.rank}"
        text += (
            f" {row.contrast} {place}, with a gap of {with_interval(row.gap, row.low, row.high, 1)}"
            f" on {row.pairs:,} pair(s)."
        )
    if gaps.replicates < 2:
        return f"{text} With one replicate there are no intervals."
    return f"{text} The 95% intervals cover replicates ({gaps.replicates}) and pairs."


def _shown(gaps: Gaps, count: int) -> pd.DataFrame:
    """The top of the ranking as people read it, and a last row for the mean."""
    mean = {
        "contrast": f"mean of {len(gaps.ranked):,}",
        "gap": gaps.mean.estimate,
        "low": gaps.mean.low,
        "high": gaps.mean.high,
        **gaps.ranked[["non_native_error", "native_error"]].mean(),
    }
    top = gaps.top(count).astype(dict.fromkeys(["pairs", "triplets"], "Int64"))
    rows = pd.concat([top, pd.DataFrame([mean])], ignore_index=True)
    for name, ends in (("gap", ["low", "high"]), ("excess", ["excess_low", "excess_high"])):
        rows[name] = [with_interval(*three, 1) for three in rows[[name, *ends]].to_numpy()]
    errors = ["non_native_error", "native_error"]
    rows[errors] = rows[errors].round(1)
    return rows[["rank", "contrast", "gap", "p_fdr", "excess", *errors, "pairs", "triplets"]]


def _ranked_figure(name: str, title: str, gaps: Gaps, settings: Ranking) -> Picture:
    rows = gaps.top(settings.top).reset_index(drop=True)
    # A space sets off the marked contrasts that are not among the first.
    places = rows.index + 0.7 * ~(rows["rank"] <= settings.top).fillna(False).to_numpy(bool)
    figure = drawing.canvas(0.17 * len(rows) + 1.5)
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for marked, own in rows.groupby("marked"):
        colour, y = _MARKED if marked else drawing.COLOURS[0], places[own.index]
        left.hlines(y, own["low"], own["high"], color=colour, linewidth=0.9)
        left.plot(own["gap"], y, "D" if marked else "o", color=colour)
    left.axvline(0, color="black", linewidth=0.6)
    if len(gaps.ranked):
        label = f"Mean of {len(gaps.ranked):,} ranked contrasts"
        left.axvline(gaps.mean.estimate, color=drawing.GREY, linestyle="--", lw=0.9, label=label)
    if np.isfinite(gaps.mean.low):
        left.axvspan(gaps.mean.low, gaps.mean.high, color="#E4E4E4", linewidth=0, zorder=0)
    ranks = [("–" if pd.isna(rank) else f"{rank}.") for rank in rows["rank"]]
    left.set_yticks(places, list(map("{} {}".format, ranks, rows["contrast"])))
    for text, marked in zip(left.get_yticklabels(), rows["marked"], strict=True):
        text.set(color=_MARKED if marked else "black", weight="bold" if marked else "normal")
    left.set(xlabel=_GAP, ylim=(places.max() + 0.7, -0.7), title=title)
    right.hlines(places, rows["native_error"], rows["non_native_error"], color="#BBBBBB", lw=0.8)
    right.plot(rows["non_native_error"], places, "ks", label=f"Non-native ({settings.non_native})")
    right.plot(rows["native_error"], places, "ko", mfc="white", label=f"Native ({settings.native})")
    right.set(xlabel="ABX error (%)")
    right.tick_params(axis="y", length=0)
    counts = right.secondary_yaxis("right")
    counts.set_yticks(places, [f"{count:,}" for count in rows["pairs"]], size=7)
    counts.tick_params(length=0)
    counts.spines[:].set_visible(False)
    counts.set_ylabel("Pairs")
    drawing.legend(figure)
    caption = (
        "Gaps with 95% intervals. A gap near the dashed line is only the native model's general "
        "advantage. The highest of many noisy gaps tend to be overestimates."
    )
    return Picture(name, f"{title}: the widest gaps", caption, figure)


def _by_manner(phones: set[str]) -> list[str]:
    """Phones in the order of the IPA chart, so that like ones are neighbours."""
    classes = read_yaml(CONF / "phones" / "ipa.yaml")["classes"]
    manners = ("stop", "fricative", "nasal", "liquid", "glide")
    letters = "".join(classes[manner] for manner in manners) + VOWELS
    return sorted(phones, key=lambda p: (p[0] in VOWELS, letters.find(canonical(p)[0]), p))


def _matrix_figure(name: str, title: str, gaps: Gaps) -> Picture:
    pairs = [phones_of(contrast) for contrast in gaps.table["contrast"]]
    phones = _by_manner({phone for pair in pairs for phone in pair})
    x, y = np.array([[*map(phones.index, pair)] for pair in pairs]).T
    x, y, rows = np.r_[x, y], np.r_[y, x], pd.concat([gaps.table] * 2)
    ranked, marked = rows["rank"].notna().to_numpy(), rows["marked"].to_numpy()
    matrix = np.full((len(phones),) * 2, np.nan)
    matrix[y[ranked], x[ranked]] = rows["gap"][ranked]
    reach = np.abs(np.nan_to_num(matrix)).max() or 1
    side = float(np.clip(0.17 * len(phones) + 0.8, 3, drawing.WIDTH - 0.8))
    figure = drawing.canvas(side + 0.2, side + 0.8)
    axes = figure.add_subplot(facecolor="#DDDDDD", aspect="equal", title=title)
    places = np.arange(len(phones))
    mesh = axes.pcolormesh(places, places, matrix, cmap="RdBu_r", vmin=-reach, vmax=reach)
    axes.plot(x[~ranked], y[~ranked], ".", color=drawing.GREY, markersize=2)
    for corner in zip(x[marked] - 0.5, y[marked] - 0.5, strict=True):
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, linewidth=1.2))
    axes.set_xticks(places, phones)
    axes.set_yticks(places, phones)
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=min(8, 300 / len(phones)), labeltop=True, labelright=True)
    axes.spines[:].set_visible(False)
    figure.colorbar(mesh, label=_GAP, shrink=0.7, aspect=30).outline.set_visible(False)
    caption = (
        "Red is harder for the non-native model, and blue for the native one. Grey has no trials, "
        "a dot has too few pairs to be ranked, and a frame is a marked contrast."
    )
    return Picture(name, f"{title}: every contrast", caption, figure)
