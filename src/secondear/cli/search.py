"""`secondear search`."""

from pathlib import Path
from typing import Annotated

import typer

from secondear.cli.run import Dev, Machine, Profile, Set, Test, Train
from secondear.cli.show import show_table
from secondear.core.errors import UserError


def search(
    name: Annotated[str, typer.Argument(help="A built-in search (cae, hmm), or a file.")] = "cae",
    trials: Annotated[
        int | None, typer.Option(help="The study's total, over all workers and restarts.")
    ] = None,
    profile: Profile = "quick",
    train: Train = None,
    test: Test = None,
    dev: Dev = None,
    set_: Set = None,
    machine: Machine = None,
    out: Annotated[
        Path | None, typer.Option(help="For the best settings; else results/search-NAME.")
    ] = None,
) -> None:
    """Search for good settings on development speakers. Run it again to resume or extend it."""
    from secondear.experiment import config
    from secondear.experiment.progress import say
    from secondear.experiment.run import describe_failures
    from secondear.experiment.search import run, settings

    corpora = {"train": train or [], "test": test or [], "dev": dev or []}
    overrides = config.on_machine(machine) | config.parse_overrides(set_ or [], corpora)
    overrides |= {} if trials is None else {"search.trials": trials}
    request = settings.load(name, profile, overrides)
    outcome = run.run(request, out)
    speech = " (synthetic speech)" * outcome.synthetic
    shown = outcome.leaders.drop(columns=["state", "model", "cause", "synthetic"]).head(10)
    show_table(shown, f"The best trials on development speech{speech}")
    say(", ".join(f"{n} {state}" for state, n in outcome.trials["state"].value_counts().items()))
    say(f"Best settings: secondear run {outcome.best} --profile {profile}")
    if outcome.failed:
        raise UserError(describe_failures(outcome.failed, "trial"))
