"""A table with a row to each word, phone or whole file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from secondear.core.errors import some
from secondear.core.tables import parse_numbers, read_table
from secondear.core.text import FileError
from secondear.corpus import speakers
from secondear.corpus.intervals import Intervals
from secondear.corpus.source import Source

SUFFIXES = (".csv", ".tsv", ".xlsx")
TIERS = ("word", "phone", "vcv")
TIMES = ("start", "end", "duration")
OPTIONAL = ["speaker", "tier", *TIMES, "channel", "sex", "language", "synthetic"]
OPTIONAL += ["pronunciation", "previous", "next"]
ALIASES = dict.fromkeys(("file", "filename", "path", "wav", "audio file", "audio path"), "audio")
ALIASES |= {"word": "label", "onset": "start", "offset": "end", **speakers.ALIASES}
ALIASES |= {f"{name} {unit}": name for name in TIMES for unit in ("s", "sec", "seconds", "time")}
# Tokens work these out for themselves, so a manifest's own are kept under another name.
RESERVED = ("id", "corpus", "recording", "word", "source", "line", "seconds", "track", "listed")


def tables(source: Source) -> list[Path]:
    """The tables at the top of the corpus's folder that could be its manifest."""
    files = sorted(source.root.iterdir()) if source.path == source.root else [source.path]
    found = [file for file in files if file.suffix.lower() in SUFFIXES]
    return [f for f in found if f.name.lower() not in speakers.TABLES and f.name[0] not in ".~"]


def find(source: Source) -> list[Path]:
    if source.path != source.root:
        return [source.path] if source.path.suffix.lower() in (*SUFFIXES, ".txt", ".xls") else []
    return [file for file in tables(source) if file.stem.lower() == "manifest"]


def read(source: Source, files: list[Path]) -> Intervals:
    if len(files) > 1:
        raise FileError(source.root, 0, f"has several manifests. Give one: {some(files)}.")
    path = files[0]
    table = read_table(path, ["audio", "label"], optional=OPTIONAL, aliases=ALIASES)
    table = table.drop(columns="", errors="ignore")
    table = table.rename(columns={name: f"manifest_{name}" for name in RESERVED})
    if table.columns.has_duplicates:
        raise FileError(
            path, 0, f"rename the column {table.columns[table.columns.duplicated()][0]}."
        )
    rows = table.assign(source=str(path), line=table.index)
    faults = [rows.audio[rows.audio == ""] + "the audio is blank."]

    if "tier" in rows:
        rows["tier"] = rows.tier.str.lower().str.removesuffix("s").replace("phoneme", "phone")
        unknown = table.tier[~rows.tier.isin(TIERS)]
        faults.append(f"the tier must be one of {some(TIERS)}, not '" + unknown.str[:40] + "'.")
    else:
        rows["tier"] = "word"
        faults.append(rows.label[rows.label == ""] + "the label is blank.")
    rows["start"], rows["end"] = _times(table, path, faults)
    rows["listed"] = rows.end.eq(np.inf) | ("tier" not in table)
    channel = _numbers(table, "channel", faults).fillna(0)
    odd = ~channel.isin(range(1025))
    faults.append(pd.Series("channels count from 1; 0 is the mean of all.", table.index[odd]))
    rows["channel"] = channel.mask(odd, 0).astype(int)

    for found in faults:
        source.problems.each("error", rows.loc[found.index].assign(why=found), lambda row: row.why)
    rows = rows.drop(index=pd.concat(faults).index.unique())
    written = rows.audio.astype("category")
    paths = {name: source.audio_at(name) for name in written.cat.categories}
    rows["audio"] = written.map({name: str(audio) for name, audio in paths.items()}).astype("str")
    if "speaker" not in rows:
        source.problems.warn(path, 0, "has no speaker column, so each audio's folder is taken.")
        named = {name: source.speaker(audio) for name, audio in paths.items()}
        rows["speaker"] = written.map(named).astype("str")
    if "pronunciation" in rows:
        rows["pronunciation"] = rows.pronunciation.str.replace(r"\s+", " ", regex=True)
        rows["listed"] |= rows.pronunciation != ""
    return rows


def _times(table: pd.DataFrame, path: Path, faults: list[pd.Series]) -> tuple[pd.Series, pd.Series]:
    """Seconds. A row with neither time is the whole file."""
    if "start" not in table:
        # Times under another name must not turn every row into its whole file.
        alike = r"(?i)start|beg|onset|from|end|stop|offset|[tx]_?m(in|ax)|time|^(t[012]|to)$"
        names = [name for name in table if re.search(alike, name)]
        names = [name for name in names if table[name].str.match(r"[0-9]").any()]
        if len(names) > 1 or "end" in names:
            raise FileError(path, 0, f"has {some(names)}, but times need `start` and `end`, in s.")
        return pd.Series(0.0, table.index), pd.Series(np.inf, table.index)
    if "end" not in table and "duration" not in table:
        raise FileError(path, 0, "has a `start` column, but no `end` or `duration`.")
    start = _numbers(table, "start", faults)
    end = _numbers(table, "end" if "end" in table else "duration", faults)
    half = table.index[start.isna() != end.isna()].difference(pd.concat(faults).index)
    faults.append(pd.Series("give both times, or neither for the whole file.", half))
    return start.fillna(0), (end if "end" in table else start + end).fillna(np.inf)


def _numbers(table: pd.DataFrame, column: str, faults: list[pd.Series]) -> pd.Series:
    if column not in table:
        return pd.Series(np.nan, table.index)
    values, found = parse_numbers(table, column)
    faults.append(found)
    return values
