"""What the neighbour task knows of languages: which words are related, which phones contrast."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import pandas as pd

from secondear.core.settings import CONF, read_yaml
from secondear.corpus.phones import canonical

NOTHING = "∅"


def stemmers() -> list[str]:
    import snowballstemmer

    return ["none", *snowballstemmer.algorithms()]


def stemmer_of(language: str) -> str:
    """The Snowball algorithm that the language's file names, or `none`."""
    return _languages().get(language, {}).get("stemmer") or "none"


def inventories() -> dict[str, list[str]]:
    """The phonemes of each language whose file lists them."""
    return {
        code: facts["phonemes"] for code, facts in _languages().items() if facts.get("phonemes")
    }


def stems(words: Iterable[str], algorithm: str) -> dict[str, str]:
    """Each word's Snowball stem, stemmed again until it stays the same.

    A single pass mistakes the end of some roots for a suffix in one form of a word but not in
    another, which would let relatives through. Over-stemming only costs a few usable pairs.
    """
    import snowballstemmer

    stemmer = snowballstemmer.stemmer(algorithm)
    found: dict[str, str] = {}
    for word in words:
        chain = [word]
        while chain[-1] not in found and (shorter := stemmer.stemWord(chain[-1])) not in chain:
            chain.append(shorter)
        found |= dict.fromkeys(chain, found.get(chain[-1], chain[-1]))
    return found


def counterpart(phone: str, phonemes: Sequence[str]) -> str:
    """The phoneme that `phone` is, once the marks that the language does not use are dropped.

    A phone that has no counterpart comes back bare of all marks.
    """
    letters = unicodedata.normalize("NFD", canonical(phone))
    marks = {letter for letter in letters if unicodedata.category(letter) in ("Mn", "Lm", "Sk")}

    def bare(text: str) -> str:
        return "".join(letter for letter in text if letter not in marks)

    def fits(phoneme: str) -> bool:
        return bare(phoneme) == bare(letters) and set(phoneme) <= set(letters)

    known = (unicodedata.normalize("NFD", canonical(phoneme)) for phoneme in phonemes)
    return unicodedata.normalize("NFC", max(filter(fits, known), key=len, default=bare(letters)))


def edit_between(one: str, other: str) -> tuple[str, str]:
    """The two phones in which pronunciations one edit apart differ. One may be NOTHING."""
    short, long = sorted((one.split(), other.split()), key=len)
    at = next((n for n, phone in enumerate(short) if phone != long[n]), len(short))
    if len(short) < len(long):
        return long[at], NOTHING
    return min(short[at], long[at]), max(short[at], long[at])


def judge(
    contrasts: Sequence[Sequence[str]], language: str, merged: Sequence[Sequence[str]]
) -> pd.DataFrame:
    """For pairs of phones: their `counterparts` in a language, and whether they stay `phonemic`.

    An inventory cannot say what a phone with no counterpart is heard as. It is marked `?`, and
    counts as distinct from other phones unless the pair is among those `merged`.
    """
    phonemes = inventories()[language]
    known = {NOTHING, *map(canonical, phonemes)}
    same = [set(map(canonical, pair)) for pair in merged]
    heard = [[counterpart(phone, phonemes) for phone in pair] for pair in contrasts]
    return pd.DataFrame(
        {
            "counterparts": " ".join(phone if phone in known else f"{phone}?" for phone in pair),
            "phonemic": pair[0] != pair[1] and set(said) not in same and set(pair) not in same,
        }
        for said, pair in zip(contrasts, heard, strict=True)
    )


@cache
def _languages() -> dict[str, dict[str, Any]]:
    return {path.stem: read_yaml(path) for path in (CONF / "languages").glob("*.yaml")}
