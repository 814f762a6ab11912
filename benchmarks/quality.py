"""The time to train a CAE-RNN that is as good as the plain recipe's, at the quick size.

For each seed the plain recipe makes one pass as an autoencoder and one over the pairs, and its
last average precision on development speakers is the goal. Every contender is then timed until it
first reaches that goal, on one core and without the time spent scoring. All hear the same speech,
with the profile's sizes and learning rate. The first two peers train as RECIPE says. The third is
also given every setting of the profile that a stock model can use as it is.
"""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cae import CORES, OURS, PLAIN, STOCK, Contender

from secondear.core.exposure import Exposure
from secondear.core.listener import Context, Snapshot
from secondear.core.percepts import Percepts
from secondear.experiment import config
from secondear.experiment.plan import Run, make_plan
from secondear.experiment.workers import Workers
from secondear.models.cae import CaeRnn
from secondear.models.hardware import tune_allocator
from secondear.models.packing import in_steps

SEEDS = 3
MOST_EPOCHS = 8
ITEMS_A_SCORE = 4000
# The smaller batch takes the plain recipe further in one pass, and so sets the harder goal.
RECIPE = {"batch": 64, "adam_betas": (0.9, 0.999), "frames_per_step": 1, "averaging": 0}
COACHED = replace(STOCK, name="best stock, with our stacked frames, averaging, batch and betas")
PEERS = PLAIN, STOCK, COACHED


class ReachedError(Exception):
    pass


@dataclass
class Stopwatch:
    """Training seconds against average precision."""

    run: Run
    goal: float
    curve: list[tuple[float, float]] = field(default_factory=list)
    began: float = field(default_factory=time.perf_counter)

    def score(self, snapshot: Snapshot) -> None:
        stopped = time.perf_counter()
        [scoring] = self.run.scorings
        trials = scoring.sittings[0].load()
        task = self.run.settings.tasks[scoring.task]
        scores = task.respond(trials, snapshot(trials.tokens, scoring.ears)).scores
        self.curve.append((stopped - self.began, scores["value"].iloc[0]))
        self.began += time.perf_counter() - stopped
        if self.curve[-1][1] >= self.goal:
            raise ReachedError


def cae_to_quality(speech: Path | None) -> list[dict[str, Any]]:
    """On synthetic English, or on phone n-grams of the corpus `speech`."""
    settings = {"languages": ["en"], "grid.ratio": "100", "seeds": SEEDS, "synthesis.samples": 1}
    settings |= dict.fromkeys(["tasks.target", "tasks.control", "tasks.development_ja"])
    settings |= {"baselines": None, "analysis": None}
    if speech:
        settings |= {"train.en": str(speech), "pairs.unit": "ngram"}
    with Workers([""] * CORES) as workers:
        runs = make_plan(config.load("sim2", "quick", settings), workers).runs

    with ProcessPoolExecutor(CORES, get_context("spawn"), max_tasks_per_child=1) as pool:
        plain = list(pool.map(_curve, repeat(PLAIN), runs, repeat(np.inf)))
        goals = [curve[-1][1] for curve in plain]
        rest = [pool.map(_curve, repeat(each), runs, goals) for each in (*PEERS[1:], OURS)]
        seconds = [np.mean([*map(_time_to, curves, goals)]) for curves in (plain, *rest)]
    *peers, ours = map(float, seconds)
    return [
        {"name": "cae_to_quality", "peer": peer.name, "ours": ours, "theirs": theirs}
        | {"unit": f"s to {np.mean(goals):.1f}% average precision", "ratio": theirs / ours}
        for peer, theirs in zip(PEERS, peers, strict=True)
    ]


def _time_to(curve: list[tuple[float, float]], goal: float) -> float:
    if not (times := [seconds for seconds, precision in curve if precision >= goal]):
        raise AssertionError(f"A contender missed {goal:.1f}% in {MOST_EPOCHS} epochs: {curve}")
    return times[0]


def _curve(contender: Contender, run: Run, goal: float) -> list[tuple[float, float]]:
    torch.set_num_threads(1)
    exposure, learner = Exposure.load(run.learner.exposure.result()), run.learner
    learner.ears(exposure.stages[0].tokens)  # Features are nobody's training time.
    for module in ("secondear.training.course", "torch._dynamo"):  # Nor are imports.
        import_module(module)
    with tempfile.TemporaryDirectory() as folder:
        watch = Stopwatch(run, goal)
        try:
            if contender == OURS:
                listener = learner.listener.model_copy(update={"pair_epochs": MOST_EPOCHS})
                context = Context(Path(folder), learner.ears, learner.seed)
                listener.learn(exposure, context, lambda *at: at[3:] and watch.score(at[3]))
            else:
                _train_stock(contender, exposure, watch)
        except ReachedError:
            pass
    return watch.curve


def _train_stock(contender: Contender, exposure: Exposure, watch: Stopwatch) -> None:
    learner, [stage] = watch.run.learner, exposure.stages
    settings, random = learner.listener, np.random.default_rng(learner.seed)
    if contender != COACHED:
        settings = settings.model_copy(update=RECIPE)
    if contender.tuned:
        tune_allocator()
    torch.manual_seed(learner.seed)
    alone, stack = np.arange(len(stage.tokens)), settings.frames_per_step
    frames = in_steps(learner.ears(stage.tokens).take(alone, settings.max_frames), stack)
    model = CaeRnn(frames.data.shape[1], settings.layers, settings.hidden, settings.embedding)
    average = deepcopy(model) if settings.averaging else model
    rates = settings.learning_rate, settings.adam_betas
    adam = torch.optim.Adam(model.parameters(), *rates, fused=contender.tuned)
    directed = np.concatenate([stage.pairs, stage.pairs[:, ::-1]])
    epochs = MOST_EPOCHS if contender.tuned else 1
    for epoch, pairs in enumerate([np.stack([alone, alone], 1), *[directed] * epochs]):
        pairs = random.permutation(pairs)
        pairs = pairs[frames.lengths[pairs].max(1).argsort(kind="stable")]
        if not contender.tuned:
            pairs = np.concatenate([*map(random.permutation, np.array_split(pairs, 3))])
        batches = np.array_split(pairs, len(pairs) // settings.batch)
        order = random.permutation(len(batches)) if contender.tuned else range(len(batches))
        for step, number in enumerate(order, 1):
            adam.zero_grad()
            contender.loss(model, frames, batches[number], contender.precision).backward()
            adam.step()
            if settings.averaging:
                done = max(epoch - 1, 0) * len(batches) + step - 1
                for mean, latest in zip(average.parameters(), model.parameters(), strict=True):
                    mean.data.lerp_(latest.data, 1 / (1 + settings.averaging * done))
            if (len(batches) - step) % (ITEMS_A_SCORE // settings.batch) == 0:
                watch.score(
                    lambda tokens, hear: Percepts(average.embed(in_steps(hear(tokens), stack)))
                )
