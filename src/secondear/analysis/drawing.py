"""What all figures share: their style, their parts, and how they are saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from secondear.analysis.published import Quantity

WIDTH = 7.2  # inches: two columns of a journal
# Okabe and Ito's colours, which people with any colour vision tell apart, then Tol's.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#56B4E9", "#D55E00", "#CC79A7", "#332288", "#999933")
MARKERS = "os^Dv<>PX"
GREY = "#595959"
STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # Comes with matplotlib, and has the IPA.
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "svg.hashsalt": "secondear",
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    figure: Figure

    def save(self, folder: Path, synthetic: bool) -> bytes:
        """Write SVG and PNG, and return the SVG."""
        if synthetic:
            self.figure.suptitle("Synthetic speech", x=0.005, ha="left", color="#B34700", size=7.5)
        vector = folder / f"{self.name}.svg"
        self.figure.savefig(vector, dpi=300, metadata={"Date": None})
        self.figure.set_layout_engine(None)  # The layout is half the cost, and is settled now.
        self.figure.savefig(folder / f"{self.name}.png", dpi=300, pil_kwargs={"compress_level": 3})
        return vector.read_bytes()


def canvas(height: float, width: float = WIDTH) -> Figure:
    return Figure((width, height), layout="constrained")


def panels(count: int, across: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels in rows of equal length, each row `height` inches tall."""
    rows = -(-count // across)
    figure = canvas(rows * height + 0.4)
    across = -(-count // rows)
    return figure, [figure.add_subplot(rows, across, n + 1, **options) for n in range(count)]


def look(position: int) -> dict[str, Any]:
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def legend(figure: Figure, title: str | None = None, across: int = 4) -> None:
    """One legend under the figure, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        rows = -(-len(entries) // across)
        across = -(-len(entries) // rows)
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=across, title=title
        )


def squares(axes: Axes, percent: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> None:
    """A matrix as squares whose areas are its percentages; 100 fills a cell."""
    y, x = np.nonzero(np.nan_to_num(percent))
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 0.47
    shapes = np.stack([x, y], 1)[:, None] + np.sqrt(percent[y, x] / 100)[:, None, None] * corners
    axes.add_collection(PolyCollection(list(shapes), facecolors="#12395B", linewidths=0))
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5), aspect="equal")
    axes.set_xticks(range(len(columns)), columns)
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0, labelsize=7)
    axes.grid(color="#E4E4E4", linewidth=0.4)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)


def published_panel(axes: Axes, quantity: Quantity, width: int = 24) -> None:
    """Mark a panel as the paper's, so that nobody takes it for a result."""
    axes.set_facecolor("#F3F3F3")
    axes.set_title(f"Published\n{fill(quantity.title, width)}", size=7.5)
    axes.set_ylabel(quantity.unit)


def published_bars(axes: Axes, quantity: Quantity) -> None:
    published_panel(axes, quantity)
    points = quantity.points
    bars = axes.bar(range(len(points)), [p.value for p in points], 0.65, color="#9A9A9A")
    axes.bar_label(bars, [f"{p.value:g}\n{p.note}".strip() for p in points], size=7, padding=2)
    axes.set_xticks(range(len(points)), [point.level for point in points], size=7.5)
    axes.margins(x=0.12, y=0.2)
