"""Vowel-consonant-vowel tokens, from a corpus in any form, and balanced draws of them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from pydantic import Field

from secondear.core.errors import NoTrialsError, UserError, some
from secondear.core.settings import Settings
from secondear.core.tokens import PAUSE, Tokens, join
from secondear.corpus.phones import canonical, is_vowel

# Stands for both vowels of a token whose label gives only its consonant.
ANY_VOWEL = "V"
_SLOTS = ["vowel1", "consonant", "vowel2"]
_LARGEST_GAP = 0.005  # Seconds between phones that still count as adjacent.


class Inventory(Settings):
    """The phones of a language that take part, in IPA. Empty means all that the corpus has."""

    consonants: tuple[str, ...] = ()
    vowels: tuple[str, ...] = ()
    # Nine states need nine frames: a window of 25 ms and eight steps of 10 ms.
    min_seconds: float = Field(0.11, ge=0)
    # Whether a VCV that is cut from aligned speech may span a word boundary.
    across_words: bool = True


def vcv_tokens(tokens: Tokens, inventory: Inventory) -> tuple[Tokens, list[str]]:
    """The `vcv` rows of `tokens`, spelt as `inventory` spells them, and notes on what was left out.

    A corpus gives its own `vcv` rows if it has any, and otherwise VCVs cut from its phones. Each
    word of a corpus without phones is taken to be one VCV.
    """
    if tokens.empty:
        raise NoTrialsError("There are no tokens to take VCVs from.")
    name = some(tokens["corpus"].unique().tolist())
    found = join([_candidates(part, inventory) for _, part in tokens.groupby("corpus", sort=False)])
    notes = []
    if unnamed := int((found["vowel1"] == ANY_VOWEL).sum()):
        notes.append(f"{name}: {unnamed:,} VCVs name no vowels, so they share one vowel model.")

    consonants = spellings(inventory.consonants, found["consonant"])
    vowels = spellings(inventory.vowels, [*found["vowel1"], *found["vowel2"]])
    for slot in _SLOTS:
        known = consonants if slot == "consonant" else vowels | {ANY_VOWEL: ANY_VOWEL}
        found[slot] = found[slot].map(known).astype("str")
    inside = found[_SLOTS].notna().all(axis="columns")
    if outside := int((~inside).sum()):
        notes.append(f"{name}: left out {outside:,} VCVs with a phone outside the inventory.")

    short = inside & (found["end"] - found["start"] < inventory.min_seconds)
    too_short = f"shorter than the {inventory.min_seconds:g} s that a chain of states needs"
    if listed := found.loc[short & ~found["was_cut"], "id"].tolist():
        raise UserError(
            f"{name}: {len(listed):,} VCV(s) are {too_short}: {some(listed)}. "
            "Correct their times, or remove them."
        )
    if short.any():
        lost = counted(found.loc[short, "consonant"].value_counts())
        notes.append(f"{name}: left out {short.sum():,} VCVs {too_short} ({lost}).")

    kept = found[inside & ~short]
    counts = kept["consonant"].value_counts()
    missing = [consonant for consonant in inventory.consonants if consonant not in counts]
    if missing or kept.empty:
        raise NoTrialsError(
            f"{name} has no VCV for {some(missing, 40) or 'any consonant'}. "
            f"It has: {counted(found.loc[~short, 'label'].value_counts()) or 'none'}. "
            "Change the inventory's consonants or vowels, or add speech."
        )
    present = {*kept["vowel1"], *kept["vowel2"]}
    if absent := [vowel for vowel in inventory.vowels if vowel not in present]:
        notes.append(f"{name}: no VCV has the vowel {some(absent, 40)}.")
    spoken = kept["vowel1"] + " " + kept["consonant"] + " " + kept["vowel2"]
    kept = kept.assign(tier="vcv", label=kept["consonant"], pronunciation=spoken)
    return kept.drop(columns=[*_SLOTS, "was_cut"]).reset_index(drop=True), notes


def spellings(wanted: Sequence[str], labels: Iterable[str]) -> dict[str, str]:
    """The wanted phone that each label stands for. If none is wanted, each label's usual IPA."""
    ipa = {label: canonical(label) for label in set(labels)}
    if not wanted:
        return ipa
    phones = {canonical(phone): phone for phone in wanted}
    return {label: phones[phone] for label, phone in ipa.items() if phone in phones}


def counted(counts: pd.Series) -> str:
    """Counts by label, for a message: `p 12, t 3`."""
    return some([f"{label} {count:,}" for label, count in counts.items()], 40)


