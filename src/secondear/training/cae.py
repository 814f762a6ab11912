"""A CAE-RNN's course of learning: pretraining, then each stage's pairs, resumable at any step."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pytorch_lightning as pl
import torch

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure
from secondear.core.keys import generator, key_of
from secondear.core.listener import Context, Hear, Observer
from secondear.core.percepts import Percepts
from secondear.core.sequences import Sequences
from secondear.core.tokens import Tokens
from secondear.models.cae import CaeRnn
from secondear.models.checkpoints import load_checkpoint, save_checkpoint
from secondear.models.hardware import tune_allocator
from secondear.training.cae_modules import Autoencoding, Correspondence, Reconstruction
from secondear.training.cae_settings import CaeSettings, snapshot_path
from secondear.training.pair_batches import PairBatches
from secondear.training.trainer import make_trainer

CURVE_POINTS = 100
CHECKPOINT_SECONDS = 30.0


@dataclass(frozen=True)
class Lesson:
    """Some epochs of one kind of learning, on one stage."""

    kind: type[Reconstruction]
    stage: int
    epochs: int
    batches: PairBatches

    @property
    def steps(self) -> int:
        return self.epochs * self.batches.per_epoch


class Course(pl.Callback):
    """Takes a model through its lessons, reporting the loss and saving as it goes.

    Nothing is drawn at random after the first weights, except from a lesson's seed and epoch.
    So the weights, Adam's state and the count of steps resume a course exactly.
    """

    def __init__(
        self,
        settings: CaeSettings,
        exposure: Exposure,
        frames: list[Sequences],
        context: Context,
        observer: Observer,
    ) -> None:
        """`frames` has each stage's tokens, already cut to `max_frames`."""
        self.settings, self.context, self.observer = settings, context, observer
        self.lessons = _lessons(settings, exposure, frames, context.seed)
        self.total = sum(lesson.steps for lesson in self.lessons)
        recipe = settings.resolved(context.device)
        heard = [(lesson.batches.languages, lesson.batches.pairs) for lesson in self.lessons]
        self.about = {
            "settings": recipe,
            "features": frames[0].data.shape[1],
            "key": key_of(recipe, context.seed, heard, [(f.data, f.offsets) for f in frames]),
        }
        self.precision = recipe["precision"]
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(generator("cae", context.seed).integers(2**63)))
            shape = (settings.layers, settings.hidden, settings.embedding)
            self.model = CaeRnn(frames[0].data.shape[1], *shape).to(context.device)
        self.adam = torch.optim.Adam(self.model.parameters(), settings.learning_rate, fused=True)
        self.step = 0
        self.losses: list[float] = []  # Since the last point of the curve.
        self.checkpoint = context.folder / "resume.pt"
        self.saved_at = time.monotonic()

    def run(self) -> None:
        tune_allocator()
        folder = self.context.folder
        folder.mkdir(parents=True, exist_ok=True)
        self._resume()
        first = 0
        for lesson in self.lessons:
            self.lesson, self.end = lesson, first + lesson.steps
            if self.step < self.end:
                self._fit(lesson, done=self.step - first)
            if self.step == self.end and lesson.kind is Correspondence:
                self._save(snapshot_path(folder, lesson.stage), stage=lesson.stage)
            first = self.end
        for leftover in (self.checkpoint, *folder.glob("*.partial")):
            leftover.unlink(missing_ok=True)

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, outputs: Any, *_: Any) -> None:
        self.step += 1
        self.lesson.batches.done += 1
        self.losses.append(outputs["loss"].item())
        metric = self.lesson.kind.metric
        if not math.isfinite(self.losses[-1]):
            raise self._diverged(metric.replace("_", " "))
        if self.step * CURVE_POINTS % self.total < CURVE_POINTS or self.step == self.end:
            mean = sum(self.losses) / len(self.losses)
            self.losses = []
            self.observer(self.step, {metric: mean}, self.step / self.total, self._perceive)
        if trainer.received_sigterm or time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS:
            self._save(
                self.checkpoint, adam=self.adam.state_dict(), step=self.step, losses=self.losses
            )
            self.saved_at = time.monotonic()

    def _perceive(self, tokens: Tokens, hear: Hear) -> Percepts:
        return Percepts(self.model.embed(hear(tokens)))

    def _fit(self, lesson: Lesson, done: int) -> None:
        lesson.batches.done = done
        epochs = lesson.epochs - done // lesson.batches.per_epoch
        module = lesson.kind(self.model, self.adam, lesson.batches.frames, self.precision)
        folder, device = self.context.folder, self.context.device
        trainer = make_trainer(folder, device, epochs, [self], reload_dataloaders_every_n_epochs=1)
        trainer.fit(module, datamodule=lesson.batches)

    def _save(self, path: Path, **more: Any) -> None:
        weights = {name: value.cpu() for name, value in self.model.state_dict().items()}
        if not all(value.isfinite().all() for value in weights.values()):
            raise self._diverged("model")
        save_checkpoint(path, {**self.about, "weights": weights, **more})

    def _resume(self) -> None:
        try:
            saved = load_checkpoint(self.checkpoint)
        except UserError:
            return  # Absent or damaged: starting again gives the same model.
        if saved["key"] == self.about["key"]:
            self.model.load_state_dict(saved["weights"])
            self.adam.load_state_dict(saved["adam"])
            self.step, self.losses = saved["step"], saved["losses"]

    def _diverged(self, what: str) -> UserError:
        return UserError(
            f"The {what} is not finite at step {self.step:,} of {self.total:,}. Lower the "
            f"listener's learning_rate (now {self.settings.learning_rate:g}), and check the "
            "training audio with `secondear corpus check`."
        )


def _lessons(
    settings: CaeSettings, exposure: Exposure, frames: list[Sequences], seed: int
) -> list[Lesson]:
    def lesson(kind: type[Reconstruction], number: int, epochs: int) -> Lesson:
        stage = exposure.stages[number]
        batches = PairBatches(
            frames[number],
            pd.factorize(stage.tokens["language"])[0],
            kind.pairs(stage),
            settings.batch,
            key_of(seed, kind.metric, number),
            settings.targets_per_input,
        )
        return Lesson(kind, number, epochs, batches)

    return [
        lesson(Autoencoding, 0, settings.autoencoder_epochs),
        *(lesson(Correspondence, n, settings.pair_epochs) for n in range(len(frames))),
    ]
