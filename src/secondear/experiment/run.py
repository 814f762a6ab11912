"""Run an experiment from its settings to its report."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from filelock import FileLock

from secondear.analysis.report import write_report
from secondear.core.errors import UserError, some
from secondear.core.keys import key_of
from secondear.core.store import store_root
from secondear.experiment import results
from secondear.experiment.execute import board_of, execute, extract_features
from secondear.experiment.findings import findings
from secondear.experiment.plan import make_plan
from secondear.experiment.progress import say
from secondear.experiment.schema import Experiment
from secondear.experiment.showing import publisher_of


@dataclass(frozen=True)
class Outcome:
    """`results` is results.csv, and `summary` the main table, which `caption` explains.

    `failed` gives causes by run.
    """

    results: pd.DataFrame
    summary: pd.DataFrame
    caption: str
    tables: dict[str, pd.DataFrame]
    synthetic: bool
    report: Path
    failed: dict[str, str]


def run(experiment: Experiment, out: Path | None = None, command: str = "") -> Outcome:
    """Do whatever the store lacks, publish it, and write the report into `out`."""
    out = out or default_folder(experiment.name, experiment.profile)
    out.mkdir(parents=True, exist_ok=True)
    for given in (value for _, value in experiment.exposure if isinstance(value, Path)):
        if given.resolve() == (out / "assimilation.csv").resolve():
            raise UserError(f"The report would write over {given}. Rename or move that file.")
    with experiment.machine.pool() as pool:
        say(f"{experiment.name}: preparing speech, exposures and trials")
        plan = make_plan(experiment, pool)
        notes = [*plan.notes, *extract_features(plan, pool)]
        for note in notes:
            say(f"note: {note}")
        board = board_of(plan, pool.size)
        publisher = publisher_of(plan, board)
        failed = execute(board, pool, publisher)
    done = [run for run in plan.runs if run.name not in failed]
    if failed and not any(run.upbringings for run in done):
        publisher.close([], out, "FAILED")
        raise UserError(describe_failures(failed))
    found = findings(plan, done, notes, failed, command)
    with writing_to(out):
        exports = results.responses(done) if experiment.export.responses else ()
        summary = write_report(found, experiment.analysis, out, exports)
        files = [out / "report.html", out / "results.csv", *(out / "figures").glob("*")]
        publisher.close(files, out, "FAILED" if failed else "FINISHED", summary, command)
    return Outcome(found.results, *summary, found.tables, found.synthetic, files[0], failed)


def default_folder(name: str, profile: str) -> Path:
    """A try of the plumbing must not replace results that mean something."""
    return Path("results", f"{name}-smoke" if profile == "smoke" else name)


def writing_to(out: Path) -> FileLock:
    """Held by the one command that is writing into an output folder."""
    return FileLock(store_root() / "reports" / f"{key_of(str(out.resolve()))}.lock")


def describe_failures(failed: dict[str, str], unit: str = "run") -> str:
    """Each cause once, with the runs that it stopped."""
    by_cause: dict[str, list[str]] = {}
    for name, cause in failed.items():
        by_cause.setdefault(cause, []).append(name)
    lines = [f"{some(names, 3)}: {cause}" for cause, names in list(by_cause.items())[:5]]
    heading = f"{len(failed)} {unit}(s) failed. Finished ones are kept, and not done again."
    return "\n  ".join([heading, *lines])
