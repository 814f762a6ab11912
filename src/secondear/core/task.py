"""The interface of a task: it builds trials once, and every listener answers the same ones."""

import json
from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal

import pandas as pd

from secondear.core.percepts import PerceptKind, Percepts
from secondear.core.settings import Settings
from secondear.core.tokens import Tokens


@dataclass(frozen=True)
class Trials:
    """The tokens to perceive, and index tables whose entries are row positions in `tokens`.

    `counts` is for people: a row per contrast or condition, with how many trials it has.
    `notes` tell the reader of the report what was left out, and why.
    """

    tokens: Tokens
    counts: pd.DataFrame
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        _save({"tokens": self.tokens, "counts": self.counts, **self.tables}, folder)
        (folder / "notes.json").write_text(json.dumps(self.notes))

    @classmethod
    def load(cls, folder: Path) -> "Trials":
        tables = _load(folder)
        notes = json.loads((folder / "notes.json").read_text())
        return cls(tables.pop("tokens"), tables.pop("counts"), tables, notes)


@dataclass(frozen=True)
class Responses:
    """One listener's answers.

    `scores` become rows of results.csv: `metric`, `value`, `n`, and any factor of the task's own
    (`distance`). A secondary score has a `variant`, which is added to the task's name: `within`
    makes `target_within`. `trials` has a row per trial, naming tokens by id. Each of `details`
    (`contrasts`, `confusions`) is joined over all runs into a file of that name.
    """

    scores: pd.DataFrame
    trials: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        _save({"scores": self.scores, "trials": self.trials, **self.details}, folder)


class Task(Settings):
    """A task is its settings. Each subclass adds a literal `kind`, by which YAML chooses it."""

    takes: ClassVar[tuple[PerceptKind, ...]]
    # Raised whenever the same settings and input would give other trials or responses.
    version: ClassVar[int] = 1

    # Whose speech is heard: test or development speakers, or the coming stage of the exposure.
    source: Literal["test", "dev", "next_stage"] = "test"
    # Empty means the experiment's test language. Several are heard together, in one set of trials.
    languages: tuple[str, ...] = ()
    # A required task with no trials stops the experiment; any other is reported as absent.
    required: bool = True

    def facts(self) -> object:
        """Whatever shapes the trials besides the settings and the tokens, as plain values."""
        return None

    @abstractmethod
    def trials(self, tokens: Tokens) -> Trials:
        """Choose trials from all tiers of `tokens`, or raise NoTrialsError with the reason."""

    @abstractmethod
    def respond(self, trials: Trials, percepts: Percepts) -> Responses:
        """Answer the trials, given a percept for each row of `trials.tokens`."""


def _save(tables: dict[str, pd.DataFrame], folder: Path) -> None:
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)


def _load(folder: Path) -> dict[str, pd.DataFrame]:
    return {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}
