"""TIMIT's .PHN and .WRD files: first sample, last sample and label."""

import re
from collections.abc import Iterator
from pathlib import Path

from secondear.corpus.audio import audio_info
from secondear.corpus.intervals import Intervals, Tier, from_tiers, numbered_lines
from secondear.corpus.source import Source

TIERS = {".phn": "phone", ".wrd": "word"}
RATE = 16_000
_LINE = re.compile(r"([0-9]{1,15})\s+([0-9]{1,15})\s+(.+)")


def find(source: Source) -> list[Path]:
    return source.files(*TIERS)


def read(source: Source, files: list[Path]) -> Intervals:
    return from_tiers(_tiers(source, files))


def _tiers(source: Source, files: list[Path]) -> Iterator[Tier]:
    rates: dict[Path, int] = {}
    for file, audio in source.with_audio(files):  # In order of name, so phones come first.
        with source.problems.caught(file):
            spans = []
            for line, text in numbered_lines(file):
                if match := _LINE.fullmatch(text):
                    spans.append((match[3], int(match[1]), int(match[2]), line))
                else:
                    source.problems.error(file, line, "expected two sample numbers and a label.")
            rate = rates.setdefault(audio, _rate(audio, max((s[2] for s in spans), default=0)))
            speaker = source.speaker(audio)
            coded = re.fullmatch(r"([fm])[a-z]{3}[0-9]", speaker.lower())
            intervals = [(label, a / rate, b / rate, line) for label, a, b, line in spans]
            tier = TIERS[file.suffix.lower()]
            yield Tier(file, audio, speaker, tier, intervals, 0, {"sex": coded[1]} if coded else {})


def _rate(audio: Path, last: int) -> int:
    """The audio's rate, unless the labels span it at TIMIT's own: then it was resampled."""
    info = audio_info(audio)
    return RATE if abs(last / RATE - info.seconds) < 0.02 * info.seconds else info.rate
