"""An experiment's speech by role and language, and the samples that are drawn from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from secondear.core.errors import NoTrialsError, UserError, some
from secondear.core.keys import key_of
from secondear.core.settings import Settings
from secondear.core.tokens import Tokens, join
from secondear.corpus.matching import match
from secondear.corpus.splits import Part, Role, speakers_of
from secondear.experiment.corpora import Corpus
from secondear.experiment.ears import Ears
from secondear.experiment.schema import Experiment
from secondear.exposure.sessions import Sessions
from secondear.exposure.vcv import vcv_tokens
from secondear.features.noise import Noise


@dataclass(frozen=True)
class Sample:
    """Parts that are heard together: one corpus of each language, or all development data."""

    name: str
    parts: list[Part]
    key: str
    # How often before one of its corpora has stood in, for want of one of its own.
    reuse: int = 0
    # The same parts with their words and phones, where `parts` have been cut into VCVs.
    uncut: list[Part] = field(default_factory=list)

    @property
    def tokens(self) -> Tokens:
        return join([part.tokens for part in self.parts])


@dataclass
class Speech:
    experiment: Experiment
    corpora: dict[str, Corpus]
    parts: list[Part]
    notes: list[str]
    # Table 1: a row for each part of a sample, as it was really used.
    used: dict[tuple[str, ...], dict[str, object]] = field(default_factory=dict)

    @property
    def synthetic(self) -> bool:
        return any(part.tokens["synthetic"].any() for part in self.parts)

    def training(self) -> list[Sample]:
        """The nth sample has the nth corpus of each language, cut to match."""
        return self._crossed("train", self.experiment.languages)

    def testing(self, role: Role, languages: list[str]) -> list[Sample]:
        """A sample for each test corpus, or one of all development data."""
        if role == "test":
            return self._crossed(role, languages)
        parts = [part for language in languages for part in self._parts(role, language)]
        seen = " (seen speakers)" if any(part.seen_speakers for part in parts) else ""
        return [self._sample("development" + seen, parts)]

    def ears(self, names: Iterable[str], front_end: Settings, noise: Noise | None = None) -> Ears:
        return Ears({n: self.corpora[n].features(front_end, noise) for n in sorted(set(names))})

    def training_ears(self, names: Iterable[str], front_end: Settings) -> Ears:
        """Frames whose normalisation owes nothing to other speakers of a corpus that was split."""
        if getattr(front_end, "normalisation", "") != "pooled":
            return self.ears(names, front_end)
        return Ears({name: self._trained_on[name].features(front_end) for name in sorted(names)})

    @cached_property
    def _trained_on(self) -> dict[str, Corpus]:
        parts = (part for part in self.parts if part.role == "train")
        return {part.corpus: self.corpora[part.corpus].only(part.tokens["id"]) for part in parts}

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.used.values())

    def _parts(self, role: Role, language: str) -> list[Part]:
        parts = [part for part in self.parts if (part.role, part.language) == (role, language)]
        if not parts and role == "test":
            self.notes.append(f"No test speech was given in {language}: development data stand in.")
            return self._parts("dev", language)
        return parts

    def _crossed(self, role: Role, languages: list[str]) -> list[Sample]:
        choices = [self._parts(role, language) for language in languages]
        if len({part.tokens["synthetic"].any() for own in choices for part in own}) > 1 and (
            len(languages) > 1
        ):
            error = UserError if role == "train" else NoTrialsError
            raise error(_confounded(role, [part for own in choices for part in own]))
        samples = []
        for n in range(max(map(len, choices))):
            parts = [own[n % len(own)] for own in choices]
            name = " + ".join(part.corpus for part in parts)
            name += " (seen speakers)" if any(part.seen_speakers for part in parts) else ""
            if role == "train" and self._matches:
                cut, notes = match({part.corpus: part.tokens for part in parts})
                parts = [replace(part, tokens=cut[part.corpus]) for part in parts]
                self.notes += notes
            reuse = max(n // len(own) for own in choices)
            samples.append(replace(self._sample(name, parts), reuse=reuse))
        return samples

    @property
    def _matches(self) -> bool:
        return self.experiment.speakers.match and not isinstance(self.experiment.exposure, Sessions)

    def _sample(self, name: str, parts: list[Part]) -> Sample:
        ready = []
        for part in parts:
            if inventory := self.experiment.inventory.get(part.language):
                tokens, notes = vcv_tokens(part.tokens, inventory)
                part = replace(part, tokens=tokens)
                self.notes += notes
            ready.append(part)
            self.used[part.role, part.corpus, name if part.role == "train" else ""] = _row(
                part, name
            )
        contents = [
            (self.corpora[part.corpus].fingerprint, part.tokens[["id", "label"]]) for part in ready
        ]
        return Sample(name, ready, key_of(contents, self.experiment.inventory), uncut=parts)


def _row(part: Part, sample: str) -> dict[str, object]:
    speakers = speakers_of(part.tokens)
    return {
        "role": part.role,
        "language": part.language,
        "sample": sample,
        "corpus": part.corpus,
        "speakers": len(speakers),
        "female": int((speakers["sex"] == "f").sum()),
        "male": int((speakers["sex"] == "m").sum()),
        "minutes": round(speakers["seconds"].sum() / 60, 1),
        "words": int(speakers["items"].sum()),
    }


def _confounded(role: Role, parts: list[Part]) -> str:
    synthetic = [part.corpus for part in parts if part.tokens["synthetic"].any()]
    natural = [part.corpus for part in parts if part.corpus not in synthetic]
    return (
        f"{some(synthetic)} is synthetic and {some(natural)} is natural speech. That difference "
        f"would pass for an effect of language. Give natural speech for each with --{role}."
    )
