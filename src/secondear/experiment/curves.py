"""Learning curves, as lines of JSON in a train step's folder, for progress bars and MLflow."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from secondear.core.store import Step

CURVES = "curves.jsonl"


class Point(NamedTuple):
    step: int
    metrics: dict[str, float]
    progress: float
    time: float


class CurveWriter:
    """The Observer that every run learns under."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / CURVES

    def __call__(
        self, step: int, metrics: dict[str, float], progress: float, snapshot: object = None
    ) -> None:
        # A listener's own numbers may be NumPy's or torch's.
        plain = {name: float(value) for name, value in metrics.items()}
        point = Point(int(step), plain, float(progress), time.time())
        # The newline comes first, so that a line cut off by a kill never joins the next.
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(point))


def read_curves(train: Step) -> list[Point]:
    """The points so far. Those that a resumed run went over again appear once, unchanged."""
    points: dict[tuple[object, ...], Point] = {}
    for folder in (train.partial, train.folder):
        with suppress(FileNotFoundError):
            for line in (folder / CURVES).read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    point = Point(*json.loads(line))
                    points.setdefault((point.step, *point.metrics), point)
    return list(points.values())
