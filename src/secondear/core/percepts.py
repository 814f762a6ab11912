"""What a listener makes of each token."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from secondear.core.errors import UserError, some
from secondear.core.sequences import Sequences
from secondear.core.tokens import Tokens

PerceptKind: TypeAlias = Literal["vectors", "frames", "scores"]


@dataclass(frozen=True)
class Percepts:
    """One percept per token, in the order of the tokens.

    `values` is (tokens, dimensions) for vectors, ragged for frames, and (tokens, categories) for
    scores, which are log-likelihoods up to a constant: the highest wins.
    """

    values: np.ndarray | Sequences
    categories: tuple[str, ...] = ()

    @property
    def kind(self) -> PerceptKind:
        if isinstance(self.values, Sequences):
            return "frames"
        return "scores" if self.categories else "vectors"

    def require_finite(self, tokens: Tokens) -> None:
        """Refuse NaN and infinity, naming the tokens that have them."""
        frames = self.frames
        rows = np.flatnonzero(~np.isfinite(frames.data).all(1))
        rows = np.unique(np.searchsorted(frames.offsets, rows, side="right") - 1)
        if len(rows):
            names = some(tokens["id"].iloc[rows].tolist())
            raise UserError(f"The {self.kind} of {len(rows):,} token(s) are not finite: {names}.")

    @property
    def frames(self) -> Sequences:
        """The values as sequences, a vector being a sequence of one frame."""
        if isinstance(self.values, Sequences):
            return self.values
        return Sequences(self.values, np.arange(len(self.values) + 1))

    @property
    def array(self) -> np.ndarray:
        """The vectors or scores."""
        if isinstance(self.values, Sequences):
            raise TypeError("Frame sequences are ragged; read `values`.")
        return self.values

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if isinstance(self.values, Sequences):
            self.values.save(folder)
        else:
            np.save(folder / f"{self.kind}.npy", self.values)
        about = {"kind": self.kind, "categories": self.categories}
        (folder / "percepts.json").write_text(json.dumps(about))

    @classmethod
    def load(cls, folder: Path) -> "Percepts":
        about = json.loads((folder / "percepts.json").read_text())
        if about["kind"] == "frames":
            return cls(Sequences.load(folder))
        return cls(np.load(folder / f"{about['kind']}.npy"), tuple(about["categories"]))
