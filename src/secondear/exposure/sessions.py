"""Training sessions in a second language, after an upbringing in the first."""

from pathlib import Path, PureWindowsPath
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from secondear.core.errors import UserError, some
from secondear.core.exposure import Exposure, Stage
from secondear.core.keys import generator
from secondear.core.settings import Settings
from secondear.core.tables import read_table
from secondear.core.tokens import Tokens
from secondear.exposure.assimilation import respelt
from secondear.exposure.mixture import Infancy, apportion
from secondear.exposure.vcv import balanced, counted


class Sessions(Settings):
    kind: Literal["sessions"] = "sessions"
    sessions: int = Field(16, ge=1, le=1000)
    # Tokens of each consonant in each session.
    per_consonant: int = Field(10, ge=1)
    # First-language tokens for each second-language consonant in the initial model.
    initial_tokens: int = Field(120, ge=1, le=100_000)
    # `nearest` takes them all from the consonant's most frequent response.
    initial: Literal["assimilation", "nearest"] = "assimilation"
    # The listeners' assimilation matrix. Without one, it is derived from first-language models.
    assimilation: Path | None = None
    # The columns `session` and `token`, in the order heard; it replaces the balanced draw.
    heard: Path | None = None
    # So many of the training talkers are drawn for each seed. None takes all.
    talkers: int | None = Field(None, ge=1)
    # Every order has the same tokens. In blocks, all of one talker's or consonant's come together.
    order: Literal["interleaved", "by_talker", "by_consonant"] = "interleaved"
    # What a listener that learns from pairs hears, before the sessions teach it categories.
    upbringing: Infancy = Infancy()

    @model_validator(mode="after")
    def _drawn_or_listed(self) -> Self:
        if self.heard and (self.talkers or self.order != "interleaved"):
            raise ValueError(
                "`heard` lists the tokens in order, so leave out `talkers` and `order`"
            )
        return self


def native_exposure(first: Tokens) -> Exposure:
    """One stage in which each first-language VCV is taught as itself."""
    return Exposure([_taught(first)])


def session_exposure(
    settings: Sessions, first: Tokens, second: Tokens, assimilation: pd.DataFrame, seed: int
) -> Exposure:
    """Stage 0, of first-language VCVs taught as second-language categories, then the sessions.

    Where a category needs more tokens of a first-language consonant than there are, the
    proportions are kept and its tokens are used again, evenly. `session_notes` reports that.
    """
    if settings.heard is None:
        sessions = _drawn(settings, second, seed)
    else:
        sessions = _heard(settings.heard, settings.sessions, second)
    matrix = respelt(
        assimilation, second["label"].unique(), first["label"].unique(), "The assimilation"
    )
    return Exposure([_upbringing(settings, first, matrix, seed), *map(_taught, sessions)])


def session_notes(exposure: Exposure) -> list[str]:
    """What the reader of a report should know about the draw."""
    tokens = exposure.stages[0].tokens
    again = tokens.loc[tokens.duplicated(["category", "id"]), "category"].value_counts()
    if again.empty:
        return []
    return [
        f"The first language has too few tokens to keep the assimilation proportions, so "
        f"{again.sum():,} of the initial model's {len(tokens):,} are repeats ({counted(again)})."
    ]


def _taught(tokens: Tokens) -> Stage:
    return Stage(tokens.assign(category=tokens["label"]).reset_index(drop=True))


def _upbringing(settings: Sessions, first: Tokens, matrix: pd.DataFrame, seed: int) -> Stage:
    pools = dict(iter(first.sort_values("id").groupby("label")))
    drawn = []
    for category, row in matrix.groupby("stimulus"):
        shares = row.groupby("response")["proportion"].sum()
        if settings.initial == "nearest":
            shares = shares.nlargest(1)
        counts = apportion(settings.initial_tokens, shares)
        for response, count in zip(shares.index, counts, strict=True):
            pool = pools[response]
            order = generator("upbringing", seed, category, response).permutation(len(pool))
            drawn.append(pool.iloc[np.resize(order, count)].assign(category=category))
    return Stage(pd.concat(drawn, ignore_index=True))


def _drawn(settings: Sessions, second: Tokens, seed: int) -> list[Tokens]:
    needed = settings.sessions * settings.per_consonant
    if settings.talkers:
        second = _of_some_talkers(second, settings.talkers, needed, seed)
    counts = second["label"].value_counts()
    if len(few := counts[counts < needed]):
        raise UserError(
            f"{settings.sessions} sessions of {settings.per_consonant} tokens need {needed:,} "
            f"different tokens of each consonant, and {len(few)} have fewer: {counted(few)}. "
            "Lower `sessions` or `per_consonant`, drop those consonants, or add speech."
        )
    second = second.reset_index(drop=True)
    shape = settings.sessions, settings.per_consonant
    rows = np.hstack(
        [
            pool.index.to_numpy()[balanced(pool, *shape, generator("sessions", seed, label))]
            for label, pool in second.groupby("label")
        ]
    )
    if settings.order != "interleaved":
        blocks = second["speaker" if settings.order == "by_talker" else "label"]
        codes, names = pd.factorize(blocks, sort=True)
        turns = generator("blocks", seed).permutation(len(names))[codes]
        rows = rows.ravel()[np.argsort(turns[rows.ravel()], kind="stable")].reshape(rows.shape)
    return [second.iloc[order] for order in generator("order", seed).permuted(rows, axis=1)]


def _of_some_talkers(second: Tokens, talkers: int, needed: int, seed: int) -> Tokens:
    """The tokens of talkers drawn from those who have their share of every consonant."""
    share = -(-needed // talkers)
    fewest = pd.crosstab(second["speaker"], second["label"]).min(axis="columns")
    if len(able := fewest.index[fewest >= share]) < talkers:
        raise UserError(
            f"exposure.talkers is {talkers}, so each needs {share:,} tokens of every consonant, "
            f"and {len(able)} of the {len(fewest)} training talkers have that. Their rarest "
            f"consonants have: {counted(fewest)}. Lower `sessions` or `per_consonant`, change "
            "`talkers`, or add speech."
        )
    return second[second["speaker"].isin(generator("talkers", seed).permutation(able)[:talkers])]


def _heard(path: Path, sessions: int, second: Tokens) -> list[Tokens]:
    table = read_table(path, required=("session", "token"), numbers=("session",))
    if (listed := set(table["session"])) != set(range(1, sessions + 1)):
        raise UserError(
            f"{path} should list sessions 1 to {sessions}, but lists "
            f"{some([f'{number:g}' for number in sorted(listed)], 20) or 'none'}. "
            "Number them from 1, and set `sessions` to the last."
        )
    rows: dict[str, set[int]] = {}
    for row, (name, recording, audio) in enumerate(second[["id", "recording", "audio"]].values):
        file = PureWindowsPath(audio)  # It splits at either kind of slash.
        for alias in (name, recording, recording + file.suffix, file.name, file.stem):
            rows.setdefault(alias, set()).add(row)
    matches = table["token"].map(lambda name: len(rows.get(name, ())))
    for faulty, fault in ((matches == 0, "no"), (matches > 1, "more than one")):
        if names := [f"'{name}' (line {n})" for n, name in table["token"][faulty].items()]:
            raise UserError(
                f"{path}: {len(names):,} token(s) name {fault} VCV of the training speakers: "
                f"{some(names)}. Give a token's id, such as '{second['id'].iloc[0]}', or the name "
                "of a file that holds it alone."
            )
    return [
        second.iloc[[min(rows[name]) for name in names]]
        for _, names in table.groupby("session")["token"]
    ]
