"""Figures of the gaps between a non-native and a native model."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.patches import Rectangle

from secondear.analysis import drawing
from secondear.analysis.drawing import Picture
from secondear.analysis.gaps import Gaps, phones_of
from secondear.analysis.settings import Ranking
from secondear.core.settings import CONF, read_yaml
from secondear.corpus.ipa import VOWELS, canonical, is_vowel

_GAP = "Non-native minus native ABX error (points)"
_MARKED = drawing.COLOURS[4]


def ranked_figure(name: str, title: str, gaps: Gaps, settings: Ranking) -> Picture:
    rows = gaps.top(settings.top).reset_index(drop=True)
    # A space sets off the marked contrasts that are not among the first.
    places = rows.index + 0.7 * ~(rows["rank"] <= settings.top).fillna(False).to_numpy(bool)
    figure = drawing.canvas(0.17 * len(rows) + 1.5)
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for marked, own in rows.groupby("marked"):
        colour, y = _MARKED if marked else drawing.COLOURS[0], places[own.index]
        left.hlines(y, own["low"], own["high"], color=colour, linewidth=0.9)
        left.plot(own["gap"], y, "D" if marked else "o", color=colour)
    if rows["shrunken_gap"].notna().any():
        left.plot(rows["shrunken_gap"], places, "k|", label="Shrunken gap")
    left.axvline(0, color="black", linewidth=0.6)
    label = f"Mean of {len(gaps.ranked):,} ranked contrasts"
    left.axvline(gaps.mean.estimate, color=drawing.GREY, linestyle="--", lw=0.9, label=label)
    if np.isfinite(gaps.mean.low):
        left.axvspan(gaps.mean.low, gaps.mean.high, color="#E4E4E4", linewidth=0, zorder=0)
    ranks = [("–" if pd.isna(rank) else f"{rank}.") for rank in rows["rank"]]
    left.set_yticks(places, list(map("{} {}".format, ranks, rows["contrast"])))
    for text, marked in zip(left.get_yticklabels(), rows["marked"], strict=True):
        text.set(color=_MARKED if marked else "black", weight="bold" if marked else "normal")
    left.set(xlabel=_GAP, ylim=(places.max() + 0.7, -0.7), title=title)
    # One very wide interval would otherwise squeeze all the gaps together.
    reach, (low, high) = 2 * rows["gap"].abs().max() + 5, left.get_xlim()
    left.set_xlim(max(low, min(rows["gap"].min(), 0) - reach / 2), min(high, reach))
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
        "Gaps with 95% intervals, of which the widest may run off the panel. A gap near the dashed "
        "line is only the native model's general advantage. The highest of many noisy gaps tend "
        "to be overestimates, which the shrunken gaps allow for."
    )
    return Picture(name, f"{title}: the widest gaps", caption, figure)


def _by_manner(phones: set[str]) -> list[str]:
    """Phones in the order of the IPA chart, so that like ones are neighbours."""
    classes = read_yaml(CONF / "phones" / "ipa.yaml")["classes"]
    manners = ("stop", "fricative", "nasal", "liquid", "glide")
    letters = "".join(classes[manner] for manner in manners) + VOWELS
    return sorted(phones, key=lambda p: (p[0] in VOWELS, letters.find(canonical(p)[0]), p))


def matrix_figure(name: str, title: str, gaps: Gaps) -> Picture:
    pairs = [phones_of(contrast) for contrast in gaps.table["contrast"]]
    rows = gaps.table.assign(x=[x for x, _ in pairs], y=[y for _, y in pairs])
    rows = pd.concat([rows, rows.rename(columns={"x": "y", "y": "x"})])
    # Consonants and vowels get a matrix each, unless one is set against the other.
    vowels = rows[["x", "y"]].map(is_vowel)
    apart = (vowels["x"] == vowels["y"]).all()
    blocks = [own for _, own in rows.groupby(vowels["x"].to_numpy())] if apart else [rows]
    sizes = [own["x"].nunique() for own in blocks]
    cell = min(0.25, (drawing.WIDTH - 0.5 * len(blocks)) / sum(sizes))
    figure = drawing.canvas(cell * max(sizes) + 1.15, max(cell * sum(sizes) + 0.5 * len(blocks), 4))
    boxes = figure.subplots(1, len(blocks), width_ratios=sizes, squeeze=False)[0]
    reach = gaps.ranked["gap"].abs().max() or 1
    for axes, own in zip(boxes, blocks, strict=True):
        mesh = _matrix(axes, own, reach)
        axes.tick_params(length=0, labelsize=min(8, 46 * cell))
        # The largest fills its place, which is nearly square. Held square, it loses its title.
        if own["x"].nunique() < max(sizes):
            axes.set(aspect="equal", anchor="S")
    boxes[0].set_title(title, loc="left")
    figure.colorbar(mesh, ax=boxes, label=_GAP, location="bottom", shrink=0.5, aspect=35)
    caption = (
        "Red is harder for the non-native model, and blue for the native one. Grey has no trials, "
        "a dot has too few pairs to be ranked, and a frame is a marked contrast."
    )
    return Picture(name, f"{title}: every contrast", caption, figure)


def _matrix(axes: Axes, rows: pd.DataFrame, reach: float) -> QuadMesh:
    phones = _by_manner(set(rows["x"]))
    x, y = (rows[side].map(phones.index).to_numpy() for side in "xy")
    ranked, marked = rows["rank"].notna().to_numpy(), rows["marked"].to_numpy()
    places, matrix = np.arange(len(phones)), np.full((len(phones),) * 2, np.nan)
    matrix[y[ranked], x[ranked]] = rows["gap"][ranked]
    mesh = axes.pcolormesh(places, places, matrix, cmap="RdBu_r", vmin=-reach, vmax=reach)
    axes.plot(x[~ranked], y[~ranked], ".", color=drawing.GREY, markersize=2)
    for corner in zip(x[marked] - 0.5, y[marked] - 0.5, strict=True):
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, linewidth=1.2))
    axes.set(facecolor="#DDDDDD")
    axes.set_xticks(places, phones)
    axes.set_yticks(places, phones)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    return mesh
