"""How far each run has come. The progress bar and `secondear status` both read it off the store."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path

from secondear.core.errors import UserError
from secondear.core.store import FORMAT, State, Step, store_root, write_atomically
from secondear.experiment.curves import read_curves

# The part of a run that is training, until finished runs tell better.
_TRAINING_SHARE = 0.9


@dataclass
class Entry:
    """A run: its train step, and then the steps that score it."""

    name: str
    steps: list[Step]
    state: State = "waiting"
    progress: float = 0.0
    cause: str = ""
    # How long the whole run took, or is on course to take.
    seconds: float | None = None
    ended: float | None = None

    def refresh(self) -> None:
        records = []
        for pending in self.steps:
            if (record := pending.record) is None:
                break
            records.append(record)
        else:
            self.state, self.progress, self.cause = "done", 1.0, ""
            self.seconds = sum(record["seconds"] for record in records)
            self.ended = records[0]["began"] + self.seconds
            return
        # A scoring step does the steps before it first, so only the earliest can be at work.
        self.state, self.cause = pending.unfinished_state()
        if pending is not self.steps[0]:
            self.progress = _TRAINING_SHARE
        elif pending.partial.exists() and (points := read_curves(pending)):
            self.progress = _TRAINING_SHARE * points[-1].progress
            recent = points[-20:]
            if (gained := recent[-1].progress - recent[0].progress) > 0:
                self.seconds = (recent[-1].time - recent[0].time) / gained / _TRAINING_SHARE

    def fail(self, cause: str) -> None:
        """For a run whose process died before it could say so itself."""
        pending = next((step for step in self.steps if not step.done), None)
        if pending and pending.failure is None:
            pending.fail(cause)


@dataclass
class Board:
    name: str
    entries: list[Entry]
    workers: int = 1
    unit: str = "runs"
    posted: float = field(default_factory=time.time)

    def refresh(self) -> list[Entry]:
        """Look at the store again, and give the runs that have ended since the last look."""
        ended = []
        for entry in self.entries:
            if (before := entry.state) != "done":
                entry.refresh()
                if entry.state != before and entry.state in ("done", "failed"):
                    ended.append(entry)
        return ended

    def count(self, state: State) -> int:
        return sum(entry.state == state for entry in self.entries)

    def seconds_left(self) -> float | None:
        """From the pace of the runs so far; None until one has shown its pace."""
        left = [1 - e.progress for e in self.entries if e.state in ("running", "waiting")]
        paces = [entry.seconds for entry in self.entries if entry.seconds]
        if not left or not paces:
            return None if left else 0
        return sum(paces) / len(paces) * max(sum(left) / self.workers, *left)

    def post(self) -> None:
        """Leave the list of runs where `secondear status` finds it."""
        runs = [
            (entry.name, [step.folder.relative_to(store_root()).as_posix() for step in entry.steps])
            for entry in self.entries
        ]
        record = {"format": FORMAT, "workers": self.workers, "posted": self.posted, "runs": runs}
        write_atomically(_boards() / f"{self.name}.json", json.dumps(record | {"unit": self.unit}))


def posted_boards() -> list[Board]:
    """The latest command of each experiment, oldest first."""
    boards = []
    for path in _boards().glob("*.json"):
        try:
            record = json.loads(path.read_text(encoding="utf-8"))
        except ValueError:
            raise UserError(f"{path} is damaged. Run {path.stem} again, or delete it.") from None
        entries = [
            Entry(name, [Step(store_root() / folder) for folder in folders])
            for name, folders in record["runs"]
        ]
        unit = record.get("unit", "runs")
        boards.append(Board(path.stem, entries, record["workers"], unit, record["posted"]))
        boards[-1].refresh()
    return sorted(boards, key=lambda board: board.posted)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "an unknown time"
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _boards() -> Path:
    return store_root() / "boards"
