"""Batches of directed pairs: of like length, and each holding the languages in their ratio."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytorch_lightning as pl
from torch.utils.data import DataLoader

from secondear.core.keys import generator
from secondear.core.sequences import Sequences
from secondear.models.cae import Batch, Spans

# Lengths are blurred by up to this many frames, so that a pair has new company in each epoch.
JITTER = 3.0


@dataclass(eq=False)
class PairBatches(pl.LightningDataModule):
    """Every row of `pairs`, (input, target), once an epoch.

    An epoch's batches follow from `seed` and its number alone, so `done`, the count of batches
    already learnt from, is all that resuming needs.
    """

    frames: Sequences
    languages: np.ndarray  # (tokens,) whole numbers
    pairs: np.ndarray
    size: int
    seed: str
    targets_per_input: int = 1
    done: int = 0

    def __post_init__(self) -> None:
        super().__init__()

    @property
    def per_epoch(self) -> int:
        return -(-len(self.pairs) // self.size)

    def train_dataloader(self) -> DataLoader:
        """What is left of the current epoch."""
        epoch, first = divmod(self.done, self.per_epoch)
        left: Any = self._plan(epoch)[first:]
        return DataLoader(left, batch_size=None, collate_fn=self._collate)

    def _collate(self, planned: Any) -> Batch:
        pairs, groups = planned
        _, leaders, cues = np.unique(groups, return_index=True, return_inverse=True)
        inputs, targets = pairs[leaders, 0], pairs[:, 1]
        return Batch(Spans.of(self.frames, inputs), Spans.of(self.frames, targets), cues)

    def _plan(self, epoch: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each batch's pairs, and their groups: pairs of one group share a pass of the model."""
        random = generator(self.seed, epoch)
        pairs = random.permutation(self.pairs)
        pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
        opens = _ranks(pairs[:, 0]) % self.targets_per_input == 0
        groups, leaders = opens.cumsum() - 1, np.flatnonzero(opens)

        longest = np.maximum.reduceat(self.frames.lengths[pairs].max(1), leaders)
        blurred = longest + random.uniform(0, JITTER, len(leaders))
        languages = self.languages[pairs[:, 0]]
        order = np.lexsort((blurred[groups], languages))
        # Merging by quantile of length within each language spreads every language evenly.
        quantiles = np.empty(len(pairs))
        quantiles[order] = _ranks(languages[order]) + 0.5
        quantiles /= np.bincount(languages)[languages]
        order = np.lexsort((groups, quantiles[leaders][groups]))

        # The partial batch falls anywhere, so that it is not always the longest words.
        sizes = np.full(self.per_epoch, self.size)
        sizes[random.integers(len(sizes))] -= sizes.sum() - len(pairs)
        batches = np.split(order, sizes.cumsum()[:-1])
        return [(pairs[batches[n]], groups[batches[n]]) for n in random.permutation(len(batches))]


def _ranks(ordered: np.ndarray) -> np.ndarray:
    """Each value's position among its equals."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
