"""Intervals: what a reader finds in a corpus's files, before any of it is checked.

A row has `source` and `line` (where it is written), `audio`, `channel` (0 if the corpus names
none), `speaker`, `tier`, `label`, `start` and `end` (seconds; infinity for the audio's end).
`listed`, if there, marks chosen stimuli as against an aligner's account of all the audio. Any
further column is text for Tokens.
"""

from array import array
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from secondear.corpus.source import nfc

Intervals: TypeAlias = pd.DataFrame
Interval = tuple[str, float, float, int]  # label, start, end, line
TEXT = ("source", "audio", "speaker", "tier", "label")


class Tier(NamedTuple):
    """One speaker's words or phones in one recording."""

    source: Path
    audio: Path
    speaker: str
    tier: str
    intervals: list[Interval]
    channel: int = 0
    columns: Mapping[str, str] = {}


def from_tiers(tiers: Iterable[Tier]) -> Intervals:
    """Holds a few numbers for each interval, since a corpus may have millions."""
    heads, sizes = [], []
    labels: dict[str, int] = {}
    codes, starts, ends, lines = array("q"), array("d"), array("d"), array("q")
    for source, audio, speaker, tier, intervals, channel, columns in tiers:
        if intervals:
            heads.append({"source": str(source), "audio": str(audio), "speaker": speaker})
            heads[-1] |= {"tier": tier, "channel": str(channel), **columns}
            sizes.append(len(intervals))
            label, start, end, line = zip(*intervals, strict=True)
            codes.extend([labels.setdefault(text, len(labels)) for text in label])
            starts.extend(start)
            ends.extend(end)
            lines.extend(line)
    if not heads:
        return pd.DataFrame()
    head = pd.DataFrame(heads).fillna("").astype("category").astype({"channel": int})
    rows = head.take(np.repeat(np.arange(len(head)), sizes)).reset_index(drop=True)
    names = pd.Categorical([nfc(text).strip() for text in labels])
    return rows.assign(
        label=names.take(np.asarray(codes)),
        start=np.asarray(starts),
        end=np.minimum(
            ends, 1e300
        ),  # A number too large for a float must not mean the audio's end.
        line=np.asarray(lines),
    )
