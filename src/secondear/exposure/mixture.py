"""An upbringing in several languages at once, in a set ratio and with fixed totals."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import PositiveInt, field_validator

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure, Stage
from secondear.core.keys import generator
from secondear.core.settings import Settings
from secondear.core.tokens import Tokens, join
from secondear.exposure.pairs import count_pairs, draw_pairs
from secondear.exposure.units import Pairs


class Mixture(Settings):
    kind: Literal["mixture"] = "mixture"
    # A share for each language of the experiment, in order.
    ratio: str = "50:50"
    # Over all languages. A corpus with fewer lowers the total of every ratio alike.
    tokens: PositiveInt = 10_000

    @field_validator("ratio", mode="before")
    @classmethod
    def _parses(cls, ratio: Any) -> str:
        text = re.sub(r"\s*:\s*", ":", str(ratio).strip())
        if not re.fullmatch(r"\d+(\.\d+)?(:\d+(\.\d+)?)*", text) or not sum(_shares(text)):
            raise ValueError(
                f"'{ratio}' is not a ratio. Give each language a share, not all zero, as in 90:10"
            )
        return text

    @property
    def shares(self) -> list[float]:
        return _shares(self.ratio)


def mix(settings: Mixture, pairs: Pairs, units: dict[str, Tokens], seed: int) -> Exposure:
    """One stage: each language's most frequent units, and pairs of them, in the ratio."""
    total = token_total(settings, units)
    heard: list[Tokens] = []
    paired = []
    for (language, available), tokens, count in zip(
        units.items(),
        apportion(total, settings.shares),
        apportion(pairs.count, settings.shares),
        strict=True,
    ):
        if not tokens and not count:
            continue
        chosen = most_frequent(available, tokens, generator("tokens", language, seed))
        if (possible := count_pairs(chosen["label"])) < count:
            remedies = ["lower pairs.count"]
            if total == settings.tokens:
                remedies.append("raise exposure.tokens")
            else:
                smallest = min(units, key=lambda name: len(units[name]))
                remedies.append(f"give more speech in {smallest}, which limits every language")
            if pairs.unit == "word":
                remedies.insert(0, "pair runs of phones with --set pairs.unit=ngram")
            raise UserError(
                f"Too few pairs in {language}: the ratio {settings.ratio} needs {count:,}, but the "
                f"{tokens:,} most frequent of its {len(available):,} usable {pairs.unit} tokens "
                f"give {possible:,} (pairs.unit={pairs.unit}). You can {', or '.join(remedies)}."
            )
        random = generator("pairs", language, seed)
        drawn = draw_pairs(chosen["label"], count, random, by_tokens=pairs.unit == "ngram")
        paired.append(drawn + sum(map(len, heard)))
        heard.append(chosen)
    return Exposure([Stage(join(heard), np.concatenate(paired))])


def token_total(settings: Mixture, units: dict[str, Tokens]) -> int:
    """The most tokens, up to the setting, that any one language could supply alone."""
    return min(settings.tokens, *map(len, units.values()))


def apportion(total: int, shares: Sequence[float]) -> list[int]:
    """Whole numbers in the given proportions that sum to `total`."""
    bounds = np.rint(total * np.cumsum([0, *shares]) / sum(shares))
    return [int(part) for part in np.diff(bounds)]


def most_frequent(tokens: Tokens, count: int, random: np.random.Generator) -> Tokens:
    """The tokens of the commonest types. Ties are broken at random, and whole types at a time."""
    types = pd.factorize(tokens["label"])[0]
    sizes = np.bincount(types)
    order = np.lexsort(
        (random.permutation(len(types)), random.permutation(len(sizes))[types], -sizes[types])
    )
    return tokens.iloc[order[:count]]


def realised(exposure: Exposure) -> pd.DataFrame:
    """What each language really supplies: counts, and their shares in percent."""
    stage = exposure.stages[0]
    tokens = stage.tokens.assign(
        seconds=stage.tokens["end"] - stage.tokens["start"],
        pairs=np.bincount(stage.pairs[:, 0], minlength=len(stage.tokens)),
    )
    counts = tokens.groupby("language", sort=False).agg(
        tokens=("id", "size"),
        types=("label", "nunique"),
        pairs=("pairs", "sum"),
        seconds=("seconds", "sum"),
    )
    return counts.join((100 * counts / counts.sum()).add_suffix("_share")).round(1).reset_index()


def _shares(ratio: str) -> list[float]:
    return [float(share) for share in ratio.split(":")]
