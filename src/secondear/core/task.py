"""The interface of a task: it builds trials once, and every listener answers the same ones."""

import json
from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

import pandas as pd
from pydantic import Field, field_validator, model_validator

from secondear.core.errors import suggest
from secondear.core.keys import foreign_code
from secondear.core.percepts import PerceptKind, Percepts
from secondear.core.settings import Settings, listed
from secondear.core.tokens import Tokens

# Noise with the corpus's own long-term spectrum, or a flat one, or an audio file to loop.
Masker: TypeAlias = Annotated[
    Literal["speech_shaped", "white"] | Path, Field(union_mode="left_to_right")
]
QUIET = "quiet"
MOST_DECIBELS = 100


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
    # After which stages of learning it is taken, where there are several.
    stages: Literal["all", "first", "last"] = "all"
    # It is taken once at each of these signal-to-noise ratios in dB. They become the factor `snr`.
    snr: tuple[float | Literal["quiet"], ...] = ()
    noise: Masker = "speech_shaped"

    @field_validator("snr", mode="before")
    @classmethod
    def _levels(cls, given: Any) -> Any:
        levels = listed(given)
        for n, level in enumerate(levels):
            number = type(level) in (int, float) and abs(level) <= MOST_DECIBELS
            if not (number or level == QUIET) or level in levels[:n]:
                raise ValueError(
                    f"give each level once, as {QUIET} or a number of dB within ±{MOST_DECIBELS}, "
                    f"not {level!r:.40}"
                )
        return levels

    @field_validator("noise")
    @classmethod
    def _exists(cls, noise: Masker) -> Masker:
        if isinstance(noise, Path) and not noise.is_file():
            hint = suggest(str(noise), ["speech_shaped", "white"])
            raise ValueError(f"'{noise}' is neither a kind of noise nor an audio file. {hint}")
        return noise

    @model_validator(mode="after")
    def _noise_has_a_level(self) -> Self:
        if self.noise != "speech_shaped" and not self.snr:
            raise ValueError("`noise` needs a level: add `snr`, in dB")
        return self

    @property
    def questions(self) -> dict[str, Any]:
        """Its version, and the settings that shape its trials and their scoring."""
        conditions = {"stages", "snr", "noise"}
        version = [self.version, *foreign_code(type(self))]
        return {"version": version, **self.model_dump(mode="json", exclude=conditions)}

    def describe(self) -> str:
        """The rest of a sentence for a report's methods, after "In the task NAME,"."""
        return f"listeners took {type(self).__name__}."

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
