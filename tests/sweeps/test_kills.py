"""Commands that are killed, interrupted or run twice at once. `make kill-test` is the long form."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle

import pandas as pd
import pytest

from secondear.experiment import config
from secondear.experiment.machine import Machine
from secondear.experiment.run import run
from secondear.experiment.search import run as searching
from secondear.experiment.search import settings
from secondear.experiment.workers import Pool
from tests.sweeps.commands import published, sets, start, status_of, until
from tests.sweeps.toy import diary

KILLS = int(os.environ.get("SECONDEAR_KILLS", "2"))
CAE = "{kind: hasty, layers: 1, hidden: 16, embedding: 8, batch: 4, autoencoder_epochs: 30}"


def kill_and_restart(home, arguments, kills):
    """Kill at a random moment of the start-up, of learning, or of publishing."""
    chance, database = random.Random(kills), home / "mlruns/mlflow.db"
    # Moments are counted from signs of work, so that they are as telling on a slow machine.
    signs = {
        "start-up": lambda: time.monotonic() * 5,
        "learning": lambda: len(diary(home, "step")),
        "publishing": lambda: database.stat().st_mtime_ns,
    }
    for _, phase in zip(range(kills), cycle(["learning", "publishing", "learning", "start-up"])):
        sign = signs[phase]
        due = sign() + chance.randint(1, 14)
        command = start(*arguments)
        until(lambda: sign() >= due or not command.is_alive())  # noqa: B023
        time.sleep(chance.uniform(0, 0.4))
        # Either the command alone, whose workers must follow it, or the whole node.
        with suppress(ProcessLookupError):
            (os.killpg if chance.random() < 0.5 else os.kill)(command.pid, signal.SIGKILL)
        command.kill()
        assert status_of(command) == -signal.SIGKILL, (home / "log").read_text()
    assert status_of(start(*arguments)) == 0, (home / "log").read_text()


def repeats(home):
    """How many steps of learning were gone over again."""
    steps = Counter((event["model"], event["step"]) for event in diary(home, "step"))
    return sum(steps.values()) - len(steps)


def unbroken(monkeypatch, options):
    monkeypatch.setattr(Machine, "pool", lambda _: Pool())
    monkeypatch.setattr("tests.sweeps.toy.time.sleep", lambda _: None)
    return config.parse_overrides([option.removeprefix("--set=") for option in options], {})


@pytest.mark.parametrize("listener", ["toy", *["cae"] * (KILLS > 2)])
def test_a_killed_grid_ends_as_an_unbroken_one(files, move_home, monkeypatch, listener):
    kills, workers = (KILLS, 1 + (KILLS > 2)) if listener == "toy" else (KILLS // 6, 1)
    runs = kills * (1 + workers) if listener == "toy" else 2
    options = sets(seeds=runs // 2, machine__workers=workers)
    if listener == "toy":
        options += sets(grid__noise=[1, 2], listener__pause=0.15)
    else:
        options += sets(grid__learning_rate=[0.001, 0.01], listener=CAE)
    home = move_home("killed")
    kill_and_restart(home, ["run", files / "toy.yaml", *options, "--out", home / "out"], kills)
    assert repeats(home) <= 2 * kills * workers
    [parent], children = published("toy")
    assert len({child.info.run_name for child in children}) == len(children) == runs
    assert {run.info.status for run in (parent, *children)} == {"FINISHED"}
    assert len({frozenset(child.data.params) for child in children}) == 1
    assert all("development/average_precision" in child.data.metrics for child in children)

    whole = move_home("unbroken")
    if listener == "toy":
        run(
            config.load(files / "toy.yaml", overrides=unbroken(monkeypatch, options)), whole / "out"
        )
    else:  # In a worker too, which has one thread.
        assert status_of(start("run", files / "toy.yaml", *options, "--out", whole / "out")) == 0
    assert (home / "out/results.csv").read_bytes() == (whole / "out/results.csv").read_bytes()


def test_a_killed_search_ends_with_the_trials_of_an_unbroken_one(files, move_home, monkeypatch):
    total = 2 * KILLS
    options = sets(search__trials=total, listener__pause=0.15)
    home = move_home("killed")
    kill_and_restart(home, ["search", files / "tune.yaml", *options, "--out", home / "out"], KILLS)
    trials = pd.read_csv(home / "out/trials.csv")
    assert set(trials["state"]) <= {"complete", "pruned", "interrupted"}
    # A few kills can all fall between trials; twenty cannot.
    assert (trials["state"] == "interrupted").sum() >= KILLS // 10
    assert repeats(home) <= 8 * KILLS
    _, children = published("search-tune")
    assert sorted(int(child.data.params["trial"]) for child in children) == list(trials["trial"])
    statuses = Counter(child.info.status for child in children)
    assert statuses == Counter(FINISHED=total, KILLED=len(trials) - total)
    assert {path.name for path in (home / "out/figures").glob("*.png")} == {
        "history.png",
        "importance.png",
    }

    whole = move_home("unbroken")
    monkeypatch.setattr("secondear.experiment.search.outputs.draw", lambda *_: None)
    request = settings.load(files / "tune.yaml", overrides=unbroken(monkeypatch, options))
    searching.run(request, whole / "out")
    same = ["state", "average_precision", "listener.noise", "listener.frames"]
    ended = trials.query("state != 'interrupted'")[same].reset_index(drop=True)
    # A trial that is killed before its draw leaves blanks, which make whole numbers read as floats.
    expected = pd.read_csv(whole / "out/trials.csv")[same]
    pd.testing.assert_frame_equal(ended, expected, check_dtype=False)


def test_ctrl_c_stops_every_worker_and_two_commands_then_share_the_rest(files, home, capsys):
    from secondear.cli.run import status

    options = sets(grid__noise=[1, 2, 3, 4], listener__pause=0.2)
    arguments = ["run", files / "toy.yaml", *options, "--out", home / "out"]
    command = start(*arguments)
    [event, *_] = until(lambda: diary(home, "step"))
    status()
    assert "1 running, 0 failed" in capsys.readouterr().out
    os.killpg(command.pid, signal.SIGINT)
    assert status_of(command) == 130
    with pytest.raises(ProcessLookupError):
        os.kill(event["process"], 0)
    status()
    assert "0 running, 0 failed" in capsys.readouterr().out

    assert [status_of(command) for command in [start(*arguments), start(*arguments)]] == [0, 0]
    assert repeats(home) <= 1 and "Traceback" not in (home / "log").read_text()
    parents, children = published("toy")
    assert (len(parents), len(children)) == (1, 4)
    assert len(pd.read_csv(home / "out/results.csv")) == 4
