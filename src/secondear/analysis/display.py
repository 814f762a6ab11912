"""Numbers and tables as people read them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_METRICS = {
    "abx_error": "ABX error",
    "accuracy": "Accuracy",
    "average_precision": "Average precision",
}


class Summary(NamedTuple):
    """The table that an experiment was run for, and how to read it."""

    table: pd.DataFrame
    caption: str


def metric_name(metric: str) -> str:
    return f"{_METRICS[metric]} (%)" if metric in _METRICS else metric.replace("_", " ")


def factor_name(factor: str) -> str:
    return "SNR (dB)" if factor == "snr" else factor.replace("_", " ").capitalize()


def as_text(table: pd.DataFrame, digits: int = 3) -> pd.DataFrame:
    """Every cell as text: numbers to at least `digits` figures, and blank where missing."""

    def cell(value: Any) -> str:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return ""
        if not isinstance(value, float | np.floating):
            return str(value)
        return f"{value:.0f}" if 10**digits <= abs(float(value)) < 1e15 else f"{value:.{digits}g}"

    return table.astype(object).map(cell)


def plus_minus(mean: float, spread: float | None) -> str:
    return f"{mean:.1f}" if pd.isna(spread) else f"{mean:.1f} ± {spread:.1f}"


def with_interval(estimate: float, low: float, high: float, places: int = 2) -> str:
    if pd.isna(estimate):
        return ""
    text = f"{estimate:z.{places}f}"
    if pd.notna(low):
        text += f" [{low:z.{places}f}, {high:z.{places}f}]"
    return text.replace("-", "−")
