"""Buckeye's .words and .phones files, which give only end times."""

import re
from collections.abc import Iterator
from pathlib import Path

from secondear.corpus.formats.lines import numbered_lines, xlabel
from secondear.corpus.intervals import Intervals, Tier, from_tiers
from secondear.corpus.source import Source

TIERS = {".phones": "phone", ".words": "word"}


def find(source: Source) -> list[Path]:
    return source.files(*TIERS)


def read(source: Source, files: list[Path]) -> Intervals:
    return from_tiers(_tiers(source, files))


def _tiers(source: Source, files: list[Path]) -> Iterator[Tier]:
    for file, audio in source.with_audio(files):
        with source.problems.caught(file):
            tier = TIERS[file.suffix.lower()]
            intervals = xlabel(list(numbered_lines(file)), file, source.problems)
            if tier == "phone":  # Transcribers' marks follow some phones.
                intervals = [(_bare(label), a, b, n) for label, a, b, n in intervals]
            # However the archives were unpacked, s0101a is a recording of s01.
            named = re.fullmatch(r"(s\d\d)\d\d[a-z]", audio.stem)
            speaker = named[1] if named and not source.settings.speaker_pattern else None
            yield Tier(file, audio, speaker or source.speaker(audio), tier, intervals)


def _bare(label: str) -> str:
    return re.sub(r"\+[0-9]$", "", label.rstrip("* \t"))
