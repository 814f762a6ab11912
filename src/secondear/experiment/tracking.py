"""Publish the store to MLflow: a parent run for an experiment, and a child for each model.

The store is the record, so publishing can always be done later, or again into an empty database.
"""

import json
import logging
import os
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple, TypeAlias

from filelock import FileLock

from secondear.core.store import home
from secondear.experiment.curves import Point
from secondear.experiment.views import (
    CONDITION,
    OUR_VIEW,
    PARENT_CONDITION,
    VIEW_TAG,
    View,
    saved_view,
)

# MLflow reads these when it is imported. A server that is down must not hold up the work.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

Status: TypeAlias = Literal["RUNNING", "FINISHED", "FAILED", "KILLED"]

NOTE = "mlflow.note.content"
_KEY = "secondear.key"
_PARENT = "mlflow.parentRunId"
# For more runs than this, one search for all of a parent's children is the quicker way.
_FEW = 20
_LONGEST_PARAMETER = 6000
_LONGEST_TAG = 8000


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{_database()}"


def is_local() -> bool:
    return not os.environ.get("MLFLOW_TRACKING_URI")


class Parent(NamedTuple):
    name: str
    experiment: str
    id: str
    view: str


def parents() -> list[Parent]:
    """Every parent run that has its view, ending with the one that was published last."""
    client, found = _connect(), []
    for experiment in client.search_experiments():
        query = f"tags.{CONDITION} = '{PARENT_CONDITION}'"
        for run in client.search_runs([experiment.experiment_id], query):
            info = run.info
            if view := experiment.tags.get(VIEW_TAG + OUR_VIEW + info.run_id):
                parent = Parent(info.run_name, info.experiment_id, info.run_id, view)
                found.append((info.end_time or info.start_time, parent))
    return [parent for _, parent in sorted(found)]


def web_app() -> tuple[Any, Path]:
    """MLflow's server, and the page of its UI. Only for a process that `mlflow server` starts."""
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app

    return app, Path(pages.static_folder) / "index.html"


@dataclass(frozen=True)
class Heading:
    """What is known of a run from its start."""

    name: str
    parameters: dict[str, Any]
    tags: dict[str, str] = field(default_factory=dict)
    # The name, fingerprint and role of each corpus.
    datasets: list[tuple[str, str, str]] = field(default_factory=list)
    began: float | None = None


@dataclass(frozen=True)
class Found:
    """A run that MLflow has, with the names of its parameters."""

    id: str
    status: str
    parameters: frozenset[str] = frozenset()


