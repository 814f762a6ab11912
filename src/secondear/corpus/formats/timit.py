"""TIMIT's .PHN and .WRD files: first sample, last sample and label."""

import re
from collections.abc import Iterator
from pathlib import Path

from secondear.corpus.audio import audio_info
from secondear.corpus.formats.lines import numbered_lines, spans
from secondear.corpus.intervals import Intervals, Tier, from_tiers
from secondear.corpus.source import Source

TIERS = {".phn": "phone", ".wrd": "word"}
RATE = 16_000


def find(source: Source) -> list[Path]:
    return source.files(*TIERS)


def read(source: Source, files: list[Path]) -> Intervals:
    return from_tiers(_tiers(source, files))


def _tiers(source: Source, files: list[Path]) -> Iterator[Tier]:
    rates: dict[Path, int] = {}
    for file, audio in source.with_audio(files):  # In order of name, so phones come first.
        with source.problems.caught(file):
            samples = spans(list(numbered_lines(file)), file, source.problems)
            rate = rates.setdefault(audio, _rate(audio, max((s[2] for s in samples), default=0)))
            speaker = source.speaker(audio)
            coded = re.fullmatch(r"([fm])[a-z]{3}[0-9]", speaker.lower())
            intervals = [(label, a / rate, b / rate, line) for label, a, b, line in samples]
            tier = TIERS[file.suffix.lower()]
            yield Tier(file, audio, speaker, tier, intervals, 0, {"sex": coded[1]} if coded else {})


def _rate(audio: Path, last: float) -> int:
    """The audio's rate, unless the labels span it at TIMIT's own: then it was resampled."""
    info = audio_info(audio)
    return RATE if abs(last / RATE - info.seconds) < 0.02 * info.seconds else info.rate
