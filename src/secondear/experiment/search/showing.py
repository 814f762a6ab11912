"""A search's trials as a table, and as child runs in MLflow."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from optuna.trial import FrozenTrial, TrialState

from secondear.core.store import Step, store_root
from secondear.experiment.curves import Point, read_curves
from secondear.experiment.publish import Child, Publisher
from secondear.experiment.search.journal import INTERRUPTED, Journal, cause_of_failure
from secondear.experiment.search.settings import Search
from secondear.experiment.showing import SYNTHETIC, heading, parent_heading
from secondear.experiment.speech import Speech
from secondear.experiment.tracking import NOTE, Status
from secondear.experiment.views import View, plain_note

_STATUS: dict[str, Status] = {"running": "RUNNING", "failed": "FAILED", INTERRUPTED: "KILLED"}


def score_name(search: Search) -> str:
    return "rms_gap" if search.objective == "listeners" else search.objective


def state_of(trial: FrozenTrial) -> str:
    """running, complete, pruned, failed or interrupted."""
    if trial.state != TrialState.FAIL:
        return trial.state.name.lower()
    return INTERRUPTED if cause_of_failure(trial) == INTERRUPTED else "failed"


def trials_table(trials: list[FrozenTrial], search: Search) -> pd.DataFrame:
    """The score of a pruned trial is that of its last check."""
    rows = [
        {
            "trial": trial.number,
            "state": (state := state_of(trial)),
            score_name(search): trial.value,
            **{name: trial.params.get(name) for name in search.space},
            "seconds": trial.duration.total_seconds() if trial.duration else None,
            "model": _model(trial),
            "cause": cause_of_failure(trial) if state == "failed" else "",
        }
        for trial in trials
    ]
    return pd.DataFrame(rows).convert_dtypes().astype({score_name(search): float})


def publisher_of(name: str, journal: Journal, speech: Speech) -> Publisher:
    search = journal.search

    def children() -> Iterator[Child]:
        for trial in journal.study().get_trials(deepcopy=False):
            state, called = state_of(trial), f"{name} · trial {trial.number}"
            began, ended = (
                t.timestamp() if t else None
                for t in (trial.datetime_start, trial.datetime_complete)
            )
            settings = {"trial": trial.number, **trial.params}
            cause = cause_of_failure(trial) if state == "failed" else ""
            tags = {"state": state, NOTE: plain_note(cause)}
            yield Child(
                # A journal that was deleted starts its numbers again.
                f"{trial.number} {began}",
                _STATUS.get(state, "FINISHED"),
                partial(heading, speech, called, settings, speech.corpora, {}, began),
                partial(_points, trial, score_name(search), ended),
                tags | ({"model key": model} if (model := _model(trial)) else {}),
                ended,
            )

    settings = speech.experiment.model_dump(mode="json", exclude={"analysis", "description"})
    settings["search"] = search.model_dump(mode="json", exclude={"trials"})
    score, parent = score_name(search), parent_heading(speech, name, settings)
    scores = {score: False, f"{score}_at_check": True}
    view = View([*search.space], scores, search.objective == "listeners")
    about = f"A search over {speech.experiment.name}", SYNTHETIC * speech.synthetic
    return Publisher(name, journal.folder.name, parent, children, lambda: view, about)


def _model(trial: FrozenTrial) -> str:
    """The key that `secondear embed` takes."""
    return trial.user_attrs["steps"]["listener"] if trial.state == TrialState.COMPLETE else ""


def _points(trial: FrozenTrial, score: str, ended: float | None) -> list[Point]:
    steps = trial.user_attrs.get("steps")
    curves = read_curves(Step(store_root() / "train" / steps["train"])) if steps else []
    if ended is None:
        return curves
    # Its replacement goes on writing the same curves.
    points = [point for point in curves if point.time <= ended or trial.state != TrialState.FAIL]
    for check, value in trial.intermediate_values.items():
        points.append(Point(check, {f"{score}_at_check": value}, 1, ended))
    if trial.state == TrialState.COMPLETE and trial.value is not None:
        points.append(Point(0, {score: trial.value}, 1, ended))
    return points
