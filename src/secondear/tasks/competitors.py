"""Triplets of words that are a few phone edits apart and about equally long.

The limit on duration leaves each token a narrow window of the same speaker's words, so edit
distances are computed within those windows, never between all word types.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from secondear.tasks.cells import codes, places

_ROWS_AT_ONCE = 128
_TICKS = 1e6  # Durations are whole microseconds, so that a ratio right on the limit is inside it.


@dataclass(frozen=True)
class _ByDuration:
    """Tokens in order of a family (a speaker, a word type), then of duration."""

    family: np.ndarray
    order: np.ndarray
    keys: np.ndarray
    ratio: float

    @classmethod
    def of(cls, family: np.ndarray, ticks: np.ndarray, ratio: float) -> "_ByDuration":
        keys = (family << 40) + ticks
        order = np.argsort(keys, kind="stable")
        return cls(family << 40, order, keys[order], ratio)

    def window(
        self, tokens: np.ndarray, shortest: np.ndarray, longest: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The slices of `order` that hold each token's kin within `ratio` of both durations."""
        low = np.ceil(longest / self.ratio - 1e-6).astype(np.int64)
        high = np.floor(shortest * self.ratio + 1e-6).astype(np.int64)
        own = self.family[tokens]
        return self.keys.searchsorted(own + low), self.keys.searchsorted(own + high, "right")


def find_triplets(
    words: pd.DataFrame,
    across: bool,
    distances: tuple[int, ...],
    ratio: float,
    most: int,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Up to `most` triplets per edit distance, and how many (A, B) pairs each distance has.

    `words` has `speaker`, `type`, `stem`, `seconds`, and `phones` as a string of one character per
    phone. The triplets have `distance`, and row positions `a`, `b` and `x`. The (A, B) pairs are a
    uniform sample of those that have an X, and get a second X only if they are too few.
    """
    everyone = np.arange(len(words))
    ticks = (words["seconds"].to_numpy() * _TICKS).round().astype(np.int64)
    speaker = codes(words, ["speaker"])
    kin = _ByDuration.of(codes(words, ["type"] if across else ["type", "speaker"]), ticks, ratio)
    # What X must not share with A.
    own = speaker if across else everyone

    # The shortest and longest X of each A bound its B's. Step over A's own kind at either end.
    low, high = kin.window(everyone, ticks, ticks)
    seated = own[kin.order]
    run = np.cumsum(np.diff(seated, prepend=-1) != 0)
    low = np.where(seated[low] == own, run.searchsorted(run[low], "right"), low)
    high = np.where(seated[high - 1] == own, run.searchsorted(run[high - 1]), high)
    voices = _ByDuration.of(speaker, ticks, ratio)
    a = voices.order[(low < high)[voices.order]]
    shortest = np.minimum(ticks[a], ticks[kin.order[high[a] - 1]])
    longest = np.maximum(ticks[a], ticks[kin.order[low[a]]])
    first, end = voices.window(a, shortest, longest)
    pairs, counts = _sample_pairs(
        words.iloc[voices.order], np.argsort(voices.order)[a], first, end, distances, most, rng
    )

    found = []
    for distance, chosen in zip(distances, pairs, strict=True):
        a, b = voices.order[chosen].T
        low, high = kin.window(a, np.minimum(ticks[a], ticks[b]), np.maximum(ticks[a], ticks[b]))
        xs = []
        for n, token in enumerate(a):
            near = kin.order[low[n] : high[n]]
            xs.append(rng.permutation(near[own[near] != own[token]])[: most - len(a) + 1].copy())
        pair, turn = places(np.array([len(x) for x in xs], int))
        keep = np.sort(np.argsort(turn, kind="stable")[:most])
        x = np.concatenate([everyone[:0], *xs])[keep]
        found.append(
            pd.DataFrame({"distance": distance, "a": a[pair[keep]], "b": b[pair[keep]], "x": x})
        )
    return pd.concat(found, ignore_index=True), counts


def _sample_pairs(
    words: pd.DataFrame,
    a: np.ndarray,
    first: np.ndarray,
    end: np.ndarray,
    distances: tuple[int, ...],
    most: int,
    rng: np.random.Generator,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Per distance, a sample and a count of the pairs of `a[n]` with `words[first[n]:end[n]]`."""
    phones = np.array(words["phones"].tolist(), object)
    stem, speaker = codes(words, ["stem"]).astype(np.int32), codes(words, ["speaker"])
    samples = [_Reservoir(most, rng) for _ in distances]
    turns = np.flatnonzero(np.diff(speaker[a], prepend=-1))
    cuts = np.union1d(turns, np.arange(0, len(a), _ROWS_AT_ONCE))
    for rows in np.split(np.arange(len(a)), cuts)[1:]:
        left, right = first[rows].min(), end[rows].max()
        edits = cdist(
            phones[a[rows]].tolist(),
            phones[left:right].tolist(),
            scorer=Levenshtein.distance,
            dtype=np.uint8,
        )
        for row, start, stop in zip(edits, first[rows] - left, end[rows] - left, strict=True):
            row[:start] = row[stop:] = 0
        edits[stem[a[rows], None] == stem[left:right]] = 0
        for sample, distance in zip(samples, distances, strict=True):
            i, j = np.divmod(sample.admit(np.flatnonzero(edits == distance)), right - left)
            sample.add(np.column_stack([a[rows[i]], left + j]))
    return [sample.drawn() for sample in samples], np.array([sample.seen for sample in samples])


class _Reservoir:
    """A uniform sample of a stream: everything draws a lot, and the lowest lots stay."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.size, self.rng = size, rng
        self.seen, self.bar = 0, 1.0
        self.pairs, self.lots = np.empty((0, 2), np.int64), np.empty(0)

    def admit(self, candidates: np.ndarray) -> np.ndarray:
        """Those whose lots fall under the bar, found without drawing one for each."""
        self.seen += len(candidates)
        return self.rng.choice(candidates, self.rng.binomial(len(candidates), self.bar), False)

    def add(self, pairs: np.ndarray) -> None:
        self.pairs = np.concatenate([self.pairs, pairs])
        self.lots = np.concatenate([self.lots, self.rng.uniform(0, self.bar, len(pairs))])
        if len(self.lots) > 2 * self.size:
            lowest = np.argsort(self.lots)[: self.size]
            self.pairs, self.lots = self.pairs[lowest], self.lots[lowest]
            self.bar = self.lots[-1]

    def drawn(self) -> np.ndarray:
        return self.pairs[np.argsort(self.lots)[: self.size]]
