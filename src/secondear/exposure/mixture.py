"""An upbringing in several languages at once, in set ratios and with fixed totals."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, PositiveInt

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure, Stage
from secondear.core.keys import generator
from secondear.core.settings import Settings
from secondear.core.tokens import Tokens, join
from secondear.exposure.pairs import count_pairs, draw_pairs
from secondear.exposure.units import Pairs


def _ratio(given: Any) -> str:
    text = re.sub(r"\s*:\s*", ":", str(given).strip())
    if not re.fullmatch(r"\d+(\.\d+)?(:\d+(\.\d+)?)*", text) or not sum(shares(text)):
        raise ValueError(
            f"'{given}' is not a ratio. Give each language a share, not all zero, as in 90:10"
        )
    return text


# A share for each language of the experiment, in order.
Ratio = Annotated[str, BeforeValidator(_ratio)]


class _Totals(Settings):
    # In each stage, over all languages.
    tokens: PositiveInt = 10_000
    # A language's share is the most frequent of a random sample this many times `tokens`. In all
    # of a large corpus, a handful of words would fill the total.
    pool: float = Field(1, ge=1, allow_inf_nan=False)

    def token_total(self, units: dict[str, Tokens]) -> int:
        """The most that any one language could supply alone, so that every ratio has as many."""
        return min(self.tokens, *map(len, units.values()))


class Mixture(_Totals):
    kind: Literal["mixture"] = "mixture"
    ratio: Ratio = "50:50"

    @property
    def ratios(self) -> tuple[str, ...]:
        return (self.ratio,)


class Infancy(_Totals):
    """The first of two languages, alone."""

    ratios: ClassVar[tuple[str, ...]] = ("100:0",)

    def token_total(self, units: dict[str, Tokens]) -> int:
        return min(self.tokens, len(next(iter(units.values()))))


class History(_Totals):
    """One mixture after another, each with the same totals."""

    kind: Literal["history"] = "history"
    ratios: tuple[Ratio, ...] = Field(("100:0", "50:50"), min_length=1, max_length=1000)


Mixing: TypeAlias = Mixture | Infancy | History


def mix(settings: Mixing, pairs: Pairs, units: dict[str, Tokens], seed: int) -> Exposure:
    """A stage for each ratio. Each draws its pairs afresh."""
    draws = [(seed,), *((seed, number) for number in range(1, len(settings.ratios)))]
    stages = zip(settings.ratios, draws, strict=True)
    return Exposure([_stage(settings, ratio, pairs, units, draw) for ratio, draw in stages])


def _stage(
    settings: Mixing, ratio: str, pairs: Pairs, units: dict[str, Tokens], draw: tuple[int, ...]
) -> Stage:
    """Each language's most frequent units, and pairs of them, in the ratio."""
    total = settings.token_total(units)
    heard: list[Tokens] = []
    paired = []
    for (language, available), tokens, count in zip(
        units.items(),
        apportion(total, shares(ratio)),
        apportion(pairs.count, shares(ratio)),
        strict=True,
    ):
        if not tokens and not count:
            continue
        # Every ratio asks for what a monolingual needs, so that all choose from the same pool.
        needs = [(total, pairs.count), (tokens, count)]
        ranked = _ranked_pool(available, settings.pool * total, needs, language, draw[0])
        chosen = ranked.head(tokens)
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
                f"Too few pairs in {language}: the ratio {ratio} needs {count:,}, but the "
                f"{tokens:,} most frequent of its {len(available):,} usable {pairs.unit} tokens "
                f"give {possible:,} (pairs.unit={pairs.unit}). You can {', or '.join(remedies)}."
            )
        random = generator("pairs", language, *draw)
        drawn = draw_pairs(chosen["label"], count, random, by_tokens=pairs.unit != "word")
        paired.append(drawn + sum(map(len, heard)))
        heard.append(chosen)
    return Stage(join(heard), np.concatenate(paired))


def apportion(total: int, weights: Iterable[float]) -> list[int]:
    """Whole numbers in the given proportions that sum to `total`, by the largest remainder."""
    parts = np.array(list(weights), float)
    exact = parts / parts.sum() * total
    whole = exact.astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: total - whole.sum()]] += 1
    return whole.tolist()


def _ranked_pool(
    available: Tokens, size: float, needs: list[tuple[int, int]], language: str, seed: int
) -> Tokens:
    """A random sample by frequency, grown until its first tokens give the pairs of each need."""
    shuffled = generator("pool", language, seed).permutation(len(available))
    while True:
        pool = available.iloc[np.sort(shuffled[: int(min(size, len(available)))])]
        ranked = _by_frequency(pool, generator("tokens", language, seed))
        enough = (count_pairs(ranked["label"].head(tokens)) >= count for tokens, count in needs)
        if len(pool) == len(available) or all(enough):
            return ranked
        size *= 1.25


def _by_frequency(tokens: Tokens, random: np.random.Generator) -> Tokens:
    """The commonest types first. Ties are broken at random, and whole types at a time."""
    types = pd.factorize(tokens["label"])[0]
    sizes = np.bincount(types)
    order = np.lexsort(
        (random.permutation(len(types)), random.permutation(len(sizes))[types], -sizes[types])
    )
    return tokens.iloc[order]


def realised(exposure: Exposure) -> pd.DataFrame:
    """What each language really supplies: counts, and their shares in percent."""
    tables = {number: _realised(stage) for number, stage in enumerate(exposure.stages, 1)}
    return pd.concat(tables, names=["stage"]).reset_index("stage", drop=len(tables) == 1)


def _realised(stage: Stage) -> pd.DataFrame:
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


def shares(ratio: str) -> list[float]:
    return [float(share) for share in ratio.split(":")]
