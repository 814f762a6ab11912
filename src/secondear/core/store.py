"""The store: a folder per step, named by everything that the step depends on.

.secondear/<kind>/<key>/           finished; step.json lists its files
.secondear/<kind>/<key>.partial/   being written, or interrupted
.secondear/<kind>/<key>.lock       held by whoever is writing
.secondear/<kind>/<key>.failed     why the last attempt failed
"""

import json
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from filelock import FileLock, Timeout

from secondear.core.errors import UserError, cause_of
from secondear.core.keys import key_of

FORMAT = 1
MARKER = "step.json"

State: TypeAlias = Literal["done", "running", "failed", "waiting"]


def home() -> Path:
    """The folder that holds the store and mlruns/."""
    return Path(os.environ.get("SECONDEAR_HOME") or ".").expanduser().resolve()


def store_root() -> Path:
    return home() / ".secondear"


def write_atomically(path: Path, text: str) -> None:
    """A reader finds the old text or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Step:
    """Work that is done once. `make` fills the folder that it is given.

    A `resumable` step finds in that folder whatever an interrupted attempt left there.
    """

    folder: Path
    make: Callable[[Path], object] | None = field(default=None, compare=False, repr=False)
    resumable: bool = field(default=False, compare=False)

    @classmethod
    def of(
        cls, kind: str, identity: object, make: Callable[[Path], object], resumable: bool = False
    ) -> "Step":
        """The step whose output follows from `identity` alone."""
        return cls(store_root() / kind / key_of(kind, identity), make, resumable)

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def partial(self) -> Path:
        return self.folder.with_suffix(".partial")

    @property
    def record(self) -> dict[str, Any] | None:
        """The marker of a finished step, or None if it is unfinished or a file is damaged."""
        try:
            record: dict[str, Any] = json.loads((self.folder / MARKER).read_bytes())
            if record["format"] > FORMAT:
                raise UserError(f"A later secondear wrote {self.folder}; upgrade to read it.")
            whole = all(_intact(self.folder / name, *was) for name, was in record["files"].items())
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        return record if whole else None

    @property
    def done(self) -> bool:
        return self.record is not None

    @property
    def failure(self) -> str | None:
        try:
            return self.folder.with_suffix(".failed").read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return None

    @property
    def state(self) -> State:
        return "done" if self.done else self.unfinished_state()[0]

    @property
    def running(self) -> bool:
        """Whether a living process is making it."""
        if not self.partial.exists():
            return False
        try:
            with self._lock().acquire(blocking=False):
                return False
        except Timeout:
            return True

    def unfinished_state(self) -> tuple[State, str]:
        """The state of a step that is not done, and the cause if it has failed."""
        if self.running:
            return "running", ""
        return ("waiting", "") if (cause := self.failure) is None else ("failed", cause)

    def result(self) -> Path:
        """The finished folder. Makes it, or waits for whoever is making it."""
        if not self.done:
            with self._lock():
                if not self.done:
                    self._build()
        return self.folder

    def finished(self) -> "Step":
        """Do the step now, and let go of its inputs, so that it is light to send to a worker."""
        self.result()
        return replace(self, make=None)

    def fail(self, cause: str | None) -> None:
        """Record why the step failed, or with None, that it is to be tried again."""
        path = self.folder.with_suffix(".failed")
        if cause is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, cause)

    def _lock(self) -> FileLock:
        return FileLock(self.folder.with_suffix(".lock"))

    def _build(self) -> None:
        if self.make is None:
            raise UserError(f"{self.folder} was removed or damaged. Run the command again.")
        self.fail(None)
        shutil.rmtree(self.folder, ignore_errors=True)
        if not self.resumable:
            shutil.rmtree(self.partial, ignore_errors=True)
        self.partial.mkdir(exist_ok=True)
        (self.partial / MARKER).unlink(missing_ok=True)
        began = time.time()
        try:
            self.make(self.partial)
        except Exception as error:
            with suppress(OSError):  # The disk may be full.
                self.fail(cause_of(error))
            raise
        files = {
            path.relative_to(self.partial).as_posix(): (*_stamp(path), _checksum(path))
            for path in sorted(self.partial.rglob("*"))
            if path.is_file()
        }
        record = {"format": FORMAT, "began": began, "seconds": time.time() - began, "files": files}
        (self.partial / MARKER).write_text(json.dumps(record))
        self.partial.rename(self.folder)


def _intact(path: Path, size: int, modified: int, checksum: int) -> bool:
    """Only a file that was written or copied since it was made needs reading."""
    return _stamp(path) == (size, modified) or _checksum(path) == checksum


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            checksum = zlib.crc32(block, checksum)
    return checksum
