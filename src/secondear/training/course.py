"""A recurrent listener's course of learning: each stage's lessons, resumable at any step."""

import math
import time
from copy import deepcopy
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch

from secondear.core.errors import UserError
from secondear.core.keys import generator, key_of
from secondear.core.listener import Context, Hear, Observer
from secondear.core.percepts import Percepts
from secondear.core.tokens import Tokens
from secondear.models.checkpoints import load_checkpoint, save_checkpoint
from secondear.models.encoder import Encoder
from secondear.models.hardware import tune_allocator
from secondear.models.packing import in_steps
from secondear.training.lessons import Lesson
from secondear.training.rnn_settings import RnnSettings, snapshot_path
from secondear.training.trainer import make_trainer

CURVE_POINTS = 100
CHECKPOINT_SECONDS = 30.0


class Course(pl.Callback):
    """Takes a model through its lessons, reporting the loss and saving as it goes.

    Nothing is drawn at random after the first weights, except from a lesson's seed and epoch.
    So the weights, Adam's state and the count of steps resume a course exactly.
    """

    def __init__(
        self,
        settings: RnnSettings,
        network: type[Encoder],
        stages: list[list[Lesson]],
        context: Context,
        observer: Observer,
    ) -> None:
        self.settings, self.stages = settings, stages
        self.context, self.observer = context, observer
        lessons = [lesson for stage in stages for lesson in stage]
        self.total = sum(lesson.steps for lesson in lessons)
        recipe, features = settings.resolved(context.device), lessons[0].frames.shape[1]
        self.about = {
            "settings": recipe,
            "features": features,
            "key": key_of(recipe, context.seed, [lesson.batches.key for lesson in lessons]),
        }
        self.precision = recipe["precision"]
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(generator("cae", context.seed).integers(2**63)))
            shape = (settings.layers, settings.hidden, settings.embedding)
            self.model = network(features, *shape).to(context.device)
        # What perceives and is saved. Learning goes on from `model`.
        self.average = deepcopy(self.model) if settings.averaging else self.model
        self.adam = torch.optim.Adam(
            self.model.parameters(), settings.learning_rate, settings.adam_betas, fused=True
        )
        self.step = 0
        self.losses: list[float] = []  # Since the last point of the curve.
        self.checkpoint = context.folder / "resume.pt"
        self.saved_at = time.monotonic()

    def run(self) -> None:
        tune_allocator()
        folder = self.context.folder
        folder.mkdir(parents=True, exist_ok=True)
        self._resume()
        self.end = 0
        for number, lessons in enumerate(self.stages):
            for lesson in lessons:
                first, self.end = self.end, self.end + lesson.steps
                if self.step < self.end:
                    self._fit(lesson, done=self.step - first)
            if self.step == self.end:
                self._save(snapshot_path(folder, number), stage=number)
        for leftover in (self.checkpoint, *folder.glob("*.partial")):
            leftover.unlink(missing_ok=True)

    def on_train_batch_end(self, trainer: pl.Trainer, lesson: Any, outputs: Any, *_: Any) -> None:
        if averaging := self.settings.averaging:
            self._blend(1 / (1 + averaging * lesson.batches.done))
        self.step += 1
        lesson.batches.done += 1
        self.losses.append(outputs["loss"].item())
        metric = lesson.metric
        if not math.isfinite(self.losses[-1]):
            raise self._diverged(metric.replace("_", " "))
        if self.step * CURVE_POINTS % self.total < CURVE_POINTS or self.step == self.end:
            mean = sum(self.losses) / len(self.losses)
            self.losses = []
            self.observer(self.step, {metric: mean}, self.step / self.total, self._perceive)
        if trainer.received_sigterm or time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS:
            state = {"latest": self.model.state_dict(), "adam": self.adam.state_dict()}
            self._save(self.checkpoint, **state, step=self.step, losses=self.losses)
            self.saved_at = time.monotonic()

    @torch.no_grad()
    def _blend(self, share: float) -> None:
        for mean, latest in zip(self.average.parameters(), self.model.parameters(), strict=True):
            mean.lerp_(latest, share)

    def _perceive(self, tokens: Tokens, hear: Hear) -> Percepts:
        return Percepts(self.average.embed(in_steps(hear(tokens), self.settings.frames_per_step)))

    def _fit(self, lesson: Lesson, done: int) -> None:
        lesson.batches.done = done
        epochs = lesson.epochs - done // lesson.batches.per_epoch
        lesson.admit(self.model, self.adam, self.precision)
        folder, device = self.context.folder, self.context.device
        trainer = make_trainer(folder, device, epochs, [self], reload_dataloaders_every_n_epochs=1)
        trainer.fit(lesson, datamodule=lesson.batches)

    def _save(self, path: Path, **more: Any) -> None:
        weights = {name: value.cpu() for name, value in self.average.state_dict().items()}
        if not all(value.isfinite().all() for value in weights.values()):
            raise self._diverged("model")
        save_checkpoint(path, {**self.about, "weights": weights, **more})

    def _resume(self) -> None:
        try:
            saved = load_checkpoint(self.checkpoint)
        except UserError:
            return  # Absent or damaged: starting again gives the same model.
        if saved["key"] == self.about["key"]:
            self.average.load_state_dict(saved["weights"])
            self.model.load_state_dict(saved["latest"])
            self.adam.load_state_dict(saved["adam"])
            self.step, self.losses = saved["step"], saved["losses"]

    def _diverged(self, what: str) -> UserError:
        return UserError(
            f"The {what} is not finite at step {self.step:,} of {self.total:,}. Lower the "
            f"listener's learning_rate (now {self.settings.learning_rate:g}), and check the "
            "training audio with `secondear corpus check`."
        )
