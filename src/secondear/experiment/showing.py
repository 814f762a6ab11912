"""What an experiment and each of its runs show in MLflow."""

import io
from collections import Counter
from collections.abc import Callable, Container, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from secondear.analysis.scores import TIMES, level_text
from secondear.core.tables import write_table
from secondear.experiment.board import Board
from secondear.experiment.curves import Point, read_curves
from secondear.experiment.plan import Plan, Run
from secondear.experiment.provenance import provenance
from secondear.experiment.publish import Child, Publisher, link
from secondear.experiment.results import scores
from secondear.experiment.schema import ROLES
from secondear.experiment.speech import Speech
from secondear.experiment.steps import MODEL, Sitting
from secondear.experiment.tracking import NOTE, Heading, Status, flatten, spelt_out
from secondear.experiment.trained import CARD
from secondear.experiment.views import CONDITION, LOADED_RUNS, View, plain_note

_STATUS: dict[str, Status] = {"running": "RUNNING", "done": "FINISHED", "failed": "FAILED"}
# Columns that would tell a reader nothing, or where the corpus lies.
_PRIVATE = ["audio", "digest"]
SYNTHETIC = "The speech is synthetic: this is a demonstration, not a replication."


def publisher_of(plan: Plan, board: Board) -> Publisher:
    tokens = cache(_tokens_csv)  # Every run answers the same trials.

    def children() -> Iterator[Child]:
        for run, entry in zip(plan.runs, board.entries, strict=True):
            if entry.state != "waiting":
                yield Child(
                    run.name,
                    _STATUS[entry.state],
                    partial(_run_heading, plan, run),
                    partial(_points, run, entry.ended),
                    {NOTE: plain_note(entry.cause)},
                    entry.ended,
                    partial(_lay_out, run, tokens),
                )

    @cache
    def score_names(number: int) -> dict[str, bool]:
        points = _score_points(plan.runs[number], 0)
        steps = Counter(name for point in points for name in point.metrics)
        return {name: count > 1 for name, count in steps.items()}

    def view() -> View:
        done = (n for n, entry in enumerate(board.entries) if entry.state == "done")
        names = next(map(score_names, done), {})
        # Means over some of a condition's runs would mislead.
        grouped = plan.runs if len(plan.runs) < LOADED_RUNS else []
        conditions = list(dict.fromkeys(_condition(plan, run) for run in grouped))
        lowest_first = any(name.split("/")[1].endswith("error") for name in [*names][:1])
        return View([*plan.factors] or ["listener"], names, lowest_first, conditions)

    experiment = plan.experiment
    settings = experiment.model_dump(mode="json", exclude={"analysis", "description"})
    parent = parent_heading(plan.speech, f"{experiment.name} · {len(plan.runs)} runs", settings)
    title = experiment.title or experiment.name
    about = title, experiment.description, SYNTHETIC * plan.speech.synthetic
    return Publisher(experiment.name, plan.key, parent, children, view, about)


def parent_heading(speech: Speech, name: str, settings: dict[str, Any]) -> Heading:
    name += " · synthetic speech" if speech.synthetic else " · natural speech"
    return heading(speech, name, settings, speech.corpora, {})


def heading(
    speech: Speech,
    name: str,
    settings: dict[str, Any],
    corpora: Container[str],
    tags: dict[str, str],
    began: float | None = None,
) -> Heading:
    """With the versions of the software, and the fingerprints of `corpora`."""
    roles: dict[str, dict[str, None]] = {}
    for part in sorted(speech.parts, key=lambda part: ROLES.index(part.role)):
        if part.corpus in corpora:
            roles.setdefault(part.corpus, {})[part.role] = None
    datasets = [(own, speech.corpora[own].fingerprint, ", ".join(roles[own])) for own in roles]
    tags = tags | provenance()
    if commit := tags.get("git commit"):
        tags["mlflow.source.git.commit"] = commit.removesuffix("-dirty")
    return Heading(name, {**settings, "synthetic": speech.synthetic}, tags, datasets, began)


def _run_heading(plan: Plan, run: Run) -> Heading:
    settings = run.settings.model_dump(mode="json", include={"exposure", "tasks"})
    settings["pairs"] = run.settings.pairs_heard.model_dump(mode="json")
    settings = settings if run.upbringings else {"tasks": settings["tasks"]}
    settings["listener"] = run.learner.listener.model_dump(mode="json")
    ears = [run.learner.ears, *(scoring.ears for scoring in run.scorings)]
    return heading(
        plan.speech,
        f"{plan.experiment.name} · {run.name}",
        # Factors come first, and no setting of the same name hides one.
        {**run.labels, **dict(flatten(settings)), "device": run.learner.device, **run.labels},
        {corpus for each in ears for corpus in each.banks},
        {"model key": run.card.key, CONDITION: _condition(plan, run)},
        (run.learner.train.record or {}).get("began"),
    )


def _condition(plan: Plan, run: Run) -> str:
    levels = {factor: str(run.labels[factor]) for factor in plan.factors if factor in run.labels}
    if "ratio" in levels:
        levels["ratio"] += f" {':'.join(plan.experiment.languages)}"
    return " · ".join(levels.values()) or str(run.labels["listener"])


def _points(run: Run, ended: float | None) -> list[Point]:
    return read_curves(run.learner.train) + (_score_points(run, ended) if ended else [])


def _score_points(run: Run, time: float) -> list[Point]:
    """Each score's mean over test samples. Factors other than its step join its name."""
    values: dict[tuple[str, int], list[float]] = {}
    unnamed = {*run.labels, "test_sample", "n", "task", "metric", "value"}
    for row in scores(run).to_dict("records"):
        own = {k: level for k, level in row.items() if k not in unnamed and level_text(level)}
        step = next((int(own.pop(name)) for name in TIMES if name in own), 0)
        if pd.notna(row["value"]):
            name = "/".join([row["task"], row["metric"], *_parts(own)])
            values.setdefault((name, step), []).append(row["value"])
    return [Point(step, {name: sum(v) / len(v)}, 1, time) for (name, step), v in values.items()]


def _parts(levels: dict[str, Any]) -> list[str]:
    return [_part(f"{factor} {level_text(level)}") for factor, level in levels.items()]


def _part(text: str) -> str:
    """One part of a path. MLflow takes a backslash for a slash, and decodes what follows a %."""
    return spelt_out(r"[/\\%#?\x00-\x1f]", text)


def _lay_out(run: Run, tokens: Callable[[Sitting], bytes], folder: Path) -> None:
    """The checkpoint, then for each task its last percepts, their tokens, and every response."""
    train = run.learner.train.folder
    link(run.card.folder / CARD, folder / "checkpoint" / CARD)
    for path in (train / MODEL).rglob("*"):
        link(path, folder / "checkpoint" / path.relative_to(train))
    for scoring in run.scorings:
        own = folder.joinpath("tasks", scoring.task, _part(scoring.sample), *_parts(scoring.labels))
        last = scoring.sittings[-1]
        for path in (scoring.percepts.folder / last.name).iterdir():
            link(path, own / path.name)
        link(scoring.responses.folder / "trials.parquet", own / "responses.parquet")
        (own / "tokens.csv").write_bytes(tokens(last))


def _tokens_csv(sitting: Sitting) -> bytes:
    text = io.StringIO()
    tokens = sitting.load().tokens.drop(columns=_PRIVATE, errors="ignore")
    write_table(tokens[list(dict.fromkeys(["label", "pronunciation", "speaker", *tokens]))], text)
    return text.getvalue().encode("utf-8-sig")
