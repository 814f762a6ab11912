"""Pools that do jobs: this process itself, or a queue over this machine's GPUs or cores."""

import os
import signal
import subprocess
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache
from shutil import which
from typing import TYPE_CHECKING, Literal, Self, TypeAlias

import loky
from loky.process_executor import TerminatedWorkerError

from secondear.core.errors import UserError, cause_of

if TYPE_CHECKING:
    from secondear.core.store import Step

Device: TypeAlias = Literal["cpu", "cuda"]
Job: TypeAlias = Callable[[], object]
# By a key that is the same for the same work in every command.
Jobs: TypeAlias = Mapping[str, Job]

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
        return Failure(cause_of(error))
    except Exception as error:
        return Failure(cause_of(error), traceback.format_exc())
    return None


class Pool:
    """Does jobs one by one in this process. Its subclasses do `size` at once, elsewhere."""

    size = 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def run(
        self,
        jobs: Jobs,
        watch: Callable[[], None] = lambda: None,
        taken: Callable[[str], bool] = lambda _: False,
    ) -> dict[str, Failure]:
        """Do every job, calling `watch` about once a second. Gives the failures by key.

        A job that another command has `taken` is left until last, when it may well be done.
        """
        return {key: failure for key, job in jobs.items() if (failure := attempt(job))}

    def finish(self, steps: Iterable["Step"]) -> None:
        """Do steps that are of no use unless all succeed."""
        for failure in self.run({s.key: s.result for s in steps if not s.done}).values():
            raise RuntimeError(failure.traceback) if failure.traceback else UserError(failure.cause)

    def without_gpus(self) -> "Pool":
        """The pool for work that has no use for a GPU."""
        return self


class Workers(Pool):
    """One process per slot, started when first needed. One that dies takes only its own job."""

    def __init__(self, slots: Sequence[str]) -> None:
        self.slots, self.size = slots, len(slots)
        self._processes: dict[int, loky.ProcessPoolExecutor] = {}
        self._turn = threading.Lock()

    def __exit__(self, *_: object) -> None:
        with self._turn:
            while self._processes:
                self._processes.popitem()[1].shutdown(kill_workers=True)

    def run(
        self,
        jobs: Jobs,
        watch: Callable[[], None] = lambda: None,
        taken: Callable[[str], bool] = lambda _: False,
    ) -> dict[str, Failure]:
        waiting = list(jobs)
        failures: dict[str, Failure] = {}

        def feed(slot: int) -> None:
            while True:
                with self._turn:
                    if not waiting:
                        return
                    key = next((key for key in waiting if not taken(key)), waiting[0])
                    waiting.remove(key)
                    answer = self._process(slot).submit(attempt, jobs[key])
                try:
                    failure = answer.result()
                except (TerminatedWorkerError, SystemExit):
                    with self._turn:
                        if dead := self._processes.pop(slot, None):
                            dead.shutdown(kill_workers=True)
                    failure = Failure("Its process was killed, perhaps for want of memory.")
                if failure:
                    failures[key] = failure

        # A thread for each slot, so that no worker stands idle while `watch` publishes.
        with ThreadPoolExecutor(self.size) as threads:
            try:
                feeding = {threads.submit(feed, slot) for slot in range(min(self.size, len(jobs)))}
                while feeding:
                    ended, feeding = wait(feeding, timeout=1, return_when=FIRST_EXCEPTION)
                    for thread in ended:
                        thread.result()
                    watch()
            except BaseException:
                with self._turn:
                    waiting.clear()
                self.__exit__()
                raise
        return {key: failures[key] for key in jobs if key in failures}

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
