"""From a reader's intervals to the speech among them, with a problem noted for each fault."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from secondear.core.errors import UserError, some
from secondear.corpus.audio import audio_info
from secondear.corpus.intervals import Intervals
from secondear.corpus.problems import Problems, Severity
from secondear.corpus.settings import ReadSettings
from secondear.corpus.silences import kind_of
from secondear.corpus.timeline import MAX_SECONDS, follows, phones_within, word_around

# Aligners round times to frames, so an interval may pass the audio's edge or its neighbour's.
OVERRUN = 0.025
OVERLAP = 0.0101
SHORTEST_MEDIAN = 0.005
MAX_LABEL = 1_000


def with_durations(rows: Intervals, problems: Problems) -> Intervals:
    """The rows whose audio can be read, with its length as `seconds`."""
    seconds, mixed = np.full(len(rows.audio.cat.categories), np.nan), []
    channels = rows.groupby("audio", observed=True).channel.agg(["min", "max"])
    for row in rows.drop_duplicates("audio").itertuples():
        with problems.caught(row.source, row.line):
            info, (lowest, highest) = audio_info(row.audio), channels.loc[row.audio]
            if highest > info.channels:
                raise UserError(f"{row.audio} has {info.channels} channel(s), not {highest}.")
            if info.seconds > MAX_SECONDS:
                raise UserError(f"{row.audio} passes the limit of {MAX_SECONDS // 3600} hours.")
            if info.channels > 1 and not lowest:
                mixed.append(row.audio)
            seconds[rows.audio.cat.categories.get_loc(row.audio)] = info.seconds
    if mixed:
        remedy = "If a channel holds one speaker, choose it with the `channel` setting."
        problems.warn(mixed[0], 0, f"channels are averaged in {len(mixed):,} file(s). {remedy}")
    return rows.assign(seconds=seconds[rows.audio.cat.codes]).dropna(subset="seconds")


def within_audio(rows: Intervals, settings: ReadSettings, problems: Problems) -> Intervals:
    """The rows that have a place in their audio, clipped to it."""
    rows = rows.assign(end=rows.end.mask(rows.end == np.inf, rows.seconds))
    start, end = rows.start.clip(0, rows.seconds), rows.end.clip(0, rows.seconds)
    speech = _kinds(rows, settings) == "speech"
    backwards = ~(rows.start <= rows.end)
    problems.each("error", rows[backwards], lambda row: f"{_shown(row)} ends before it starts.")

    outside = ~backwards & ((rows.start < -OVERRUN) | (rows.end > rows.seconds + OVERRUN))
    faulty = rows[outside & speech].drop_duplicates("audio")
    harmless = rows[outside & ~rows.audio.isin(faulty.audio)].drop_duplicates("audio")
    found: dict[Severity, Intervals] = {"error": faulty, "warning": harmless}
    for severity, part in found.items():
        problems.each(
            severity,
            part,
            lambda row: (
                f"{_shown(row)} runs outside {Path(row.audio).name}, which lasts "
                f"{row.seconds:.3f} s. Is this the audio that was annotated, and all of it?"
            ),
        )

    empty = ~backwards & ~outside & (start == end)
    lost = rows[empty & speech]
    problems.each("warning", lost, lambda row: f"{_shown(row)} has no audio, and is left out.")
    return rows.assign(start=start, end=end)[start < end]


def is_speech(rows: Intervals, settings: ReadSettings) -> np.ndarray:
    """Which rows are speech, as against pauses, noises and unknown words."""
    kinds, is_phone = _kinds(rows, settings), (rows.tier == "phone").to_numpy()
    speech = kinds == "speech"
    phones = rows[speech & is_phone]

    # A word spelled like a pause is a word if it has phones; without a phone tier, if it may be.
    doubtful = ~is_phone & ~speech & (kinds != "marker")
    first, stop = phones_within(rows[doubtful], phones)
    aligned = rows.track[doubtful].isin(rows.track[is_phone].unique())
    meant = (kinds == "word") | np.asarray(rows.get("listed", False))
    speech[doubtful] = np.where(aligned, stop > first, meant[doubtful])

    # A short pause ends its word, so an `sp` with more of the word to come is the cluster.
    cluster = is_phone & (rows.label == "sp").to_numpy() & (kinds != "marker")
    words = rows[speech & ~is_phone]
    ends = np.append(phones_within(words, phones)[1], 0)[word_around(rows[cluster], words)]
    speech[cluster] |= phones_within(rows[cluster], phones)[1] < ends
    return speech


def check_speech(rows: Intervals, may_overlap: tuple[str, ...], problems: Problems) -> None:
    before = rows[["label", "start", "end"]].shift()
    twice = follows(rows) & (rows[list(before)] == before).all(axis="columns")
    problems.each("error", rows[twice], lambda row: f"{_shown(row)} is there twice. Remove one.")

    overlap = before.end - rows.start
    crossed = follows(rows) & ~twice & ((overlap > OVERLAP) | (rows.end <= before.end))
    allowed = rows.tier.isin(may_overlap)
    problems.each(
        "error",
        rows.assign(overlap=overlap)[crossed & ~allowed],
        lambda row: f"{_shown(row)} starts {row.overlap * 1000:.0f} ms before the last one ends.",
    )
    _once(problems, rows[crossed & allowed], "overlaps the one before it; both are kept")

    for tier, seconds in (rows.end - rows.start).groupby(rows.tier, observed=True):
        if seconds.median() < SHORTEST_MEDIAN:
            message = f"a typical {tier} lasts {seconds.median():.2g} s. Check the unit of time."
            problems.error(rows.source.loc[seconds.index[0]], 0, message)
    _check_labels(rows, problems)
    _check_speakers(rows, problems)

    phones, words = rows[rows.tier == "phone"], rows[rows.tier == "word"]
    stray = (word_around(phones, words) < 0) & phones.audio.isin(words.audio.unique())
    _once(problems, phones[stray], "is in no word of its speaker's")


def _check_labels(rows: Intervals, problems: Problems) -> None:
    labels = rows.label.cat.categories
    unreadable = labels.str.contains(r"[\x00-\x08\x0b-\x1f\x7f]") | (labels.str.len() > MAX_LABEL)
    problems.each(
        "error",
        rows[unreadable[rows.label.cat.codes]],
        lambda row: f"{_shown(row)} has control characters or over {MAX_LABEL:,} letters.",
    )
    spaced = labels.str.contains(r"\s")[rows.label.cat.codes] & (rows.tier == "phone")
    _once(problems, rows[spaced], "has a space in it, and is read as one phone")


def _check_speakers(rows: Intervals, problems: Problems) -> None:
    """One speaker under two spellings could end up in both training and test."""
    named = rows.drop_duplicates(["audio", "speaker"])
    problems.each("error", named[named.speaker == ""], lambda row: "the speaker is blank.")
    loose = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in named.speaker]
    spellings = named.groupby(np.array(loose, object)).speaker.transform("nunique")
    for _, alike in named[spellings > 1].groupby(np.array(loose, object)[spellings > 1]):
        note = problems.error if alike.audio.duplicated().any() else problems.warn
        message = f"the speakers {some(sorted(set(alike.speaker)))} differ only in spelling."
        remedy = "Give one speaker one name, and two speakers distinct ones."
        note(alike.source.iloc[-1], alike.line.iloc[-1], f"{message} {remedy}")


def _kinds(rows: Intervals, settings: ReadSettings) -> pd.Categorical:
    kinds = pd.Categorical([kind_of(label, settings) for label in rows.label.cat.categories])
    return kinds.take(rows.label.cat.codes.to_numpy())


def _once(problems: Problems, rows: Intervals, what: str) -> None:
    more = f" ({len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
    problems.each("warning", rows.head(1), lambda row: f"{_shown(row)} {what}{more}.")


def _shown(row: pd.Series) -> str:
    return f"the {row.tier} {row.label!r:.40} at {row.start:.3f}-{row.end:.3f} s"
