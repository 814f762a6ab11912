"""What an experiment and each of its runs show in MLflow."""

import io
from collections.abc import Callable, Container, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from secondear.core.tables import write_table
from secondear.experiment.board import Board
from secondear.experiment.curves import Point, read_curves
from secondear.experiment.plan import Plan, Run
from secondear.experiment.provenance import provenance
from secondear.experiment.publish import Child, Publisher, link
from secondear.experiment.results import scores
from secondear.experiment.speech import Speech
from secondear.experiment.steps import MODEL, Sitting
from secondear.experiment.tracking import NOTE, Heading, Status, flatten
from secondear.experiment.trained import CARD

_STATUS: dict[str, Status] = {"running": "RUNNING", "done": "FINISHED", "failed": "FAILED"}
# Columns that would tell a reader nothing, or where the corpus lies.
_PRIVATE = ["audio", "digest"]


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
                    {NOTE: entry.cause},
                    entry.ended,
                    partial(_lay_out, run, tokens),
                )

    experiment = plan.experiment
    settings = experiment.model_dump(mode="json", exclude={"analysis", "description"})
    note = f"{experiment.title}\n\n{experiment.description}"
    parent = parent_heading(plan.speech, experiment.name, settings, note)
    return Publisher(experiment.name, plan.key, parent, children)


def parent_heading(speech: Speech, name: str, settings: dict[str, Any], note: str) -> Heading:
    name += " · synthetic speech" if speech.synthetic else " · natural speech"
    return heading(speech, name, settings, speech.corpora, {NOTE: note})


def heading(
    speech: Speech,
    name: str,
    settings: dict[str, Any],
    corpora: Container[str],
    tags: dict[str, str],
    began: float | None = None,
) -> Heading:
    """With the versions of the software, and the fingerprints of `corpora`."""
    datasets: list[tuple[str, str, str]] = [
        (part.corpus, speech.corpora[part.corpus].fingerprint, part.role)
        for part in speech.parts
        if part.corpus in corpora
    ]
    tags = tags | provenance() | {f"corpus.{n}": ": ".join(d[:2]) for n, d in enumerate(datasets)}
    if commit := tags.get("git commit"):
        tags["mlflow.source.git.commit"] = commit.removesuffix("-dirty")
    unique = list({dataset[0]: dataset for dataset in reversed(datasets)}.values())
    return Heading(name, {**settings, "synthetic": speech.synthetic}, tags, unique, began)


def _run_heading(plan: Plan, run: Run) -> Heading:
    settings = run.settings.model_dump(mode="json", include={"exposure", "pairs", "tasks"})
    settings = settings if run.upbringing else {"tasks": settings["tasks"]}
    listener = dict(flatten(run.learner.listener.model_dump(mode="json"), "listener."))
    ears = [run.learner.ears, *(scoring.ears for scoring in run.scorings)]
    return heading(
        plan.speech,
        f"{plan.experiment.name} · {run.name}",
        {**run.labels, **listener, **settings, "device": run.learner.device},
        {corpus for each in ears for corpus in each.banks},
        {"model key": run.card.key},
        (run.learner.train.record or {}).get("began"),
    )


def _points(run: Run, ended: float | None) -> list[Point]:
    return read_curves(run.learner.train) + (_score_points(run, ended) if ended else [])


def _score_points(run: Run, time: float) -> list[Point]:
    """Each score's mean over test samples. A session is a step; other factors join the name."""
    values: dict[tuple[str, int], list[float]] = {}
    unnamed = {*run.labels, "test_sample", "n", "task", "metric", "value", "session"}
    for row in scores(run).to_dict("records"):
        levels = [
            f"{k} {level}" for k, level in row.items() if k not in unnamed and pd.notna(level)
        ]
        step = int(row["session"]) if pd.notna(row.get("session")) else 0
        if pd.notna(row["value"]):
            name = "/".join([row["task"], row["metric"], *levels])
            values.setdefault((name, step), []).append(row["value"])
    return [Point(step, {name: sum(v) / len(v)}, 1, time) for (name, step), v in values.items()]


def _lay_out(run: Run, tokens: Callable[[Sitting], bytes], folder: Path) -> None:
    """The checkpoint, then for each task its last percepts, their tokens, and every response."""
    train = run.learner.train.folder
    link(run.card.folder / CARD, folder / "checkpoint" / CARD)
    for path in (train / MODEL).rglob("*"):
        link(path, folder / "checkpoint" / path.relative_to(train))
    for scoring in run.scorings:
        own = folder / "tasks" / scoring.task / scoring.sample.replace("/", "-")
        last = scoring.sittings[-1]
        for path in (scoring.percepts.folder / last.name).iterdir():
            link(path, own / path.name)
        link(scoring.responses.folder / "trials.parquet", own / "responses.parquet")
        (own / "tokens.csv").write_bytes(tokens(last))


def _tokens_csv(sitting: Sitting) -> bytes:
    text = io.StringIO()
    write_table(sitting.load().tokens.drop(columns=_PRIVATE, errors="ignore"), text)
    return text.getvalue().encode("utf-8-sig")
