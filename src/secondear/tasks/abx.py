"""ABX discrimination of a contrast, in minimal-pair words, in phones or in VCVs."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Discriminator, Field, Tag, model_validator

from secondear.core.errors import NoTrialsError, some
from secondear.core.keys import generator
from secondear.core.percepts import Percepts
from secondear.core.task import Responses, Trials
from secondear.core.tokens import Tokens
from secondear.tasks.averaging import Order, average, averages
from secondear.tasks.cells import (
    Groups,
    cells_across,
    cells_within,
    in_both_directions,
    list_triplets,
)
from secondear.tasks.contrasts import (
    PhoneClass,
    Phones,
    Position,
    Words,
    every_contrast,
    positions,
    unmarked_stress,
)
from secondear.tasks.space import Discrimination
from secondear.tasks.triplets import NEEDS, by_id, keep_used

# Schatz's recipe. The fields' own defaults are for words, of which one token each is enough.
_FOR_PHONES = {"speakers": "within", "min_group": 2, "both_directions": True}
_FEW_TRIPLETS = 100
_LABELS = ["contrast", "position", "pair"]

Contrasts = Annotated[
    Annotated[tuple[tuple[str, str], ...], Field(min_length=1), Tag("pairs")]
    | Annotated[PhoneClass, Tag("class")],
    Discriminator(lambda given: "class" if isinstance(given, str) else "pairs"),
]


class AbxTask(Discrimination):
    """Is X nearer to A, which has the same phone or word, than to B, which has the other?

    A group is one speaker's tokens of one word, or of one phone between the same neighbours.
    """

    version: ClassVar[int] = 2

    kind: Literal["abx"] = "abx"
    unit: Literal["word", "phone", "vcv"] = "word"
    # Pairs of phones, or every pair of the speech's consonants, of its vowels, or of both.
    contrasts: Contrasts
    position: Position = "any"
    # Who speaks X in the main score. The other choice is reported as a variant.
    speakers: Literal["across", "within"] = "across"
    # Smaller groups are left out, and larger ones are sampled down.
    min_group: int = Field(1, ge=1)
    max_group: int | None = Field(5, ge=2)
    # How many other speakers give X to each group.
    x_speakers: int | None = Field(10, ge=1)
    both_directions: bool = False
    order: Order = "speakers-first"
    # Every triplet is scored; this many, across and within speakers each, are also listed.
    max_listed: int = Field(50_000, ge=1)
    seed: int = 0

    @model_validator(mode="before")
    @classmethod
    def _recipe(cls, given: Any) -> Any:
        phones = isinstance(given, dict) and given.get("unit") == "phone"
        return _FOR_PHONES | given if phones else given

    @model_validator(mode="after")
    def _consistent(self) -> "AbxTask":
        if len({frozenset(pair) for pair in self.named if len(set(pair)) == 2}) < len(self.named):
            raise ValueError("each contrast needs two different phones, and may be given only once")
        if self.max_group and self.max_group < self.min_group:
            raise ValueError("max_group is below min_group")
        return self

    @property
    def named(self) -> tuple[tuple[str, str], ...]:
        """The contrasts that are asked for one by one."""
        return () if isinstance(self.contrasts, str) else self.contrasts

    @property
    def subject(self) -> str:
        """Its contrasts, for a title."""
        among = "consonants and of vowels" if self.contrasts == "all" else self.contrasts
        named = ", ".join(f"[{one}]-[{other}]" for one, other in self.named)
        return named or f"every pair of {among}"

    def describe(self) -> str:
        units = {"word": "minimal pairs", "phone": "phones in like contexts", "vcv": "VCVs"}
        return (
            f"ABX error was measured {self.speakers} speakers on {units[self.unit]}, for "
            f"{self.subject} (position: {self.position.replace('_', ' ')}), "
            f"averaging {self.order.replace('-', ' ')}."
        )

    def trials(self, tokens: Tokens) -> Trials:
        items, absent = self._items(tokens)
        rng = generator("abx", self.seed)
        groups = Groups.of(
            items,
            "side",
            _LABELS,
            ["speaker"],
            rng,
            smallest=self.min_group,
            largest=self.max_group,
        )
        ways = {
            "across": cells_across(groups, rng, self.x_speakers),
            "within": cells_within(groups),
        }
        cells = pd.concat(ways.values())
        cells["speakers"] = pd.Categorical(list(ways)).repeat([len(own) for own in ways.values()])
        cells = in_both_directions(cells) if self.both_directions else cells
        labels = items[_LABELS].iloc[groups.first(cells["a"])].reset_index(drop=True)
        cells = cells.reset_index(drop=True).assign(**labels)

        placed = cells[self.placed(cells)]
        main = placed[placed["speakers"] == self.speakers]
        for contrast, found in items[~items["contrast"].isin(main["contrast"].unique())].groupby(
            "contrast"
        ):
            absent[str(contrast)] = self._why_none(found) if self.named else ""
        notes = self._absences(absent)
        if main.empty:
            raise NoTrialsError("\n".join(notes))

        listed = []
        for way in ways:
            scored = placed[placed["speakers"] == way]
            if scored.empty:
                notes.append(f"No {way}-speaker score: it needs {NEEDS[way]}.")
            elif (count := scored["triplets"].sum()) < _FEW_TRIPLETS:
                notes.append(
                    f"The {way}-speaker score rests on only {count} triplet(s), from "
                    f"{scored['pair'].nunique()} {self._pairs}."
                )
            own = cells[cells["speakers"] == way]
            if (total := own["triplets"].sum()) > self.max_listed:
                notes.append(
                    f"All {total:,} {way}-speaker triplets are scored; the trial-level responses "
                    f"list a sample of {self.max_listed:,} (max_listed)."
                )
            found = list_triplets(groups, own, self.max_listed, rng)
            listed.append(found.assign(cell=own.index[found["cell"]]))
        notes += self._losses(items) + (unmarked_stress(tokens) if self.unit == "vcv" else [])

        groups, triplets = groups.only(cells), pd.concat(listed, ignore_index=True)
        token = items["token"].to_numpy()
        kept, row = keep_used(tokens, token[groups.members])
        tables = {
            "members": pd.DataFrame({"token": row[token[groups.members]]}),
            "groups": groups.table,
            "cells": cells,
            "triplets": triplets.assign(**{role: row[token[triplets[role]]] for role in "abx"}),
        }
        counts = cells[cells["speakers"] == self.speakers].groupby(["contrast", "position"])
        counts = counts.agg(
            pairs=("pair", "nunique"), cells=("a", "size"), triplets=("triplets", "sum")
        ).reset_index()
        counts = counts.astype({"contrast": "str", "position": "str"})
        return Trials(kept, counts.assign(in_score=self.placed(counts)), tables, notes)

    def respond(self, trials: Trials, percepts: Percepts) -> Responses:
        space = self.space(percepts, trials.tokens)
        groups = Groups(trials.tables["members"]["token"].to_numpy(), trials.tables["groups"])
        cells = space.score(groups, trials.tables["cells"])
        placed = cells[self.placed(cells)]
        if self.order == "speakers-first":
            # Pairs weigh the same, so a control with a single pair cannot sway the others.
            placed = placed.assign(contrast=0)
        scores = pd.DataFrame(
            {
                "metric": "abx_error",
                "value": average(own, self.order),
                "n": own["triplets"].sum(),
                "variant": "" if way == self.speakers else way,
            }
            for way, own in placed.groupby("speakers")
        )
        answers = by_id(space.answer(trials.tables["triplets"]), trials.tokens)
        per = [*_LABELS, "speakers"]
        labels = cells[per].iloc[answers.pop("cell")].reset_index(drop=True).astype("str")
        return Responses(
            scores.sort_values("variant", ignore_index=True),
            pd.concat([labels, answers], axis=1),
            {"contrasts": averages(cells, per, self.order).astype(dict.fromkeys(per, "str"))},
        )

    def _items(self, tokens: Tokens) -> tuple[pd.DataFrame, dict[str, str]]:
        """The items of every contrast that has some, and why each other contrast has none."""
        units = Words(tokens) if self.unit == "word" else Phones(tokens, self.unit)
        found, absent, asked = {}, {}, self.contrasts
        count = (tokens["tier"] == self.unit).sum()
        for contrast in every_contrast(units.inventory, asked) if isinstance(asked, str) else asked:
            name = "-".join(contrast)
            try:
                items = units.items(contrast)
            except NoTrialsError as error:
                absent[name] = str(error)
                continue
            if items.empty:
                absent[name] = f"The {count:,} {self.unit} tokens have 0 {self._pairs} for it."
            else:
                found[name] = items
        if not found:
            raise NoTrialsError("\n".join(self._absences(absent)) or "No two phones contrast.")
        items = pd.concat(found.values(), ignore_index=True).astype({"pair": "category"})
        names = pd.Categorical(list(found)).repeat([len(own) for own in found.values()])
        return items.assign(contrast=names, position=positions(items, self.position)), absent

    def _absences(self, absent: dict[str, str]) -> list[str]:
        if self.named or not absent:
            return [f"No trials for {contrast}. {why}" for contrast, why in absent.items()]
        return [
            f"{len(absent):,} contrasts have no {self._pairs} that can be scored {self.speakers} "
            f"speakers in position '{self.position}': {some(sorted(absent), 20)}."
        ]

    @property
    def _pairs(self) -> str:
        return "minimal pair(s)" if self.unit == "word" else "context(s) with both phones"

    def placed(self, table: pd.DataFrame) -> pd.Series:
        return (table["position"] == self.position) | (self.position == "any")

    def _why_none(self, items: pd.DataFrame) -> str:
        placed = items[self.placed(items)]
        if placed.empty:
            others = " or ".join(sorted(items["position"].unique()))
            return (
                f"It has {items['pair'].nunique():,} {self._pairs}, but none in position "
                f"'{self.position}'. Set the task's `position` to {others}, or to any."
            )
        sides = placed.groupby(["pair", "speaker"])["side"].nunique()
        needs = NEEDS[self.speakers]
        if self.min_group > 1:
            needs += f", in groups of {self.min_group} tokens or more (min_group)"
        settings = "`speakers`" if self.position == "any" else "`position` or `speakers`"
        return (
            f"It has {items['pair'].nunique():,} {self._pairs}, {placed['pair'].nunique():,} in "
            f"position '{self.position}', with {len(placed):,} tokens by "
            f"{placed['speaker'].nunique():,} speaker(s); {(sides == 2).sum():,} time(s) one "
            f"speaker says both sides. A triplet {self.speakers} speakers needs that, and "
            f"{needs}. Add speech, or change {settings}."
        )

    def _losses(self, items: pd.DataFrame) -> list[str]:
        sizes = items.groupby([*_LABELS, "speaker", "side"]).size().to_numpy()
        notes = []
        if small := np.sum(sizes < self.min_group):
            notes.append(
                f"{small:,} of {len(sizes):,} groups have under {self.min_group} tokens and are "
                "left out (min_group)."
            )
        if large := np.sum(sizes > (self.max_group or np.inf)):
            notes.append(
                f"{large:,} of {len(sizes):,} groups are sampled down to {self.max_group} tokens "
                "(max_group)."
            )
        if self.x_speakers and items["speaker"].nunique() > self.x_speakers + 1:
            notes.append(f"X comes from up to {self.x_speakers} speakers per group (x_speakers).")
        return notes
