"""Exposure steps: what each run hears, from one training sample."""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure
from secondear.core.keys import key_of
from secondear.core.store import Step
from secondear.core.text import read_text
from secondear.core.tokens import Tokens
from secondear.experiment.native import derived_assimilation
from secondear.experiment.speech import Sample, Speech
from secondear.experiment.workers import Pool
from secondear.exposure import assimilation, mixture, sessions
from secondear.exposure.units import Pairs, units

# Raised whenever the same sample, settings and seed would give another exposure.
VERSION = 3
_SUMMARY = "summary.json"


@dataclass(frozen=True)
class Upbringing:
    """An exposure step, and what a plan and a report need to know without loading it."""

    step: Step
    digest: str
    corpora: list[str]
    synthetic: bool
    stages: int
    # Seconds of speech in each stage's tokens, and in both members of its pairs.
    token_seconds: list[float]
    pair_seconds: list[float]
    notes: list[str]
    tables: dict[str, list[dict[str, object]]]


@dataclass
class Nursery:
    """Builds exposures, and keeps what several of them share."""

    speech: Speech
    workers: Pool
    device: str
    _units: dict[tuple[str, Pairs], dict[str, Tokens]] = field(default_factory=dict)
    _matrices: dict[tuple[str, Path | None], pd.DataFrame] = field(default_factory=dict)

    def upbringing(
        self, exposure: mixture.Mixing | sessions.Sessions, pairs: Pairs, sample: Sample, seed: int
    ) -> Upbringing:
        if not isinstance(exposure, sessions.Sessions):
            if pairs.unit != "vcv" and self.speech.experiment.inventory:
                ids = [part.tokens[["id"]] for part in sample.uncut]
                sample = replace(sample, parts=sample.uncut, key=key_of(sample.key, ids))
            identity: object = exposure, pairs
            make = partial(self._mix, exposure, pairs, sample, seed)
        else:
            if (known := (sample.key, exposure.assimilation)) not in self._matrices:
                self._matrices[known] = self._assimilation(exposure, sample)
            matrix = self._matrices[known]
            heard = exposure.heard and read_text(exposure.heard)
            identity = exposure.model_dump(mode="json", exclude={"upbringing"}), matrix, heard
            make = partial(_sessions, exposure, sample, matrix, seed)
        step = Step.of("exposure", (VERSION, sample.key, identity, seed), make).finished()
        return Upbringing(step, **json.loads((step.folder / _SUMMARY).read_text()))

    def _mix(
        self, settings: mixture.Mixing, pairs: Pairs, sample: Sample, seed: int, folder: Path
    ) -> None:
        if (sample.key, pairs) not in self._units:
            found = {part.language: units(part.tokens, pairs) for part in sample.parts}
            self._units[sample.key, pairs] = found
        usable = self._units[sample.key, pairs]
        notes = []
        for part in sample.parts:
            words, kept = int((part.tokens["tier"] == "word").sum()), len(usable[part.language])
            if not kept:
                raise UserError(
                    f"{part.corpus} has no {pairs.unit} to train on among its {words:,} words. "
                    "Check its tiers with `secondear corpus check`, and the settings in `pairs`."
                )
            if pairs.unit == "word" and kept < words:
                notes.append(
                    f"{words - kept:,} of the {words:,} training words of {part.corpus} are under "
                    f"{pairs.min_seconds:g} s or {pairs.min_phones} phones, and were not used."
                )
        if (total := settings.token_total(usable)) < settings.tokens:
            notes.append(
                f"Every model of {sample.name} hears {total:,} tokens and not the "
                f"{settings.tokens:,} asked for, since its smallest corpus has no more."
            )
        exposure = mixture.mix(settings, pairs, usable, seed)
        _save(exposure, folder, notes, exposure=mixture.realised(exposure))

    def _assimilation(self, exposure: sessions.Sessions, sample: Sample) -> pd.DataFrame:
        if exposure.assimilation:
            labels = [part.tokens["label"].unique().tolist() for part in reversed(sample.parts)]
            matrix = assimilation.read_assimilation(exposure.assimilation, *labels)
            return matrix.assign(source=exposure.assimilation.name)
        return derived_assimilation(self.speech, sample, self.workers, self.device)


def _sessions(
    settings: sessions.Sessions, sample: Sample, matrix: pd.DataFrame, seed: int, folder: Path
) -> None:
    first, second = (part.tokens for part in sample.parts)
    exposure = sessions.session_exposure(settings, first, second, matrix, seed)
    _save(exposure, folder, sessions.session_notes(exposure), assimilation=matrix)


def _save(exposure: Exposure, folder: Path, notes: list[str], /, **tables: pd.DataFrame) -> None:
    exposure.save(folder)
    stages = exposure.stages
    seconds = [(stage.tokens["end"] - stage.tokens["start"]).to_numpy() for stage in stages]
    summary = {
        "digest": key_of([(stage.tokens.drop(columns="audio"), stage.pairs) for stage in stages]),
        "corpora": sorted({name for stage in stages for name in stage.tokens["corpus"].unique()}),
        "synthetic": any(stage.tokens["synthetic"].any() for stage in stages),
        "stages": len(stages),
        "token_seconds": [own.sum() for own in seconds],
        "pair_seconds": [own[s.pairs].sum() for own, s in zip(seconds, stages, strict=True)],
        "notes": notes,
        "tables": {name: table.to_dict("records") for name, table in tables.items()},
    }
    (folder / _SUMMARY).write_text(json.dumps(summary))
