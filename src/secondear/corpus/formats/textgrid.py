"""Folders of TextGrids: which tiers hold the words and the phones, and whose they are."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

from secondear.core.errors import some
from secondear.core.text import FileError
from secondear.corpus.formats.praat import NamedTier, read_textgrid
from secondear.corpus.intervals import Intervals, Tier, from_tiers
from secondear.corpus.source import Source, nfc

NAMES = {
    "word": "words?|wrd|ort-mau|ort|ortho|orthography|mots?|wort|wörter|palabras?|tokensalign",
    "phone": "phones?|phonemes?|phon|phn|phonetic|segments?|mau|phonèmes?|fonemas?|phonalign",
}
_ALIKE = re.compile("word|phone", re.IGNORECASE)
Roles = dict[tuple[str, str], NamedTier]  # By speaker ("" if the tier names none) and role.


def find(source: Source) -> list[Path]:
    return source.files(".textgrid")


def read(source: Source, files: list[Path]) -> Intervals:
    return from_tiers(_tiers(source, files))


def _tiers(source: Source, files: list[Path]) -> Iterator[Tier]:
    given = {"word": source.settings.word_tier, "phone": source.settings.phone_tier}
    names = {role: re.escape(nfc(name)) if name else NAMES[role] for role, name in given.items()}
    remarks: dict[str, list[Path]] = {}
    for file, audio in source.with_audio(files):
        with source.problems.caught(file):
            tiers = read_textgrid(file)
            roles, found = _by_name(tiers, names, file), some([tier.name for tier in tiers], 10)
            for role, name in given.items():
                if name and role not in {role for _, role in roles}:
                    raise FileError(file, 0, f"has no tier '{name}'. Its tiers are: {found}.")
            if len(roles) < 2 and (pair := _by_shape(tiers, roles)):
                roles = pair
                taken = " and ".join(f"'{t.name}' as {role}s" for (_, role), t in pair.items())
                remarks.setdefault(f"took {taken}, by how they nest", []).append(file)
            if not roles:
                remedy = "Name them with the word_tier and phone_tier settings."
                raise FileError(file, 0, f"no words or phones among its tiers ({found}). {remedy}")
            for role in set(given) - {role for _, role in roles}:
                remarks.setdefault(f"no {role} tier among {found}", []).append(file)
            used = {tier.name for tier in roles.values()}
            others = [t.name for t in tiers if t.name not in used and _ALIKE.search(t.name)]
            if others and not all(given.values()):
                remarks.setdefault(f"did not read the tiers {some(others)}", []).append(file)
            for (speaker, role), tier in roles.items():
                yield Tier(file, audio, speaker or source.speaker(audio), role, tier.intervals)
    for remark, where in remarks.items():
        source.problems.warn(where[0], 0, f"{remark} ({len(where):,} file(s) in all).")


def _by_name(tiers: list[NamedTier], names: dict[str, str], file: Path) -> Roles:
    """Tiers named `words`, or `Ann - words`, `words@Ann`, `Ann_words` or `words-Ann`."""
    forms = (
        r"(?:{0})(?:[ _-]?tier)?()",
        r"(?:(.+) - (?:{0})|(?:{0})(?:@| - )(.+))",
        r"(?:(.+?)[ _.:/-]+(?:{0})|(?:{0})[ _.:/-]*(\d+)|(?:{0})[ _.:/-]+(.+))",
    )
    for form in forms:
        found: dict[tuple[str, str], list[NamedTier]] = {}
        for tier, (role, name) in product(tiers, names.items()):
            if match := re.fullmatch(form.format(name), nfc(tier.name)[:200], re.IGNORECASE):
                found.setdefault((match[match.lastindex or 0].strip(), role), []).append(tier)
        if not found:
            continue
        speakers = {speaker for speaker, _ in found}
        # `words_auto` is one speaker's tier; `phones_auto` beside `phones_manual` is a choice.
        whole = len(found) == len(speakers) * len({role for _, role in found})
        if form == forms[-1] and (len(speakers) == 1 or not whole or _same_speech(found)):
            named, found = found, {}
            for (_, role), rivals in named.items():
                found.setdefault(("", role), []).extend(rivals)
        return {key: _only(rivals, key[1], file) for key, rivals in found.items()}
    return {}


def _only(rivals: list[NamedTier], role: str, file: Path) -> NamedTier:
    first = [interval[:3] for interval in rivals[0].intervals]
    for rival in rivals[1:]:
        if [interval[:3] for interval in rival.intervals] != first:
            raise FileError(
                file,
                rival.line,
                f"the tiers '{rivals[0].name}' and '{rival.name}' both hold {role}s, and differ. "
                f"Remove one, or give it another name and choose with the {role}_tier setting.",
            )
    return rivals[0]


def _same_speech(found: dict[tuple[str, str], list[NamedTier]]) -> bool:
    """Whether two tiers of one role cover mostly the same time, as two speakers' would not."""
    role = next(iter(found))[1]
    spans = [_spoken(tiers[0]) for (_, other), tiers in found.items() if other == role]
    if not (len(spans[0]) and len(spans[1])):
        return False
    centres = spans[0].mean(axis=1)
    around = spans[1][np.maximum(np.searchsorted(spans[1][:, 0], centres) - 1, 0)]
    return bool(np.mean((around[:, 0] <= centres) & (centres < around[:, 1])) > 0.8)


def _by_shape(tiers: list[NamedTier], known: Roles) -> Roles:
    """The one pair of tiers, if there is just one, that nest as words and phones do."""
    if len(tiers) > 10 or any(speaker for speaker, _ in known):
        return {}
    words, phones = ([known["", role]] if ("", role) in known else tiers for role in NAMES)
    pairs = [pair for pair in product(words, phones) if _nested(*pair)]
    return {("", "word"): pairs[0][0], ("", "phone"): pairs[0][1]} if len(pairs) == 1 else {}


def _nested(words: NamedTier, phones: NamedTier) -> bool:
    outer, inner = _spoken(words), _spoken(phones)
    return bool(
        0 < len(outer) < len(inner)
        and np.isin(outer.round(3), inner.round(3)).mean() > 0.9
        and np.median(np.diff(inner)) < 0.2
        and median(len(label) for label, *_ in phones.intervals if label.strip()) <= 2.5
        and median(len(label.split()) for label, *_ in words.intervals if label.strip()) == 1
    )


def _spoken(tier: NamedTier) -> np.ndarray:
    """(intervals, 2): the start and end of those with a label."""
    spans = [(start, end) for label, start, end, _ in tier.intervals if label.strip()]
    return np.reshape(spans, (-1, 2)).clip(-1e9, 1e9)
