"""The interval tiers of a TextGrid in Praat's long or short text form.

Both forms are one sequence of numbers and quoted texts; the words between them are comments.
praatio would do, except that it drops minus signs, reads a truncated file as if it were whole
and knows no line numbers.
"""

import re
from pathlib import Path
from typing import NamedTuple

from secondear.core.tables import NUMBER
from secondear.core.text import FileError, decode, read_bytes
from secondear.corpus.intervals import Interval

_SKIP = r"(?:[\sA-Za-z=:?]++|\[[0-9 ]*+\]|![^\n]*+)*+"
_NUMBER = rf"{_SKIP}((?>{NUMBER}))(?![^\s!])"
_COUNT = rf"{_SKIP}([0-9]{{1,9}})(?![^\s!])"
_TEXT = rf'{_SKIP}"((?:[^"]++|"")*+)"'

_HEADER = re.compile(
    rf'{_SKIP}"ooTextFile(?: short)?"{_SKIP}"TextGrid"{_NUMBER}{_NUMBER}{_SKIP}'
    rf"(?:<absent>|<exists>{_COUNT})"
)
_TIER = re.compile(rf'{_SKIP}"(IntervalTier|TextTier)"{_TEXT}{_NUMBER}{_NUMBER}{_COUNT}')
_INTERVAL = re.compile(_NUMBER + _NUMBER + _TEXT)
_POINT = re.compile(_NUMBER + _TEXT)
_GAP = re.compile(_SKIP)


class NamedTier(NamedTuple):
    name: str
    line: int
    intervals: list[Interval]


def read_textgrid(path: Path) -> list[NamedTier]:
    data = read_bytes(path)
    header = None if data.startswith(b"ooBinary") else _HEADER.match(text := decode(data, path))
    if not header:
        raise FileError(path, 1, "is not a TextGrid as Praat's `Save as text file` writes it.")

    def fault(at: int, expected: str) -> FileError:
        at += len(_GAP.findall(text[at : at + 10_000])[0])
        found = repr(text[at : at + 30]) if at < len(text) else "the end of the file"
        return FileError(path, text.count("\n", 0, at) + 1, f"expected {expected}, not {found}.")

    tiers, at, line, counted = [], header.end(), 1, 0
    for number in range(1, int(header[3] or 0) + 1):
        if not (head := _TIER.match(text, at)):
            raise fault(at, f"the start of tier {number} (is the size of the one before right?)")
        at, line, counted = head.end(), line + text.count("\n", counted, head.end(2)), head.end(2)
        tier = NamedTier(head[2].replace('""', '"').strip(), line, [])
        entry = _INTERVAL if head[1] == "IntervalTier" else _POINT
        for index in range(int(head[5])):
            if not (match := entry.match(text, at)):
                raise fault(at, f"entry {index + 1} of {head[5]} in the tier {tier.name!r:.40}")
            at = match.end()
            if entry is _INTERVAL:
                start, end, label = match.groups()
                line += text.count("\n", counted, counted := match.start(3))
                tier.intervals.append((label.replace('""', '"'), float(start), float(end), line))
        if entry is _INTERVAL:
            tiers.append(tier)
    if not _GAP.fullmatch(text, at):
        raise fault(at, "nothing after the last tier (are the sizes right?)")
    return tiers
