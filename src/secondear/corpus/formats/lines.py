"""Label files with an interval to a line, in the two layouts that several formats share."""

import re
from collections.abc import Iterator
from pathlib import Path

from secondear.core.tables import NUMBER
from secondear.core.text import FileError, read_text
from secondear.corpus.intervals import Interval
from secondear.corpus.problems import Problems

Lines = list[tuple[int, str]]
TIME = rf"((?>{NUMBER}))"
_SPAN = re.compile(rf"{TIME}\s+{TIME}\s+(.+)")
_XLABEL = re.compile(rf"{TIME}\s+-?[0-9]+(?:\s+([^;]*).*|;.*|)")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, trimmed, each after its number."""
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if text := text.strip():
            yield line, text


def spans(lines: Lines, file: Path, problems: Problems) -> list[Interval]:
    """Lines of `start end label`, in the file's own unit of time."""
    intervals, untimed = [], []
    for line, text in lines:
        if match := _SPAN.fullmatch(text):
            intervals.append((match[3], float(match[1]), float(match[2]), line))
        else:
            untimed.append(line)
    if untimed and not intervals:
        raise FileError(file, untimed[0], "has no times. Align it first: see docs/raw-corpora.md.")
    for line in untimed:
        problems.error(file, line, "expected a start, an end and a label.")
    return intervals


def xlabel(lines: Lines, file: Path, problems: Problems) -> list[Interval]:
    """A header, `#`, then lines of `end colour label; ...`, each starting where the last ended."""
    body = next((at for at, (_, text) in enumerate(lines, 1) if text == "#"), None)
    if body is None:
        raise FileError(file, 0, "has no line with # alone, which should end the header.")
    intervals, start = [], 0.0
    for line, text in lines[body:]:
        if match := _XLABEL.fullmatch(text):
            intervals.append((match[2] or "", start, float(match[1]), line))
            start = float(match[1])
        else:
            problems.error(file, line, "expected an end time, a colour number and a label.")
    return intervals
