"""Tokens: the table that every corpus becomes, one row per stretch of speech.

| Column | Holds |
|---|---|
| id | Text that is unique among all corpora of an experiment, and the same on every read |
| corpus | The name of the corpus |
| recording | The audio's name within the corpus; it survives moving the corpus |
| audio | The absolute path of the audio |
| channel | The channel to read, from 1; 0 is the mean of all |
| speaker, language | Text; the language is empty until an experiment names it |
| tier | `word` or `phone`; units cut from those are `ngram` or `vcv` |
| label | NFC text. For a `vcv`, its consonant |
| start, end | Seconds from the start of the audio |
| word | For a phone, the id of its word; otherwise empty |
| pronunciation | For a word, `ngram` or `vcv`, its phones joined by spaces; otherwise empty |
| previous, next | The labels of its neighbours on the tier, or `#` at a pause or an edge |
| synthetic | Whether a machine spoke it |

Any further column (`sex`, `stress`) is text, empty where unknown. Rows are in order of
recording, speaker, tier and time.
"""

from typing import TypeAlias

import pandas as pd

Tokens: TypeAlias = pd.DataFrame

COLUMNS = (
    "id",
    "corpus",
    "recording",
    "audio",
    "channel",
    "speaker",
    "language",
    "tier",
    "label",
    "start",
    "end",
    "word",
    "pronunciation",
    "previous",
    "next",
    "synthetic",
)
PAUSE = "#"


def join(tables: list[Tokens]) -> Tokens:
    """One table from several, with a free column left empty where a table lacks it."""
    joined = pd.concat(tables, ignore_index=True)
    partial = [name for name in joined if not all(name in table for table in tables)]
    return joined.fillna(dict.fromkeys(partial, ""))
