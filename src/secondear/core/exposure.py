"""What a learner hears, as a list of stages."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from secondear.core.tokens import Tokens, join


@dataclass(frozen=True)
class Stage:
    """Tokens in the order heard.

    A learner from pairs reads `pairs`: (n, 2) row positions in `tokens`, each pair listed once.
    A learner from labels reads the column `category`: the answer that the token is taught as,
    which need not be its own label.
    """

    tokens: Tokens
    pairs: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))


@dataclass(frozen=True)
class Exposure:
    """Stages in order. A ratio mixture is one; sessions are many, after a stage 0 of upbringing."""

    stages: list[Stage]

    @property
    def tokens(self) -> Tokens:
        """The tokens of every stage, with its number in the column `stage`."""
        return join([stage.tokens.assign(stage=n) for n, stage in enumerate(self.stages)])

    def save(self, folder: Path) -> None:
        self.tokens.to_parquet(folder / "tokens.parquet")
        np.savez(folder / "pairs.npz", *(stage.pairs for stage in self.stages))

    @classmethod
    def load(cls, folder: Path) -> "Exposure":
        heard = pd.read_parquet(folder / "tokens.parquet")
        rows = heard.groupby(heard.pop("stage")).indices
        with np.load(folder / "pairs.npz") as pairs:
            return cls(
                [
                    Stage(heard.iloc[rows.get(n, [])].reset_index(drop=True), pairs[f"arr_{n}"])
                    for n in range(len(pairs))
                ]
            )
