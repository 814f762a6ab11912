"""An assimilation matrix from a model, for want of one from people."""

import pandas as pd

from secondear.core.store import Step
from secondear.experiment import steps
from secondear.experiment.speech import Sample, Speech
from secondear.experiment.workers import Pool
from secondear.exposure import assimilation, sessions
from secondear.listeners.hmm import HmmListener
from secondear.tasks.identification import IdentificationTask

# Raised whenever the same sample would give the native listener other tokens.
VERSION = 2


def derived_assimilation(
    speech: Speech, sample: Sample, workers: Pool, device: str
) -> pd.DataFrame:
    """How a listener raised on the first language labels the second's development tokens."""
    first, second = sample.parts
    native = Step.of(
        "exposure",
        (VERSION, sample.key, "native"),
        lambda folder: sessions.native_exposure(first.tokens).save(folder),
    ).finished()
    listener = speech.experiment.machine.pinned(speech.experiment.listener)
    if (listener.learns_from, listener.gives) != ("labels", "scores"):
        listener = HmmListener()
    ears = speech.training_ears([first.corpus], listener.front_end)
    learner = steps.Learner(listener, native, native.key, ears, 0, device)
    task = IdentificationTask()
    [foreign] = speech.testing("dev", [second.language])
    sittings = [steps.Sitting(steps.trials(task, foreign.key, lambda: foreign.tokens))]
    ears = speech.ears([part.corpus for part in foreign.parts], listener.front_end)
    answers = steps.respond(task, sittings, learner.perceive(sittings, ears))
    workers.finish([answers])
    confusions = pd.read_parquet(answers.folder / "confusions.parquet")
    return assimilation.from_confusions(confusions).assign(source="model-derived")
