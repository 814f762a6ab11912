"""Lhotse's manifests: recordings with supervisions, or cuts, that carry alignments.

An alignment's times count from the start of the recording, in a cut too.
"""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationError

from secondear.core.errors import UserError, some
from secondear.core.text import MAX_FILE_BYTES, FileError, read_bytes, too_large
from secondear.corpus.formats.commands import file_behind
from secondear.corpus.intervals import Intervals, Tier, from_tiers
from secondear.corpus.source import Source, nfc

TIERS = {"word": "word", "words": "word", "phone": "phone", "phones": "phone", "phoneme": "phone"}
LONGEST_WORD = 2.5  # seconds


def _in_order(item: Any) -> Any:
    """Older manifests name an item's fields; newer ones list them, with a score last."""
    if isinstance(item, dict):
        return [item.get(name) for name in ("symbol", "start", "duration")]
    return item[:3] if isinstance(item, list) else item


Item = Annotated[tuple[str, FiniteFloat, FiniteFloat], BeforeValidator(_in_order)]


class AudioSource(BaseModel):
    type: str
    channels: list[int] = Field(max_length=1024)
    source: str


class Recording(BaseModel):
    id: str
    sources: list[AudioSource]
    transforms: list[dict[str, Any]] | None = None


class Supervision(BaseModel, coerce_numbers_to_str=True):
    id: str
    recording_id: str
    start: FiniteFloat
    duration: FiniteFloat
    channel: int | list[int] = 0
    text: str | None = None
    speaker: str | None = None
    gender: str | None = None
    alignment: dict[str, list[Item]] | None = None


class Cut(BaseModel):
    start: FiniteFloat
    recording: Recording
    supervisions: list[Supervision] = []


M = TypeVar("M", bound=BaseModel)


def find(source: Source) -> list[Path]:
    files = [file for file in source.files(".jsonl", ".json", ".gz") if ".json" in file.name]
    return _named(files, "supervisions") or _named(files, "cuts")


def read(source: Source, files: list[Path]) -> Intervals:
    return from_tiers(_tiers(source, files))


def _named(files: list[Path], kind: str) -> list[Path]:
    return [file for file in files if kind in file.name and file.name[0] != "."]


def _tiers(source: Source, files: list[Path]) -> Iterator[Tier]:
    seen = set()  # Cuts that split a supervision each hold all of its alignment.
    for file in files:
        unaligned = []
        with source.problems.caught(file):
            entries = list(_supervisions(source, file))
            isolated = all(_is_one_word(said) for *_, said in entries)
            for line, recording, offset, said in entries:
                if (said.recording_id, said.id) in seen:
                    continue
                seen.add((said.recording_id, said.id))
                aligned = {TIERS[k]: v for k, v in (said.alignment or {}).items() if k in TIERS}
                if isolated and said.text and not aligned:
                    aligned = {"word": [(said.text, offset + said.start, said.duration)]}
                if not aligned:
                    unaligned.append(said.id)
                    continue
                with source.problems.caught(file, line):
                    audio, channel = _audio(source, recording, said)
                    speaker = nfc(said.speaker) if said.speaker else source.speaker(audio)
                    columns = {"sex": said.gender} if said.gender else {}
                    for tier, items in aligned.items():
                        spans = [(label, at, at + length, line) for label, at, length in items]
                        yield Tier(file, audio, speaker, tier, spans, channel, columns)
        if unaligned:
            note = source.problems.error if len(unaligned) == len(seen) else source.problems.warn
            remedy = "To align them, see docs/raw-corpora.md."
            note(file, 0, f"no word or phone alignment for {some(unaligned)}. {remedy}")


def _is_one_word(said: Supervision) -> bool:
    """A sentence in a script without spaces is told from a word by its length."""
    return len((said.text or "").split()) == 1 and said.duration <= LONGEST_WORD


def _supervisions(
    source: Source, file: Path
) -> Iterator[tuple[int, Recording, float, Supervision]]:
    """Each with its line, its recording, and the time from which its own start counts."""
    if "supervisions" not in file.name:
        for line, cut in _entries(source, file, Cut):
            yield from ((line, cut.recording, cut.start, said) for said in cut.supervisions)
        return
    twin = file.with_name(file.name.replace("supervisions", "recordings"))
    lists = [twin] if twin.is_file() else _named(sorted(file.parent.glob("*.json*")), "recordings")
    if not lists:
        raise FileError(file, 0, f"needs its recordings beside it, as {twin.name}.")
    known = {entry.id: entry for at in lists for _, entry in _entries(source, at, Recording)}
    for line, said in _entries(source, file, Supervision):
        if said.recording_id in known:
            yield line, known[said.recording_id], 0.0, said
        else:
            source.problems.error(file, line, f"there is no recording '{said.recording_id:.60}'.")


def _audio(source: Source, recording: Recording, said: Supervision) -> tuple[Path, int]:
    if changes := [
        t.get("name") for t in recording.transforms or [] if t.get("name") != "Resample"
    ]:
        raise UserError(f"the audio is transformed ({some(changes)}). Use the plain manifests.")
    wanted = {said.channel} if isinstance(said.channel, int) else set(said.channel)
    held = next((s for s in recording.sources if wanted and wanted <= set(s.channels)), None)
    if not held:
        raise UserError(f"no one file of '{recording.id:.60}' holds channel {said.channel}.")
    if held.type not in ("file", "command"):
        raise UserError(f"the audio is of type '{held.type:.40}'. Save it to files first.")
    name, channel = file_behind(held.source) if held.type == "command" else (held.source, 0)
    if len(wanted) == 1 < len(held.channels):
        channel = held.channels.index(wanted.pop()) + 1
    return source.audio_at(name, above=True), channel


def _entries(source: Source, file: Path, model: type[M]) -> Iterator[tuple[int, M]]:
    data = read_bytes(file)
    if data.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(file) as packed:
                data = packed.read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise FileError(file, 0, f"cannot be unpacked: {error}.") from None
        if len(data) > MAX_FILE_BYTES:
            raise too_large(file)
    data = data.removeprefix(b"\xef\xbb\xbf")
    whole = re.match(rb"\s*\[", data)  # A JSON array, not an object to a line.
    adapter = TypeAdapter(list[model])  # type: ignore[valid-type]
    for line, text in [(0, data)] if whole else enumerate(data.split(b"\n"), 1):
        try:
            yield from ((line, e) for e in adapter.validate_json(text if whole else b"[%b]" % text))
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            where = ".".join(map(str, fault["loc"][1:]))
            message = f"is not a plain {model.__name__.lower()}: {where} {fault['msg']}."
            source.problems.error(file, line, message)
