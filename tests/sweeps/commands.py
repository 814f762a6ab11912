"""Real commands in processes of their own, which start quickly because they are forked."""

import multiprocessing
import os
import signal
import sys
import time
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "secondear.cli.main",
        "secondear.experiment.search.run",
        "matplotlib.backends.backend_svg",
        "mlflow.store.tracking.sqlalchemy_store",
    ]
)


def _main(arguments, environment, log):
    from secondear.cli.main import main

    os.setsid()
    # As in a terminal. Tests run as a background job would pass on that it ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.clear()
    os.environ.update(environment)
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    sys.argv = ["secondear", *arguments]
    main()


def start(*arguments):
    """Its output is added to `log` under SECONDEAR_HOME."""
    log = Path(os.environ["SECONDEAR_HOME"]) / "log"
    process = _FORKS.Process(target=_main, args=([*map(str, arguments)], dict(os.environ), log))
    process.start()
    return process


def status_of(process):
    process.join(900)
    if process.exitcode is None:
        process.kill()
    return process.exitcode


def sets(**settings):
    """--set options; a double underscore stands for a dot."""
    return [f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()]


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return found


def published(experiment):
    """The parent runs and the children that MLflow has."""
    from mlflow import MlflowClient

    from secondear.experiment.tracking import tracking_uri

    client = MlflowClient(tracking_uri())
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    return [run for run in runs if run not in children], children
