"""A dry run: what an experiment would do, and roughly what that would cost."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from secondear.core.listener import Cost, Workload
from secondear.experiment.execute import board_of
from secondear.experiment.plan import Plan, Run, make_plan
from secondear.experiment.schema import Experiment

# Rough rates on one core, for the steps that cost about the same for every listener.
_FEATURES_A_SECOND = Cost(1 / 2000, 13 * 4 * 100)
_A_TOKEN_SCORED = Cost(2e-4, 1500)


@dataclass(frozen=True)
class Preview:
    """`seconds` is the wall time on this machine's workers; None if a listener cannot tell."""

    runs: pd.DataFrame
    trials: pd.DataFrame
    notes: list[str]
    seconds: float | None
    bytes: float | None
    workers: int


def preview(experiment: Experiment) -> Preview:
    """Speech, exposures and trials are prepared and kept, since the counts come from them."""
    with experiment.machine.pool() as workers:
        plan = make_plan(experiment, workers)
    board = board_of(plan, workers.size)
    trained = [run.learner.train.done for run in plan.runs]
    runs = pd.DataFrame(
        {
            "run": [run.name for run in plan.runs],
            "model": ["cached" if done else "to train" for done in trained],
            "scores": ["cached" if e.state == "done" else "to compute" for e in board.entries],
        }
    )
    to_train = {run.learner.train: run for run in plan.runs if not run.learner.train.done}
    learning = [_learning(run) for run in to_train.values()]
    seconds = size = None
    if None not in learning:
        costs = [cost for cost in learning if cost] + _other_costs(plan)
        times = [cost.seconds for cost in costs]
        seconds = max([sum(times) / board.workers, *times])
        size = sum(cost.bytes for cost in costs)
    return Preview(runs, plan.battery.counts(), plan.notes, seconds, size, board.workers)


def _learning(run: Run) -> Cost | None:
    if run.learner.exposure is None:
        return Cost(0, 0)
    heard = run.upbringings[0]
    return run.learner.listener.cost(Workload(heard.token_seconds, heard.pair_seconds))


def _other_costs(plan: Plan) -> list[Cost]:
    costs = []
    front_ends = dict.fromkeys(run.learner.listener.front_end for run in plan.runs)
    for front_end, part in product(front_ends, plan.speech.parts):
        if not plan.speech.corpora[part.corpus].features(front_end).done:
            seconds = part.tokens.groupby("recording")["end"].max().sum()
            costs.append(Cost(*(seconds * rate for rate in _FEATURES_A_SECOND)))
    sizes = {block.step: len(block.trials.tokens) for block in plan.battery.blocks}
    for run in plan.runs:
        for scoring in run.scorings:
            if not scoring.responses.done:
                tokens = sum(sizes.get(sitting.trials, 0) for sitting in scoring.sittings)
                costs.append(Cost(*(tokens * rate for rate in _A_TOKEN_SCORED)))
    return costs
