"""Everything that a report is written from."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Findings:
    """An experiment's results, and the facts that a reader needs beside them."""

    name: str
    results: pd.DataFrame
    title: str = ""
    description: str = ""
    synthetic: bool = False
    # Whether the models were too small for their scores to mean anything.
    smoke: bool = False
    # The command that reproduces the results.
    command: str = ""
    # The levels of each factor in order, grid factors first.
    factors: dict[str, list[Any]] = field(default_factory=dict)
    # Display names, in the order of the ratio.
    languages: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Runs that failed, so that the results cover only part of the grid.
    missing: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, str] = field(default_factory=dict)
    methods: list[str] = field(default_factory=list)
    # A caption and the bytes of a WAV file, for each sound to play.
    samples: list[tuple[str, bytes]] = field(default_factory=list)
