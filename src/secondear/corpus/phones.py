"""Phone sets: a corpus's labels as IPA, and the labels that it has for an IPA phone."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from secondear.core.errors import NoTrialsError, UserError, some, suggest
from secondear.core.settings import CONF, Settings, read_yaml, validate
from secondear.core.tables import read_table
from secondear.core.text import FileError
from secondear.core.tokens import PAUSE, Tokens
from secondear.corpus.ipa import VOWELS, canonical, is_vowel, letters, remoteness

__all__ = ["canonical", "find_phone", "in_ipa", "inventory_of", "is_vowel", "recognise"]

COVERAGE = 0.99  # Of phone tokens: a transcribed corpus has a few slips.
_PLAIN_IPA = re.compile(r"[a-z]|ts|dz|pf|[aeo][iu]|[iu][aeo]")
_SEGMENT = re.compile(rf"([{VOWELS}])(?!\1)[{VOWELS}]?ə?[ɹr]?|[ptkbdɡʈɖ]?[^{VOWELS}]")


class PhoneSet(Settings):
    """A table in conf/phones."""

    phones: dict[str, str]
    # Whether labels are the same in capitals, and a pattern for marks (stress, tone) to pass over.
    any_case: bool = False
    marks: str = "(?!)"
    # Whether a label is a string of the table's symbols, not just one.
    composed: bool = False

    def ipa(self, label: str) -> str | None:
        label = unicodedata.normalize("NFD", label.lower() if self.any_case else label)
        bare = unicodedata.normalize("NFC", re.sub(self.marks, "", label))
        if not self.composed:
            return self.phones.get(label) or self.phones.get(bare)
        symbols = "|".join(map(re.escape, sorted(self.phones, key=len, reverse=True)))
        parts = re.findall(symbols, bare)
        return "".join(self.phones[part] for part in parts) if "".join(parts) == bare else None

    def knows(self, label: str) -> bool:
        """Nearly any ASCII can be composed, so there the result must be a single sound."""
        phone = self.ipa(label)
        return bool(phone and (not self.composed or _SEGMENT.fullmatch(letters(phone))))


def in_ipa(tokens: Tokens, phone_set: str = "auto") -> Tokens:
    """Tokens with every phone in one IPA spelling. The labels of words stay as they are.

    `phone_set` is auto, ipa, a table in conf/phones, or the path of a table with the columns
    label and ipa. With auto, each corpus among the tokens is recognised on its own.
    """
    if "corpus" in tokens and tokens.corpus.nunique() > 1:
        corpora = tokens.reset_index(drop=True).groupby("corpus")
        joined = pd.concat([in_ipa(part, phone_set) for _, part in corpora]).sort_index()
        return joined.set_axis(tokens.index)
    name = f"the corpus {tokens.corpus.iloc[0]}" if len(tokens) and "corpus" in tokens else "this"
    ipa = _spellings(inventory_of(tokens), phone_set, name)

    def respelled(column: pd.Series) -> pd.Series:
        codes, texts = pd.factorize(column)
        phones = [ipa.get(text) or " ".join(ipa.get(p, p) for p in text.split()) for text in texts]
        return pd.Series(pd.array(phones, dtype="str").take(codes), column.index)

    is_word = tokens.tier == "word"
    changed = {
        name: tokens[name].where(is_word, respelled(tokens[name].mask(is_word, "")))
        for name in ("label", "previous", "next")
    }
    return tokens.assign(**changed, pronunciation=respelled(tokens.pronunciation))


def inventory_of(tokens: Tokens) -> Counter[str]:
    """How often each phone label occurs, counting pronunciations where no phone tier has it."""
    heard = tokens.tier.isin(["phone", "vcv"])
    counts = Counter(tokens.label[heard].value_counts().to_dict())
    written: Counter[str] = Counter()
    for pronunciation, count in tokens.pronunciation.value_counts().items():
        for phone in pronunciation.split():
            written[phone] += count
    for side in ("previous", "next"):
        written |= Counter(tokens[side][heard].value_counts().to_dict())
    return Counter(
        {k: counts[k] or n for k, n in (counts | written).items() if k not in (PAUSE, "")}
    )


def find_phone(phone: str, inventory: Iterable[str], phone_set: str = "auto") -> list[str]:
    """The labels in a corpus's inventory that stand for an IPA phone."""
    ipa, wanted = _spellings(Counter(iter(inventory)), phone_set, "the corpus"), canonical(phone)
    if found := sorted(label for label in ipa if ipa[label] == wanted):
        return found
    if not ipa:
        raise NoTrialsError(
            f"The corpus has no phones or pronunciations in which to find [{wanted}]."
        )
    nearest = sorted(ipa, key=lambda label: (remoteness(wanted, ipa[label]), label))[:5]
    shown = [label if ipa[label] == label else f"{label} [{ipa[label]}]" for label in nearest]
    raise NoTrialsError(
        f"The corpus has no phone [{wanted}]. Its nearest labels are {some(shown)}. Use one of "
        "those, or say what its labels mean with the phone_set setting."
    )


