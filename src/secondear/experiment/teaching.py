"""Steps by which a listener that gives vectors or frames learns categories from the sessions."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from secondear.core.exposure import Exposure
from secondear.core.percepts import Percepts
from secondear.core.store import Step
from secondear.core.task import Trials
from secondear.experiment.ears import Ears
from secondear.experiment.steps import Learner, Sitting
from secondear.experiment.upbringing import Upbringing
from secondear.tasks.categories import Categories

# Raised whenever the same percepts and sessions would give other scores.
VERSION = 1


@dataclass(frozen=True)
class Pupil:
    """A learner who remembers the sessions' tokens, as it perceives them, with their categories."""

    learner: Learner
    categories: Categories
    # Every token of the sessions once, with the table `taught` of when and as what.
    syllabus: Step
    ears: Ears

    @classmethod
    def of(
        cls, learner: Learner, categories: Categories, sessions: Upbringing, ears: Ears
    ) -> "Pupil":
        identity = VERSION, "syllabus", sessions.digest
        syllabus = Step.of("trials", identity, partial(_syllabus, sessions.step))
        return cls(learner, categories, syllabus, ears)

    def perceive(self, sittings: list[Sitting], ears: Ears) -> Step:
        """A score for each category, in place of the learner's own percepts."""
        percepts = self.learner.perceive(self.learner.snapshots(sittings), ears)
        remembered = self.learner.snapshots([Sitting(self.syllabus, s.stage) for s in sittings])
        memory = self.learner.perceive(remembered, self.ears)
        identity = VERSION, self.categories, percepts.key, memory.key, [s.name for s in sittings]
        return Step.of("perceive", identity, partial(self._score, sittings, percepts, memory))

    def _score(self, sittings: list[Sitting], percepts: Step, memory: Step, folder: Path) -> None:
        taught = Trials.load(self.syllabus.result()).tables["taught"]
        # Where the percepts stay as they are, one set of distances serves every session.
        alike = defaultdict(list)
        for sitting, snapshot in zip(sittings, self.learner.snapshots(sittings), strict=True):
            alike[snapshot.name, Sitting(self.syllabus, snapshot.stage).name].append(sitting)
        for (heard, remembered), own in alike.items():
            found = self.categories.scores(
                Percepts.load(percepts.result() / heard),
                Percepts.load(memory.result() / remembered),
                taught,
                [sitting.stage for sitting in own],
            )
            for sitting, scores in zip(own, found, strict=True):
                scores.save(folder / sitting.name)


def _syllabus(sessions: Step, folder: Path) -> None:
    heard = Exposure.load(sessions.result()).tokens
    taught = heard[["stage", "category"]].assign(row=pd.factorize(heard["id"])[0])
    tokens = heard.drop_duplicates("id").drop(columns=["stage", "category"])
    Trials(tokens, pd.DataFrame(), {"taught": taught}).save(folder)
