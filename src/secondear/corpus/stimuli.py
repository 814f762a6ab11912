"""Stimuli to play to a listener: an aligned corpus, or audio files with no labels at all."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from secondear.core.errors import UserError
from secondear.core.tables import read_table
from secondear.core.tokens import COLUMNS, PAUSE, Tokens
from secondear.corpus.audio import audio_info
from secondear.corpus.formats import manifest
from secondear.corpus.read import READERS, read_corpus
from secondear.corpus.settings import ReadSettings
from secondear.corpus.source import AUDIO, Source, nfc


def read_stimuli(path: Path | str, settings: ReadSettings) -> Tokens:
    """Without labels, a file is one word: its name is the label, and its folder the speaker."""
    source = Source(path, settings)
    if any(reader.find(source) for reader in READERS.values()) or _has_list(source):
        return read_corpus(path, settings)
    if not (files := source.files(*AUDIO)):
        raise UserError(f"{path} holds neither labels nor audio ({', '.join(AUDIO)}).")
    names = [nfc(file.relative_to(source.root).as_posix()) for file in files]
    words = pd.DataFrame(
        {
            "id": [f"{source.name}/{name}" for name in names],
            "corpus": source.name,
            "recording": names,
            "audio": [str(file) for file in files],
            "channel": settings.channel,
            "speaker": [source.speaker(file) for file in files],
            "tier": "word",
            "label": [nfc(file.stem) for file in files],
            "start": 0.0,
            "end": [audio_info(file).seconds for file in files],
            "previous": PAUSE,
            "next": PAUSE,
            "synthetic": False,
        }
    )
    return words.reindex(columns=COLUMNS, fill_value="")


def _has_list(source: Source) -> bool:
    """Whether a table beside the audio labels it, as against listing trials or results."""
    for file in manifest.tables(source):
        with suppress(UserError):
            table = read_table(file, ["audio", "label"], aliases=manifest.ALIASES)
            if "d0" not in table:  # What `embed` writes has those columns too.
                return True
    return False
