import json
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile

from secondear.core.errors import UserError
from secondear.core.store import Step
from secondear.experiment import config
from secondear.experiment.gathering import gather
from secondear.experiment.run import run as run_experiment
from secondear.experiment.search import settings
from secondear.experiment.search.journal import Journal
from secondear.experiment.search.listeners import divide
from secondear.experiment.search.outputs import write_best
from secondear.experiment.search.run import run
from secondear.experiment.workers import Pool
from secondear.features.bank import FeatureBank
from tests.sweeps.commands import published
from tests.sweeps.toy import diary

pytestmark = pytest.mark.usefixtures("inline")


def search(files, home, changes=None):
    return run(settings.load(files / "tune.yaml", overrides=changes), home / "out")


def test_a_search_prunes_extends_publishes_and_gives_settings_that_run(files, home):
    first = search(files, home, {"search.trials": 4}).trials
    outcome = search(files, home, {"search.trials": 9, "machine.workers": 3})
    trials = outcome.trials
    assert list(trials["trial"]) == list(range(9))
    pd.testing.assert_frame_equal(trials.head(4), first, check_dtype=False)
    assert set(trials["state"]) == {"complete", "pruned"}
    complete, pruned = (trials[trials["state"] == state] for state in ("complete", "pruned"))
    assert outcome.leaders["average_precision"].iloc[0] == complete["average_precision"].max()
    assert pruned["listener.noise"].min() > outcome.leaders["listener.noise"].iloc[0]

    # A pruned trial stopped early, and left nothing that passes for a model or for a failure.
    last = {event["model"]: event["step"] for event in diary(home, "step")}
    stopped = [Step(home / ".secondear/train" / key) for key, step in last.items() if step < 8]
    assert [step.state for step in stopped] == ["waiting"] * len(pruned)

    [parent], children = published("search-tune")
    assert parent.info.status == "FINISHED" and len(children) == 9
    for child in children:
        row = trials.iloc[int(child.data.params["trial"])]
        assert child.data.tags["state"] == row["state"]
        assert float(child.data.params["listener.noise"]) == row["listener.noise"]
        suffix = "_at_check" * (row["state"] == "pruned")
        assert child.data.metrics["average_precision" + suffix] == row["average_precision"]

    again = run_experiment(config.load(outcome.best), home / "best")
    [score] = again.results.query("task == 'development'")["value"]
    assert score == outcome.leaders["average_precision"].iloc[0]


def test_a_search_cannot_hear_test_speakers(files, move_home, tmp_path):
    corpus = shutil.copytree(files / "corpus", tmp_path / "corpus")
    # Pooled normalisation is the way in which a speaker could count without being asked for.
    changes = {"train.en": str(corpus), "listener.front_end.normalisation": "pooled"}
    home = move_home("before")
    parts = gather(config.load(files / "toy.yaml", overrides=changes), Pool()).parts
    roles = {part.role: set(part.tokens["speaker"]) for part in parts}
    assert len(roles["test"]) == 3
    before = search(files, home, changes | {"search.trials": 2}).trials
    heard = {name for event in diary(home, "speakers") for name in event["speakers"]}
    assert heard == roles["train"] | roles["dev"] and not heard & roles["test"]
    banks = map(FeatureBank, home.glob(".secondear/features/*/"))
    assert {name for bank in banks for name in bank.speakers["speaker"]} == heard

    for speaker in roles["test"]:
        samples, rate = soundfile.read(corpus / speaker / "take.wav")
        soundfile.write(corpus / speaker / "take.wav", np.sign(samples) / 2, rate)
    after = search(files, move_home("after"), changes | {"search.trials": 2}).trials
    pd.testing.assert_frame_equal(before.drop(columns="seconds"), after.drop(columns="seconds"))


def test_a_failed_trial_stops_no_other_and_is_drawn_again(files, home):
    changes = {"search.space.listener.fate": ["lives", "fails"], "search.trials": 4}
    outcome = search(files, home, changes)
    assert set(outcome.failed.values()) == {"It was fated to fail."}
    assert "incomplete" in outcome.best.read_text()
    assert len(outcome.trials) == 4
    more = search(files, home, changes).trials
    assert len(more) == 4 + len(outcome.failed) and more["listener.noise"].is_unique


def test_the_journal_mends_a_torn_line_and_names_other_damage(files, home):
    journal = Journal(home / "study", settings.load(files / "tune.yaml").search)
    dead = journal.claim(0)
    dead.report(12.5, 1)
    with (journal.folder / "journal.log").open("ab") as file:
        file.write(b'{"op_code":5,"wor')
    twin, other = journal.claim(0), journal.claim(1)
    assert twin.params == dead.params != other.params
    trials = journal.study().trials
    assert [trial.state.name for trial in trials] == ["FAIL", "RUNNING", "RUNNING"]
    assert trials[1].intermediate_values == {1: 12.5}
    twin.study.tell(twin, 1.0)
    assert journal.claim(0) is None

    text = (journal.folder / "journal.log").read_text()
    (journal.folder / "journal.log").write_text(text[:200] + "\0" + text[200:])
    with pytest.raises(UserError, match=r"journal\.log is damaged"):
        journal.study()