class Tracker:
    """The MLflow runs of one experiment. Use it inside `turn()`."""

    def __init__(self, experiment: str) -> None:
        self._client = _connect()
        if found := self._client.get_experiment_by_name(experiment):
            self.experiment = found.experiment_id
            if found.lifecycle_stage == "deleted":
                self._client.restore_experiment(self.experiment)
        else:
            self.experiment = self._client.create_experiment(
                experiment,
                (mlruns() / experiment).as_uri() if is_local() else None,
                {"mlflow.experimentKind": "custom_model_development"},
            )

    def find(self, keys: Sequence[str], parent: str | None = None) -> dict[str, Found]:
        """The runs that have these keys."""
        many = parent and len(keys) > _FEW
        queries = [(_PARENT, parent)] if many else [(_KEY, key) for key in keys]
        return {
            run.data.tags.get(_KEY): Found(
                run.info.run_id, run.info.status, frozenset(run.data.params)
            )
            for tag, value in queries
            for run in self._search(f"tags.`{tag}` = '{value}'")
        }

    def _search(self, query: str) -> Iterator[Any]:
        page = self._client.search_runs([self.experiment], query)
        yield from page
        while page.token:
            page = self._client.search_runs([self.experiment], query, page_token=page.token)
            yield from page

    def open(self, key: str, heading: Heading, found: Found | None, parent: str = "") -> str:
        """Make a run, or complete one that a kill may have left half made. Gives its id."""
        from mlflow.entities import Dataset, DatasetInput, InputTag, Param

        if found is None:
            # With its key from the first, it is found again and never made twice.
            tags = {"mlflow.source.name": "secondear", **heading.tags, _KEY: key}
            tags |= {_PARENT: parent} if parent else {}
            tags = {name: text[:_LONGEST_TAG] for name, text in tags.items()}
            made = self._client.create_run(
                self.experiment, _stamp(heading.began), tags, heading.name
            )
            found = Found(made.info.run_id, made.info.status)
        run = found.id
        parameters = [
            Param(_escaped(name), str(value)[:_LONGEST_PARAMETER])
            for name, value in flatten(heading.parameters)
            if _escaped(name) not in found.parameters
        ]
        self._client.log_batch(run, params=parameters)
        datasets = [
            DatasetInput(
                Dataset(name, digest, "local", json.dumps({"uri": name})),
                [InputTag("mlflow.data.context", role)],
            )
            for name, digest, role in heading.datasets
        ]
        self._client.log_inputs(run, datasets)
        return run

    def log(self, run: str, points: list[Point], tags: dict[str, str]) -> None:
        """A point that is logged again, with the same time, is stored once."""
        from mlflow.entities import Metric, RunTag

        metrics = [
            Metric(_escaped(name), value, _stamp(point.time), point.step)
            for point in points
            for name, value in point.metrics.items()
        ]
        labels = [RunTag(name, text[:_LONGEST_TAG]) for name, text in tags.items()]
        self._client.log_batch(run, metrics=metrics, tags=labels)

    def save_view(self, parent: str, key: str, view: View) -> None:
        """Add the table of a parent's children to the experiment's saved views."""
        info = self._client.get_run(parent).info
        scores = {_escaped(name): stepped for name, stepped in view.scores.items()}
        view = replace(view, parameters=[*map(_escaped, view.parameters)], scores=scores)
        saved = saved_view(view, info.run_name, key, info.start_time)
        self._client.set_experiment_tag(self.experiment, VIEW_TAG + OUR_VIEW + parent, saved)

    @contextmanager
    def artifacts(self, run: str) -> Iterator[Path]:
        """A folder to fill, with files or links to them."""
        with TemporaryDirectory() as folder:
            yield Path(folder)
            self._client.log_artifacts(run, folder)

    def mark(self, run: str, status: Status, ended: float | None = None) -> None:
        if status == "RUNNING":
            self._client.update_run(run, status)
        else:
            self._client.set_terminated(run, status, _stamp(ended))


def turn() -> FileLock:
    """One process writes at a time, so that two commands make no run twice."""
    return FileLock(mlruns() / ".lock")


def flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _escaped(name: str) -> str:
    """MLflow refuses some IPA marks in names, so each sign but these becomes `_u` and its code."""
    return spelt_out(r"[^\w./ -]", name)


def spelt_out(signs: str, text: str) -> str:
    return re.sub(signs, lambda sign: f"_u{ord(sign[0]):04X}", text)


def _stamp(seconds: float | None) -> int:
    return int(1000 * (seconds or time.time()))


def _connect() -> Any:
    if is_local():
        _create_database()
    return _client(tracking_uri())


def _client(uri: str) -> Any:
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.CRITICAL)
    logging.getLogger("alembic").setLevel(logging.ERROR)
    return MlflowClient(uri)


def _create_database() -> None:
    """Under another name, since MLflow cannot open one whose making was cut short."""
    if not _database().exists():
        for abandoned in mlruns().glob(".draft-*"):
            abandoned.unlink()
        draft = mlruns() / f".draft-{uuid.uuid4().hex}"
        _client(f"sqlite:///{draft}")
        draft.rename(_database())


def _database() -> Path:
    return mlruns() / "mlflow.db"


def mlruns() -> Path:
    return home() / "mlruns"
