"""A queue of worker processes over this machine's GPUs or cores."""

import os
import signal
import subprocess
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import cache
from shutil import which
from types import TracebackType
from typing import Literal, TypeAlias

import loky
from loky.process_executor import TerminatedWorkerError

from secondear.core.errors import UserError, cause_of

Device: TypeAlias = Literal["cpu", "cuda"]
Job: TypeAlias = Callable[[], object]

# One thread a worker fills the machine best, and makes results independent of its core count.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Failure:
    cause: str
    # Empty when the cause is in the user's input or machine.
    traceback: str = ""


@cache
def visible_gpus() -> tuple[str, ...]:
    """The GPUs that torch can use, as CUDA_VISIBLE_DEVICES names them."""
    # Importing torch takes seconds, and a machine with no driver needs no second opinion.
    if not which("nvidia-smi") or subprocess.run("nvidia-smi", capture_output=True).returncode:
        return ()
    import torch

    count = torch.cuda.device_count()
    listed = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))
    return tuple(name.strip() for name in listed.split(",")[:count])


def slots(gpus: Sequence[str], per_gpu: int = 1, most: int | None = None) -> list[str]:
    """Each worker's CUDA_VISIBLE_DEVICES. Every card gets one before any gets a second."""
    return (list(gpus) * per_gpu if gpus else [""] * (most or loky.cpu_count()))[:most]


def attempt(job: Job) -> Failure | None:
    """Run a job, and say why if it fails."""
    try:
        job()
    except (UserError, OSError) as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(cause_of(error), traceback.format_exc())
    return None


class Workers:
    """One process per slot, started when first needed. One that dies takes only its own job."""

    def __init__(self, slots: Sequence[str]) -> None:
        self.slots = slots
        self._processes: dict[int, loky.ProcessPoolExecutor] = {}

    def __enter__(self) -> "Workers":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for process in self._processes.values():
            process.shutdown(kill_workers=True)

    def run(
        self,
        jobs: Sequence[Job],
        watch: Callable[[], None] = lambda: None,
        taken: Callable[[int], bool] = lambda _: False,
    ) -> dict[int, Failure]:
        """Do every job, calling `watch` about once a second. Gives failures by job number.

        A job that another command has `taken` is left until last, when it may well be done.
        """
        waiting = deque(range(len(jobs)))
        running: dict[Future, tuple[int, int]] = {}
        failures: dict[int, Failure] = {}
        watched = time.monotonic()
        while waiting or running:
            busy = {slot for slot, _ in running.values()}
            for slot in range(len(self.slots)):
                if waiting and slot not in busy:
                    number = next((n for n in waiting if not taken(n)), waiting[0])
                    waiting.remove(number)
                    running[self._process(slot).submit(attempt, jobs[number])] = slot, number
            if time.monotonic() - watched >= 1:
                watch()
                watched = time.monotonic()
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                slot, number = running.pop(future)
                try:
                    failure = future.result()
                except (TerminatedWorkerError, SystemExit):
                    self._processes.pop(slot).shutdown(kill_workers=True)
                    failure = Failure("Its process was killed, perhaps for want of memory.")
                if failure:
                    failures[number] = failure
        return failures

    def run_all(self, jobs: Sequence[Job]) -> None:
        """Do jobs that are of no use unless all succeed."""
        for failure in self.run(jobs).values():
            raise RuntimeError(failure.traceback) if failure.traceback else UserError(failure.cause)

    def _process(self, slot: int) -> loky.ProcessPoolExecutor:
        if slot not in self._processes:
            self._processes[slot] = loky.ProcessPoolExecutor(
                1,
                env={**ONE_THREAD, "CUDA_VISIBLE_DEVICES": self.slots[slot]},
                initializer=_follow,
                initargs=(os.getpid(),),
            )
        return self._processes[slot]


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
