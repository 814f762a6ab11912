"""Listeners and an experiment that cost next to nothing, for testing how runs are managed."""

import json
import os
import signal
import time
from pathlib import Path
from typing import Literal

import numpy as np

from secondear.core.errors import UserError
from secondear.core.keys import generator
from secondear.core.percepts import Percepts
from secondear.core.store import home, write_atomically
from secondear.listeners.cae import CaeListener
from secondear.listeners.downsample import DownsampleListener
from tests.experiment.tones import write_corpus

ENTRY_POINTS = """[secondear.listeners]
toy = tests.sweeps.toy:Toy
hasty = tests.sweeps.toy:HastyCae
"""
EXPERIMENT = """
languages: [en]
test_language: en
train: {en: corpus}
exposure: {kind: mixture, ratio: "100", tokens: 40}
pairs: {count: 20}
listener: {kind: toy}
tasks:
  development: {kind: same_different}
machine: {workers: 1}
"""
SEARCH = """
experiment: toy.yaml
objective: average_precision
trials: 6
pruning: {after_trials: 2}
space:
  listener.noise: {low: 0.1, high: 10, log: true}
  listener.frames: [3, 5]
"""


def lay_out(folder):
    """The corpus, the two files, and a package's metadata by which the listeners are found."""
    write_corpus(folder / "corpus", [f"s{n}" for n in range(8)])
    (folder / "toy.yaml").write_text(EXPERIMENT)
    (folder / "tune.yaml").write_text(SEARCH)
    (folder / "toy-0.dist-info").mkdir()
    (folder / "toy-0.dist-info/METADATA").write_text("Name: toy\nVersion: 0\n")
    (folder / "toy-0.dist-info/entry_points.txt").write_text(ENTRY_POINTS)


def note(**event):
    with (home() / "diary").open("a") as file:
        file.write("\n" + json.dumps(event))


def diary(folder, having):
    """What the listeners under one SECONDEAR_HOME have done."""
    path = Path(folder) / "diary"
    lines = path.read_text().split("\n") if path.exists() else []
    return [event for line in lines if line.endswith("}") and having in (event := json.loads(line))]


class Toy(DownsampleListener):
    """Hears through noise, which each step lessens by an amount that depends on all before it."""

    learns_from = "pairs"

    kind: Literal["toy"] = "toy"
    noise: float = 1
    steps: int = 8
    pause: float = 0
    fate: Literal["lives", "fails", "dies"] = "lives"

    def learn(self, exposure, context, observer):
        note(speakers=sorted(set(exposure.stages[0].tokens["speaker"])))
        if self.fate == "fails":
            raise UserError("It was fated to fail.")
        if self.fate == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        saved = context.folder / "level.json"
        done, level = json.loads(saved.read_text()) if saved.exists() else (0, self.noise)
        for step in range(done + 1, self.steps + 1):
            time.sleep(self.pause)
            level *= generator(context.seed, step).uniform(0.9, 1)
            note(step=step, model=context.folder.parent.stem, process=os.getpid())

            def snapshot(tokens, hear, level=level):
                return self._through(level, tokens, hear)

            observer(step, {"level": level}, step / self.steps, snapshot)
            write_atomically(saved, json.dumps([step, level]))

    def perceive(self, tokens, context, stage):
        _, level = json.loads((context.folder / "level.json").read_text())
        return self._through(level, tokens, context.hear)

    def _through(self, level, tokens, hear):
        note(speakers=sorted(set(tokens["speaker"])))
        heard = hear(tokens)
        places = np.linspace(0, heard.lengths - 1, self.frames, axis=1).astype(int)
        clean = heard.data[heard.offsets[:-1, None] + places].reshape(len(tokens), -1)
        return Percepts(clean + level * clean.std() * generator("toy").normal(size=clean.shape))


class HastyCae(CaeListener):
    """The real CAE-RNN, with a checkpoint at every step."""

    kind: Literal["hasty"] = "hasty"

    def learn(self, exposure, context, observer):
        from secondear.training import course

        def noted(step, *rest):
            note(step=step, model=context.folder.parent.stem, process=os.getpid())
            observer(step, *rest)

        course.CHECKPOINT_SECONDS = 0
        super().learn(exposure, context, noted)
