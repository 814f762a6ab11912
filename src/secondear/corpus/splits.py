"""Keep training, development and test speakers apart."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field

from secondear.core.errors import UserError, some
from secondear.core.keys import generator
from secondear.core.settings import Settings
from secondear.core.tokens import Tokens

Role: TypeAlias = Literal["train", "dev", "test"]

# With fewer training speakers, a language cannot spare one for development.
SPEAKERS_TO_SPARE = 5


class Speakers(Settings):
    # Of a corpus that has to be split, or has no development corpus beside it.
    test_share: float = Field(1 / 3, gt=0, lt=1)
    dev_share: float = Field(0.1, gt=0, lt=1)
    # Whether `s1` in one corpus is the same person as `s1` in another.
    same_name: Literal["same_person", "different_people"] = "same_person"
    # Cut training corpora to the same speakers, sexes and speech per speaker.
    match: bool = True


@dataclass(frozen=True)
class Part:
    """The tokens of one corpus that have one role."""

    role: Role
    language: str
    corpus: str
    tokens: Tokens
    seen_speakers: bool = False


def split(
    parts: list[Part], tested: str, developed: Iterable[str], settings: Speakers
) -> tuple[list[Part], list[str]]:
    """Parts in which no speaker has two roles, and notes on every speaker who was moved.

    The language `tested` gets test speakers, and those `developed` get development data.
    """
    notes: list[str] = []
    if not any(part.role == "test" and part.language == tested for part in parts):
        own = [part for part in parts if part.role == "train" and part.language == tested]
        parts = parts + [replace(part, role="test") for part in own]
    parts = _separate(parts, "test", settings.test_share, settings, notes)
    parts = _separate(parts, "dev", settings.dev_share, settings, notes)
    for language in developed:
        if not any(part.role == "dev" and part.language == language for part in parts):
            parts = _hold_out(parts, language, settings, notes)
    return parts, notes


def whole_items(tokens: Tokens) -> Tokens:
    """The tokens that are not part of another: words, and phones or VCVs that stand alone."""
    return tokens[tokens["word"] == ""]


def with_parts(tokens: Tokens, items: Tokens) -> Tokens:
    """Some of `whole_items(tokens)`, with their phones."""
    return tokens[tokens["id"].isin(items["id"]) | tokens["word"].isin(items["id"])]


def speakers_of(tokens: Tokens) -> pd.DataFrame:
    """Each speaker's `sex`, and `seconds` and number of `items` spoken, indexed by name."""
    items = whole_items(tokens)
    table = items.assign(seconds=items["end"] - items["start"], sex=items.get("sex", ""))
    return table.groupby("speaker").agg(
        sex=("sex", "first"), seconds=("seconds", "sum"), items=("id", "size")
    )


def _separate(
    parts: list[Part], role: Role, share: float, settings: Speakers, notes: list[str]
) -> list[Part]:
    """Give the speakers of `role` no other. A corpus that would be left with none is split."""
    parts = list(parts)
    rivals = ("train", "dev") if role == "test" else ("train",)
    for held in [n for n, part in enumerate(parts) if part.role == role]:
        for other in [n for n, part in enumerate(parts) if part.role in rivals]:
            if _shared(parts[other], parts[held], settings) == _names(parts[other]):
                parts[held] = _give_back(parts[held], parts[other], share, settings, notes)
    for held_part in [part for part in parts if part.role == role]:
        for n, part in enumerate(parts):
            if part.role in rivals and (shared := _shared(part, held_part, settings)):
                parts[n] = _without(part, shared, held_part)
                notes.append(
                    f"{some(sorted(shared))} of {part.corpus}: kept for {_ROLES[role]}, and so "
                    f"left out of {_ROLES[part.role]}."
                )
    return parts


def _give_back(held: Part, other: Part, share: float, settings: Speakers, notes: list[str]) -> Part:
    """`held` without most of the speakers that it shares with `other`, who are all it has."""
    shared = _shared(held, other, settings)
    speakers = speakers_of(held.tokens).loc[sorted(shared)]
    # Across-speaker trials need two test speakers.
    wanted = max(round(share * len(speakers)), 2 if held.role == "test" else 1)
    wanted -= len(_names(held) - shared)
    kept = _choose(speakers, int(np.clip(wanted, 0, len(speakers) - 1)))
    notes.append(
        f"{some(sorted(shared - kept))} of {held.corpus}: kept for {_ROLES[other.role]}, and so "
        f"left out of {_ROLES[held.role]}."
    )
    return _without(held, shared - kept, other)


