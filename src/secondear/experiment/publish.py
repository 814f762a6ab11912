"""Keep a parent run and its children up to date in MLflow, while they work."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from secondear.analysis.display import Summary
from secondear.core.keys import key_of
from secondear.experiment import tracking, views
from secondear.experiment.curves import Point
from secondear.experiment.progress import say
from secondear.experiment.tracking import NOTE, Heading, Status, Tracker
from secondear.experiment.views import View

RETRY_SECONDS = 300


@dataclass(frozen=True)
class Child:
    """A run or a trial as it stands now. Its functions are called only when there is news."""

    name: str
    status: Status
    heading: Callable[[], Heading]
    # All so far, in an order that later points never change.
    points: Callable[[], list[Point]]
    tags: dict[str, str] = field(default_factory=dict)
    ended: float | None = None
    # Fills a folder with the artifacts of a finished child.
    lay_out: Callable[[Path], None] | None = None


@dataclass
class _Published:
    id: str
    status: Status | None
    points: int = 0


@dataclass
class Publisher:
    """If MLflow fails, the work goes on, and publishing is tried again now and then.

    Every write can be repeated, and a status is written last. So after a kill at any moment, the
    next command completes each run and makes none twice.
    """

    experiment: str
    key: str
    heading: Heading
    # Those that have begun.
    children: Callable[[], Iterable[Child]]
    # The table of the children, as far as its columns are known yet.
    view: Callable[[], View] | None = None
    # A title, and paragraphs, for the parent's description.
    about: tuple[str, ...] = ("",)
    _saved: View | None = None
    _published: dict[str, _Published] = field(default_factory=dict)
    _failed_at: float | None = None

    def update(self) -> None:
        if self._failed_at is None or time.monotonic() - self._failed_at > RETRY_SECONDS:
            with self._guard("It will be tried again, and the work goes on."):
                self._update_children()

    def close(
        self,
        files: list[Path],
        out: Path,
        status: Status,
        summary: Summary | None = None,
        command: str = "",
    ) -> None:
        """Bring the children up to date, give the parent the `files` of `out`, and end it.

        Its page shows the `summary`, the `command`, and those of the files that are SVG.
        """
        names = [path.relative_to(out).as_posix() for path in files]
        with self._guard("Nothing is lost: run the same command again later to publish."):
            self._update_children()
            with self._tracker.artifacts(self._parent) as folder:
                for path, name in zip(files, names, strict=True):
                    link(path, folder / name)
            self._describe(self._parent, names, summary, command)
            self._tracker.mark(self._parent, status)

    def interrupt(self) -> None:
        """End whatever is open, and nothing more: the user is waiting."""
        if self._failed_at is None and "_parent" in vars(self):
            with self._guard("Its runs will show as running until the next command."):
                for child in self._published.values():
                    if child.status == "RUNNING":
                        self._tracker.mark(child.id, "KILLED")
                self._tracker.mark(self._parent, "KILLED")

    @contextmanager
    def _guard(self, remedy: str) -> Iterator[None]:
        try:
            with tracking.turn():
                yield
            self._failed_at = None
        except Exception as error:  # MLflow passes on those of its database and HTTP libraries.
            self._failed_at = time.monotonic()
            say(f"warning: MLflow could not be updated ({str(error)[:200]}). {remedy}")

    @cached_property
    def _tracker(self) -> Tracker:
        return Tracker(self.experiment)

    @cached_property
    def _parent(self) -> str:
        found = self._tracker.find([self.key]).get(self.key)
        heading = self._tagged(self.heading, {views.CONDITION: views.PARENT_CONDITION})
        run = self._tracker.open(self.key, heading, found)
        if found and found.status != "FINISHED":
            self._tracker.mark(run, "RUNNING")
        if not found:
            self._describe(run, [])
        return run

    def _tagged(self, heading: Heading, tags: dict[str, str]) -> Heading:
        return replace(heading, tags={**heading.tags, **tags, views.FAMILY: self.key})

    def _describe(
        self, parent: str, files: list[str], summary: Summary | None = None, command: str = ""
    ) -> None:
        note = views.parent_note(
            self._tracker.experiment, parent, self.about, files, summary, command
        )
        self._tracker.log(parent, [], {NOTE: note})

    def _update_children(self) -> None:
        parent, children = self._parent, list(self.children())
        new = {key_of(self.key, c.name): c for c in children if c.name not in self._published}
        found = self._tracker.find(list(new), parent)
        for key, child in new.items():
            if (known := found.get(key)) and known.status == "FINISHED":
                self._published[child.name] = _Published(known.id, "FINISHED")
            else:
                run = self._tracker.open(key, self._tagged(child.heading(), {}), known, parent)
                # What an earlier command said of an unfinished run may be out of date.
                self._published[child.name] = _Published(run, None if known else "RUNNING")
        for child in children:
            self._update(child, self._published[child.name])
        if self.view and (view := self.view()) != self._saved:
            self._tracker.save_view(parent, self.key, view)
            self._saved = view

    def _update(self, child: Child, published: _Published) -> None:
        if published.status == "FINISHED" or published.status == child.status != "RUNNING":
            return
        points, changed = child.points(), published.status != child.status
        self._tracker.log(published.id, points[published.points :], child.tags if changed else {})
        published.points = len(points)
        if child.status == "FINISHED" and child.lay_out:
            with self._tracker.artifacts(published.id) as folder:
                child.lay_out(folder)
        if changed:
            self._tracker.mark(published.id, child.status, child.ended)
            published.status = child.status


def link(source: Path, target: Path) -> None:
    if source.is_file():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.symlink_to(source.absolute())
