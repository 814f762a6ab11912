"""ABX discrimination of words from their neighbours, by phone edit distance."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt, model_validator

from secondear.core.errors import NoTrialsError, suggest
from secondear.core.keys import generator
from secondear.core.percepts import Percepts
from secondear.core.task import Responses, Trials
from secondear.core.tokens import Tokens
from secondear.tasks import lexicon
from secondear.tasks.averaging import averages
from secondear.tasks.cells import codes
from secondear.tasks.contrasts import tier
from secondear.tasks.space import Discrimination
from secondear.tasks.triplets import NEEDS, by_id, keep_used


class NeighbourAbxTask(Discrimination):
    """A and X are one word, and B is an unrelated word a few phone edits away."""

    kind: Literal["abx_neighbours"] = "abx_neighbours"
    edit_distances: tuple[PositiveInt, ...] = Field((1, 2, 3, 4), min_length=1)
    min_phones: PositiveInt = 4
    max_phones: int = Field(10, ge=1, le=64)
    # The longest of A, B and X over the shortest.
    duration_ratio: float = Field(1.1, ge=1, le=100)
    # Per edit distance.
    triplets: int = Field(5000, ge=1, le=1_000_000)
    # A Snowball algorithm, or `none`. By default, the one in the language's file.
    stemmer: str | None = None
    # The language in which the contrasts at distance 1 are judged, and any further pairs of
    # phones that it is known not to tell apart.
    other_language: str | None = None
    merged: tuple[tuple[str, str], ...] = ()
    seed: int = 0

    @model_validator(mode="after")
    def _consistent(self) -> "NeighbourAbxTask":
        if not max(self.min_phones, *self.edit_distances) <= self.max_phones:
            raise ValueError("min_phones and edit_distances cannot exceed max_phones")
        if self.stemmer and self.stemmer not in (known := lexicon.stemmers()):
            raise ValueError(f"unknown stemmer '{self.stemmer}'. {suggest(self.stemmer, known)}")
        if self.other_language and self.other_language not in lexicon.inventories():
            hint = suggest(self.other_language, lexicon.inventories())
            raise ValueError(
                f"conf/languages lists no phonemes of '{self.other_language}'. {hint} "
                "Or leave out the check, with other_language: null"
            )
        return self

    def facts(self) -> object:
        return {
            code: (lexicon.stemmer_of(code), own) for code, own in lexicon.inventories().items()
        }

    def describe(self) -> str:
        return (
            "ABX error was measured on unrelated words of like duration, by their edit distance in "
            "phones."
        )

    def trials(self, tokens: Tokens) -> Trials:
        from secondear.tasks.competitors import find_triplets

        words, notes = self._words(tokens)
        distances = tuple(sorted(set(self.edit_distances)))
        found, counts = [], []
        for way in ("across", "within"):
            rng = generator("abx_neighbours", way, self.seed)
            own, available = find_triplets(
                words, way == "across", distances, self.duration_ratio, self.triplets, rng
            )
            own = _labelled(own, words).assign(speakers=way)
            for distance, pairs in zip(distances, available, strict=True):
                at = own[own["distance"] == distance]
                counts.append((way, distance, pairs, at["context"].nunique(), len(at)))
            if lacking := [str(d) for d, n in zip(distances, available, strict=True) if not n]:
                notes.append(
                    f"No {way}-speaker triplets at edit distance {', '.join(lacking)}: they need "
                    f"{NEEDS[way]}, and durations within a factor of {self.duration_ratio:g}."
                )
            if way == "across" and own.empty:
                raise NoTrialsError(
                    f"{notes[-1]} There are {len(words):,} tokens of {words['type'].nunique():,} "
                    f"words with {self.min_phones}-{self.max_phones} phones, by "
                    f"{words['speaker'].nunique():,} speaker(s). Add speech, or raise "
                    "duration_ratio."
                )
            found.append(own)

        triplets = pd.concat([own for own in found if len(own)], ignore_index=True)
        kept, row = keep_used(tokens, triplets[["a", "b", "x"]].to_numpy())
        contrasts, more = self._contrasts(found[0])
        tables = {
            "triplets": triplets.assign(**{role: row[triplets[role]] for role in "abx"}),
            "contrasts": contrasts,
        }
        columns = ["speakers", "distance", "available", "pairs", "triplets"]
        return Trials(kept, pd.DataFrame(counts, columns=columns), tables, notes + more)

    def respond(self, trials: Trials, percepts: Percepts) -> Responses:
        answers = self.space(percepts, trials.tokens).answer(trials.tables["triplets"])
        contrasts = trials.tables["contrasts"]
        across = answers[answers["speakers"] == "across"]
        single = across[across["distance"] == 1]
        variants = {"": across, "within": answers[answers["speakers"] == "within"]}
        if "phonemic" in contrasts:
            merged = contrasts.loc[~contrasts["phonemic"], "contrast"]
            variants["phonemic"] = single[~single["contrast"].isin(merged)]
        scores = pd.concat(
            _errors(own, "distance").assign(metric="abx_error", variant=name)
            for name, own in variants.items()
            if len(own)
        ).rename(columns={"error": "value", "triplets": "n"})
        listed = answers[["distance", "contrast", "pair", "speakers", *"abx", "delta", "correct"]]
        return Responses(
            scores[["metric", "value", "n", "distance", "variant"]].reset_index(drop=True),
            by_id(listed, trials.tokens),
            {"edit_contrasts": contrasts.merge(_errors(single, "contrast"))} if len(single) else {},
        )

    def _words(self, tokens: Tokens) -> tuple[pd.DataFrame, list[str]]:
        """The words of the right length, as `find_triplets` takes them."""
        words = tier(tokens, "word")
        letters: dict[str, str] = {}
        spelt = {
            text: "".join(letters.setdefault(p, chr(len(letters) + 1)) for p in text.split())
            for text in words["pronunciation"].unique()
        }
        phones = words["pronunciation"].map(spelt)
        words = words.assign(phones=phones, spelling=words["label"].str.lower())
        words = words[phones.str.len().between(self.min_phones, self.max_phones)]
        if words.empty:
            raise NoTrialsError(
                f"None of the {len(phones):,} words has a pronunciation of {self.min_phones}-"
                f"{self.max_phones} phones. Add a phone tier, or change min_phones and max_phones."
            )
        stem, notes = words["spelling"].copy(), []
        for language, own in words.groupby("language")["spelling"]:
            algorithm = self.stemmer or lexicon.stemmer_of(str(language))
            found = {} if algorithm == "none" else lexicon.stems(own.unique().tolist(), algorithm)
            if any(word != root for word, root in found.items()):
                stem[own.index] = own.map(found)
                continue
            why = f"the {algorithm} stemmer changes no word (is the script its own?)"
            notes.append(
                f"Morphological relatives are not excluded in the language '{language}': "
                f"{why if found else 'it has no stemmer'}. See the `stemmer` setting."
            )
        return words[["phones", "spelling", "pronunciation"]].assign(
            speaker=codes(words, ["speaker"]),
            type=codes(words, ["language", "spelling", "pronunciation"]),
            stem=stem,
            seconds=words["end"] - words["start"],
        ), notes

    def _contrasts(self, triplets: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """The contrasts at distance 1, and whether the other language has each."""
        table = triplets.loc[triplets["distance"] == 1, ["contrast", "phones"]].drop_duplicates()
        table = table.sort_values("contrast", ignore_index=True)
        pairs = [phones.split() for phones in table.pop("phones")]
        table["edit"] = ["insertion" if lexicon.NOTHING in p else "substitution" for p in pairs]
        if not (self.other_language and pairs):
            return table, []
        table = table.join(lexicon.judge(pairs, self.other_language, self.merged))
        swaps = table[table["edit"] == "substitution"]
        merged = swaps.loc[~swaps["phonemic"], "contrast"]
        note = (
            f"At edit distance 1, {len(merged)} of {len(swaps)} contrasts of two phones are not "
            f"phonemic in '{self.other_language}'"
            + (f": {', '.join(merged)}." if len(merged) else ".")
        )
        if unsure := (
            swaps["phonemic"] & swaps["counterparts"].str.contains("?", regex=False)
        ).sum():
            note += (
                f" {unsure} have a phone with no counterpart there, and are taken as phonemic "
                "unless listed in `merged`."
            )
        return table, [note]


def _labelled(triplets: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    """Triplets of `words`, as positions among all tokens, with their names and codes."""
    a, b, x = (triplets[role].to_numpy() for role in "abx")
    kind, speaker = words["type"].to_numpy(), words["speaker"].to_numpy()
    flipped = kind[a] > kind[b]
    first, second = np.where(flipped, (b, a), (a, b))
    spelling, said = words["spelling"].to_numpy(), words["pronunciation"].to_numpy()
    edits = [
        lexicon.edit_between(said[i], said[j]) if distance == 1 else ("", "")
        for i, j, distance in zip(a, b, triplets["distance"], strict=True)
    ]
    return triplets.assign(
        **{role: words.index[triplets[role]] for role in "abx"},
        pair=spelling[first] + "-" + spelling[second],
        contrast=[one and f"{one}-{other}" for one, other in edits],
        phones=[" ".join(edit) for edit in edits],
        context=kind[first] * len(words) + kind[second],
        direction=flipped,
        speaker=speaker[a],
        x_speaker=speaker[x],
    )


def _errors(answers: pd.DataFrame, per: str) -> pd.DataFrame:
    """Errors averaged over the triplets of a cell, then directions, speakers and word pairs."""
    keys = [per, "context", "speaker", "x_speaker", "direction"]
    cells = answers.groupby(keys)["correct"].agg(correct="mean", triplets="size").reset_index()
    cells["error"] = 100 * (1 - cells["correct"])
    return averages(cells.assign(contrast=cells[per], x_context=-1), [per])
