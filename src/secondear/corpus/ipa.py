"""One spelling for each IPA phone. Nothing that tells two phones apart is lost."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from rapidfuzz.distance import Levenshtein

from secondear.core.settings import CONF, read_yaml

_CHART = read_yaml(CONF / "phones" / "ipa.yaml")
VOWELS: str = _CHART["vowels"]
_PROSODY = re.compile(f"[{_CHART['prosody']}]|^'|(?<=\\D)[0-9]+$")
_TONED = re.compile(f"(?<=[{VOWELS}])[\u0300-\u036f\u1dc4-\u1dc9]+")
_TONES = dict.fromkeys(map(ord, _CHART["tones"]))


@cache
def canonical(label: str) -> str:
    """The phone without brackets, tie bars, stress or tone, in the IPA's own letters."""
    phone = unicodedata.normalize("NFD", re.sub(r"^[/\[](.+)[/\]]$", r"\1", label.strip()))
    phone = _TONED.sub(lambda marks: marks[0].translate(_TONES), _PROSODY.sub("", phone))
    for variant, usual in _CHART["spellings"].items():
        phone = phone.replace(variant, usual)
    if sum(letter in VOWELS for letter in phone) > 1:  # A diphthong is one whether marked or not.
        phone = phone.replace("\u032f", "")
    return "_".join(unicodedata.normalize("NFC", phone).split()) or label


def unordered(contrast: Iterable[str]) -> frozenset[str]:
    """The same for a contrast, whatever the order and spelling of its phones."""
    return frozenset(map(canonical, contrast))


def letters(phone: str) -> str:
    """A phone's letters, without diacritics or modifiers."""
    parts = unicodedata.normalize("NFD", phone)
    return "".join(part for part in parts if unicodedata.category(part) in ("Ll", "Lu", "Lo"))


@cache
def is_vowel(label: str) -> bool:
    """Whether an IPA label is a vowel, a diphthong, or a rhyme such as `an` or `wei`."""
    phone = canonical(label)
    nucleus = letters(phone).lstrip(_CHART["glides"])
    return bool(nucleus) and nucleus[0] in VOWELS and "\u032f" not in phone


def remoteness(phone: str, other: str) -> tuple[bool, int, int]:
    """Orders phones by likeness to `phone`: the same letters, shared classes, then spelling."""
    ours, theirs = set(letters(phone)), set(letters(other.lower()))
    classes = [*_CHART["classes"].values(), VOWELS]
    shared = sum(bool(ours & set(members) and theirs & set(members)) for members in classes)
    return ours != theirs, -shared, Levenshtein.distance(phone, other)