def test_the_listeners_of_a_search_are_held_apart_from_the_rest(home):
    rows = [(f"p{n}", session, 40 + n + session) for n in range(6) for session in (1, 2)]
    table = pd.DataFrame(rows, columns=["Participant", "session", "accuracy"])
    table.to_csv(home / "people.csv", index=False)
    panel, rest = divide(home / "people.csv", 1 / 3)
    own = set(pd.read_csv(panel.answers.folder / "listeners.csv")["Participant"])
    assert (len(own), len(rest)) == (2, 8) and not own & set(rest["Participant"])
    table.head(2).iloc[:, 1:].to_csv(home / "means.csv", index=False)
    with pytest.raises(UserError, match="none can be held back"):
        divide(home / "means.csv", 0.5)


def test_the_gap_to_listeners_is_the_rms_over_sessions_of_the_panel_alone(home):
    people = {"p1": [50, 70], "p2": [20, 100]}
    rows = [(name, n + 1, own[n]) for name, own in people.items() for n in (0, 1)]
    pd.DataFrame(rows, columns=["listener", "session", "accuracy"]).to_csv(home / "people.csv")
    panel, rest = divide(home / "people.csv", 0.5)
    [own] = [scores for name, scores in people.items() if name not in set(rest["listener"])]

    right = [1, 6, 8]  # Of 10, at the pre-test and after each session.
    scores = {"metric": "accuracy", "value": np.multiply(right, 10.0), "session": [0, 1, 2]}
    pd.DataFrame(scores).assign(n=10).to_parquet(home / "scores.parquet")
    counts = [("p", *cell, n) for n, k in enumerate(right) for cell in (("p", k), ("b", 10 - k))]
    columns = ["stimulus", "response", "count", "session"]
    pd.DataFrame(counts, columns=columns).to_parquet(home / "confusions.parquet")
    scoring = SimpleNamespace(task="development", sample="dev", responses=Step(home), labels={})
    labels = {"listener": "hmm", "seed": 1, "replicate": "seed 1", "model": "seed 1"}
    model = SimpleNamespace(name="seed 1", labels=labels, upbringings=[], scorings=[scoring])
    assert panel.gap(model) == pytest.approx(np.sqrt(np.mean(np.subtract([60, 80], own) ** 2)))


@pytest.mark.parametrize("name", ["cae", "hmm"])
@pytest.mark.parametrize("profile", ["smoke", "quick", "paper"])
def test_shipped_searches_fit_their_experiments(name, profile):
    experiment = settings.load(name, profile).one_run()
    assert {task.source for task in experiment.tasks.values()} == {"dev"}
    assert (experiment.seeds, experiment.grid, experiment.baselines) == (1, {}, {})


def test_the_best_settings_win_over_the_grid_and_the_profile(files, home):
    values = {"extends": str(files / "toy.yaml"), "grid": {"frames": [3, 4]}}
    values["profiles"] = {"quick": {"listener": {"noise": 7}}}
    (home / "own.yaml").write_text(json.dumps(values))
    changes = {"search.experiment": str(home / "own.yaml"), "pairs.count": 9}
    request = settings.load(files / "tune.yaml", overrides=changes)
    write_best(request, {"listener.noise": 2e-5, "listener.frames": 5}, "", home / "best.yaml")
    best = config.load(home / "best.yaml")
    assert (best.listener.noise, best.grid, best.pairs.count) == (2e-5, {"frames": [5]}, 9)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"search.tasks.own": {"kind": "same_different", "source": "test"}}, "must be dev"),
        ({"search.space.listener.nois": [1, 2]}, "Did you mean 'noise'"),
        ({"search.space.listener.frames": {"low": 1, "high": 5}}, "greater than or equal to 2"),
        ({"search.space.listener.noise": {"low": 0}}, "above 0 on a log scale"),
        ({"search.space.seeds": [1, 2]}, "only settings of"),
        ({"search.condition.ratio": "50:50"}, "no factor 'ratio'"),
        ({"search.objective": "accuracy"}, "needs tasks of kind identification"),
        ({"search.objective": "listeners"}, "or neither"),
        ({"search.trials": 0}, "trials"),
        ({"listener.noise": 3}, "The search varies listener.noise"),
    ],
)
def test_a_bad_search_is_refused_before_any_work(files, home, changes, message):
    with pytest.raises(UserError, match=message):
        search(files, home, changes)
    assert not (home / ".secondear").exists()
