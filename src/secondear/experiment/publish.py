"""What an experiment and each of its runs show in MLflow, kept up to date while they work."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from secondear.core.keys import key_of
from secondear.core.tables import write_table
from secondear.experiment import tracking
from secondear.experiment.board import Entry
from secondear.experiment.curves import Point, read_curves
from secondear.experiment.plan import Plan, Run
from secondear.experiment.provenance import provenance
from secondear.experiment.results import scores
from secondear.experiment.steps import MODEL
from secondear.experiment.tracking import Heading, Tracker
from secondear.experiment.trained import CARD

_STATUS = {"running": "RUNNING", "done": "FINISHED", "failed": "FAILED"}
# Columns that would tell a reader nothing, or where the corpus lies.
_PRIVATE = ["audio", "digest"]


@dataclass
class _Child:
    id: str
    status: str
    points: int = 0


@dataclass
class Publisher:
    """If MLflow fails, the work goes on: `warn` is told once, and the next command publishes."""

    plan: Plan
    warn: Callable[[str], None]
    broken: bool = False
    _children: dict[str, _Child] = field(default_factory=dict)

    def update(self, entries: list[Entry]) -> None:
        if self.broken:
            return
        with self._guard():
            for run, entry in zip(self.plan.runs, entries, strict=True):
                if entry.state != "waiting":
                    self._update(run, entry)

    def close(self, files: list[Path], out: Path, status: str) -> None:
        """Give the parent run the report, and end it and any child that is still open."""
        if self.broken:
            return
        with self._guard():
            for child in self._children.values():
                if child.status == "RUNNING":
                    self._tracker.mark(child.id, "KILLED")
            with self._tracker.artifacts(self._parent) as folder:
                for path in files:
                    _link(path, folder / path.relative_to(out))
            self._tracker.mark(self._parent, status)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            with tracking.turn():
                yield
        except Exception as error:  # MLflow passes on those of its database and HTTP libraries.
            self.broken = True
            self.warn(
                f"MLflow could not be updated ({str(error)[:200]}). Nothing is lost: run the same "
                "command again later to publish."
            )

    @cached_property
    def _tracker(self) -> Tracker:
        return Tracker(self.plan.experiment.name)

    @cached_property
    def _key(self) -> str:
        return self.plan.key

    @cached_property
    def _parent(self) -> str:
        if found := self._tracker.find(self._key):
            return found[0]
        experiment = self.plan.experiment
        settings = experiment.model_dump(mode="json", exclude={"analysis", "description"})
        speech = "synthetic speech" if self.plan.speech.synthetic else "natural speech"
        name = f"{experiment.name} · {speech}"
        run = self._tracker.open(self._heading(self._key, name, settings, self.plan.speech.corpora))
        self._tracker.note(run, f"{experiment.title}\n\n{experiment.description}")
        return run

    def _heading(self, key: str, name: str, settings: dict, corpora: Container[str]) -> Heading:
        speech = self.plan.speech
        datasets = [
            (part.corpus, speech.corpora[part.corpus].fingerprint, part.role)
            for part in speech.parts
            if part.corpus in corpora
        ]
        tags = {**provenance(), **{f"corpus.{n}": ": ".join(d[:2]) for n, d in enumerate(datasets)}}
        if commit := tags.get("git commit"):
            tags["mlflow.source.git.commit"] = commit.removesuffix("-dirty")
        unique = list({dataset[0]: dataset for dataset in reversed(datasets)}.values())
        return Heading(key, name, {**settings, "synthetic": speech.synthetic}, tags, unique)

    def _child(self, run: Run) -> _Child:
        key = key_of(self._key, run.name)
        parent = self._parent
        if found := self._tracker.find(key):
            return _Child(*found)
        settings = run.settings.model_dump(mode="json", include={"exposure", "pairs", "tasks"})
        settings = settings if run.upbringing else {"tasks": settings["tasks"]}
        listener = dict(tracking.flatten(run.learner.listener.model_dump(mode="json"), "listener."))
        ears = [run.learner.ears, *(scoring.ears for scoring in run.scorings)]
        heading = self._heading(
            key,
            f"{self.plan.experiment.name} · {run.name}",
            {**run.labels, **listener, **settings, "device": run.learner.device},
            {corpus for each in ears for corpus in each.banks},
        )
        heading.tags["model key"] = run.card.key
        began = (run.learner.train.record or {}).get("began")
        return _Child(self._tracker.open(heading, parent, began), "RUNNING")

    def _update(self, run: Run, entry: Entry) -> None:
        if run.name not in self._children:
            self._children[run.name] = self._child(run)
        child, status = self._children[run.name], _STATUS[entry.state]
        if child.status == "FINISHED" or child.status == status == "FAILED":
            return
        points = read_curves(run.learner.train)
        self._tracker.log(child.id, points[child.points :])
        child.points = len(points)
        ended = None
        if entry.state == "done":
            ended = (run.learner.train.record or {}).get("began", 0) + (entry.seconds or 0)
            self._tracker.log(child.id, _score_points(run, ended))
            with self._tracker.artifacts(child.id) as folder:
                _lay_out(run, folder)
        elif entry.state == "failed":
            self._tracker.note(child.id, entry.cause)
        if child.status != status:
            self._tracker.mark(child.id, status, ended)
            child.status = status


def _score_points(run: Run, time: float) -> list[Point]:
    """Each score's mean over test samples. A session is a step; other factors join the name."""
    table = scores(run).drop(columns=[*run.labels, "test_sample", "n"])
    factors = [name for name in table if name not in ("task", "metric", "value", "session")]
    by = [name for name in table if name != "value"]
    points = []
    for row in table.groupby(by, dropna=False)["value"].mean().reset_index().to_dict("records"):
        levels = [f"{name} {row[name]}" for name in factors if pd.notna(row[name])]
        name = "/".join([row["task"], row["metric"], *levels])
        session = row.get("session")
        points.append(
            Point(int(session) if pd.notna(session) else 0, {name: row["value"]}, 1, time)
        )
    return points


def _lay_out(run: Run, folder: Path) -> None:
    """The checkpoint, then for each task its last percepts, their tokens, and every response."""
    train = run.learner.train.folder
    _link(run.card.folder / CARD, folder / "checkpoint" / CARD)
    for path in (train / MODEL).rglob("*"):
        _link(path, folder / "checkpoint" / path.relative_to(train))
    for scoring in run.scorings:
        own = folder / "tasks" / scoring.task / scoring.sample.replace("/", "-")
        last = scoring.sittings[-1]
        for path in (scoring.percepts.folder / last.name).iterdir():
            _link(path, own / path.name)
        _link(scoring.responses.folder / "trials.parquet", own / "responses.parquet")
        write_table(last.load().tokens.drop(columns=_PRIVATE, errors="ignore"), own / "tokens.csv")


def _link(source: Path, target: Path) -> None:
    if source.is_file():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.symlink_to(source.resolve())
