"""A grid and a search on a real SLURM, which `make slurm-test` starts for them."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from tests.sweeps.commands import published, sets, start, status_of, until
from tests.sweeps.toy import diary

pytestmark = pytest.mark.skipif(
    not os.environ.get("SECONDEAR_TEST_SLURM"), reason="run it with `make slurm-test`"
)

CAE = "{kind: hasty, layers: 1, hidden: 16, embedding: 8, batch: 4, autoencoder_epochs: 60}"


def slurm(*command):
    return subprocess.check_output(command, text=True)


def jobs(states="PD,R,CG"):
    return slurm("squeue", "-h", "--array", f"--states={states}", "-o", "%i").split()


def restarts(job):
    return int(re.search(r"Restarts=(\d+)", slurm("scontrol", "show", "job", job))[1])


@pytest.fixture
def machine(files, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{files}{os.pathsep}{Path(__file__).parents[2]}")
    path = tmp_path / "machine.yaml"
    path.write_text("workers: 1\nslurm: {partition: shared, minutes: 30, memory_gb: 2}")
    yield ["--machine", path]
    slurm("scancel", "--partition=shared")


def test_a_grid_survives_pre_emption_and_the_death_of_its_command(files, move_home, machine):
    arguments = [
        "run",
        files / "toy.yaml",
        *sets(listener=CAE, seeds=2, listener__precision="fp32"),
    ]
    home = move_home("cluster")
    command = start(*arguments, *machine, "--out", home / "out")
    until(lambda: len(diary(home, "step")) > 10 or not command.is_alive(), 900)
    assert command.is_alive(), (home / "log").read_text()
    [job] = jobs("R")
    slurm("sbatch", "--partition=urgent", "--cpus-per-task=2", "--output=/dev/null", "--wrap=true")
    command.kill()
    status_of(command)
    assert status_of(start(*arguments, *machine, "--out", home / "out")) == 0

    assert restarts(job) == 1
    # One job for the features and one array for the runs, although there were two commands.
    assert len(list(home.glob(".secondear/slurm/*/"))) == 2
    assert len(list(home.glob(".secondear/features/*/"))) == 1
    steps = [(event["model"], event["step"]) for event in diary(home, "step")]
    assert len(steps) - len(set(steps)) <= 2, "It started again instead of resuming."
    assert {child.info.status for child in published("toy")[1]} == {"FINISHED"}

    here = move_home("laptop")
    assert status_of(start(*arguments, "--out", here / "out")) == 0
    assert (home / "out/results.csv").read_bytes() == (here / "out/results.csv").read_bytes()


def test_a_search_requeues_at_its_time_limit_and_ctrl_c_cancels_it(files, home, machine):
    options = sets(listener__pause=1, machine__workers=2)
    arguments = ["search", files / "tune.yaml", *options, *machine, "--out", home / "out"]
    command = start(*arguments, "--trials=2")
    until(lambda: len({event["model"] for event in diary(home, "step")}) == 2, 900)
    job = jobs("R")[-1]
    slurm("scancel", "--signal=USR2", job)  # As SLURM does shortly before the limit.
    assert status_of(command) == 0, (home / "log").read_text()
    assert restarts(job) == 1
    states = pd.read_csv(home / "out/trials.csv")["state"].value_counts().to_dict()
    assert states == {"complete": 2, "interrupted": 1}
    assert len(published("search-tune")[1]) == 3

    command = start(*arguments, "--trials=12")
    until(lambda: len(jobs()) == 10)
    os.kill(command.pid, signal.SIGINT)
    assert status_of(command) == 130
    until(lambda: not jobs(), 60)
