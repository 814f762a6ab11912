"""The ways in which a recurrent listener learns: each is a loss over batches of one stage."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
from torch import Tensor

from secondear.core.exposure import Stage
from secondear.core.keys import key_of
from secondear.core.sequences import Sequences
from secondear.models.cae import Batch, CaeRnn
from secondear.models.contrastive import Lineup, contrastive_loss
from secondear.models.encoder import Encoder
from secondear.models.hardware import Precision
from secondear.training.pair_batches import Lineups, PairBatches


@dataclass(frozen=True)
class Material:
    """One stage of an exposure, with its tokens' frames as training hears them."""

    number: int
    stage: Stage
    frames: Sequences
    batch: int
    seed: int

    def batches(
        self, kind: type[PairBatches], purpose: str, pairs: np.ndarray, **options: Any
    ) -> PairBatches:
        languages = pd.factorize(self.stage.tokens["language"])[0]
        seed = key_of(self.seed, purpose, self.number)
        return kind(self.frames, languages, pairs, self.batch, seed, **options)


class Lesson(pl.LightningModule):
    """Some epochs of one kind of learning. All lessons share a model and an optimiser."""

    metric: ClassVar[str]
    frames: Tensor

    def __init__(self, batches: PairBatches, epochs: int) -> None:
        super().__init__()
        self.batches, self.epochs, self.steps = batches, epochs, epochs * batches.per_epoch
        # As a buffer the frames move to the device once, and a batch is only indices into them.
        frames = torch.from_numpy(batches.frames.data).float()
        self.register_buffer("frames", frames, persistent=False)

    def admit(self, model: Encoder, adam: torch.optim.Adam, precision: Precision) -> None:
        self.model, self.adam, self.arithmetic = model, adam, precision

    def transfer_batch_to_device(self, batch: Any, *_: Any, **__: Any) -> Any:
        return batch

    def configure_optimizers(self) -> torch.optim.Adam:
        return self.adam


class Reconstruction(Lesson):
    """Hear one token and say another. Subclasses choose which."""

    model: CaeRnn

    def training_step(self, batch: Batch) -> Tensor:
        return self.model.loss(self.frames, batch, self.arithmetic)


class Autoencoding(Reconstruction):
    """Each token is its own target."""

    metric = "autoencoder_loss"

    def __init__(self, material: Material, epochs: int) -> None:
        alone = np.arange(len(material.frames)).repeat(2).reshape(-1, 2)
        super().__init__(material.batches(PairBatches, self.metric, alone), epochs)


class Correspondence(Reconstruction):
    """Each token of a pair is the other's target."""

    metric = "pair_loss"

    def __init__(self, material: Material, epochs: int, targets_per_input: int) -> None:
        directed = np.concatenate([material.stage.pairs, material.stage.pairs[:, ::-1]])
        options = {"targets_per_input": targets_per_input}
        super().__init__(material.batches(PairBatches, self.metric, directed, **options), epochs)


class Contrasting(Lesson):
    """Each token of a pair must pick the other out of the batch."""

    metric = "contrastive_loss"

    def __init__(self, material: Material, epochs: int, temperature: float) -> None:
        # By label alone: to push apart what two languages share would teach which is which.
        types = pd.factorize(material.stage.tokens["label"])[0]
        batches = material.batches(Lineups, self.metric, material.stage.pairs, types=types)
        super().__init__(batches, epochs)
        self.temperature = temperature

    def training_step(self, batch: Lineup) -> Tensor:
        embeddings = self.model.encode(self.frames, batch.tokens, self.arithmetic)
        return contrastive_loss(embeddings, batch.types, self.temperature)
