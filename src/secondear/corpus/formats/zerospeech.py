"""An item file beside its audio, as a corpus."""

from pathlib import Path

from secondear.core.errors import some
from secondear.core.text import FileError
from secondear.core.tokens import COLUMNS, PAUSE
from secondear.corpus.formats.manifest import RESERVED
from secondear.corpus.intervals import Intervals
from secondear.corpus.items import read_items
from secondear.corpus.silences import kind_of
from secondear.corpus.source import Source

NAMES = {"onset": "start", "offset": "end", "talker": "speaker"}
NAMES |= {"prev-phone": "previous", "next-phone": "next"}


def find(source: Source) -> list[Path]:
    return source.files(".item")


def read(source: Source, files: list[Path]) -> Intervals:
    if len(files) > 1:
        raise FileError(source.root, 0, f"has several item files. Give one: {some(files)}.")
    path = files[0]
    items = read_items(path).rename(columns=lambda name: name.removeprefix("#"))
    tier = next((name for name in items if name in ("phone", "word")), None)
    if not tier:
        raise FileError(path, 0, "needs a #phone or #word column to be read as a corpus.")
    apart = {name: f"item_{name}" for name in (*COLUMNS, *RESERVED) if name != "speaker"}
    items = items.rename(columns=apart | NAMES | {tier: "label"})
    if items.columns.has_duplicates:
        raise FileError(
            path, 0, f"rename the column {items.columns[items.columns.duplicated()][0]}."
        )
    for side in {"previous", "next"} & set(items):
        pauses = [x for x in items[side].unique() if kind_of(x, source.settings) != "speech"]
        items[side] = items[side].mask(items[side].isin(pauses) & (tier == "phone"), PAUSE)
    audio = {}
    for line, name in items.file.drop_duplicates().items():
        with source.problems.caught(path, line):
            audio[name] = source.audio_named(name)
    items = items[items.file.isin(audio)]
    if "speaker" not in items:
        items["speaker"] = items.file.map({name: source.speaker(at) for name, at in audio.items()})
    items["audio"] = items.pop("file").map({name: str(at) for name, at in audio.items()})
    return items.assign(source=str(path), line=items.index, tier=tier, channel=0, listed=True)
