"""Fit to people as an objective. The search has some listeners, and the rest are held back."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from secondear.analysis.agreement import curve, distance
from secondear.analysis.answers import read_answers
from secondear.analysis.findings import Findings
from secondear.analysis.scores import Scores
from secondear.analysis.settings import Learning
from secondear.analysis.study import TEST, TRAINING, Study
from secondear.core.errors import UserError
from secondear.core.keys import generator
from secondear.core.store import Step
from secondear.core.tables import read_table, write_table
from secondear.experiment import results
from secondear.experiment.plan import Run

_FILE = "listeners.csv"


@dataclass(frozen=True)
class Panel:
    """The listeners whose answers a search may use."""

    answers: Step

    def gap(self, run: Run) -> float:
        """RMS in points, between the model after each session and people's training trials."""
        table = results.results([run], [], synthetic=False)
        sessions = sorted(table["session"].unique())
        scores = Scores.of(Findings(run.name, table, factors={"session": sessions}))
        confusions = results.details([run]).get("confusions")
        study = Study.of(confusions, scores, Learning(test=run.scorings[0].task))
        people = study.with_listeners(self.answers.result() / _FILE).listeners
        assert people
        [model] = study.models.values()
        gap = distance("rms", [curve(model, TEST)[:, 1:]], curve(people, TRAINING)[:, 1:]).estimate
        if not np.isfinite(gap):
            raise UserError("The listeners have no training scores in the model's sessions.")
        return float(gap)


def divide(path: Path, share: float) -> tuple[Panel, pd.DataFrame]:
    """About `share` of the listeners, chosen by name alone, and the rows of all the others."""
    answers, _ = read_answers(path)
    names = sorted(answers["listener"].unique())
    if len(names) < 2:
        raise UserError(
            f"{path} does not tell listeners apart, so none can be held back from the search. "
            "Add a column 'listener'."
        )
    count = int(np.clip(round(share * len(names)), 1, len(names) - 1))
    chosen = answers["listener"].isin(generator("listeners", names).permutation(names)[:count])
    if not (answers["phase"][chosen] == "training").any():
        raise UserError(f"{path}: the search needs its listeners' scores in training sessions.")
    table = read_table(path)
    own = table.loc[answers.index[chosen]]
    step = Step.of("panel", own, partial(_save, own)).finished()
    return Panel(step), table.loc[answers.index[~chosen]]


def _save(table: pd.DataFrame, folder: Path) -> None:
    write_table(table, folder / _FILE)
