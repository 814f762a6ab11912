"""Batches of pairs, each holding the languages in their ratio."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pytorch_lightning as pl
from torch.utils.data import DataLoader

from secondear.core.keys import generator, key_of
from secondear.core.sequences import Sequences
from secondear.models.cae import Batch
from secondear.models.contrastive import Lineup
from secondear.models.encoder import Spans

# Lengths are blurred by up to this many frames, so that a pair has new company in each epoch.
JITTER = 3.0


@dataclass(eq=False)
class PairBatches(pl.LightningDataModule):
    """Every row of `pairs`, (input, target), once an epoch, in batches of like length.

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

    @property
    def key(self) -> str:
        """A digest of the speech that is heard."""
        return key_of(self.frames.data, self.frames.offsets, self.languages, self.pairs)

    def train_dataloader(self) -> DataLoader:
        """What is left of the current epoch."""
        epoch, first = divmod(self.done, self.per_epoch)
        left: Any = self._plan(epoch)[first:]
        return DataLoader(left, batch_size=None, collate_fn=self._collate)

    def _collate(self, planned: Any) -> Batch | Lineup:
        pairs, groups = planned
        _, leaders, cues = np.unique(groups, return_index=True, return_inverse=True)
        inputs, targets = pairs[leaders, 0], pairs[:, 1]
        return Batch(Spans.of(self.frames, inputs), Spans.of(self.frames, targets), cues)

    def _places(self, lengths: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A number for each group of pairs. Those with close numbers share a batch."""
        return lengths + random.uniform(0, JITTER, len(lengths))

    def _plan(self, epoch: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each batch's pairs, and their groups: pairs of one group share a pass of the model."""
        random = generator(self.seed, epoch)
        pairs = random.permutation(self.pairs)
        pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
        opens = _ranks(pairs[:, 0]) % self.targets_per_input == 0
        groups, leaders = opens.cumsum() - 1, np.flatnonzero(opens)

        longest = np.maximum.reduceat(self.frames.lengths[pairs].max(1), leaders)
        languages = self.languages[pairs[:, 0]]
        order = np.lexsort((self._places(longest, random)[groups], languages))
        # Merging by quantile within each language spreads every language evenly.
        quantiles = np.empty(len(pairs))
        quantiles[order] = _ranks(languages[order]) + 0.5
        quantiles /= np.bincount(languages)[languages]
        order = np.lexsort((groups, quantiles[leaders][groups]))

        # The partial batch falls anywhere, so that it is not always the longest words.
        sizes = np.full(self.per_epoch, self.size)
        sizes[random.integers(len(sizes))] -= sizes.sum() - len(pairs)
        batches = np.split(order, sizes.cumsum()[:-1])
        return [(pairs[batches[n]], groups[batches[n]]) for n in random.permutation(len(batches))]


@dataclass(eq=False)
class Lineups(PairBatches):
    """Every pair once an epoch, in batches drawn at random.

    What a contrastive loss teaches depends on a pair's company. Sorted by length, a word would
    only ever meet the few others that are as long.
    """

    types: np.ndarray = field(kw_only=True)  # (tokens,) whole numbers

    @property
    def key(self) -> str:
        return key_of(super().key, self.types)

    def _collate(self, planned: Any) -> Lineup:
        tokens = planned[0].ravel()
        return Lineup(Spans.of(self.frames, tokens), self.types[tokens])

    def _places(self, lengths: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return random.random(len(lengths))


def _ranks(ordered: np.ndarray) -> np.ndarray:
    """Each value's position among its equals."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
