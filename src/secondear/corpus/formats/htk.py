"""HTK label files and master label files (HTK Book, chapter 6).

A line is `start end name [score] {name [score]}`, in units of 100 ns. Each further name starts
a unit of a higher level: a state's phone, a phone's word.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from secondear.core.errors import UserError
from secondear.core.tables import NUMBER
from secondear.core.text import FileError
from secondear.corpus.formats.lines import Lines, numbered_lines, spans, xlabel
from secondear.corpus.intervals import Interval, Intervals, Tier, from_tiers
from secondear.corpus.silences import kind_of
from secondear.corpus.source import Source

Entry = tuple[list[str], float, float, int]  # names from the lowest level up, start, end, line

_NUMBER = re.compile(NUMBER)
_FIELD = re.compile(r""""((?:[^"\\]|\\.)*+)"(?!\S)|'((?:[^'\\\s]|\\.)++)'(?!\S)|(\S+)""")
_STATE = re.compile(r"s[0-9]+|.+\[[0-9]+\]")
_IN_CONTEXT = re.compile(r"(?:[^-+]+-(?!h$))?([^-+]+)(?:\+.+)?")  # ax-h is a phone of its own.


def find(source: Source) -> list[Path]:
    masters = source.files(".mlf")
    return masters or source.files(".rec") or source.files(".lab")


def read(source: Source, files: list[Path]) -> Intervals:
    return from_tiers(_masters(source, files) if source.files(".mlf") else _singles(source, files))


def _singles(source: Source, files: list[Path]) -> Iterator[Tier]:
    for file, audio in source.with_audio(files):
        with source.problems.caught(file):
            yield from _tiers(list(numbered_lines(file)), file, audio, source)


def _masters(source: Source, files: list[Path]) -> Iterator[Tier]:
    for file in files:
        with source.problems.caught(file):
            lines = numbered_lines(file)
            if next(lines, (0, ""))[1] != "#!MLF!#":
                raise FileError(file, 1, "a master label file starts with #!MLF!#.")
            for line, pattern in lines:
                if re.search(r"\s[-=]>\s", pattern):
                    raise FileError(file, line, "points to other label files. Give their folder.")
                body = []
                for entry in lines:
                    if entry[1] == ".":
                        break
                    body.append(entry)
                else:
                    raise FileError(file, line, "these labels lack their closing full stop.")
                with source.problems.caught(file, line):
                    name = PurePosixPath(
                        _unescaped(pattern.strip("\"'")).replace("*/", "").lstrip("*")
                    )
                    audio = source.audio_named(str(name).removesuffix(name.suffix))
                    yield from _tiers(body, file, audio, source)


def _tiers(lines: Lines, file: Path, audio: Path, source: Source) -> Iterator[Tier]:
    if any(text == "#" for _, text in lines):  # Festival's .lab files are in the xlabel format.
        entries = [([name], a, b, n) for name, a, b, n in xlabel(lines, file, source.problems)]
    else:
        entries = _entries(lines, file, source)
    if entries and all(_STATE.fullmatch(names[0]) for names, *_ in entries):
        if len(entries[0][0]) == 1:
            raise FileError(file, entries[0][3], "has states but no phones. Run HVite with -m.")
        entries = [
            (unit[0][0][1:], unit[0][1], unit[-1][2], unit[0][3]) for unit in _units(entries)
        ]
    speaker, words = source.speaker(audio), _units(entries)
    # Labels of one level do not say what they are, so the name of their file or folder must.
    place = file.stem if file.suffix.lower() == ".mlf" else file.parent.name
    if not words and re.search(r"(?i)word|wrd", place):
        yield Tier(
            file, audio, speaker, "word", [(names[0], a, b, n) for names, a, b, n in entries]
        )
        return
    phones = [(_centre(names[0]), a, b, n) for names, a, b, n in entries]
    yield Tier(file, audio, speaker, "phone", phones)
    yield Tier(file, audio, speaker, "word", [_word(word, source) for word in words])


def _entries(lines: Lines, file: Path, source: Source) -> list[Entry]:
    if alternatives := [line for line, text in lines if text == "///"]:
        source.problems.warn(file, alternatives[0], "only the first of the alternatives is read.")
        lines = [entry for entry in lines if entry[0] < alternatives[0]]
    entries = spans(lines, file, source.problems)
    # Other programs write the same layout in seconds.
    ends = [end for _, _, end, _ in entries]
    unit = 1 if any(end % 1 for end in ends) and max(ends) < 100_000 else 1e7
    return [(_names(text), start / unit, end / unit, line) for text, start, end, line in entries]


def _names(text: str) -> list[str]:
    first, *rest = _FIELD.findall(text)
    names, scored = ["".join(first)], False
    for at, (*quoted, bare) in enumerate(rest, 1):
        # A whole number that ends the line is a word, such as 1990, unless it is a score of 0.
        word = at == len(rest) and bare.isdigit() and bare != "0"
        scored = not scored and not word and bool(_NUMBER.fullmatch(bare))
        if not scored:
            names.append("".join(quoted) + bare)
    return [_unescaped(name) for name in names]


def _unescaped(name: str) -> str:
    """HTK writes each byte beyond ASCII as a backslash and three octal digits."""
    if "\\" not in name:
        return name
    try:
        return re.sub(
            rb"""\\([0-3][0-7]{2})|\\([\\'"])""",
            lambda match: match[2] or bytes([int(match[1], 8)]),
            name.encode(),
        ).decode()
    except UnicodeDecodeError:
        raise UserError(f"the label {name:.40} is not UTF-8. Convert the labels.") from None


def _centre(name: str) -> str:
    """The phone of a triphone such as `k-ae+t`."""
    match = _IN_CONTEXT.fullmatch(name)
    return match[1] if match and name[0] not in "<[{" else name


def _units(entries: list[Entry]) -> list[list[Entry]]:
    """The entries in runs, each started by one that has a name on the next level."""
    units: list[list[Entry]] = []
    for entry in entries:
        if len(entry[0]) > 1:
            units.append([])
        if units:
            units[-1].append(entry)
    return units


def _word(phones: list[Entry], source: Source) -> Interval:
    """A word spans its spoken phones, not the pause that a dictionary puts after them."""
    label, line = phones[0][0][1], phones[0][3]
    spoken = [p for p in phones if kind_of(_centre(p[0][0]), source.settings) == "speech"]
    if not spoken and kind_of(label, source.settings) == "speech":
        label = f"<{label}>"
    return label, (spoken or phones)[0][1], (spoken or phones)[-1][2], line
