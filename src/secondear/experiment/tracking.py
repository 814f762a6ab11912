"""Publish the store to MLflow: a parent run for an experiment, and a child for each model.

The store is the record, so publishing can always be done later, or again into an empty database.
"""

import json
import logging
import os
import re
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NoReturn, TypeAlias

from filelock import FileLock

from secondear.core.store import home
from secondear.experiment.curves import Point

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


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{_database()}"


def serve(port: int) -> NoReturn:
    """Become the MLflow UI, on loopback."""
    with turn():
        _create_database()
    database = f"sqlite:///{_database()}"
    options = ["--backend-store-uri", database, "--host", "127.0.0.1", "--port", str(port)]
    options += ["--default-artifact-root", _mlruns().as_uri(), "--no-serve-artifacts"]
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options, "--workers=1"])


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
        if local := not os.environ.get("MLFLOW_TRACKING_URI"):
            _create_database()
        self._client = _client(tracking_uri())
        if found := self._client.get_experiment_by_name(experiment):
            self._experiment = found.experiment_id
            if found.lifecycle_stage == "deleted":
                self._client.restore_experiment(self._experiment)
        else:
            self._experiment = self._client.create_experiment(
                experiment,
                (_mlruns() / experiment).as_uri() if local else None,
                # Without this, the UI opens on its pages for language models.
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
        page = self._client.search_runs([self._experiment], query)
        yield from page
        while page.token:
            page = self._client.search_runs([self._experiment], query, page_token=page.token)
            yield from page

    def open(self, key: str, heading: Heading, found: Found | None, parent: str = "") -> str:
        """Make a run, or complete one that a kill may have left half made. Gives its id."""
        from mlflow.entities import Dataset, DatasetInput, InputTag, Param

        if found is None:
            # With its key from the first, it is found again and never made twice.
            tags = {"mlflow.source.name": "secondear", **heading.tags, _KEY: key}
            tags |= {_PARENT: parent} if parent else {}
            tags = {name: text[:_LONGEST_PARAMETER] for name, text in tags.items()}
            made = self._client.create_run(
                self._experiment, _stamp(heading.began), tags, heading.name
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
        labels = [RunTag(name, text[:_LONGEST_PARAMETER]) for name, text in tags.items()]
        self._client.log_batch(run, metrics=metrics, tags=labels)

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
    return FileLock(_mlruns() / ".lock")


def flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _escaped(name: str) -> str:
    """MLflow refuses some IPA marks in names, so every other letter becomes `_u` and its code."""
    return re.sub(r"[^A-Za-z0-9_./ -]", lambda letter: f"_u{ord(letter[0]):04X}", name)


def _stamp(seconds: float | None) -> int:
    return int(1000 * (seconds or time.time()))


def _client(uri: str) -> Any:
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.CRITICAL)
    logging.getLogger("alembic").setLevel(logging.ERROR)
    return MlflowClient(uri)


def _create_database() -> None:
    """Under another name, since MLflow cannot open one whose making was cut short."""
    if not _database().exists():
        for abandoned in _mlruns().glob(".draft-*"):
            abandoned.unlink()
        draft = _mlruns() / f".draft-{uuid.uuid4().hex}"
        _client(f"sqlite:///{draft}")
        draft.rename(_database())


def _database() -> Path:
    return _mlruns() / "mlflow.db"


def _mlruns() -> Path:
    return home() / "mlruns"
