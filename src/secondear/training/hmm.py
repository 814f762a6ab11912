"""Learning HMMs session by session. A batch is one stage, and a step learns all of it."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pytorch_lightning as pl

from secondear.core.listener import Context, Observer
from secondear.core.sequences import Sequences
from secondear.models.hmm import vcv
from secondear.models.hmm.recipe import Learning, Recipe
from secondear.models.hmm.snapshots import load_snapshot, save_snapshot, snapshot_path
from secondear.training.trainer import make_trainer


class Lesson(NamedTuple):
    stage: int
    vcvs: vcv.Vcvs
    progress: float  # The share of all the work that is done after this lesson.


class SessionsModule(pl.LightningDataModule):
    """What a way of learning takes in at each stage, from `first` on."""

    def __init__(self, stages: list[vcv.Vcvs], learning: Learning, first: int) -> None:
        super().__init__()
        self.stages, self.learning, self.first = stages, learning, first

    def heard(self, stage: int) -> list[vcv.Vcvs]:
        since = {"BLEND": 0, "SEPARATE": min(1, stage), "ADAPT": stage}[self.learning]
        return self.stages[since : stage + 1]

    def train_dataloader(self) -> Iterator[Lesson]:
        stages = range(len(self.stages))
        work = np.cumsum([sum(len(part.phones) for part in self.heard(n)) for n in stages])
        for stage in stages[self.first :]:
            parts = self.heard(stage)
            frames = Sequences.join([part.frames for part in parts])
            phones = np.concatenate([part.phones for part in parts])
            yield Lesson(stage, vcv.Vcvs(frames, phones), float(work[stage] / work[-1]))

    def transfer_batch_to_device(self, batch: Lesson, *_: object, **__: object) -> Lesson:
        return batch  # Its frames move once they are sorted into chains.


class HmmModule(pl.LightningModule):
    """Trains or adapts the HMMs on each lesson, and saves them."""

    def __init__(
        self, recipe: Recipe, learning: Learning, context: Context, observer: Observer
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.recipe, self.learning, self.folder = recipe, learning, context.folder
        self.observer = observer

    def configure_optimizers(self) -> None:
        """EM has none."""

    def training_step(self, lesson: Lesson) -> None:
        if self.learning == "ADAPT" and lesson.stage:
            earlier = load_snapshot(self.folder, lesson.stage - 1, self.device)
            model, fit = vcv.adapt(earlier, lesson.vcvs, self.recipe)
        else:
            model, fit = vcv.train(lesson.vcvs, self.recipe, self.device)
        used = float((model.states.weights > 0).sum(1).double().mean())
        metrics = {"log_likelihood_per_frame": fit, "components_per_state": used}
        # Reported first: a stage that has its snapshot is never gone over again.
        self.observer(lesson.stage, metrics, lesson.progress)
        save_snapshot(model, self.folder, lesson.stage)


def learn(
    stages: list[vcv.Vcvs], recipe: Recipe, learning: Learning, context: Context, observer: Observer
) -> None:
    """Save a snapshot after each stage, starting with the first that has none."""
    paths = (snapshot_path(context.folder, stage) for stage in range(len(stages)))
    done = len(list(takewhile(lambda path: path.exists(), paths)))
    if done < len(stages):
        make_trainer(context.folder, context.device, epochs=1).fit(
            HmmModule(recipe, learning, context, observer),
            datamodule=SessionsModule(stages, learning, done),
        )
