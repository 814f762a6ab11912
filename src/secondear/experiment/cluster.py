"""A pool of SLURM job arrays, submitted through submitit.

.secondear/slurm/<array>/keys.json     the key of each task's job, written before it is submitted
.secondear/slurm/<array>/<task>.json   how the job ended; beside it, its batch script and log

The array's folder is also its name in the queue. So any command can tell from `squeue` alone which
of its jobs are there already, however the command that submitted them ended.
"""

import json
import os
import re
import subprocess
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from shutil import which
from typing import Annotated, Any, Literal

from filelock import FileLock
from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from secondear.core.errors import UserError
from secondear.core.settings import Settings
from secondear.core.store import home, store_root, write_atomically
from secondear.experiment.progress import say
from secondear.experiment.workers import ONE_THREAD, Failure, Job, Jobs, Pool, attempt

# How long the controller may stay silent, as when it restarts, before the command gives up.
PATIENCE_SECONDS = 600


def _one_line(text: str) -> str:
    """submitit quotes a value on an #SBATCH line, but a line break would end that comment."""
    if not text.isprintable():
        raise ValueError("a line break or control character cannot go into a batch script")
    return text


Text = Annotated[
    str, Field(min_length=1, max_length=1000, coerce_numbers_to_str=True), AfterValidator(_one_line)
]


class Slurm(Settings):
    """What each job asks for. The text settings are those of sbatch."""

    partition: Text | None = None
    account: Text | None = None
    qos: Text | None = None
    constraint: Text | None = None
    exclude: Text | None = None
    reservation: Text | None = None
    gres: Text | None = None
    # Where features and synthetic speech are computed, without `gres` or `constraint`.
    cpu_partition: Text | None = None
    memory_gb: PositiveFloat = 8
    # A job that reaches its time limit goes back into the queue, up to `requeues` times.
    minutes: int = Field(240, ge=5, le=525_600)
    requeues: int = Field(20, ge=0)
    # The most tasks in one array. Further jobs follow when the queue has room for them.
    array_size: PositiveInt = 1000
    # What a listener's `precision: auto` stands for.
    precision: Literal["fp32", "bf16"] = "fp32"

    @property
    def has_gpu(self) -> bool:
        return any(part.startswith("gpu") for part in (self.gres or "").split(","))

    def parameters(self) -> dict[str, Any]:
        """For submitit."""
        named = self.model_dump(include={"partition", "account", "qos", "constraint", "exclude"})
        more = {"reservation": self.reservation} if self.reservation else {}
        return named | {
            "gres": self.gres,
            "time": self.minutes,
            "mem": f"{round(1024 * self.memory_gb)}M",
            "cpus_per_task": 1,
            "ntasks_per_node": 1,
            "wckey": None,
            "stderr_to_stdout": True,
            "additional_parameters": {"requeue": True, "export": "ALL", **more},
            "setup": [f"export {name}={value}" for name, value in ONE_THREAD.items()],
        }


