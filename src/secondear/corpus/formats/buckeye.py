"""Buckeye's .words and .phones files, in the xlabel format: a header, `#`, then end times."""

import re
from collections.abc import Iterator
from pathlib import Path

from secondear.core.tables import NUMBER
from secondear.core.text import FileError
from secondear.corpus.intervals import Interval, Intervals, Tier, from_tiers, numbered_lines
from secondear.corpus.problems import Problems
from secondear.corpus.source import Source

TIERS = {".phones": "phone", ".words": "word"}
_LINE = re.compile(rf"((?>{NUMBER}))\s+-?[0-9]+(?:\s+([^;]*).*|;.*|)")


def find(source: Source) -> list[Path]:
    return source.files(*TIERS)


def read(source: Source, files: list[Path]) -> Intervals:
    return from_tiers(_tiers(source, files))


def xlabel(lines: list[tuple[int, str]], file: Path, problems: Problems) -> list[Interval]:
    """Each entry starts where the last one ended. Its label is the first of its fields."""
    body = next((at for at, (_, text) in enumerate(lines, 1) if text == "#"), None)
    if body is None:
        raise FileError(file, 0, "has no line with # alone, which should end the header.")
    intervals, start = [], 0.0
    for line, text in lines[body:]:
        if match := _LINE.fullmatch(text):
            end = min(float(match[1]), 1e300)
            intervals.append((match[2] or "", start, end, line))
            start = end
        else:
            problems.error(file, line, "expected an end time, a colour number and a label.")
    return intervals


def _tiers(source: Source, files: list[Path]) -> Iterator[Tier]:
    for file, audio in source.with_audio(files):
        with source.problems.caught(file):
            tier = TIERS[file.suffix.lower()]
            intervals = xlabel(list(numbered_lines(file)), file, source.problems)
            if tier == "phone":  # Transcribers' marks follow some phones.
                intervals = [(_bare(label), *rest) for label, *rest in intervals]
            # However the archives were unpacked, s0101a is a recording of s01.
            named = re.fullmatch(r"(s\d\d)\d\d[a-z]", audio.stem)
            speaker = named[1] if named and not source.settings.speaker_pattern else None
            yield Tier(file, audio, speaker or source.speaker(audio), tier, intervals)


def _bare(label: str) -> str:
    return re.sub(r"\+[0-9]$", "", label.rstrip("* \t"))