def recognise(counts: Mapping[str, int], name: str = "the corpus") -> str | None:
    """The phone set of these labels; None if it is none that we know."""
    bare = [letters(canonical(label)) for label in counts]
    if any(not letters(label).isascii() for label in counts) or (
        all(_PLAIN_IPA.fullmatch(text.replace("ɡ", "g")) for text in bare)
        and not any(re.search(r"[0-9\\`_]", label) for label in counts)
    ):
        return "ipa"
    fitting = {
        key: [table.ipa(label) for label in counts]
        for key, table in _tables().items()
        if sum(n for label, n in counts.items() if table.knows(label))
        >= COVERAGE * sum(counts.values())
    }
    if len(set(map(tuple, fitting.values()))) > 1:
        raise UserError(
            f"The phones of {name} ({some(sorted(counts), 10)}) could be {' or '.join(fitting)}, "
            "which read them differently. Say which with the phone_set setting."
        )
    return next(iter(fitting), None)


def _spellings(counts: Counter[str], phone_set: str, name: str) -> dict[str, str]:
    """The IPA for each label. One that the phone set lacks stays as it is."""
    chosen = recognise(counts, name) if phone_set == "auto" else phone_set
    if chosen == "ipa":
        return {label: canonical(label) for label in counts}
    if chosen is None:
        _warn(f"the phones of {name} are in no known set, so they are taken as they are written.")
        return {label: label for label in counts}
    table = _tables().get(chosen) or _own_table(chosen)
    found = {label: table.ipa(label) for label in counts}
    if unknown := sorted(label for label, phone in found.items() if not phone):
        _warn(f"{chosen} lacks {some(unknown, 10)} of {name}, which are taken as they are written.")
    return {label: canonical(phone) if phone else label for label, phone in found.items()}


@cache
def _tables() -> dict[str, PhoneSet]:
    files = [file for file in sorted((CONF / "phones").glob("*.yaml")) if file.stem != "ipa"]
    return {file.stem: validate(PhoneSet, read_yaml(file), str(file)) for file in files}


def _own_table(path: str) -> PhoneSet:
    if not Path(path).is_file():
        choices = suggest(path.lower(), ["auto", "ipa", *_tables()])
        raise UserError(f"'{path}' is neither a phone set nor a table's path. {choices}")
    table = read_table(path, ["label", "ipa"]).drop_duplicates(["label", "ipa"])
    if lines := list(table.index[table.label.duplicated() | (table.ipa == "")]):
        raise FileError(path, lines[0], "each label needs one row, with its IPA.")
    return PhoneSet(phones=dict(zip(table.label, table.ipa, strict=True)))


@cache  # Once, however many phones are looked up.
def _warn(message: str) -> None:
    logging.getLogger(__name__).warning("warning: %s See the phone_set setting.", message)
