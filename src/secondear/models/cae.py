"""The correspondence autoencoder RNN: it hears one token of a word, and says another."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from secondear.core.sequences import ranges
from secondear.models.encoder import Encoder, Spans, take_rows
from secondear.models.gru import run_gru
from secondear.models.hardware import Precision
from secondear.models.packing import Packing


@dataclass(frozen=True)
class Batch:
    """Directed pairs: `targets[i]` is to be said on hearing `inputs[cues[i]]`."""

    inputs: Spans
    targets: Spans
    cues: np.ndarray


class CaeRnn(Encoder):
    """GRU encoder -> embedding -> GRU decoder, which is given the embedding at every step."""

    def __init__(self, features: int, layers: int, hidden: int, embedding: int) -> None:
        super().__init__(features, layers, hidden, embedding)
        self.from_embedding = nn.Linear(embedding, hidden)
        self.decoder = nn.GRU(hidden, hidden, layers)
        self.to_frames = nn.Linear(hidden, features)

    def loss(self, frames: Tensor, batch: Batch, precision: Precision) -> Tensor:
        """Squared error, averaged over features, then each target's frames, then the targets."""
        lengths = batch.targets.lengths
        # The decoder never sees its target, so one pass, as long as the longest, serves them all.
        longest = np.zeros_like(batch.inputs.lengths)
        np.maximum.at(longest, batch.cues, lengths)
        packing = Packing.of(longest)
        cues = self.from_embedding(self.encode(frames, batch.inputs, precision))
        states = run_gru(self.decoder, cues, packing, precision, constant=True)
        said = take_rows(self.to_frames(states), packing.rows(batch.cues, lengths))
        wanted = take_rows(frames, ranges(batch.targets.starts, lengths))
        weights = np.repeat(1 / (lengths * len(lengths)), lengths).astype(np.float32)
        return (said - wanted).square().mean(1) @ torch.from_numpy(weights).to(frames.device)
