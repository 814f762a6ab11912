"""The stretches of speech that are paired: words, runs of phones within words, or VCVs."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt

from secondear.core.settings import Settings
from secondear.core.tokens import Tokens, join


class Pairs(Settings):
    """How tokens of one type are paired."""

    unit: Literal["word", "ngram", "vcv"] = "word"
    # Distinct pairs over all languages, in each stage. Each is heard in both directions.
    count: PositiveInt = 100_000
    # Shorter words are not trained on. Test items are never filtered.
    min_seconds: NonNegativeFloat = 0.2
    min_phones: PositiveInt = 2
    # The least and the most of an n-gram.
    ngram_phones: tuple[PositiveInt, PositiveInt] = (3, 5)
    ngram_seconds: tuple[NonNegativeFloat, NonNegativeFloat] = (0.2, 0.7)


def units(tokens: Tokens, settings: Pairs) -> Tokens:
    """The tokens that may be trained on. Those with the same label are of one type."""
    if settings.unit == "ngram":
        return ngrams(tokens, settings)
    if settings.unit == "vcv":
        vcvs = tokens[tokens["tier"] == "vcv"]
        return vcvs.assign(label=vcvs["pronunciation"])
    words = tokens[tokens["tier"] == "word"]
    spelled = words["pronunciation"]
    enough_phones = (spelled == "") | (spelled.str.count(" ") + 1 >= settings.min_phones)
    return words[enough_phones & (_seconds(words["start"], words["end"]) >= settings.min_seconds)]


def ngrams(tokens: Tokens, settings: Pairs) -> Tokens:
    """Every run of phones within a word that has an allowed length, labelled by its phones."""
    phones = tokens[(tokens["tier"] == "phone") & (tokens["word"] != "")].reset_index(drop=True)
    fewest, most = settings.ngram_phones
    spelled = phones["label"]
    found = [phones.iloc[:0]]
    for size in range(1, most + 1):
        last = phones[["word", "label", "end", "next"]].shift(1 - size)
        if size > 1:
            spelled = spelled + " " + last["label"]
        if size >= fewest:
            lasts = _seconds(phones["start"], last["end"]).between(*settings.ngram_seconds)
            runs = phones.assign(
                id=phones["id"] + f"+{size}",
                tier="ngram",
                label=spelled,
                pronunciation=spelled,
                end=last["end"],
                next=last["next"],
            )
            found.append(runs[lasts & (last["word"] == phones["word"])])
    return join(found)


def _seconds(start: pd.Series, end: pd.Series) -> pd.Series:
    # Rounded, so that 0.3 - 0.1 is not a hair short of 0.2.
    return np.round(end - start, 6)
