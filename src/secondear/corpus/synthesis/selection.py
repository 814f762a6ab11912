"""Test words, found from pronunciations. Each search prefers the most frequent words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeAlias

import snowballstemmer

from secondear.core.errors import UserError, suggest
from secondear.core.tokens import PAUSE
from secondear.corpus.phones import is_vowel
from secondear.corpus.synthesis.languages import Language
from secondear.corpus.synthesis.lexicon import Word

Pair: TypeAlias = tuple[Word, Word]

NEIGHBOUR_LENGTHS = range(4, 11)
_CONTEXT_WORDS = 10_000


def minimal_pairs(
    words: Iterable[Word], contrast: tuple[str, str], count: int, language: Language
) -> list[Pair]:
    """Up to `count` pairs with the contrast before a vowel, and a quarter as many elsewhere."""
    other = dict([contrast, contrast[::-1]])
    wanted = Counter({True: count, False: count // 4})
    seen: dict[tuple[str, ...], Word] = {}
    pairs = []
    for word in words:
        phones = word.phones
        for n, phone in enumerate(phones):
            if phone in other and (mate := seen.get((*phones[:n], other[phone], *phones[n + 1 :]))):
                before_vowel = n + 1 < len(phones) and is_vowel(phones[n + 1])
                if wanted[before_vowel] and _prosody(word, language) == _prosody(mate, language):
                    wanted[before_vowel] -= 1
                    pairs.append((mate, word))
        if not wanted.total():
            break
        seen[phones] = word
    return pairs


def shared_contexts(
    words: Iterable[Word], contrast: tuple[str, str], contexts: int, each: int
) -> list[Word]:
    """Up to `each` words per phone, in the commonest `contexts` that both phones occur in."""
    found: dict[tuple[str, str], dict[str, list[Word]]]
    found = defaultdict(lambda: {phone: [] for phone in contrast})
    for word in islice(words, _CONTEXT_WORDS):
        padded = (PAUSE, *word.phones, PAUSE)
        for before, phone, after in zip(padded, padded[1:], padded[2:], strict=False):
            if phone in contrast:
                found[before, after][phone].append(word)
    shared = [groups.values() for groups in found.values() if all(groups.values())]
    shared.sort(key=lambda groups: -min(map(len, groups)))
    return [word for groups in shared[:contexts] for group in groups for word in group[:each]]


def neighbour_pairs(words: Iterable[Word], stemmer: str | None) -> Iterator[Pair]:
    """Words of 4-10 phones that are one edit apart and have different stems."""
    if stemmer and stemmer not in snowballstemmer.algorithms():
        raise UserError(f"No stemmer '{stemmer}'. {suggest(stemmer, snowballstemmer.algorithms())}")
    stem = snowballstemmer.stemmer(stemmer).stemWord if stemmer else str
    # Words one edit apart share a pattern, in which None stands for a phone or for a gap.
    patterns: dict[tuple[str | None, ...], list[Word]] = defaultdict(list)
    for word in words:
        if len(phones := word.phones) in NEIGHBOUR_LENGTHS:
            mates: dict[Word, None] = {}
            for n in range(len(phones) + 1):
                for rest in dict.fromkeys([phones[n:], phones[n + 1 :]]):
                    alike = patterns[(*phones[:n], None, *rest)]
                    mates.update(dict.fromkeys(alike))
                    alike.append(word)
            yield from ((m, word) for m in mates if stem(m.spelling) != stem(word.spelling))


def _prosody(word: Word, language: Language) -> list[str]:
    """The tones, and which vowel has the main stress: a minimal pair must not differ in these."""
    return [
        "".join(re.findall(f"[ˈ0-9{re.escape(language.tone_marks)}]", name))
        for name in word.transcription.split()
        if is_vowel(name.lstrip("ˈˌ")[:1])
    ]
