"""The steps of a run: trials, train, perceive and respond.

Each function gives a Step. Its identity lists everything that its output depends on, and its
`make` holds only other steps and settings, so that it can be sent to another process or node.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

import pandas as pd

from secondear.core.exposure import Exposure
from secondear.core.keys import foreign_code
from secondear.core.listener import Context, Listener, Observer, percepts_of
from secondear.core.percepts import Percepts
from secondear.core.store import Step
from secondear.core.task import Responses, Task, Trials
from secondear.core.tokens import Tokens
from secondear.experiment.curves import CurveWriter
from secondear.experiment.ears import Ears

MODEL = "model"


@dataclass(frozen=True)
class Learner:
    """A listener with one upbringing. `exposure` is None for one that learns nothing."""

    listener: Listener
    exposure: Step | None
    # A digest of what is heard, so that two experiments that arrive at it share the model.
    heard: str
    ears: Ears
    seed: int
    device: str
    # How many snapshots it has.
    stages: int = 1

    @cached_property
    def train(self) -> Step:
        listener = self.listener
        identity = (
            (listener.kind, listener.version, listener.learning_key(self.device)),
            (self.heard, self.ears.key, self.seed),
            *foreign_code(type(listener)),
        )
        return Step.of("train", identity, self.learn, resumable=True)

    def learn(self, folder: Path, observer: Observer | None = None) -> None:
        """Fill the folder of the train step."""
        (folder / MODEL).mkdir(exist_ok=True)
        if self.exposure:
            context = Context(folder / MODEL, self.ears, self.seed, self.device)
            exposure = Exposure.load(self.exposure.result())
            self.listener.learn(exposure, context, observer or CurveWriter(folder))

    def snapshots(self, sittings: list["Sitting"]) -> list["Sitting"]:
        """The same sittings, for a learner that may have stopped learning before they end."""
        return [replace(sitting, stage=min(sitting.stage, self.stages - 1)) for sitting in sittings]

    def perceive(self, sittings: list["Sitting"], ears: Ears) -> Step:
        distinct = {sitting.name: sitting for sitting in sittings}
        identity = self.train.key, self.listener, self.device, ears.key, list(distinct)
        return Step.of("perceive", identity, partial(self._perceive, [*distinct.values()], ears))

    def _perceive(self, sittings: list["Sitting"], ears: Ears, folder: Path) -> None:
        context = Context(self.train.result() / MODEL, ears, self.seed, self.device)
        for sitting in sittings:
            percepts = percepts_of(self.listener, sitting.load().tokens, context, sitting.stage)
            percepts.save(folder / sitting.name)


@dataclass(frozen=True)
class Sitting:
    """A set of trials, put to the snapshot of one stage."""

    trials: Step
    stage: int = 0
    # A column and its value that label the scores, such as ("session", 3).
    when: tuple[str, int] | None = None

    @property
    def name(self) -> str:
        """Of its folder of percepts."""
        return f"{self.trials.key}-stage-{self.stage}"

    def load(self) -> Trials:
        return _load_trials(self.trials.result())


_load_trials = lru_cache(maxsize=4)(Trials.load)


def trials(task: Task, heard: object, tokens: Callable[[], Tokens]) -> Step:
    """The finished trials of a task. `heard` stands for the tokens, which may not be needed."""
    identity = task.questions, task.facts(), heard
    return Step.of("trials", identity, lambda to: task.trials(tokens()).save(to)).finished()


def respond(task: Task, sittings: list[Sitting], percepts: Step) -> Step:
    identity = task.questions, percepts.key, [(sitting.name, sitting.when) for sitting in sittings]
    return Step.of("respond", identity, partial(_respond, task, sittings, percepts))


def _respond(task: Task, sittings: list[Sitting], percepts: Step, folder: Path) -> None:
    heard = percepts.result()
    distinct = {sitting.name: sitting for sitting in sittings}
    given = {
        name: task.respond(s.load(), Percepts.load(heard / name)) for name, s in distinct.items()
    }
    answers = [given[sitting.name] for sitting in sittings]

    def joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
        labelled = [
            table.assign(**dict([sitting.when])) if sitting.when else table
            for sitting, table in zip(sittings, tables, strict=True)
        ]
        return pd.concat(labelled, ignore_index=True)

    Responses(
        joined([answer.scores for answer in answers]),
        joined([answer.trials for answer in answers]),
        {name: joined([answer.details[name] for answer in answers]) for name in answers[0].details},
    ).save(folder)
