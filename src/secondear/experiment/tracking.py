"""Publish the store to MLflow: a parent run for an experiment, and a child for each model.

The store is the record, so publishing can always be done later, or again into an empty database.
"""

import json
import logging
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from filelock import FileLock

from secondear.core.store import home
from secondear.experiment.curves import Point

# MLflow reads these when it is imported. A server that is down must not hold up the work.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

_KEY = "secondear.key"
_LONGEST_PARAMETER = 6000


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{_mlruns() / 'mlflow.db'}"


def serve(port: int) -> NoReturn:
    """Become the MLflow UI, on loopback."""
    _mlruns().mkdir(parents=True, exist_ok=True)
    database = f"sqlite:///{_mlruns() / 'mlflow.db'}"
    options = ["--backend-store-uri", database, "--host", "127.0.0.1", "--port", str(port)]
    options += ["--default-artifact-root", _mlruns().as_uri(), "--no-serve-artifacts"]
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options, "--workers=1"])


@dataclass(frozen=True)
class Heading:
    """What is known of a run from its start. `key` finds it again."""

    key: str
    name: str
    parameters: dict[str, Any]
    tags: dict[str, str] = field(default_factory=dict)
    # The name, fingerprint and role of each corpus.
    datasets: list[tuple[str, str, str]] = field(default_factory=list)


class Tracker:
    """The MLflow runs of one experiment. Use it inside `turn()`."""

    def __init__(self, experiment: str) -> None:
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        logging.getLogger("alembic").setLevel(logging.ERROR)
        self._client = MlflowClient(tracking_uri())
        if found := self._client.get_experiment_by_name(experiment):
            self._experiment = found.experiment_id
            if found.lifecycle_stage == "deleted":
                self._client.restore_experiment(self._experiment)
        else:
            local = not os.environ.get("MLFLOW_TRACKING_URI")
            self._experiment = self._client.create_experiment(
                experiment,
                (_mlruns() / experiment).as_uri() if local else None,
                # Without this, the UI opens on its pages for language models.
                {"mlflow.experimentKind": "custom_model_development"},
            )

    def find(self, key: str) -> tuple[str, str] | None:
        """The id and status of the run with this key."""
        query = f"tags.`{_KEY}` = '{key}'"
        runs = self._client.search_runs([self._experiment], query, max_results=1)
        return (runs[0].info.run_id, runs[0].info.status) if runs else None

    def open(self, heading: Heading, parent: str | None = None, began: float | None = None) -> str:
        from mlflow.entities import Dataset, DatasetInput, InputTag, Param

        tags = {"mlflow.source.name": "secondear", **heading.tags}
        if parent:
            tags["mlflow.parentRunId"] = parent
        # With its key from the first, a run that a kill interrupts is found and not made twice.
        run = self._client.create_run(
            self._experiment, _stamp(began), {**tags, _KEY: heading.key}, heading.name
        ).info.run_id
        parameters = [
            Param(_escaped(name), str(value)[:_LONGEST_PARAMETER])
            for name, value in flatten(heading.parameters)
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
        return str(run)

    def log(self, run: str, points: list[Point]) -> None:
        """A point that is logged again, with the same time, is stored once."""
        from mlflow.entities import Metric

        metrics = [
            Metric(_escaped(name), value, _stamp(point.time), point.step)
            for point in points
            for name, value in point.metrics.items()
        ]
        self._client.log_batch(run, metrics=metrics)

    @contextmanager
    def artifacts(self, run: str) -> Iterator[Path]:
        """A folder to fill, with files or links to them."""
        with TemporaryDirectory() as folder:
            yield Path(folder)
            self._client.log_artifacts(run, folder)

    def note(self, run: str, text: str) -> None:
        self._client.set_tag(run, "mlflow.note.content", text[:_LONGEST_PARAMETER])

    def mark(self, run: str, status: str, ended: float | None = None) -> None:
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


def _mlruns() -> Path:
    return home() / "mlruns"
