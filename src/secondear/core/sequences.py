"""Ragged frames: one array, which may be memory-mapped, and offsets into it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`arange(start, start + length)` for every pair, joined end to end."""
    ends = np.cumsum(lengths, dtype=np.int64)
    return np.arange(ends[-1] if len(ends) else 0) + np.repeat(starts - (ends - lengths), lengths)


@dataclass(frozen=True)
class Sequences:
    """Sequence `i` is `data[offsets[i]:offsets[i + 1]]`, of shape (frames, dimensions)."""

    data: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, sequences: Iterable[np.ndarray]) -> "Sequences":
        parts = list(sequences)
        return cls(np.concatenate(parts), np.cumsum([0, *map(len, parts)], dtype=np.int64))

    @classmethod
    def join(cls, parts: list["Sequences"]) -> "Sequences":
        offsets = np.concatenate([[0], *(part.lengths for part in parts)]).cumsum()
        return cls(np.concatenate([part.data for part in parts]), offsets)

    @classmethod
    def gather(cls, data: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> "Sequences":
        """Copy the given spans of rows out of `data`."""
        offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        return cls(np.asarray(data[ranges(starts, lengths)]), offsets)

    @classmethod
    def load(cls, folder: Path) -> "Sequences":
        return cls(np.load(folder / "frames.npy", mmap_mode="r"), np.load(folder / "offsets.npy"))

    def save(self, folder: Path) -> None:
        np.save(folder / "frames.npy", self.data)
        np.save(folder / "offsets.npy", self.offsets)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def take(self, rows: np.ndarray, longest: int | None = None) -> "Sequences":
        """The sequences at `rows`, each cut to its first `longest` frames."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return self.gather(self.data, starts, lengths.clip(max=longest) if longest else lengths)

    def stretched(self, frames: int) -> np.ndarray:
        """(sequences, `frames`, dimensions): equally spaced frames, from first to last."""
        steps = np.linspace(0, self.lengths - 1, frames, axis=1).round().astype(np.int64)
        return np.asarray(self.data[self.offsets[:-1, None] + steps])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.data[self.offsets[row] : self.offsets[row + 1]]
