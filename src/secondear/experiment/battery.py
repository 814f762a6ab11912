"""Trials steps: what each task asks, of which speech, and after which stages of learning."""

from dataclasses import dataclass, field
from functools import cache, partial

import pandas as pd

from secondear.core.errors import NoTrialsError, UserError
from secondear.core.exposure import Exposure
from secondear.core.store import Step
from secondear.core.task import Task, Trials
from secondear.core.tokens import Tokens
from secondear.experiment import steps
from secondear.experiment.speech import Sample, Speech
from secondear.experiment.steps import Sitting
from secondear.experiment.upbringing import Upbringing
from secondear.exposure.mixture import History, Mixing
from secondear.exposure.sessions import Sessions
from secondear.exposure.units import ngrams
from secondear.tasks.same_different import SameDifferentTask


@dataclass(frozen=True)
class Block:
    """One task's trials on one sample, which every listener answers."""

    name: str
    task: Task
    sample: str
    step: Step
    trials: Trials
    corpora: list[str]

    def sittings(self, stages: int, exposure: Sessions | Mixing | None) -> list[Sitting]:
        """Session 0 is the pre-test, and the stages of a history are counted from 1."""
        if not isinstance(exposure, Sessions | History) or self.task.stages != "all":
            return [Sitting(self.step, 0 if self.task.stages == "first" else stages - 1)]
        column, first = ("session", 0) if isinstance(exposure, Sessions) else ("stage", 1)
        return [Sitting(self.step, n, (column, first + n)) for n in range(stages)]


@dataclass
class Battery:
    """The trials of every task that hears test or development speakers."""

    blocks: list[Block] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def counts(self) -> pd.DataFrame:
        tables = [
            labelled(block.trials.counts, task=block.name, test_sample=block.sample)
            for block in self.blocks
        ]
        return pd.concat([table.convert_dtypes() for table in tables] or [pd.DataFrame()])


def build_battery(speech: Speech) -> Battery:
    """Build the trials, so that a task with none stops the experiment before any training."""
    experiment = speech.experiment
    found = Battery()
    for name, task in experiment.tasks.items():
        if (role := task.source) == "next_stage":
            continue
        if isinstance(task, SameDifferentTask) and "unit" not in task.model_fields_set:
            task = task.model_copy(update={"unit": experiment.pairs.unit})
        try:
            samples = speech.testing(role, [*task.languages] or [experiment.test_language])
        except NoTrialsError as error:
            found.notes.append(_absent(name, task, "the speech given", error))
            continue
        for sample in samples:
            try:
                heard = sample.key, getattr(task, "unit", "") == "ngram" and experiment.pairs
                step = steps.trials(task, heard, partial(_tokens, speech, task, sample))
            except NoTrialsError as error:
                found.notes.append(_absent(name, task, sample.name, error))
                continue
            trials = Trials.load(step.folder)
            corpora = [part.corpus for part in sample.parts]
            found.blocks.append(Block(name, task, sample.name, step, trials, corpora))
            found.notes += [f"{name}, on {sample.name}: {note}" for note in trials.notes]
    return found


def before_each_stage(task: Task, upbringing: Upbringing) -> list[Sitting]:
    """Each stage's own tokens, put to the listener just before it learns from them."""
    exposure = cache(lambda: Exposure.load(upbringing.step.result()))

    def tokens(stage: int) -> Tokens:
        return exposure().stages[stage].tokens

    return [
        Sitting(
            steps.trials(task, (upbringing.digest, n), partial(tokens, n)), n - 1, ("session", n)
        )
        for n in range(1, upbringing.stages)
    ]


def labelled(table: pd.DataFrame, /, **labels: object) -> pd.DataFrame:
    """`table` after columns that each hold one value. Its own of the same name become `own_`."""
    table = table.rename(columns={name: f"own_{name}" for name in labels})
    own = {name: column for name, column in table.items() if name not in labels}
    return pd.DataFrame(labels | own, index=table.index, copy=False)


def _tokens(speech: Speech, task: Task, sample: Sample) -> Tokens:
    if getattr(task, "unit", "") == "ngram":
        return ngrams(sample.tokens, speech.experiment.pairs)
    return sample.tokens


def _absent(name: str, task: Task, where: str, error: NoTrialsError) -> str:
    message = f"The task {name} has no trials on {where}. {error}"
    if task.required:
        raise UserError(message)
    return message
