"""A study on the shared file system, in which no trial is lost or made twice.

A search of N trials has N places. Each is a step of the store, so one process at a time fills it,
and it is done when it has a trial that completed or was pruned. Whoever holds a place knows that
an earlier trial of that place which still reads as running is dead.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import optuna
from filelock import FileLock
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from secondear.core.errors import UserError
from secondear.core.keys import generator
from secondear.core.store import Step
from secondear.experiment.search.settings import Search

ENDED = (TrialState.COMPLETE, TrialState.PRUNED)
INTERRUPTED = "interrupted"

optuna.logging.set_verbosity(optuna.logging.ERROR)


class _Turn:
    """The journal's lock. Optuna's own would outlast a killed process by half a minute."""

    def __init__(self, journal: Path) -> None:
        self.journal, self.lock = journal, FileLock(journal.with_suffix(".lock"))

    def acquire(self) -> bool:
        self.lock.acquire()
        # A line that a kill or a full disk cut short would spoil the next one too.
        with suppress(FileNotFoundError), self.journal.open("r+b") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                file.truncate(self.journal.read_bytes().rfind(b"\n") + 1)
        return True

    def release(self) -> None:
        self.lock.release()


@dataclass(frozen=True)
class Journal:
    folder: Path
    search: Search

    def place(self, number: int, fill: Callable[[Path], object] | None = None) -> Step:
        return Step(self.folder / f"place-{number}", fill)

    def study(self) -> optuna.Study:
        with self._open() as (study, _):
            return study

    def claim(self, place: int) -> optuna.Trial | None:
        """A trial for a place that the caller holds, or None if it has one that has ended.

        One that was interrupted is replaced by its twin, which resumes from its checkpoint. One
        that failed is replaced by a fresh draw.
        """
        space = self.search.distributions()
        with self._open() as (study, storage):
            earlier = [t for t in study.get_trials(False) if t.user_attrs["place"] == place]
            if any(trial.state in ENDED for trial in earlier):
                return None
            identity = storage.get_study_id_from_name(study.study_name)
            for trial in earlier:
                if trial.state == TrialState.RUNNING:
                    _mark(storage, study, trial, cause_of_failure(trial))
            drawn = [trial for trial in earlier if trial.params.keys() == space.keys()]
            twin = drawn[-1] if drawn and cause_of_failure(drawn[-1]) == INTERRUPTED else None
            # Workers must not share random numbers, and an interruption must not change them.
            failures = sum(cause_of_failure(trial) != INTERRUPTED for trial in earlier)
            seed = generator("search", self.search.seed, place, failures).integers(2**32)
            study.sampler = optuna.samplers.TPESampler(seed=int(seed))
            # Made with its place in one write, which `ask` cannot do. Optuna advises against
            # building a Trial by hand, so check this when its major version changes.
            template = optuna.trial.create_trial(
                state=TrialState.RUNNING,
                params=twin.params if twin else None,
                distributions=twin.distributions if twin else None,
                intermediate_values=twin.intermediate_values if twin else None,
                user_attrs={"place": place},
            )
            claimed = optuna.Trial(study, storage.create_new_trial(identity, template))
            for name, distribution in space.items():
                _suggest(claimed, name, distribution)
        return claimed

    def mark_dead(self) -> None:
        """Mark every trial that reads as running, although nobody holds its place."""
        with self._open() as (study, storage):
            for trial in study.get_trials(False, [TrialState.RUNNING]):
                if not (place := self.place(trial.user_attrs["place"])).running:
                    _mark(storage, study, trial, place.failure or INTERRUPTED)

    @contextmanager
    def _open(self) -> Iterator[tuple[optuna.Study, JournalStorage]]:
        """The study, which no other process can change meanwhile."""
        path = self.folder / "journal.log"
        turn = _Turn(path)
        turn.acquire()
        try:
            try:
                storage = JournalStorage(JournalFileBackend(str(path), turn))  # type: ignore[arg-type]
            except (ValueError, KeyError, TypeError):
                raise UserError(
                    f"{path} is damaged. Delete it to search afresh; trained models are kept."
                ) from None
            if not storage.get_all_studies():
                misfit = self.search.objective == "listeners"
                direction = StudyDirection.MINIMIZE if misfit else StudyDirection.MAXIMIZE
                optuna.create_study(storage=storage, study_name="search", direction=direction)
            pruner = optuna.pruners.MedianPruner(self.search.pruning.after_trials)
            yield optuna.load_study(storage=storage, study_name="search", pruner=pruner), storage
        finally:
            turn.release()


def cause_of_failure(trial: FrozenTrial) -> str:
    return str(trial.user_attrs.get("cause", INTERRUPTED))


def _mark(storage: JournalStorage, study: optuna.Study, trial: FrozenTrial, cause: str) -> None:
    identity = storage.get_study_id_from_name(study.study_name)
    own = storage.get_trial_id_from_study_id_trial_number(identity, trial.number)
    storage.set_trial_user_attr(own, "cause", cause)
    storage.set_trial_state_values(own, TrialState.FAIL)


def _suggest(trial: optuna.Trial, name: str, of: optuna.distributions.BaseDistribution) -> None:
    match of:
        case optuna.distributions.CategoricalDistribution():
            trial.suggest_categorical(name, of.choices)
        case optuna.distributions.IntDistribution():
            trial.suggest_int(name, of.low, of.high, log=of.log)
        case optuna.distributions.FloatDistribution():
            trial.suggest_float(name, of.low, of.high, log=of.log)
