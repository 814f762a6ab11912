"""The ContrastiveRNN's loss: a token must pick its partner out from tokens of other types."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from secondear.models.encoder import Spans


@dataclass(frozen=True)
class Lineup:
    """Pairs of tokens, end to end: 0 is the partner of 1, 2 of 3, and so on."""

    tokens: Spans
    types: np.ndarray  # (tokens,) whole numbers


def contrastive_loss(embeddings: Tensor, types: np.ndarray, temperature: float) -> Tensor:
    """NT-Xent, averaged over the (tokens, dimensions) `embeddings` of a Lineup.

    A frequent word has several pairs in one batch. They are left out of each other's choices,
    since the loss would otherwise push tokens of one word apart.
    """
    rows = np.arange(len(types))
    partners = rows ^ 1
    left_out = types[:, None] == types
    left_out[rows, partners] = False
    directions = functional.normalize(embeddings)
    scores = directions @ directions.T / temperature
    scores = scores.masked_fill(torch.from_numpy(left_out).to(scores.device), -torch.inf)
    return functional.cross_entropy(scores, torch.from_numpy(partners).to(scores.device))
