"""Categories for a listener that has none: prototypes or exemplars of what it has been taught."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import logsumexp

from secondear.core.percepts import Percepts
from secondear.core.sequences import Sequences
from secondear.core.settings import Settings
from secondear.tasks.space import Space

_TOKENS_AT_ONCE = 1024


class Categories(Settings):
    """How vectors or frames become a score for each category."""

    rule: Literal["exemplars", "prototypes"] = "exemplars"
    # Whether the first language's tokens still count once the sessions have begun.
    keep_first_language: bool = True
    # An exemplar's similarity falls by a factor of e^sensitivity for each SD of a token's distances
    # to all exemplars, so that one value suits spaces of any scale.
    sensitivity: float = Field(4, gt=0, le=1e6)
    distance: Literal["angular", "euclidean"] = "angular"

    def describe(self) -> str:
        rule = {
            "exemplars": "the category whose exemplars were most similar in sum "
            f"(sensitivity {self.sensitivity:g} per SD of distance)",
            "prototypes": "the category with the nearest mean",
        }[self.rule]
        first = "together with" if self.keep_first_language else "in place of"
        return (
            f"A listener with no categories of its own chose {rule}, from the sessions' tokens so "
            f"far {first} the first language's."
        )

    def scores(
        self, heard: Percepts, memory: Percepts, taught: pd.DataFrame, stages: Sequence[int]
    ) -> list[Percepts]:
        """The scores of the `heard` tokens after each of `stages`.

        `taught` has a row for each time that a token was taught: its `stage`, its `category`, and
        its `row` in `memory`.
        """
        known = [self._known(taught, stage) for stage in stages]
        rule = self._by_exemplars if self.rule == "exemplars" else self._by_prototypes
        found = rule(heard.frames, memory.frames, known)
        return [Percepts(scores, tuple(rows)) for scores, rows in zip(found, known, strict=True)]

    def _known(self, taught: pd.DataFrame, stage: int) -> dict[str, np.ndarray]:
        first = 0 if self.keep_first_language else min(stage, 1)
        so_far = taught[taught["stage"].between(first, stage)]
        return {str(name): rows.to_numpy() for name, rows in so_far.groupby("category")["row"]}

    def _by_exemplars(
        self, heard: Sequences, memory: Sequences, known: list[dict[str, np.ndarray]]
    ) -> list[np.ndarray]:
        used = np.unique(np.concatenate([rows for own in known for rows in own.values()]))
        exemplars = memory.take(used)
        found = [np.empty((len(heard), len(own))) for own in known]
        for first in range(0, len(heard), _TOKENS_AT_ONCE):
            part = np.arange(first, min(first + _TOKENS_AT_ONCE, len(heard)))
            distances = self._distances(heard.take(part), exemplars)
            for scores, own in zip(found, known, strict=True):
                by_category = [distances[:, used.searchsorted(rows)] for rows in own.values()]
                spread = np.hstack(by_category).std(axis=1, keepdims=True).clip(min=1e-12)
                scores[part] = np.column_stack(
                    [logsumexp(-self.sensitivity * to / spread, axis=1) for to in by_category]
                )
        return found

    def _by_prototypes(
        self, heard: Sequences, memory: Sequences, known: list[dict[str, np.ndarray]]
    ) -> list[np.ndarray]:
        prototypes = (Sequences.of(self._mean(memory, r) for r in own.values()) for own in known)
        return [-self._distances(heard, own) for own in prototypes]

    def _mean(self, memory: Sequences, rows: np.ndarray) -> np.ndarray:
        """(frames, dimensions): the mean of tokens that are each stretched to the median length."""
        tokens = memory.take(rows)
        frames = tokens.stretched(int(np.median(tokens.lengths))).astype(float)
        if self.distance == "angular":  # Only directions count, so no token may outweigh another.
            frames /= np.linalg.norm(frames, axis=2, keepdims=True).clip(min=1e-30)
        return frames.mean(axis=0)

    def _distances(self, tokens: Sequences, others: Sequences) -> np.ndarray:
        both = Sequences.join([tokens, others])
        rows = np.arange(len(both))
        space = Space.of_spans(
            both.data, both.offsets[:-1], both.lengths, pd.Series(rows), self.distance
        )
        return space.matrix(rows[: len(tokens)], rows[len(tokens) :]).astype(float)
