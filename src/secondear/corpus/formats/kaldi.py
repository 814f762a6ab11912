"""A Kaldi data directory (wav.scp, utt2spk, perhaps segments) with CTM files of its alignments."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from secondear.core.errors import UserError, some
from secondear.core.text import FileError
from secondear.corpus.formats.commands import file_behind
from secondear.corpus.formats.lines import TIME, numbered_lines
from secondear.corpus.intervals import Interval, Intervals, Tier, from_tiers
from secondear.corpus.silences import kind_of
from secondear.corpus.source import Source, nfc

_CTM = re.compile(rf"(\S+)\s+(\S+)\s+{TIME}\s+{TIME}\s+(\S+)(?:\s.*)?")
_SEGMENT = re.compile(rf"(\S+)\s+{TIME}\s+{TIME}(?:\s+([0-9]{{1,3}}))?")
_POSITION = re.compile(r"(?<=.)_[BIES]$")
_SIDES = {"1": 1, "A": 1, "2": 2, "B": 2}


class Utterance(NamedTuple):
    start: float
    end: float
    recording: str
    speaker: str
    channel: int = 0


def find(source: Source) -> list[Path]:
    named = source.path == source.root or source.path.name == "wav.scp"
    if not (source.root / "wav.scp").is_file() or not (named or _is_ctm(source.path)):
        return []
    return [file for file in sorted(source.root.iterdir()) if _is_ctm(file)] or (
        [] if source.files(".textgrid") else [source.root / "words.ctm"]
    )


def read(source: Source, files: list[Path]) -> Intervals:
    if not files[0].exists():
        raise FileError(source.root, 0, "has no alignments. Add words.ctm, phones.ctm or both.")
    directory = _Directory(source)
    chosen = [source.path] if _is_ctm(source.path) else files
    return from_tiers(tier for file in chosen for tier in directory.tiers(file))


def _is_ctm(file: Path) -> bool:
    return "ctm" in re.split(r"[._]", file.name.lower()) and file.name[0] != "." and file.is_file()


class _Directory:
    def __init__(self, source: Source) -> None:
        self.source, self.problems = source, source.problems
        self.audio: dict[str, tuple[Path, int] | None] = {}  # None: refused, and reported.
        for key, (line, text) in self._list("wav.scp").items():
            self.audio[key] = None
            with self.problems.caught(source.root / "wav.scp", line):
                name, channel = file_behind(text) if text.endswith("|") else (text, 0)
                self.audio[key] = source.audio_at(name, above=True), channel
        self.sexes = {key: text for key, (_, text) in self._list("spk2gender").items()}
        sides = self._list("reco2file_and_channel")
        self.sides = {tuple(text.split()): key for key, (_, text) in sides.items()}
        self.utterances = self._utterances()
        self.turns = defaultdict(list)
        for utterance in sorted(self.utterances.values()):
            self.turns[utterance.recording].append(utterance)

    def tiers(self, file: Path) -> Iterator[Tier]:
        with self.problems.caught(file):
            groups = self._ctm(file)
            tier, names = self._labels(file, {i[0] for group in groups.values() for i in group})
            channels = defaultdict(set)
            for key, side in groups:
                channels[key].add(side)
            for (key, side), group in groups.items():
                # Kaldi writes channel 1 for anything, so it counts only beside another.
                channel = _SIDES.get(side, 0) if len(channels[key]) > 1 else 0
                intervals = [(names[label], a, b, line) for label, a, b, line in group]
                with self.problems.caught(file, group[0][3]):
                    yield from self._placed(
                        file, tier, self.sides.get((key, side), key), channel, intervals
                    )
            aligned = {self.sides.get(key, key[0]) for key in groups}
            idle = [k for k, u in self.utterances.items() if not aligned & {k, u.recording}]
            if idle:
                self.problems.warn(file, 0, f"has nothing for the utterances {some(idle)}.")

    def _placed(
        self, file: Path, tier: str, key: str, channel: int, intervals: list[Interval]
    ) -> Iterator[Tier]:
        """Times count from the start of what `key` names: an utterance, or else a recording."""
        if utterance := self.utterances.get(key):
            at = utterance.start
            spoken = {utterance: [(label, a + at, b + at, n) for label, a, b, n in intervals]}
            if late := [i for i in spoken[utterance] if i[2] > utterance.end + 0.05]:
                raise FileError(file, late[0][3], f"this runs past the end of the segment {key}.")
        elif key in self.turns:
            spoken = self._by_turn(file, self.turns[key], channel, intervals)
        else:
            raise UserError(f"'{key:.60}' is not an utterance or a recording with a speaker.")
        for (_, _, recording, speaker, side), part in spoken.items():
            if found := self.audio[recording]:
                columns = {"sex": self.sexes[speaker]} if speaker in self.sexes else {}
                yield Tier(
                    file, found[0], speaker, tier, part, found[1] or side or channel, columns
                )

    def _by_turn(
        self, file: Path, turns: list[Utterance], channel: int, intervals: list[Interval]
    ) -> dict[Utterance, list[Interval]]:
        turns = [turn for turn in turns if not channel or turn.channel in (0, channel)] or turns
        if len({turn.speaker for turn in turns}) == 1:
            return {turns[0]: intervals}
        spoken, starts = defaultdict(list), [turn.start for turn in turns]
        reach = list(accumulate((turn.end for turn in turns), max))
        for interval in intervals:
            middle = (interval[1] + interval[2]) / 2
            near = turns[bisect_right(reach, middle) : bisect_right(starts, middle)]
            around = {turn.speaker: turn for turn in near if middle < turn.end}
            if len(around) == 1:
                spoken[around.popitem()[1]].append(interval)
            elif kind_of(interval[0], self.source.settings) == "speech":
                message = f"{len(around)} speakers' segments hold this. Key the CTM by utterance."
                self.problems.error(file, interval[3], message)
        return spoken

    def _utterances(self) -> dict[str, Utterance]:
        speakers, segments = self._list("utt2spk"), self._list("segments")
        where = self.source.root / ("segments" if segments else "wav.scp")
        utterances = {}
        for key, (line, text) in (segments or {k: (0, f"{k} 0 -1") for k in self.audio}).items():
            with self.problems.caught(where, line):
                if not (match := _SEGMENT.fullmatch(text)):
                    raise UserError("expected an utterance, a recording, a start and an end.")
                if match[1] not in self.audio:
                    raise UserError(f"the recording '{match[1]:.60}' is not in wav.scp.")
                if speakers and key not in speakers:
                    raise UserError(f"the utterance '{key:.60}' is not in utt2spk.")
                if found := self.audio[match[1]]:
                    speaker = speakers[key][1] if speakers else self.source.speaker(found[0])
                start, end = float(match[2]), math.inf if float(match[3]) == -1 else float(match[3])
                if not 0 <= start < end:
                    raise UserError("a segment needs 0 <= start < end, or an end of -1.")
                channel = int(match[4]) + 1 if match[4] else 0
                utterances[key] = Utterance(start, end, match[1], speaker if found else "", channel)
        return utterances

    def _ctm(self, file: Path) -> dict[tuple[str, str], list[Interval]]:
        groups = defaultdict(list)
        for line, text in numbered_lines(file):
            if match := _CTM.fullmatch(text):
                key, side, start, duration, label = match.groups()
                end = float(start) + float(duration)
                groups[nfc(key), side].append((label, float(start), end, line))
            elif not text.startswith(";;"):
                self.problems.error(file, line, "expected a name, channel, start, duration, label.")
        return groups

    def _labels(self, file: Path, labels: set[str]) -> tuple[str, dict[str, str]]:
        """Whether a CTM holds words or phones, and the plain name for each of its labels."""
        numbered = bool(labels) and all(label.isdigit() for label in labels)
        words = {word for _, text in self._list("text").values() for word in text.split()}
        if named := re.search("phon|word", file.name.lower()):
            is_phone = named[0] == "phon"
        else:
            spoken = {nfc(x) for x in labels if kind_of(x, self.source.settings) == "speech"}
            marked = any(map(_POSITION.search, labels))
            if not (words or marked):
                raise FileError(file, 0, "could be either: name it words.ctm or phones.ctm.")
            is_phone = marked or len(spoken & words) < len(spoken) / 2
        tier, names = "phone" if is_phone else "word", {label: label for label in labels}
        if numbered and (is_phone or not labels <= words):
            symbols = {number: name for name, (_, number) in self._list(f"{tier}s.txt").items()}
            if not labels <= set(symbols):
                raise FileError(file, 0, f"has numbers for labels. Put its {tier}s.txt beside it.")
            names = symbols
        return tier, {k: _POSITION.sub("", v) for k, v in names.items()} if is_phone else names

    def _list(self, name: str) -> dict[str, tuple[int, str]]:
        """A file of `key value` lines, if it is there: each key's line and value."""
        entries: dict[str, tuple[int, str]] = {}
        if (path := self.source.root / name).is_file():
            for line, text in numbered_lines(path):
                key, *value = nfc(text).split(maxsplit=1)
                if key in entries or not (value or name == "text"):
                    self.problems.error(path, line, f"'{key:.60}' needs one line, with a value.")
                else:
                    entries[key] = line, "".join(value)
        return entries
