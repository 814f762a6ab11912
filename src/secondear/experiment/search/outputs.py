"""What a search leaves in its output folder: figures, and the best settings."""

from pathlib import Path
from typing import Any

import matplotlib.style
import optuna
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances
from ruamel.yaml import YAML

from secondear.analysis.display import metric_name
from secondear.analysis.drawing import COLOURS, GREY, STYLE, Picture, canvas, legend
from secondear.experiment import config
from secondear.experiment.search.settings import Request

HELD_BACK = "listeners-held-back.csv"


def importances(study: optuna.Study) -> pd.DataFrame:
    """Each setting's share, by PED-ANOVA. Empty until two completed trials differ in score."""
    scores = {trial.value for trial in study.get_trials(False, [optuna.trial.TrialState.COMPLETE])}
    # Named, as the figure names it, and Optuna's default has changed before.
    method = PedAnovaImportanceEvaluator()
    shares = get_param_importances(study, evaluator=method) if len(scores) > 1 else {}
    return pd.DataFrame({"setting": list(shares), "importance": list(shares.values())})


def draw(
    trials: pd.DataFrame, score: str, shares: pd.DataFrame, folder: Path, synthetic: bool
) -> None:
    folder.mkdir(exist_ok=True)
    with matplotlib.style.context(["default", STYLE]):
        complete = int((trials["state"] == "complete").sum())
        figures = {"history": _history(trials, score), "importance": _importance(shares, complete)}
        for name, figure in figures.items():
            Picture(name, "", "", figure).save(folder, synthetic)


def _history(trials: pd.DataFrame, score: str) -> Figure:
    figure = canvas(3)
    axes = figure.add_subplot()
    complete, pruned = (trials[trials["state"] == state] for state in ("complete", "pruned"))
    gap = score == "rms_gap"
    best = complete[score].cummin() if gap else complete[score].cummax()
    axes.plot(complete["trial"], complete[score], "o", color=COLOURS[0], label="complete")
    axes.step(complete["trial"], best, where="post", color=COLOURS[1], label="best so far")
    if len(pruned):
        axes.plot(pruned["trial"], pruned[score], "x", color=GREY, label="pruned (last check)")
    label = "RMS gap to the search's listeners (points)" if gap else metric_name(score)
    axes.set(xlabel="Trial", ylabel=label, title="Scores on development speech")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure)
    return figure


def _importance(shares: pd.DataFrame, trials: int) -> Figure:
    figure = canvas(1.2 + 0.25 * len(shares))
    axes = figure.add_subplot()
    axes.barh(shares["setting"][::-1], shares["importance"][::-1], color=COLOURS[0])
    title = f"From {trials} completed trials" if len(shares) else "Too few trials differ to tell"
    axes.set(xlabel="Importance (PED-ANOVA)", xlim=(0, 1), title=title)
    return figure


def write_best(request: Request, changes: dict[str, Any], comment: str, path: Path) -> None:
    """An experiment file with the best settings, and the corpora that they were found on.

    With other corpora, speakers would be split anew, and one that the search heard could be tested.
    """
    experiment = request.experiment
    values: dict[str, Any] = {}
    for key, value in request.overrides.items():
        if key.partition(".")[0] != "machine":
            values = config.change(values, key, value)
    best: dict[str, Any] = {}
    for key, value in changes.items():
        best = config.change(best, key, value)
        for factor in experiment.grid.keys() & {key, key.partition(".")[2]}:
            best = config.change(best, f"grid.{factor}", [value])
    values = config.anchored(config.merge(values, best), Path.cwd())
    if request.search.listeners:
        values = config.change(values, "analysis.listeners", HELD_BACK)
    values = {"extends": request.search.experiment, "name": f"{experiment.name[:55]}-best"} | values
    # The extended file's own entry for the profile would otherwise win over the top level.
    entry = config.own_profile(request.search.experiment, request.profile)
    if contested := {key: own for key, own in values.items() if key in entry}:
        values["profiles"] = {request.profile: contested}
    yaml = YAML(pure=True)
    yaml.representer.ignore_aliases = lambda _: True
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"# {line}\n" for line in comment.splitlines())
        yaml.dump(values, file)
