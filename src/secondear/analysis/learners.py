"""Session learners beside people's answers, as tables and with no report."""

from pathlib import Path

import pandas as pd

from secondear.analysis import agreement
from secondear.analysis.findings import Findings
from secondear.analysis.scores import LABELS, Scores
from secondear.analysis.settings import Learning
from secondear.analysis.study import TRAINING, Study, mean
from secondear.analysis.variables import UntestableError
from secondear.core.errors import UserError

_MEASURES = {
    "curves": agreement.curve_fit,
    "correlations": agreement.correlations,
    "confusions": agreement.confusion_similarity,
    "best": agreement.best_strategies,
}


def compare_learners(
    results: pd.DataFrame, tables: dict[str, pd.DataFrame], answers: Path, settings: Learning
) -> tuple[dict[str, pd.DataFrame], tuple[str, ...]]:
    """A report's fit-*.csv by name, the `sessions` that they come from, and notes."""
    grid = tables["models"].columns.difference([*LABELS, "key"], sort=False)
    names = [name for name in (*grid, "session") if name in results]
    factors = {name: results[name].dropna().unique().tolist() for name in names}
    scores = Scores.of(Findings("", results, factors=factors))
    try:
        study = Study.of(tables.get("confusions"), scores, settings).with_listeners(answers)
    except UntestableError as error:
        raise UserError(f"{error} Give the outcome of an experiment with sessions.") from None
    assert study.listeners
    people = {"listeners": mean(agreement.curve(study.listeners, TRAINING))}
    curves = {
        way: pd.DataFrame(
            people | {name: mean(agreement.curve(own, phase)) for name, own in study.models.items()}
        )
        for way, phase in agreement.WAYS.items()
    }
    found = {name: measure(study, study.listeners) for name, measure in _MEASURES.items()}
    found["sessions"] = pd.concat(curves, names=["models_on", "session"]).reset_index()
    synthetic = results["synthetic"].any()
    return {name: table.assign(synthetic=synthetic) for name, table in found.items()}, study.notes
