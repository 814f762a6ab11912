"""Machines, without GPUs or SLURM. `make slurm-test` uses the real daemons."""

import json
import os
import shlex
import subprocess
import sys
from types import SimpleNamespace

import pytest

from secondear.core.errors import UserError
from secondear.experiment import cluster, config, workers
from secondear.experiment.cluster import Cluster, Slurm
from secondear.experiment.machine import Machine
from secondear.listeners.cae import CaeListener

# Jobs stay in the queue until the test takes them out.
COMMANDS = {
    "sbatch": """name=$(sed -n 's/^#SBATCH --job-name=//p' "$1")
last=$(sed -n 's/^#SBATCH --array=0-\\([0-9]*\\).*/\\1/p' "$1")
cp "$1" $AT/script; echo $name >> $AT/submitted
for n in $([ -n "$last" ] && seq 0 $last || echo N/A); do echo $name $n >> $AT/queue; done
echo Submitted batch job 7""",
    "squeue": "echo other-work 3; echo secondear-elsewhere 0; cat $AT/queue",
    "scancel": 'echo "$@" >> $AT/cancelled',
    "srun": "",
    "nvidia-smi": "",
}


class Killed(BaseException):
    pass


@pytest.fixture
def at(tmp_path, monkeypatch):
    for name, text in COMMANDS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\nAT={shlex.quote(str(tmp_path))}\n{text}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "queue").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SECONDEAR_HOME", str(tmp_path))
    monkeypatch.setattr(cluster, "time", SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: 0))
    workers.visible_gpus.cache_clear()
    yield tmp_path
    workers.visible_gpus.cache_clear()


def leave(how, keys="ab", **settings):
    """Submit jobs, and end the command while they wait."""

    def watch():
        raise how

    with pytest.raises(how):
        Cluster(Slurm(**settings), 2).run(dict.fromkeys(keys, print), watch)


def arrays(at):
    folders = [at / ".secondear/slurm" / name for name in (at / "submitted").read_text().split()]
    return {folder: json.loads((folder / "keys.json").read_text()) for folder in folders}


def test_eight_gpus_go_to_workers_as_the_user_allows(at, monkeypatch):
    def seeing(count, visible, **settings):
        cuda = SimpleNamespace(device_count=lambda: count)
        monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        if visible is not None:
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        workers.visible_gpus.cache_clear()
        return Machine(**settings).pool().slots

    assert seeing(8, None) == list("01234567")
    assert seeing(8, None, per_gpu=2) == list("01234567") * 2
    assert seeing(3, "7, 2,GPU-f00") == ["7", "2", "GPU-f00"]
    assert seeing(8, None, device="cpu", workers=2) == seeing(0, "", workers=2) == ["", ""]
    with pytest.raises(UserError, match="no GPU"):
        seeing(0, "", device="cuda")


def test_a_cluster_pins_what_the_login_node_cannot_know():
    machine = Machine(**config.on_machine("slurm-gpu")["machine"])
    listener = machine.pinned(CaeListener())
    assert listener.learning_key(machine.resolved_device())["device"] == "cuda"
    assert listener.precision == "fp32"
    assert machine.pinned(CaeListener(precision="bf16")).precision == "bf16"
    assert Machine(**config.on_machine("slurm-cpu")["machine"]).resolved_device() == "cpu"
    assert (
        Machine(**config.on_machine("gpu-node")["machine"]).pinned(CaeListener()) == CaeListener()
    )


def test_values_stay_text_in_the_batch_script(at):
    odd = "a|b $(touch made) `touch made`; 'x' \"y\" --wrap=z"
    leave(Killed, constraint=odd, account=odd, reservation=odd)
    lines = [line for line in (at / "script").read_text().splitlines() if "touch" in line]
    assert [shlex.split(line) for line in lines] == [
        ["#SBATCH", f"--{name}={odd}"] for name in ("account", "constraint", "reservation")
    ]
    subprocess.run(["bash", "script"], cwd=at, check=True)
    assert not (at / "made").exists()
    (at / "own.yaml").write_text('slurm: {partition: "a\\ntouch made"}')
    with pytest.raises(UserError, match=r"own\.yaml: slurm\.partition: a line break"):
        config.on_machine(at / "own.yaml")


def test_a_second_command_adds_only_what_is_not_queued_and_ctrl_c_cancels_all(at):
    leave(Killed)
    leave(Killed)
    assert not (at / "cancelled").exists()
    leave(KeyboardInterrupt, "abc")
    assert list(arrays(at).values()) == [["a", "b"], ["c"]]
    cancelled = {line.partition("--name=")[2] for line in (at / "cancelled").read_text().split()}
    assert cancelled - {""} == {folder.name for folder in arrays(at)}


def test_jobs_go_in_arrays_of_bounded_size_and_each_end_is_told(at):
    def watch():
        for folder, keys in arrays(at).items():
            for number, key in enumerate(keys):
                jobs = {"a": int, "b": lambda: 1 / 0, "d": int}
                if key in jobs:
                    cluster._Task(jobs[key], at, folder / f"{number}.json")()
        (at / "queue").write_text("")

    leave(Killed, "c")
    failures = Cluster(Slurm(array_size=2), 2).run(dict.fromkeys("abcd", print), watch)
    # The earlier command's job left no word, and so is given one more chance.
    assert list(arrays(at).values()) == [["c"], ["a", "b"], ["c", "d"]]
    assert list(failures) == ["b", "c"]
    assert "ZeroDivisionError" in failures["b"].cause and "logs in" in failures["c"].cause


def test_a_refusal_is_passed_on(at):
    (at / "sbatch").write_text("#!/bin/sh\necho invalid partition >&2; exit 1")
    with pytest.raises(UserError, match=r"(?s)SLURM refused.*invalid partition"):
        Cluster(Slurm(partition="none"), 1).run({"a": print})
