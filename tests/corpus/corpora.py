"""Tiny corpora, written for a test."""

import numpy as np
import soundfile

from secondear.corpus.read import ReadSettings, examine_corpus, read_corpus

WORDS = [("no", 0.1, 0.3)]
PHONES = [("n", 0.1, 0.2), ("o", 0.2, 0.3)]


def write(folder, files):
    """Text files from their contents; a .wav from its seconds, or (seconds, channels, rate)."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8")
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            seconds, channels, rate = content if isinstance(content, tuple) else (content, 1, 16000)
            soundfile.write(path, np.zeros((round(seconds * rate), channels)), rate)
    return folder


def grid(tiers=None):
    """A short TextGrid from {name: [(label, start, end)]}."""
    tiers = tiers or {"words": WORDS, "phones": PHONES}
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', 0, 1, "<exists>", len(tiers)]
    for name, intervals in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, 1, len(intervals)]
        for label, start, end in intervals:
            lines += [start, end, f'"{label}"']
    return "\n".join(map(str, lines))


def read(folder, files, **settings):
    return read_corpus(write(folder, files), ReadSettings(**settings))


def problems(folder, files, **settings):
    reading = examine_corpus(write(folder, files), ReadSettings(**settings))
    return [f"{problem.severity}: {problem}" for problem in reading.problems]


def rows(tokens, tier, columns=("label", "start", "end")):
    chosen = tokens[tokens.tier == tier][list(columns)].round(6)
    return list(chosen.itertuples(index=False, name=None))
