"""Ragged sequences laid out by time step, as torch's PackedSequence has them: no padding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from secondear.core.sequences import Sequences, ranges


def in_steps(frames: Sequences, each: int) -> Sequences:
    """With `each` frames side by side in a row. A token's last frame fills up its last row."""
    steps = -(-frames.lengths // each)
    last = np.repeat(frames.offsets[1:] - 1, steps * each)
    rows = np.minimum(ranges(frames.offsets[:-1], steps * each), last)
    data = np.asarray(frames.data[rows]).reshape(steps.sum(), each * frames.data.shape[1])
    return Sequences(data, np.append(0, steps.cumsum()))


@dataclass(frozen=True)
class Packing:
    """Every sequence's first frame, then the second frame of those that have one, and so on.

    Within a step the longest sequence comes first, so those still running are always a prefix.
    """

    lengths: np.ndarray  # (sequences,) frames, in the caller's order
    order: np.ndarray  # (sequences,) the sequence at each place within a step
    places: np.ndarray  # (sequences,) the inverse of `order`
    sizes: np.ndarray  # (steps,) how many sequences are still running
    starts: np.ndarray  # (steps,) the first packed row of each step

    @classmethod
    def of(cls, lengths: np.ndarray) -> "Packing":
        order = np.argsort(-lengths, kind="stable")
        sizes = len(lengths) - np.bincount(lengths).cumsum()[:-1]
        return cls(lengths, order, np.argsort(order), sizes, sizes.cumsum() - sizes)

    @cached_property
    def earlier(self) -> np.ndarray:
        """The packed row one step before each packed row, or a negative number at the first."""
        total = self.sizes.sum()
        return np.arange(total) - np.repeat(np.append(total, self.sizes[:-1]), self.sizes)

    def sequences(self) -> np.ndarray:
        """The sequence to which each packed row belongs."""
        return self.order[ranges(np.zeros_like(self.sizes), self.sizes)]

    def sources(self, offsets: np.ndarray) -> np.ndarray:
        """Where each packed row is found, if sequence `i` starts at row `offsets[i]`."""
        return offsets[self.sequences()] + np.repeat(np.arange(len(self.sizes)), self.sizes)

    def rows(self, sequences: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The packed rows of the first `lengths` frames of `sequences`, joined end to end."""
        steps = ranges(np.zeros_like(lengths), lengths)
        return self.starts[steps] + np.repeat(self.places[sequences], lengths)

    def last_rows(self) -> np.ndarray:
        """The packed row of each sequence's last frame."""
        return self.starts[self.lengths - 1] + self.places
