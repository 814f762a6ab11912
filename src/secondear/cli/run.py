"""`secondear run`, `status` and `ui`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from secondear.cli.show import show_table
from secondear.core.errors import UserError

if TYPE_CHECKING:
    from secondear.experiment.schema import Experiment


def _corpora(help: str) -> Any:
    return typer.Option(metavar="LANG=PATH", help=f"{help} May be repeated.", show_default=False)


Profile = Annotated[str, typer.Option(help="smoke (proves the plumbing), quick or paper.")]
Train = Annotated[list[str] | None, _corpora("A training corpus; synthetic if there is none.")]
Test = Annotated[list[str] | None, _corpora("A test corpus; else training speakers are split.")]
Dev = Annotated[list[str] | None, _corpora("A development corpus; else some training is held out.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in pairs.unit=ngram."),
]
Out = Annotated[
    Path | None, typer.Option(help="For the report and tables; else results/NAME, or NAME-smoke.")
]
Machine = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Where to run: GPUs, workers or SLURM. Else this machine."),
]


def run(
    experiment: Annotated[
        str, typer.Argument(help="A file, or a built-in name; `secondear copy` lists those.")
    ],
    profile: Profile = "quick",
    train: Train = None,
    test: Test = None,
    dev: Dev = None,
    seeds: Annotated[int | None, typer.Option(help="Models for each condition and sample.")] = None,
    set_: Set = None,
    machine: Machine = None,
    out: Out = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show runs, counts and cost.")] = False,
) -> None:
    """Train, test and report an experiment. Run it again to resume: no finished work is redone."""
    from secondear.experiment import config
    from secondear.experiment.progress import say
    from secondear.experiment.run import describe_failures, run

    corpora = {"train": train or [], "test": test or [], "dev": dev or []}
    overrides = config.on_machine(machine) | config.parse_overrides(set_ or [], corpora, seeds)
    settings = config.load(experiment, profile, overrides)
    if dry_run:
        return _preview(settings)
    outcome = run(settings, out, shlex.join(["secondear", *sys.argv[1:]]))
    speech = " (synthetic speech: a demonstration, not a replication)" * outcome.synthetic
    speech += "\nSmoke profile: these numbers mean nothing." * (profile == "smoke")
    show_table(outcome.summary, f"{settings.title or settings.name}{speech}", outcome.caption)
    say(f"Report: {outcome.report}\nTables: {outcome.report.parent}")
    say("Runs:   secondear ui (or make ui)")
    if outcome.failed:
        raise UserError(describe_failures(outcome.failed))


def _preview(settings: "Experiment") -> None:
    from secondear.experiment.board import duration
    from secondear.experiment.preview import preview
    from secondear.experiment.progress import say

    found = preview(settings)
    for note in found.notes:
        say(f"note: {note}")
    show_table(found.runs, "Runs")
    for task, counts in found.trials.groupby("task", sort=False) if len(found.trials) else []:
        show_table(counts.drop(columns="task").dropna(axis=1, how="all"), f"Trials of {task}")
    print(f"{len(found.runs)} runs, {(found.runs['scores'] == 'cached').sum()} cached.")
    if found.bytes is None:
        print("This listener gives no estimate of time or disk.")
    else:
        print(
            f"Estimate: {duration(found.seconds)} on {found.workers} worker(s) at the pace of a "
            f"recent core, and {found.bytes / 1e6:,.0f} MB of disk."
        )


def status() -> None:
    """Show the runs that are done, running, failed and waiting, and the time left."""
    from secondear.core.store import State, store_root
    from secondear.experiment.board import duration, posted_boards

    boards = posted_boards()
    if not boards:
        print(f"Nothing has been run in {store_root()}.")
    for board in boards:
        states = get_args(State)
        line = f"{board.name}: " + ", ".join(f"{board.count(state)} {state}" for state in states)
        if board.count("running") or board.count("waiting"):
            line += f"; {duration(board.seconds_left())} left"
            line += (
                "" if board.count("running") else " once it is run again, or its queued jobs start"
            )
        print(line)
        for entry in board.entries:
            if entry.state == "running":
                print(f"  running  {entry.name}: {entry.progress:.0%}")
            elif entry.state == "failed":
                print(f"  failed   {entry.name}: {entry.cause}")


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Browse the runs in MLflow, on this machine only."""
    from secondear.experiment.serving import serve

    serve(port)