@dataclass(frozen=True)
class _Task:
    """A job, as its node runs it."""

    job: Job
    home: Path
    outcome: Path

    def __call__(self) -> None:
        os.environ["SECONDEAR_HOME"] = str(self.home)
        failure = attempt(self.job)
        write_atomically(self.outcome, json.dumps(failure and asdict(failure)))

    def checkpoint(self) -> object:
        """Have submitit requeue the job as it is: its steps resume from their own folders."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


class Cluster(Pool):
    def __init__(self, settings: Slurm, size: int) -> None:
        if not (which("sbatch") and which("srun")):
            raise UserError("The machine has `slurm` settings, but sbatch is not on the PATH.")
        self.settings, self.size, self.folder = settings, size, store_root() / "slurm"
        if re.search(r"[%\\'\"]", str(self.folder)) or not str(self.folder).isprintable():
            raise UserError(
                f"SLURM cannot write logs under {str(home())!r}. Set SECONDEAR_HOME to a path "
                "without quotes, backslashes or %."
            )

    def without_gpus(self) -> Pool:
        if not self.settings.cpu_partition:
            return self
        plain = {"partition": self.settings.cpu_partition, "gres": None, "constraint": None}
        return Cluster(self.settings.model_copy(update=plain), self.size)

    def run(
        self,
        jobs: Jobs,
        watch: Callable[[], None] = lambda: None,
        taken: Callable[[str], bool] = lambda _: False,
    ) -> dict[str, Failure]:
        left = dict(jobs)
        # Where each job that has been seen in the queue writes its outcome.
        outcomes: dict[str, Path] = {}
        own: set[Path] = set()
        failures: dict[str, Failure] = {}
        began = time.monotonic()
        try:
            while left:
                with FileLock(self.folder / "queue.lock"):
                    queued = {key: path for key, path in self._queued().items() if key in left}
                    if queued and not outcomes:
                        say(f"{len(queued)} job(s) of an earlier command are still in the queue")
                    for key in (outcomes.keys() & left.keys()) - queued.keys():
                        # Another command's job may just have been cancelled: it is sent again.
                        if outcomes[key].exists() or outcomes[key].parent in own:
                            del left[key]
                            if failure := _outcome(outcomes[key]):
                                failures[key] = failure
                    outcomes |= queued
                    fresh = [key for key in left if key not in queued][: self.settings.array_size]
                    if fresh and len(queued) + len(fresh) <= self.settings.array_size:
                        array = self.folder / f"secondear-{uuid.uuid4().hex[:12]}"
                        own.add(array)
                        outcomes |= {key: array / f"{n}.json" for n, key in enumerate(fresh)}
                        self._submit(array, {key: left[key] for key in fresh})
                # The controller is shared, so the longer the wait, the less often it is asked.
                for _ in range(min(30, 2 + int(time.monotonic() - began) // 20) if left else 0):
                    time.sleep(1)
                    watch()
        except KeyboardInterrupt:
            for array in {outcomes[key].parent for key in left if key in outcomes}:
                subprocess.run(["scancel", f"--user={os.getuid()}", f"--name={array.name}"])
            raise
        for kind in store_root().glob("*/"):  # Opening a folder makes NFS look at it afresh.
            os.scandir(kind).close()
        return {key: failures[key] for key in jobs if key in failures}

    def _submit(self, array: Path, jobs: Jobs) -> None:
        import submitit
        from submitit.core.utils import FailedJobError, FailedSubmissionError

        write_atomically(array / "keys.json", json.dumps(list(jobs)))
        executor = submitit.SlurmExecutor(array, max_num_timeout=self.settings.requeues)
        executor.update_parameters(
            job_name=array.name, array_parallelism=self.size, **self.settings.parameters()
        )
        tasks = [_Task(job, home(), array / f"{n}.json") for n, job in enumerate(jobs.values())]
        configuration = {name: os.environ[name] for name in {"SLURM_CONF"} & os.environ.keys()}
        try:
            # The command may itself be a job, whose allocation must not pass to these.
            with submitit.helpers.clean_env():
                os.environ.update(configuration)
                first = executor.submit_array(tasks)[0]
        except (FailedJobError, FailedSubmissionError) as error:
            raise UserError(f"SLURM refused the jobs. Check the machine file.\n{error}") from None
        say(f"submitted {len(tasks)} job(s) as {first.job_id.partition('_')[0]}, logs in {array}")

    def _queued(self) -> dict[str, Path]:
        """By key, where each of this store's pending and running jobs will write its outcome."""
        queued = {}
        keys: dict[str, list[str]] = {}
        for line in _squeue().splitlines():
            # A single job is not an array, and has no index.
            if found := re.fullmatch(r"(secondear-\w+) (?:(\d+)|N/A)", line.strip()):
                name, index = found[1], int(found[2] or 0)
                with suppress(FileNotFoundError, ValueError):  # It belongs to another store.
                    if name not in keys:
                        keys[name] = json.loads((self.folder / name / "keys.json").read_bytes())
                    queued[keys[name][index]] = self.folder / name / f"{index}.json"
        return queued


def _squeue() -> str:
    command = ["squeue", "--noheader", "--array", "--all", f"--user={os.getuid()}", "-o", "%j %K"]
    # A user's own defaults for squeue could hide jobs, which would then pass for ended.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (answer := subprocess.run(command, capture_output=True, env=plain)).returncode:
        reason = answer.stderr.decode(errors="replace").strip()
        if time.monotonic() > deadline:
            raise UserError(
                f"{reason}\nSubmitted jobs go on. Run the command again to rejoin them."
            )
        say(f"warning: {reason}; trying again")
        time.sleep(30)
    return answer.stdout.decode(errors="replace")


def _outcome(path: Path) -> Failure | None:
    try:
        failure = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return Failure(
            f"Its job was cancelled, or ran out of memory or time. See the logs in {path.parent}."
        )
    return Failure(**failure) if failure else None
