"""Tokens from intervals: the one step that every format shares."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from secondear.core.errors import UserError
from secondear.core.tokens import COLUMNS, PAUSE, Tokens
from secondear.corpus import checks
from secondear.corpus.intervals import TEXT, Intervals
from secondear.corpus.source import Source, nfc
from secondear.corpus.timeline import follows, phones_within, word_around

SHORTEST_PAUSE = 0.0101  # A gap of one frame is an aligner's rounding.
MAX_WORDS_TO_A_PHONE = 10
_WORKING = ("source", "line", "seconds", "track", "listed")


def tokens_from(
    rows: Intervals, source: Source, may_overlap: tuple[str, ...] = ()
) -> tuple[Tokens, pd.DataFrame]:
    """The tokens, and a count by tier and label of the pauses and noises that are left out.

    Faults are noted in `source.problems`. Tiers in `may_overlap` may have rows that overlap.
    """
    settings, problems = source.settings, source.problems
    rows = rows.reset_index(drop=True).astype(dict.fromkeys(TEXT, "category"))
    rows["channel"] = rows.channel.mask(rows.channel == 0, settings.channel)
    rows = checks.within_audio(checks.with_durations(rows, problems), settings, problems)
    rows = _in_order(rows, source.audio_root)
    speech = checks.is_speech(rows, settings)
    left_out = rows[~speech].groupby(["tier", "label"], observed=True).size()
    rows = rows[speech].reset_index(drop=True)
    checks.check_speech(rows, may_overlap, problems)
    return _described(rows, source.name), left_out.reset_index(name="count")


def _in_order(rows: Intervals, root: Path) -> Intervals:
    rows["audio"] = rows.audio.cat.remove_unused_categories()
    names = _recordings(list(rows.audio.cat.categories), root)
    rows["recording"] = pd.Categorical(names).take(rows.audio.cat.codes.to_numpy())
    rows["track"] = rows.groupby(["recording", "speaker", "channel"], observed=True).ngroup()
    return rows.take(np.lexsort((rows.end, rows.start, rows.tier.cat.codes, rows.track)))


def _recordings(paths: list[str], root: Path) -> list[str]:
    """Each audio's path within the corpus, with suffixes only if they tell two apart."""
    if not all(Path(path).is_relative_to(root) for path in paths):
        root = Path(os.path.commonpath([Path(path).parent for path in paths]))
    names = [nfc(Path(path).relative_to(root).as_posix()) for path in paths]
    stems = [name.removesuffix(Path(name).suffix) for name in names]
    return stems if len(set(stems)) == len(stems) else names


def _described(rows: Intervals, corpus: str) -> Tokens:
    is_phone, is_word = (rows.tier == "phone").to_numpy(), (rows.tier == "word").to_numpy()
    number = rows.groupby(["recording", "tier"], observed=True).cumcount()
    initial = rows.tier.astype("str").str[:1]
    ids = f"{corpus}/" + rows.recording.astype("str") + "/" + initial + number.astype("str")

    parent = np.full(len(rows), -1)
    parent[is_phone] = np.append(np.flatnonzero(is_word), -1)[
        word_around(rows[is_phone], rows[is_word])
    ]
    spoken = np.full(len(rows), -1)
    spoken[~is_phone] = np.arange((~is_phone).sum())

    # A silent closure within a word is not a pause.
    one_word = (parent >= 0) & (parent == np.roll(parent, 1))
    joined = follows(rows) & (one_word | (rows.start - rows.end.shift() < SHORTEST_PAUSE))
    labels, position = rows.label.astype("str"), np.arange(len(rows))
    derived = {
        "id": ids,
        "corpus": corpus,
        "language": "",
        "word": _taken(ids, parent, ""),
        "pronunciation": _taken(_pronunciations(rows[~is_phone], rows[is_phone]), spoken, ""),
        "previous": _taken(labels, np.where(joined, position - 1, -1), PAUSE),
        "next": _taken(labels, np.where(np.roll(joined, -1), position + 1, -1), PAUSE),
        "synthetic": "",
    }
    tokens = rows.drop(columns=list(_WORKING), errors="ignore")
    tokens = tokens.astype(dict.fromkeys(tokens.select_dtypes("category"), "str"))
    for name, values in derived.items():  # What the corpus itself says comes first.
        tokens[name] = tokens[name].mask(tokens[name] == "", values) if name in tokens else values
    return tokens[[*COLUMNS, *(name for name in tokens if name not in COLUMNS)]]


def _pronunciations(units: Intervals, phones: Intervals) -> pd.Series:
    first, stop = phones_within(units, phones)
    offsets = np.append(0, np.cumsum(stop - first))
    if offsets[-1] > MAX_WORDS_TO_A_PHONE * len(phones):
        raise UserError(f"Words overlap past the limit of {MAX_WORDS_TO_A_PHONE} to a phone.")
    members = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], stop - first)
    names = pa.array(["_".join(name.split()) for name in phones.label.cat.categories], pa.string())
    labels = names.take(phones.label.cat.codes.to_numpy()[members])
    return pd.Series(
        pc.binary_join(pa.LargeListArray.from_arrays(offsets, labels), " "), dtype="str"
    )


def _taken(values: pd.Series, positions: np.ndarray, otherwise: str) -> pd.Series:
    return pd.Series(values.array.take(positions, allow_fill=True, fill_value=otherwise))
