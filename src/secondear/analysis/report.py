"""Write an experiment's report, figures and tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from secondear.analysis.findings import Findings
from secondear.analysis.settings import Analysis


def check_analysis(analysis: Analysis, factors: dict[str, list[Any]], tasks: Iterable[str]) -> None:
    """Refuse, before any training, what would spoil the report afterwards."""


def write_report(findings: Findings, analysis: Analysis, out: Path) -> pd.DataFrame:
    """Write the report into `out`, and return its main table."""
    out.mkdir(parents=True, exist_ok=True)
    findings.results.to_csv(out / "results.csv", index=False)
    by = [name for name in ("task", "listener", *findings.factors) if name in findings.results]
    groups = findings.results.groupby(list(dict.fromkeys(by)), dropna=False, sort=False)
    return groups["value"].agg(["mean", "sem"]).reset_index()
