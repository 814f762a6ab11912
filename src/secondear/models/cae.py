"""The correspondence autoencoder RNN: it hears one token of a word, and says another."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from secondear.core.sequences import Sequences, ranges
from secondear.models.gru import run_gru
from secondear.models.hardware import Precision
from secondear.models.packing import Packing

# Frames embedded at once, which bounds memory unless a single token is longer.
FRAMES_AT_ONCE = 8192


@dataclass(frozen=True)
class Spans:
    """Tokens as stretches of the rows of one array of frames."""

    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, frames: Sequences, tokens: np.ndarray) -> "Spans":
        starts = frames.offsets[tokens]
        return cls(starts, frames.offsets[tokens + 1] - starts)


@dataclass(frozen=True)
class Batch:
    """Directed pairs: `targets[i]` is to be said on hearing `inputs[cues[i]]`."""

    inputs: Spans
    targets: Spans
    cues: np.ndarray


class CaeRnn(nn.Module):
    """GRU encoder -> embedding -> GRU decoder, which is given the embedding at every step."""

    def __init__(self, features: int, layers: int, hidden: int, embedding: int) -> None:
        super().__init__()
        self.encoder = nn.GRU(features, hidden, layers)
        self.to_embedding = nn.Linear(hidden, embedding)
        self.from_embedding = nn.Linear(embedding, hidden)
        self.decoder = nn.GRU(hidden, hidden, layers)
        self.to_frames = nn.Linear(hidden, features)

    @classmethod
    def restore(cls, snapshot: dict[str, Any]) -> "CaeRnn":
        """The model that a loaded checkpoint holds."""
        sizes = (snapshot["settings"][name] for name in ("layers", "hidden", "embedding"))
        model = cls(snapshot["features"], *sizes)
        model.load_state_dict(snapshot["weights"])
        return model

    def encode(self, frames: Tensor, tokens: Spans, precision: Precision) -> Tensor:
        """(tokens, embedding), from `frames` of shape (rows, features)."""
        packing = Packing.of(tokens.lengths)
        heard = _take(frames, packing.sources(tokens.starts))
        states = run_gru(self.encoder, heard, packing, precision)
        return self.to_embedding(_take(states, packing.last_rows()))

    def loss(self, frames: Tensor, batch: Batch, precision: Precision) -> Tensor:
        """Squared error, averaged over features, then each target's frames, then the targets."""
        lengths = batch.targets.lengths
        # The decoder never sees its target, so one pass, as long as the longest, serves them all.
        longest = np.zeros_like(batch.inputs.lengths)
        np.maximum.at(longest, batch.cues, lengths)
        packing = Packing.of(longest)
        cues = self.from_embedding(self.encode(frames, batch.inputs, precision))
        states = run_gru(self.decoder, cues, packing, precision, constant=True)
        said = _take(self.to_frames(states), packing.rows(batch.cues, lengths))
        wanted = _take(frames, ranges(batch.targets.starts, lengths))
        weights = np.repeat(1 / (lengths * len(lengths)), lengths).astype(np.float32)
        return (said - wanted).square().mean(1) @ torch.from_numpy(weights).to(frames.device)

    @torch.no_grad()
    def embed(self, frames: Sequences) -> np.ndarray:
        """(tokens, embedding) of whole tokens, in fp32 so that their batch does not matter."""
        embeddings = np.empty((len(frames), self.to_embedding.out_features), np.float32)
        order = np.argsort(frames.lengths, kind="stable")
        filled = frames.lengths[order].cumsum() // FRAMES_AT_ONCE
        # cuDNN would otherwise round its products to TF32.
        with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            for tokens in filter(len, np.split(order, np.flatnonzero(np.diff(filled)) + 1)):
                part = frames.take(tokens)
                data = torch.from_numpy(part.data).to(self.to_embedding.weight)
                spans = Spans(part.offsets[:-1], part.lengths)
                embeddings[tokens] = self.encode(data, spans, "fp32").cpu().numpy()
        return embeddings


def _take(values: Tensor, rows: np.ndarray) -> Tensor:
    index = torch.from_numpy(rows).to(values.device)
    # On a GPU, the gradient of index_select adds up in no fixed order. That of indexing is slower.
    return values[index] if values.is_cuda else values.index_select(0, index)
