"""Do the steps that are not yet done, showing and publishing them as they go."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from secondear.core.errors import UserError
from secondear.core.keys import key_of
from secondear.core.store import Step
from secondear.experiment.board import Board, Entry
from secondear.experiment.ears import open_bank, require_enough_speech
from secondear.experiment.plan import Plan
from secondear.experiment.progress import progress_bar, say
from secondear.experiment.publish import Publisher
from secondear.experiment.workers import Pool

# The most of its time that the command spends on looking at runs and publishing them.
_WATCHING_SHARE = 0.2


def board_of(plan: Plan, workers: int) -> Board:
    entries = [Entry(run.name, run.steps) for run in plan.runs]
    board = Board(plan.experiment.name, entries, workers)
    board.refresh()
    return board


def extract_features(plan: Plan, pool: Pool) -> list[str]:
    """Compute every corpus's frames, and check them for the trials. Gives notes for the report."""
    pool.without_gpus().finish(plan.features)
    notes = []
    listeners = [run.learner.listener for run in plan.runs]
    for front_end in dict.fromkeys(listener.front_end for listener in listeners):
        for block in plan.battery.blocks:
            for corpus, tokens in block.trials.tokens.groupby("corpus"):
                bank = open_bank(plan.speech.corpora[str(corpus)].features(front_end).result())
                try:
                    require_enough_speech(bank, tokens, str(corpus))
                except UserError as error:
                    if block.task.source == "test":
                        raise
                    notes.append(f"The score of {block.name} is unreliable. {error}")
                if short := bank.frameless(tokens).sum():
                    notes.append(
                        f"{block.name}: {short:,} tokens of {corpus} hold no frame's centre, and "
                        "were given the nearest frame."
                    )
    return list(dict.fromkeys(notes))


def execute(board: Board, pool: Pool, publisher: Publisher) -> dict[str, str]:
    """Do every unfinished run. One that fails stops no other. Gives the causes by name."""
    # Runs that share a trained model go to one worker, or the second would only wait.
    sharing: dict[Step, list[Entry]] = defaultdict(list)
    for entry in board.entries:
        sharing[entry.steps[0]].append(entry)
        for step in entry.steps if entry.state != "done" else []:
            step.fail(None)
    groups = {
        key_of([s.folder.parts[-2:] for entry in group for s in entry.steps]): group
        for group in sharing.values()
        if any(entry.state != "done" for entry in group)
    }
    jobs = {key: partial(_do, [entry.steps for entry in group]) for key, group in groups.items()}
    board.refresh()
    board.post()
    say(f"{len(board.entries)} {board.unit}, {board.count('done')} of them already done")
    with progress_bar(board) as show:
        try:
            failures = pool.run(
                jobs,
                _paced(show, publisher.update),
                taken=lambda key: groups[key][0].steps[0].running,
            )
        except KeyboardInterrupt:
            say("Stopped. Run the same command again to resume.")
            publisher.interrupt()
            raise
        causes = {e.name: failure.cause for key, failure in failures.items() for e in groups[key]}
        for entry in board.entries:
            if entry.name in causes:
                with suppress(OSError):  # The disk may be full.
                    entry.fail(causes[entry.name])
        show()
    for trace in dict.fromkeys(failure.traceback for failure in failures.values()):
        if trace:
            say(trace)
    return {
        entry.name: entry.cause or causes.get(entry.name, "Its files were removed or damaged.")
        for entry in board.entries
        if entry.state != "done"
    }


def _paced(*watchers: Callable[[], None]) -> Callable[[], None]:
    """A function that calls the watchers, but the less often the longer they take."""
    due = 0.0

    def watch() -> None:
        nonlocal due
        if (began := time.monotonic()) >= due:
            for watcher in watchers:
                watcher()
            due = began + min((time.monotonic() - began) / _WATCHING_SHARE, 30)

    return watch


def _do(runs: list[list[Step]]) -> None:
    """Train the model that the runs share, and score each, even if another cannot be scored."""
    runs[0][0].result()
    errors = []
    for steps in runs:
        try:
            for step in steps:
                step.result()
        except Exception as error:
            errors.append(error)
    if errors:
        raise errors[0]
