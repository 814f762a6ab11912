"""One trial: draw settings, raise a listener, stop it if it lags, and score it."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from optuna.trial import TrialState

from secondear.analysis.scores import TIMES
from secondear.core.errors import UserError, cause_of
from secondear.core.listener import Observer, Snapshot
from secondear.experiment.curves import CurveWriter
from secondear.experiment.grid import vary
from secondear.experiment.plan import Plan, Run, make_plan
from secondear.experiment.schema import Experiment
from secondear.experiment.search.journal import Journal
from secondear.experiment.search.listeners import Panel
from secondear.experiment.search.speech import Tuning
from secondear.experiment.steps import MODEL
from secondear.experiment.workers import Pool


@dataclass(frozen=True)
class Bench:
    """All that a worker needs for any trial of a search."""

    journal: Journal
    experiment: Experiment
    tuning: Tuning
    # The keys of the development trials, which every listener must answer alike.
    questions: list[str]
    panel: Panel | None

    def fill(self, place: int, folder: Path) -> None:
        """Give a place its trial. `folder` is the place's own, where the board looks."""
        if (trial := self.journal.claim(place)) is None:
            return
        try:
            value = self._value(trial, folder)
        except optuna.TrialPruned:
            trial.study.tell(trial, state=TrialState.PRUNED)
        except Exception as error:
            with suppress(OSError):  # The disk may be full.
                trial.set_user_attr("cause", cause_of(error))
                trial.study.tell(trial, state=TrialState.FAIL)
            raise
        else:
            trial.study.tell(trial, value)

    def _value(self, trial: optuna.Trial, folder: Path) -> float:
        search = self.journal.search
        experiment = vary(self.experiment, search.changes(trial.params), f"trial {trial.number}")
        plan = make_plan(experiment, Pool(), self.tuning.speech(experiment))
        if questions_of(plan) != self.questions:
            raise UserError(
                "Its settings change the development trials themselves, so that its score could "
                "not be compared. Take such settings of `pairs` out of the space."
            )
        [run] = plan.runs
        train = run.learner.train
        trial.set_user_attr("steps", {"train": train.key, "listener": run.card.key})
        # Nearness to people is a matter of the whole curve, so no part of it can prune.
        # Nor can a listener be asked to identify before the sessions have taught it categories.
        checks = 0 if self.panel or run.pupil else search.pruning.checks
        referee = _Referee(trial, run, search.objective, checks, CurveWriter(folder))
        try:
            replace(train, make=referee.learn).result()
        except optuna.TrialPruned:
            train.fail(None)  # It is unfinished, and nothing is wrong with it.
            raise
        for step in run.steps:
            step.result()
        if self.panel:
            return self.panel.gap(run)
        tables = [pd.read_parquet(s.responses.folder / "scores.parquet") for s in run.scorings]
        return _mean_score(tables, search.objective)


def questions_of(plan: Plan) -> list[str]:
    return [block.step.key for block in plan.battery.blocks]


@dataclass
class _Referee:
    """The Observer of a trial. It scores a snapshot at each check, and ends a trial that lags."""

    trial: optuna.Trial
    run: Run
    metric: str
    checks: int
    progress: Observer
    curves: list[Observer] = field(default_factory=list)
    passed: int = 0

    def learn(self, folder: Path) -> None:
        self.curves = [CurveWriter(folder), self.progress]
        try:
            self.run.learner.learn(folder, self)
        except optuna.TrialPruned:
            shutil.rmtree(folder / MODEL)
            raise

    def __call__(
        self,
        step: int,
        metrics: dict[str, float],
        progress: float,
        snapshot: Snapshot | None = None,
    ) -> None:
        for curve in self.curves:
            curve(step, metrics, progress)
        check = int(progress * (self.checks + 1))
        if snapshot is None or not self.passed < check <= self.checks:
            return
        self.passed = check
        # A resumed trial has the scores of the checks that it passed before.
        if check not in self.trial.study.get_trials(False)[self.trial.number].intermediate_values:
            self.trial.report(self._score(snapshot), check)
        if self.trial.should_prune():
            raise optuna.TrialPruned

    def _score(self, snapshot: Snapshot) -> float:
        tables = []
        for scoring in self.run.scorings:
            task, trials = self.run.settings.tasks[scoring.task], scoring.sittings[-1].load()
            tables.append(task.respond(trials, snapshot(trials.tokens, scoring.ears)).scores)
        return _mean_score(tables, self.metric)


def _mean_score(tables: list[pd.DataFrame], metric: str) -> float:
    """The mean over tasks and noise levels of the main score, after the last stage."""
    values = []
    for scores in tables:
        main = scores["metric"] == metric
        if "variant" in scores:
            main &= scores["variant"].fillna("") == ""
        for when in scores.columns.intersection(TIMES):
            main &= scores[when] == scores[when].max()
        values.append(scores["value"][main].mean())
    if not np.isfinite(values).all():
        raise UserError(f"A task gave no {metric}. Check the search's `objective` and `tasks`.")
    return float(np.mean(values))
