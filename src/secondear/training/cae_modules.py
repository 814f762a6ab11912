"""The two ways in which a CAE-RNN learns. They share a model and an optimiser."""

from typing import Any, ClassVar

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from secondear.core.exposure import Stage
from secondear.core.sequences import Sequences
from secondear.models.cae import Batch, CaeRnn
from secondear.models.hardware import Precision


class Reconstruction(pl.LightningModule):
    """Hear one token and say another. Subclasses choose which."""

    metric: ClassVar[str]
    frames: Tensor

    def __init__(
        self, model: CaeRnn, adam: torch.optim.Adam, frames: Sequences, precision: Precision
    ) -> None:
        super().__init__()
        self.model, self.adam, self.arithmetic = model, adam, precision
        # As a buffer the frames move to the device once, and a batch is only indices into them.
        self.register_buffer("frames", torch.from_numpy(frames.data).float(), persistent=False)

    @staticmethod
    def pairs(stage: Stage) -> np.ndarray:
        """(n, 2) rows of the stage's tokens: an input, and its target."""
        raise NotImplementedError

    def training_step(self, batch: Batch) -> Tensor:
        return self.model.loss(self.frames, batch, self.arithmetic)

    def transfer_batch_to_device(self, batch: Batch, *_: Any, **__: Any) -> Batch:
        return batch

    def configure_optimizers(self) -> torch.optim.Adam:
        return self.adam


class Autoencoding(Reconstruction):
    """Pretraining: each token is its own target."""

    metric = "autoencoder_loss"

    @staticmethod
    def pairs(stage: Stage) -> np.ndarray:
        return np.arange(len(stage.tokens)).repeat(2).reshape(-1, 2)


class Correspondence(Reconstruction):
    """Pair training: each token of a pair is the other's target."""

    metric = "pair_loss"

    @staticmethod
    def pairs(stage: Stage) -> np.ndarray:
        return np.concatenate([stage.pairs, stage.pairs[:, ::-1]])
