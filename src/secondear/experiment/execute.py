"""Do the steps of a plan that are not yet done."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from secondear.core.store import Step
from secondear.experiment.board import Board, Entry
from secondear.experiment.plan import Plan
from secondear.experiment.steps import open_bank, require_enough_speech
from secondear.experiment.workers import Failure, Workers


def board_of(plan: Plan, workers: int) -> Board:
    entries = [Entry(run.name, run.steps) for run in plan.runs]
    board = Board(plan.experiment.name, entries, workers)
    board.refresh()
    return board


def extract_features(plan: Plan, workers: Workers) -> list[str]:
    """Compute every corpus's frames, and check them for the trials. Gives notes for the report."""
    workers.run_all([step.result for step in plan.features if not step.done])
    notes = []
    listeners = [run.learner.listener for run in plan.runs]
    for front_end in dict.fromkeys(listener.front_end for listener in listeners):
        for block in plan.battery.blocks:
            for corpus, tokens in block.trials.tokens.groupby("corpus"):
                bank = open_bank(plan.speech.corpora[str(corpus)].features(front_end).result())
                require_enough_speech(bank, tokens, str(corpus))
                if short := bank.frameless(tokens).sum():
                    notes.append(
                        f"{block.name}: {short:,} tokens of {corpus} hold no frame's centre, and "
                        "were given the nearest frame."
                    )
    return list(dict.fromkeys(notes))


def execute(board: Board, workers: Workers, watch: Callable[[], None]) -> list[Failure]:
    """Do every unfinished run. One that fails is recorded on the board, and the others go on."""
    # Runs that share a trained model go to one worker, or the second would only wait.
    sharing: dict[Step, list[Entry]] = defaultdict(list)
    for entry in board.entries:
        if entry.state != "done":
            sharing[entry.steps[0]].append(entry)
            for step in entry.steps:
                step.fail(None)
    board.refresh()
    models, groups = list(sharing), list(sharing.values())
    jobs = [partial(_do, [entry.steps for entry in group]) for group in groups]
    failures = workers.run(jobs, watch, taken=lambda number: models[number].state == "running")
    for number, failure in failures.items():
        for entry in groups[number]:
            entry.fail(failure.cause)
    watch()
    return list(failures.values())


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
