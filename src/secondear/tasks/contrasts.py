"""The tokens that carry a contrast: phones in their contexts, and words in minimal pairs.

Both come as *items*: a row per token and pair, with `token` (its row position), `speaker`,
`side` (0 or 1: which phone it has), `pair` (a name), and the phones `before` and `after` it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations, permutations
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from secondear.core.errors import NoTrialsError
from secondear.core.tokens import PAUSE, Tokens
from secondear.corpus.phones import canonical, find_phone, is_vowel
from secondear.tasks.cells import codes

PhoneClass: TypeAlias = Literal["all", "consonants", "vowels"]
Position: TypeAlias = Literal[
    "any", "before_vowel", "before_consonant", "final", "initial", "after_vowel", "between_vowels"
]


class Phones:
    """Phones, grouped by their neighbours; or VCVs, by their vowels and stress."""

    def __init__(self, tokens: Tokens, unit: str) -> None:
        phones = tier(tokens, unit)
        before, after = phones["previous"], phones["next"]
        stress = pd.Series("", phones.index)
        if unit == "vcv":
            spoken = phones["pronunciation"].str.split()
            before, after = spoken.str[0], spoken.str[-1]
            # Else a talker's two tokens of a VCV differ in stress, and X can share B's.
            stress = _stress(phones)
        pair = before + " _ " + after + stress.mask(stress != "", " (stress " + stress + ")")
        # As categories, since a token is an item of every contrast that its phone is in.
        columns = {"speaker": phones["speaker"], "before": before, "after": after}
        table = pd.DataFrame(columns | {"pair": pair}).astype("category")
        self.table = table.reset_index(names="token")
        self.rows = phones.groupby("label").indices
        self.inventory = list(map(str, self.rows))

    def items(self, contrast: tuple[str, str]) -> pd.DataFrame:
        sides = _sides(contrast, self.inventory)
        side = np.full(len(self.table), -1, np.int8)
        for phone, own in sides.items():
            side[self.rows[phone]] = own
        context = self.table["pair"].cat.codes.to_numpy()
        rows = np.flatnonzero(side >= 0)
        shared = np.intersect1d(*(context[rows[side[rows] == own]] for own in (0, 1)))
        rows = rows[np.isin(context[rows], shared)]
        return self.table.iloc[rows].assign(side=side[rows])


class Words:
    """The word tier, grouped by how each token was pronounced, so that homophones are one word."""

    def __init__(self, tokens: Tokens) -> None:
        words = tier(tokens, "word")
        self.speakers = tokens["speaker"].to_numpy()
        self.spellings = tokens["label"].str.lower().to_numpy()
        said = words.groupby("pronunciation").indices
        # For each phone and what surrounds it in a word: that word's place, and its tokens.
        self.frames: dict[str, dict[tuple, tuple]] = defaultdict(dict)
        for order, (text, positions) in enumerate(said.items()):
            phones, rows = tuple(str(text).split()), words.index.to_numpy()[positions]
            for n, phone in enumerate(phones):
                self.frames[phone][phones[:n], phones[n + 1 :]] = (order, n), rows
        self.inventory = sorted(self.frames)
        if not self.inventory:
            raise NoTrialsError(
                f"None of the {len(words):,} words has a pronunciation, so minimal pairs cannot "
                "be found. Add a phone tier."
            )

    def items(self, contrast: tuple[str, str]) -> pd.DataFrame:
        sides = _sides(contrast, self.inventory)
        frames: dict[tuple[tuple[str, ...], ...], tuple[list[int], ...]]
        frames = defaultdict(lambda: ([], []))
        shared = {
            (self.frames[phone][frame][0], frame, phone)
            for phone, other in permutations(sides, 2)
            if sides[phone] != sides[other]
            for frame in self.frames[phone].keys() & self.frames[other].keys()
        }
        for _, frame, phone in sorted(shared):
            frames[frame][sides[phone]].extend(self.frames[phone][frame][1].tolist())
        pairs = []
        for (left, right), both in frames.items():
            # A word that is said both ways shows free variation, not a contrast.
            varied = set(self.spellings[both[0]]) & set(self.spellings[both[1]])
            kept = [[row for row in rows if self.spellings[row] not in varied] for rows in both]
            if all(kept):
                name = "-".join(_commonest(self.spellings[rows]) for rows in kept)
                pairs.append((name, left, right, kept))
        names = Counter(pair[0] for pair in pairs)
        found = []
        for name, left, right, kept in pairs:
            pair = name if names[name] == 1 else f"{name} [{' '.join([*left, '_', *right])}]"
            before, after = (PAUSE, *left)[-1], (*right, PAUSE)[0]
            for side in (0, 1):
                found += [(n, self.speakers[n], side, pair, before, after) for n in kept[side]]
        return pd.DataFrame(found, columns=["token", "speaker", "side", "pair", "before", "after"])


def _stress(vcvs: Tokens) -> pd.Series:
    return vcvs.get("stress", pd.Series("", vcvs.index)).fillna("").astype("str")


def unmarked_stress(tokens: Tokens) -> list[str]:
    """A note, if stress is recorded for only some VCVs."""
    blank = _stress(tier(tokens, "vcv")) == ""
    note = f"{blank.sum():,} of {len(blank):,} VCVs have no stress, and meet only each other."
    return [note] if 0 < blank.sum() < len(blank) else []


def every_contrast(inventory: Iterable[str], among: PhoneClass) -> list[tuple[str, str]]:
    """Each pair of consonants, each pair of vowels, or both."""
    phones = sorted({canonical(phone) for phone in inventory})
    vocalic = {"consonants": [False], "vowels": [True], "all": [False, True]}[among]
    classes = ([phone for phone in phones if is_vowel(phone) == wanted] for wanted in vocalic)
    return [pair for members in classes for pair in combinations(members, 2)]


def tier(tokens: Tokens, name: str) -> Tokens:
    """The tokens of one tier, indexed by their row positions in `tokens`."""
    rows = np.flatnonzero(tokens["tier"] == name)
    if not len(rows):
        held = ", ".join(f"{n:,} {kind}" for kind, n in tokens["tier"].value_counts().items())
        raise NoTrialsError(f"The speech has no {name} tokens. It has: {held or 'no tokens'}.")
    return tokens.iloc[rows].set_axis(rows)


def positions(items: pd.DataFrame, wanted: Position) -> pd.Categorical:
    """`wanted` for the items in that position; for the others, what follows the phone."""
    around = ["before", "after"]
    _, first, context = np.unique(codes(items, around), return_index=True, return_inverse=True)
    named = [_position(before, after, wanted) for before, after in items[around].iloc[first].values]
    return pd.Categorical(named)[context]


def _position(before: str, after: str, wanted: Position) -> str:
    follows, precedes = (phone != PAUSE and is_vowel(phone) for phone in (before, after))
    holds = {
        "initial": before == PAUSE,
        "after_vowel": follows,
        "between_vowels": follows and precedes,
    }
    if holds.get(wanted):
        return wanted
    return "final" if after == PAUSE else "before_vowel" if precedes else "before_consonant"


def _sides(contrast: tuple[str, str], inventory: list[str]) -> dict[str, int]:
    first, second = (find_phone(phone, inventory, "ipa") for phone in contrast)
    if shared := sorted(set(first) & set(second)):
        raise NoTrialsError(f"The corpus writes both phones as '{shared[0]}'.")
    return dict.fromkeys(first, 0) | dict.fromkeys(second, 1)


def _commonest(spellings: Iterable[str]) -> str:
    return "/".join(spelling for spelling, _ in Counter(spellings).most_common(3))
