"""The recurrent encoder, which makes one vector of a token's frames."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from secondear.core.sequences import Sequences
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


class Encoder(nn.Module):
    """GRU -> last state -> linear, the embedding."""

    def __init__(self, features: int, layers: int, hidden: int, embedding: int) -> None:
        super().__init__()
        self.encoder = nn.GRU(features, hidden, layers)
        self.to_embedding = nn.Linear(hidden, embedding)

    @staticmethod
    def restore(snapshot: dict[str, Any]) -> "Encoder":
        """The encoder that a loaded checkpoint holds, without any decoder."""
        sizes = (snapshot["settings"][name] for name in ("layers", "hidden", "embedding"))
        model = Encoder(snapshot["features"], *sizes)
        model.load_state_dict({name: snapshot["weights"][name] for name in model.state_dict()})
        return model

    def encode(self, frames: Tensor, tokens: Spans, precision: Precision) -> Tensor:
        """(tokens, embedding), from `frames` of shape (rows, features)."""
        packing = Packing.of(tokens.lengths)
        heard = take_rows(frames, packing.sources(tokens.starts))
        states = run_gru(self.encoder, heard, packing, precision)
        return self.to_embedding(take_rows(states, packing.last_rows()))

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


def take_rows(values: Tensor, rows: np.ndarray) -> Tensor:
    index = torch.from_numpy(rows).to(values.device)
    # On a GPU, the gradient of index_select adds up in no fixed order. That of indexing is slower.
    return values[index] if values.is_cuda else values.index_select(0, index)