def balanced(vcvs: Tokens, blocks: int, size: int, random: np.random.Generator) -> np.ndarray:
    """(blocks, size) row positions, none twice.

    Each block is as even as the remaining tokens allow in stress, then in vowel context, then in
    talker. Among equals, the draw spares what has been drawn most, which later blocks will need.
    """
    vcvs = vcvs.reset_index(drop=True).sort_values("id")
    stress = vcvs.get("stress", pd.Series("", vcvs.index))
    factors = [stress, vcvs["pronunciation"], vcvs["speaker"]]
    cells = [stress + " " + vcvs["pronunciation"], stress + " " + vcvs["speaker"]]
    order = random.permutation(len(vcvs))
    levels = np.stack([pd.factorize(column)[0][order] for column in factors + cells])
    # For each token: whether it is taken, then how often each of its levels has been drawn.
    drawn = np.zeros((1 + len(levels), len(vcvs)), np.int64)
    chosen = np.empty((blocks, size), np.int64)
    for block in chosen:
        drawn[1 : 1 + len(factors)] = 0
        for place in range(size):
            best = np.arange(len(vcvs))
            for counts in drawn:
                best = best[counts[best] == counts[best].min()]
            block[place] = pick = best[0]
            drawn[0, pick] = 1
            drawn[1:] += levels == levels[:, [pick]]
    return vcvs.index.to_numpy()[order[chosen]]


def _candidates(corpus: Tokens, inventory: Inventory) -> Tokens:
    """Every VCV of one corpus, with its three phones in the columns `_SLOTS`."""
    tiers = dict(iter(corpus.groupby("tier")))
    if "phone" in tiers and "vcv" not in tiers:
        found = _cut(tiers["phone"], inventory).assign(was_cut=True)
    else:
        found = _named(tiers.get("vcv", corpus), inventory).assign(was_cut=False)
    return found.assign(label=found["consonant"])


def _cut(phones: Tokens, inventory: Inventory) -> Tokens:
    before, after = phones.shift(1), phones.shift(-1)
    same = ["recording", "channel", "speaker"] + ([] if inventory.across_words else ["word"])
    follows = (
        (phones[same] == before[same]).all(axis="columns")
        & ((phones["start"] - before["end"]).abs() <= _LARGEST_GAP)
        & (phones["previous"] != PAUSE)
    )
    vowels = [label for label in phones["label"].unique() if _vocalic(label, inventory)]
    middle = (
        follows
        & follows.shift(-1, fill_value=False)
        & ~phones["label"].isin(vowels)
        & before["label"].isin(vowels)
        & after["label"].isin(vowels)
    )
    cut = phones.assign(
        id=phones["id"] + ":vcv",
        start=before["start"],
        end=after["end"],
        word="",
        previous=before["previous"],
        next=after["next"],
        vowel1=before["label"],
        consonant=phones["label"],
        vowel2=after["label"],
    )
    return cut[middle]


def _named(rows: Tokens, inventory: Inventory) -> Tokens:
    columns = rows.reindex(columns=["label", "pronunciation", "vowel1", "vowel2"], fill_value="")
    given = list(columns.itertuples(index=False, name=None))
    phones = {names: _phones(inventory, *names) for names in set(given)}
    slots = pd.DataFrame([phones[names] or ["", "", ""] for names in given], rows.index, _SLOTS)
    if len(unread := rows[slots["consonant"] == ""]):
        names = some((unread["id"] + " (" + unread["label"] + ")").tolist())
        raise UserError(
            f"{len(unread):,} token(s) are neither a consonant nor a VCV: {names}. Label each as "
            "`p`, `api` or `a p i`, or give the corpus a tier of phones to cut VCVs from."
        )
    return rows.assign(**slots)


def _phones(
    inventory: Inventory, label: str, pronunciation: str, vowel1: str, vowel2: str
) -> list[str] | None:
    """Vowel, consonant and vowel, or None if the names do not describe a VCV."""
    phones = pronunciation.split()
    if len(phones) != 3:
        phones = _segment(label, inventory)
    shape = [_vocalic(phone, inventory) for phone in phones]
    if shape == [False]:
        phones = [ANY_VOWEL, *phones, ANY_VOWEL]
    elif shape != [True, False, True]:
        return None
    return [vowel1 or phones[0], phones[1], vowel2 or phones[2]]


def _segment(label: str, inventory: Inventory) -> list[str]:
    """Runs of vowel letters and of consonant letters, each with the marks that follow it."""
    label = re.sub(r"[ˈˌ'.]", "", label).strip("/[]")
    if " " in label or label in inventory.consonants:
        return label.split()
    runs: list[str] = []
    for letter in label:
        mark = unicodedata.category(letter) in ("Mn", "Lm", "Sk")
        if runs and (mark or _vocalic(letter, inventory) == _vocalic(runs[-1][0], inventory)):
            runs[-1] += letter
        else:
            runs.append(letter)
    return runs


def _vocalic(label: str, inventory: Inventory) -> bool:
    """The inventory's word on a phone goes before the IPA chart's."""
    if label in inventory.consonants:
        return False
    return label == ANY_VOWEL or label in inventory.vowels or is_vowel(label)