def _hold_out(parts: list[Part], language: str, settings: Speakers, notes: list[str]) -> list[Part]:
    """Development data for a language that was given none, from its training corpora."""
    own = [n for n, part in enumerate(parts) if part.role == "train" and part.language == language]
    parts = list(parts)
    if len(set().union(*(_names(parts[n]) for n in own))) >= SPEAKERS_TO_SPARE:
        spare = [replace(parts[n], role="dev") for n in own if len(_names(parts[n])) > 1]
        if spare:
            # Seen-speaker data of other languages must not take part: it overlaps by design.
            seen = [part for part in parts if part.seen_speakers]
            rest = [part for part in parts if not part.seen_speakers]
            return seen + _separate(rest + spare, "dev", settings.dev_share, settings, notes)
    for n in own:
        part = parts[n]
        held = _last_recordings(part.tokens, settings.dev_share)
        parts[n] = replace(part, tokens=part.tokens.drop(held.index))
        parts.append(replace(part, role="dev", tokens=held, seen_speakers=True))
        notes.append(
            f"{part.corpus} has too few training speakers to spare one, so its development data "
            "are held-out recordings of seen speakers."
        )
    return parts


def _last_recordings(tokens: Tokens, share: float) -> Tokens:
    """About `share` of each speaker's items: whole recordings, unless those are too long."""
    items = whole_items(tokens)
    by_speaker = items.groupby("speaker")
    place = (by_speaker.cumcount() + 1) / by_speaker["id"].transform("size")
    begins = place.groupby([items["speaker"], items["recording"]]).transform("min")
    # A recording that the cut falls in is taken whole, if that at most doubles the share.
    straddles = place.groupby([items["speaker"], items["recording"]]).transform("max") > 1 - share
    held = (straddles & (begins > 1 - min(2 * share, (1 + share) / 2))) | (place > 1 - share)
    # Files of one item are often named by their label, so the last would all be of a few types.
    alone = items.groupby(["speaker", "recording"])["id"].transform("size") == 1
    turn = items.sort_values("label", kind="stable").groupby("speaker").cumcount()
    held = held.mask(alone, ((turn + 1) * share // 1 > turn * share // 1).reindex(items.index))
    return with_parts(tokens, items[held & (by_speaker.cumcount() > 0)])


def _choose(speakers: pd.DataFrame, count: int) -> set[str]:
    """`count` speakers at random, taking the sexes in turn. Of a few, those who say least."""
    order = generator("speakers", list(speakers.index)).permutation(len(speakers))
    if len(speakers) < SPEAKERS_TO_SPARE:
        order = np.argsort(speakers["seconds"].to_numpy(), kind="stable")
    turn = speakers.iloc[order].groupby("sex").cumcount()
    return set(turn.sort_values(kind="stable").index[:count])


def _names(part: Part) -> set[str]:
    return set(part.tokens["speaker"].unique())


def _shared(part: Part, other: Part, settings: Speakers) -> set[str]:
    """The speakers of `part` whom `other` has too: by their name, or by the very same speech."""
    mine, theirs = whole_items(part.tokens), whole_items(other.tokens)
    if settings.same_name == "same_person" or part.corpus == other.corpus:
        shared = _names(part) & _names(other)
    else:
        shared = set()
    # Digests of the audio also catch a recording that was copied and filed under another name.
    same = ["digest", "channel", "start", "end"]
    theirs = theirs[theirs["digest"].isin(mine["digest"].unique())]
    return shared | set(mine.merge(theirs[same], on=same)["speaker"].unique())


def _without(part: Part, speakers: set[str], rival: Part) -> Part:
    tokens = part.tokens[~part.tokens["speaker"].isin(speakers)]
    if tokens.empty:
        raise UserError(
            f"{part.corpus} has no speaker left for {_ROLES[part.role]}: {some(sorted(speakers))} "
            f"must be kept for {_ROLES[rival.role]} in {rival.corpus}. Give a corpus of other "
            f"speakers with --{part.role}. If different people only share these names, add "
            "--set speakers.same_name=different_people."
        )
    return replace(part, tokens=tokens)


_ROLES = {"train": "training", "dev": "development", "test": "testing"}
