"""Run a search from its settings to its best trial."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from secondear.core.errors import UserError
from secondear.core.keys import key_of
from secondear.core.store import store_root
from secondear.core.tables import write_table
from secondear.experiment.board import Board, Entry
from secondear.experiment.execute import execute, extract_features
from secondear.experiment.gathering import gather
from secondear.experiment.plan import Plan, make_plan
from secondear.experiment.progress import say
from secondear.experiment.run import default_folder, describe_failures, writing_to
from secondear.experiment.schema import Experiment
from secondear.experiment.search import outputs
from secondear.experiment.search.journal import ENDED, Journal
from secondear.experiment.search.listeners import Panel, divide
from secondear.experiment.search.settings import Request, Search
from secondear.experiment.search.showing import publisher_of, score_name, trials_table
from secondear.experiment.search.speech import Tuning
from secondear.experiment.search.trial import Bench, questions_of
from secondear.exposure.sessions import Sessions


@dataclass(frozen=True)
class Outcome:
    """`trials` is trials.csv, and `leaders` its completed trials, best first."""

    trials: pd.DataFrame
    leaders: pd.DataFrame
    importances: pd.DataFrame
    best: Path
    synthetic: bool
    failed: dict[str, str]


def run(request: Request, out: Path | None = None) -> Outcome:
    """Do the trials that the study lacks, publish them, and write the results into `out`."""
    search, experiment = request.search, request.one_run()
    name = f"search-{search.name}"
    out = out or default_folder(name, request.profile)
    _check_objective(search.objective, experiment)
    panel, held_back = (
        divide(search.listeners, search.listener_share) if search.listeners else (None, None)
    )
    out.mkdir(parents=True, exist_ok=True)
    with experiment.machine.pool() as pool:
        say(f"{name}: preparing speech, exposures and trials")
        everything = gather(experiment, pool)
        tuning = Tuning.of(everything)
        # From here on, nothing knows where test speech is.
        experiment = experiment.model_copy(update={"train": {}, "dev": {}, "test": {}})
        plan = make_plan(experiment, pool, tuning.speech(experiment))
        for note in [*everything.notes, *plan.notes, *extract_features(plan, pool)]:
            say(f"note: {note}")
        journal = Journal(store_root() / "search" / _key(search, plan, panel), search)
        board = _board(name, Bench(journal, experiment, tuning, questions_of(plan), panel))
        board.workers = pool.size
        publisher = publisher_of(name, journal, plan.speech)
        failed = execute(board, pool, publisher)
    journal.mark_dead()

    study, score, synthetic = journal.study(), score_name(search), plan.speech.synthetic
    trials = (
        trials_table(study.trials, search).assign(synthetic=synthetic) if study.trials else None
    )
    if trials is None or not (trials["state"] == "complete").any():
        publisher.close([], out, "FAILED")
        raise UserError(describe_failures(failed, "trial"))
    leaders = trials[trials["state"] == "complete"]
    leaders = leaders.sort_values(score, ascending=bool(panel), kind="stable")
    best, shares = study.trials[leaders["trial"].iloc[0]], outputs.importances(study)
    ended = trials["state"].isin(["complete", "pruned"]).sum()
    comment = (
        f"Trial {best.number}, the best of {ended} in the search {search.name} at the profile "
        f"{request.profile}.\nIts {score} on {plan.battery.blocks[0].sample} speech was "
        f"{best.value:.2f}, which is optimistic, since it was chosen by it."
        + "\nThe speech was synthetic." * synthetic
        + f"\n{len(failed)} trial(s) failed, so the search is incomplete." * bool(failed)
    )
    with writing_to(out):
        files = [out / "best.yaml", out / "trials.csv", out / "importance.csv"]
        outputs.write_best(request, search.changes(best.params), comment, files[0])
        write_table(trials, files[1])
        write_table(shares.assign(synthetic=synthetic), files[2])
        if held_back is not None:
            write_table(held_back, out / outputs.HELD_BACK)
        outputs.draw(trials, score, shares, out / "figures", synthetic)
        files += (out / "figures").glob("*")
        publisher.close(files, out, "FAILED" if failed else "FINISHED")
    return Outcome(trials, leaders, shares, files[0], synthetic, failed)


def _check_objective(objective: str, experiment: Experiment) -> None:
    """Refuse, before any training, tasks that cannot give the objective."""
    kind = "same_different" if objective == "average_precision" else "identification"
    for name, task in experiment.tasks.items():
        if getattr(task, "kind", "") != kind:
            raise UserError(
                f"The objective {objective} needs tasks of kind {kind}, which {name} is not. "
                "Give the search `tasks` of its own."
            )
    curve = len(experiment.tasks) == 1 and isinstance(experiment.exposure, Sessions)
    if objective == "listeners" and not curve:
        raise UserError("The objective `listeners` needs an exposure of sessions, and one task.")


def _key(search: Search, plan: Plan, panel: Panel | None) -> str:
    """All that a trial's score depends on. More trials, or another machine, go on with a study."""
    rules = search.model_dump(mode="json", exclude={"trials", "experiment", "listeners"})
    return key_of(rules, plan.key, panel and panel.answers.key)


def _board(name: str, bench: Bench) -> Board:
    journal = bench.journal
    total = journal.search.trials
    places = [journal.place(number, partial(bench.fill, number)) for number in range(total)]
    # In this order, since another command may fill a place meanwhile.
    done = {number for number, place in enumerate(places) if place.done}
    filled = {trial.user_attrs["place"] for trial in journal.study().get_trials(False, ENDED)}
    for lost in done - filled:
        shutil.rmtree(places[lost].folder, ignore_errors=True)
    entries = [Entry(f"{n} of {total}", [place]) for n, place in enumerate(places, 1)]
    board = Board(name, entries, unit="trials")
    board.refresh()
    return board
