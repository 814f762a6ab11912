"""Any corpus as Tokens."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from secondear.core.errors import UserError
from secondear.core.tokens import COLUMNS, Tokens
from secondear.corpus.formats import (
    buckeye,
    htk,
    kaldi,
    lhotse,
    manifest,
    textgrid,
    timit,
    zerospeech,
)
from secondear.corpus.intervals import Intervals
from secondear.corpus.problems import Problem, Problems
from secondear.corpus.settings import Format, ReadSettings
from secondear.corpus.source import Source
from secondear.corpus.speakers import with_speakers
from secondear.corpus.tokens import tokens_from

__all__ = ["ReadSettings", "Reading", "examine_corpus", "read_corpus"]
MOST_SHOWN = 10
_log = logging.getLogger(__name__)


class Reader(NamedTuple):
    find: Callable[[Source], list[Path]]
    read: Callable[[Source, list[Path]], Intervals]
    may_overlap: tuple[str, ...] = ()


# A folder that holds several formats is read as the first of them.
READERS: dict[Format, Reader] = {
    "manifest": Reader(manifest.find, manifest.read, ("word", "vcv")),
    "kaldi": Reader(kaldi.find, kaldi.read),
    "textgrid": Reader(textgrid.find, textgrid.read),
    "lhotse": Reader(lhotse.find, lhotse.read, ("word",)),
    "timit": Reader(timit.find, timit.read, ("word",)),
    "buckeye": Reader(buckeye.find, buckeye.read),
    "htk": Reader(htk.find, htk.read),
    "items": Reader(zerospeech.find, zerospeech.read, ("word", "phone")),
}


@dataclass(frozen=True)
class Reading:
    """As much of a corpus as could be read. `left_out` counts pauses and noises by label."""

    name: str
    format: Format
    tokens: Tokens
    left_out: pd.DataFrame
    problems: Problems


def read_corpus(
    path: Path | str,
    settings: ReadSettings = ReadSettings(),  # noqa: B008
    warn: Callable[[str], None] = _log.warning,
) -> Tokens:
    """The words and phones of a corpus, with labels as it spells them."""
    reading = examine_corpus(path, settings)
    if errors := reading.problems.of("error"):
        raise UserError(_listed(errors, path))
    if warnings := reading.problems.of("warning"):
        warn(f"warning: {_listed(warnings, path)}")
    return reading.tokens


def examine_corpus(path: Path | str, settings: ReadSettings = ReadSettings()) -> Reading:  # noqa: B008
    """Read a corpus to its end whatever is wrong with it, noting every problem."""
    tokens, left_out = (
        pd.DataFrame(columns=COLUMNS),
        pd.DataFrame(columns=["tier", "label", "count"]),
    )
    try:
        source = Source(path, settings)
        format, files = _recognised(source)
        reader = READERS[format]
        with source.problems.caught(source.path):
            if len(rows := reader.read(source, files)):
                tokens, left_out = tokens_from(rows, source, reader.may_overlap)
                tokens = with_speakers(tokens, source)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except UnicodeEncodeError as error:
        name = ascii(error.object)
        raise UserError(
            f"The name {name} is not UTF-8. Rename it, or use a UTF-8 locale."
        ) from None
    if tokens.empty and not source.problems.of("error"):
        source.problems.error(source.path, 0, "holds no words or phones, only silence or nothing.")
    problems = Problems(sorted(set(source.problems)))
    return Reading(source.name, format, tokens, left_out, problems)


def _recognised(source: Source) -> tuple[Format, list[Path]]:
    chosen = source.settings.format
    for format, reader in READERS.items():
        if chosen in (None, format) and (files := reader.find(source)):
            return format, files
    if chosen in (None, "manifest") and len(files := manifest.tables(source)) == 1:
        return "manifest", files
    raise UserError(
        f"Found no {chosen or 'aligned'} corpus in {source.path}. It needs TextGrids, a "
        "manifest.csv, a Kaldi directory with CTMs, Lhotse manifests, HTK labels, TIMIT or "
        "Buckeye files, or an item file. To align raw audio, see docs/raw-corpora.md."
    )


def _listed(problems: list[Problem], path: Path | str) -> str:
    lines = [str(problem) for problem in problems[:MOST_SHOWN]]
    if (more := len(problems) - MOST_SHOWN) > 0:
        lines.append(f"and {more:,} more, which `secondear corpus check {path}` lists.")
    return "\n  ".join(lines)
