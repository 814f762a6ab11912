"""Where intervals lie in relation to one another, for all recordings at once.

Rows are in order of track (one speaker on one channel of a recording), tier and time.
"""

import numpy as np
import pandas as pd

from secondear.corpus.intervals import Intervals

_TRACK = 1 << 38  # Microseconds: 76 hours.
MAX_SECONDS = 72 * 3600


def instants(rows: Intervals, seconds: pd.Series) -> np.ndarray:
    """Whole microseconds on one line, along which the tracks follow one another."""
    return rows.track.to_numpy(np.int64) * _TRACK + np.rint(seconds.to_numpy() * 1e6).astype(int)


def middles(rows: Intervals) -> np.ndarray:
    return instants(rows, (rows.start + rows.end) / 2)


def phones_within(units: Intervals, phones: Intervals) -> tuple[np.ndarray, np.ndarray]:
    """For each unit, the first and one past the last position of the phones centred in it."""
    centres = np.maximum.accumulate(middles(phones))  # In order even where phones overlap.
    first, stop = (np.searchsorted(centres, instants(units, units[at])) for at in ("start", "end"))
    return first, stop


def word_around(phones: Intervals, words: Intervals) -> np.ndarray:
    """For each phone, the position of the first word that holds its centre, or -1."""
    centres = middles(phones)
    reach = np.maximum.accumulate(instants(words, words.end))
    at = np.searchsorted(reach, centres, side="right")
    starts = np.append(instants(words, words.start), np.iinfo(np.int64).max)
    return np.where(starts[at] <= centres, at, -1)


def follows(rows: Intervals) -> np.ndarray:
    """Whether each row is on the same track and tier as the row before it."""
    return (rows.track.diff().eq(0) & rows.tier.cat.codes.diff().eq(0)).to_numpy()
