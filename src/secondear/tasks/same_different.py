"""The same-different task: are tokens of one type nearer to each other than to the rest?"""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from secondear.core.errors import NoTrialsError
from secondear.core.keys import generator
from secondear.core.percepts import Percepts
from secondear.core.task import Responses, Trials
from secondear.core.tokens import Tokens
from secondear.tasks.cells import codes
from secondear.tasks.contrasts import tier
from secondear.tasks.space import Discrimination
from secondear.tasks.triplets import by_id

_ROWS_AT_ONCE = 256


class SameDifferentTask(Discrimination):
    """The average precision of all pairs of tokens, ranked by distance."""

    kind: Literal["same_different"] = "same_different"
    source: Literal["test", "dev", "next_stage"] = "dev"
    required: bool = False
    unit: str = "word"
    # Types that repeat are drawn at random, with up to `per_type` tokens each, to fill `tokens`.
    tokens: int = Field(3000, ge=4, le=50_000)
    per_type: int = Field(10, ge=2, le=100)
    seed: int = 0

    def describe(self) -> str:
        return (
            f"all pairs of up to {self.tokens:,} {self.source} tokens were ranked by "
            "distance, and scored by the average precision of same-type pairs."
        )

    def trials(self, tokens: Tokens) -> Trials:
        units = tier(tokens, self.unit)
        rng = generator("same_different", self.seed)
        kind = codes(units, ["language", "label"])
        sizes = np.bincount(kind)
        drawn = pd.Series(rng.permutation(len(sizes))[kind])[sizes[kind] > 1]
        drawn = drawn.sample(frac=1, random_state=rng).sort_values(kind="stable")
        drawn = drawn.groupby(drawn).head(min(self.per_type, self.tokens // 2)).head(self.tokens)
        chosen = units.iloc[np.sort(drawn.index)].reset_index(drop=True)

        same, different = np.zeros(2, int), np.zeros(2, int)
        pairs = [np.empty((0, 2), int)]
        among = _Pairs(chosen)
        for rows in among.parts():
            is_same, is_different, across = among.masks(rows)
            pairs.append(np.argwhere(is_same) + rows[0])
            same += is_same.sum(), (is_same & across).sum()
            different += is_different.sum(), (is_different & across).sum()
        if not (same[0] and different[0]):
            raise NoTrialsError(
                f"Average precision needs two types, each said twice. Of the {len(sizes):,} "
                f"types among {len(units):,} {self.unit} tokens, {(sizes > 1).sum():,} repeat. "
                "Add speech, or use phone n-grams as the unit."
            )
        counts = pd.DataFrame({"speakers": ["any", "across"], "tokens": len(chosen)})
        counts = counts.assign(same_pairs=same, different_pairs=different)
        counts = counts[(same > 0) & (different > 0)]
        absent = ["No across-speaker average precision: too few types have two speakers."]
        table = pd.DataFrame(np.concatenate(pairs), columns=["a", "b"])
        return Trials(chosen, counts, {"pairs": table}, absent if len(counts) < 2 else [])

    def respond(self, trials: Trials, percepts: Percepts) -> Responses:
        space = self.space(percepts, trials.tokens)
        among, pairs = _Pairs(trials.tokens), trials.tables["pairs"]
        distance = space.from_first(pairs[["a", "b"]].to_numpy())[:, 0].astype(np.float32)
        across = among.speaker[pairs["a"]] != among.speaker[pairs["b"]]
        # Precision at a same-type pair needs only the number of other pairs that are as near.
        hits = [np.sort(distance), np.sort(distance[across])][: len(trials.counts)]
        false_alarms = [np.zeros(len(found), int) for found in hits]
        for rows in among.parts():
            matrix = space.matrix(rows, np.arange(rows[0], len(trials.tokens)))
            _, different, apart = among.masks(rows)
            for n, mask in enumerate([different, different & apart][: len(hits)]):
                false_alarms[n] += np.searchsorted(np.sort(matrix[mask]), hits[n], side="right")
        found = [np.searchsorted(own, own, side="right") for own in hits]
        scores = pd.DataFrame(
            {
                "metric": "average_precision",
                "value": [
                    100 * np.mean(n / (n + f)) for n, f in zip(found, false_alarms, strict=True)
                ],
                "n": (trials.counts["same_pairs"] + trials.counts["different_pairs"]).to_numpy(),
                "variant": ["", "across_speakers"][: len(hits)],
            }
        )
        answers = pairs.assign(across_speakers=across, separation=distance)
        return Responses(scores, by_id(answers, trials.tokens, "ab"))


class _Pairs:
    """The pairs of tokens, a few rows of the upper triangle at a time."""

    def __init__(self, tokens: Tokens) -> None:
        self.kind = codes(tokens, ["language", "label"])
        self.speaker = codes(tokens, ["speaker"])
        self.signal = codes(tokens, ["corpus", "recording", "channel"])
        self.start, self.end = tokens["start"].to_numpy(), tokens["end"].to_numpy()

    def parts(self) -> list[np.ndarray]:
        rows = np.arange(len(self.kind))
        return [rows[first : first + _ROWS_AT_ONCE] for first in rows[::_ROWS_AT_ONCE]]

    def masks(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Same type, different type and different speaker, for `rows` x all from them on."""
        i, j = rows[:, None], np.arange(rows[0], len(self.kind))
        overlap = (self.start[i] < self.end[j]) & (self.start[j] < self.end[i])
        paired = (i < j) & ~(overlap & (self.signal[i] == self.signal[j]))
        same = self.kind[i] == self.kind[j]
        return paired & same, paired & ~same, self.speaker[i] != self.speaker[j]
