"""Corpora as steps: read or synthesised, in IPA, and fingerprinted by content."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from secondear.core.errors import UserError, some
from secondear.core.keys import file_digest, key_of
from secondear.core.settings import Settings
from secondear.core.store import Step
from secondear.core.tokens import Tokens
from secondear.corpus import synthesis
from secondear.corpus.phones import in_ipa
from secondear.corpus.read import read_corpus
from secondear.corpus.settings import ReadSettings
from secondear.experiment.schema import Source
from secondear.features import bank
from secondear.features.front_ends import FrontEnd
from secondear.features.noise import Noise

# Raised whenever a synthesised folder would be read as other tokens.
VERSION = 1
_TOKENS = "tokens.parquet"
_FINGERPRINTS = "fingerprints.json"
# What frames depend on. Labels do not count, so correcting one recomputes no features.
_ACOUSTIC = ["recording", "channel", "digest", "speaker", "start", "end"]


@dataclass(frozen=True)
class Corpus:
    """Its tokens have one more column, `digest`, of the bytes of their audio."""

    step: Step

    def tokens(self) -> Tokens:
        return pd.read_parquet(self.step.result() / _TOKENS)

    @property
    def fingerprint(self) -> str:
        """A digest of the audio and labels, which moving or touching the files does not change."""
        return self._fingerprints["all"]

    def only(self, ids: pd.Series) -> "Corpus":
        """A corpus of just these tokens, whose features know nothing of the others."""
        tokens = self.tokens()
        kept = tokens[tokens["id"].isin(ids)].reset_index(drop=True)
        if len(kept) == len(tokens):
            return self
        return Corpus(Step.of("corpus", kept, partial(_store, kept)).finished())

    def features(self, front_end: Settings, noise: Noise | None = None) -> Step:
        identity: tuple = bank.VERSION, self._fingerprints["acoustic"], front_end
        if noise:
            masker = noise.masker
            identity += (noise.snr, _digest(masker) if isinstance(masker, Path) else masker)
        return Step.of("features", identity, partial(self._extract, front_end, noise))  # type: ignore[arg-type]

    def _extract(self, front_end: FrontEnd, noise: Noise | None, folder: Path) -> None:
        tokens = pd.read_parquet(self.step.result() / _TOKENS, columns=[*_ACOUSTIC, "audio"])
        bank.build_bank(tokens, front_end, folder, noise)

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        return dict(json.loads((self.step.result() / _FINGERPRINTS).read_text()))


def from_disk(source: Source, name: str, language: str, note: Callable[[str], None]) -> Corpus:
    """Labels are read on every run; audio only when a file's size or times have changed."""
    tokens = read_corpus(source.path.expanduser(), source.model_copy(update={"name": name}), note)
    if len(spoken := sorted(set(tokens["language"].unique()) - {""})) > 1:
        if language not in spoken:
            raise UserError(
                f"{source.path} has the languages {some(spoken)}, but none is '{language}'. Use "
                "that code in its `language` column, or rename a column that means something else."
            )
        own = tokens[tokens["language"] == language].reset_index(drop=True)
        note(f"{name}: used the {len(own):,} of its {len(tokens):,} tokens that are in {language}.")
        tokens = own
    tokens = in_ipa(tokens, source.phone_set).assign(language=language)
    statuses = [Path(audio).stat() for audio in tokens["audio"].unique()]
    stamps = [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
    return Corpus(Step.of("corpus", (tokens, stamps), partial(_store, tokens)).finished())


def synthesised(spec: synthesis.Spec, name: str) -> Corpus:
    """A corpus that is spoken when it is first needed."""
    speech = Step.of("speech", synthesis.identity(spec), partial(synthesis.synthesise, spec))
    identity = VERSION, str(speech.folder), name
    return Corpus(Step.of("corpus", identity, partial(_store_speech, speech, name, spec.language)))


def _store_speech(speech: Step, name: str, language: str, folder: Path) -> None:
    tokens = read_corpus(speech.result() / "manifest.csv", ReadSettings(name=name))
    _store(in_ipa(tokens, "ipa").assign(language=language), folder)


def _store(tokens: Tokens, folder: Path) -> None:
    digests = {audio: _digest(Path(audio)) for audio in tokens["audio"].unique()}
    tokens = tokens.assign(digest=tokens["audio"].map(digests))
    tokens.to_parquet(folder / _TOKENS)
    keys = {"all": key_of(tokens.drop(columns="audio")), "acoustic": key_of(tokens[_ACOUSTIC])}
    (folder / _FINGERPRINTS).write_text(json.dumps(keys))


def _digest(path: Path) -> str:
    return file_digest(path)[:16]
