"""Answers that are simulated from small GMM-HMMs, with a known strategy and weight."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from secondear.analysis import weights
from secondear.analysis.findings import Findings
from secondear.analysis.report import write_report
from secondear.analysis.scores import Scores
from secondear.analysis.study import TEST, Study
from secondear.analysis.weights import ALL, ANY, EACH, ONE, Fit, Sweep
from secondear.core.exposure import Exposure, Stage
from secondear.core.keys import generator
from secondear.core.listener import Context
from secondear.core.sequences import Sequences
from secondear.listeners.hmm import HmmListener
from secondear.models.hmm.vcv import VcvHmms
from secondear.tasks.identification import IdentificationTask
from tests.analysis import made_up
from tests.exposure.vcvs import vcvs

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FACTOR = "first_language_weight"
CONSONANTS = list("ptks")
STRATEGIES = ["PAR-BLEND", "PAR-ADAPT", "PAR-SEPARATE"]
WEIGHTS = [0, 0.25, 0.5, 1, 2, 4]
SESSIONS = 3
TOKENS = vcvs(CONSONANTS, talkers=8, vowels="ai", corpus="test")
ANALYSIS = made_up.analysis("first-language-weight")


def hear(tokens):
    """Frames round a mean for each phone. The second language's consonants have moved."""
    heard = []
    for name, corpus, pronunciation in tokens[["id", "corpus", "pronunciation"]].to_numpy():
        means = np.array([generator(phone).normal(size=39) for phone in pronunciation.split()])
        at = CONSONANTS.index(pronunciation.split()[1])
        place = at + (0 if corpus == "first" else 0.6)
        random = generator(name)
        means[1] = 0
        means[1, :2] = 3 * np.array([np.cos(place * np.pi / 2), np.sin(place * np.pi / 2)])
        means[1, :2] += random.normal(0, 0.9, 2)
        frames = np.repeat(means, 5, axis=0) + random.normal(0, 0.5, (15, 39))
        frames[:, 12] = 1
        heard.append(frames.astype(np.float32))
    return Sequences.of(heard)


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    """A function from a strategy, a weight and a session to the responses of a trained model."""
    corpora = {"first": 4} | {f"session{n}": 1 for n in range(SESSIONS)}
    stages = [vcvs(CONSONANTS, talkers=n, vowels="ai", corpus=name) for name, n in corpora.items()]
    exposure = Exposure([Stage(tokens.assign(category=tokens["label"])) for tokens in stages])
    task, folders = IdentificationTask(), {}
    trials = task.trials(TOKENS)
    frames = hear(trials.tokens)
    for strategy in STRATEGIES:
        folders[strategy] = tmp_path_factory.mktemp(strategy)
        listener = HmmListener(strategy=strategy, components=1)
        listener.learn(exposure, Context(folders[strategy], hear), lambda *_: None)

    def respond(strategy, weight, session):
        listener = HmmListener(strategy=strategy, first_language_weight=weight)
        context = Context(folders[strategy], lambda _: frames)
        return task.respond(trials, listener.perceive(trials.tokens, context, session))

    return respond


@pytest.fixture(scope="module")
def findings(answer):
    scores, confusions = [], []
    for strategy, weight, session in product(STRATEGIES, WEIGHTS, range(SESSIONS + 1)):
        labels = {"task": "identification", "strategy": strategy, FACTOR: weight}
        labels |= {"session": session, "replicate": "seed 1", "model": f"{strategy} {weight}"}
        found = answer(strategy, weight, session)
        scores.append(found.scores.assign(**labels))
        confusions.append(found.details["confusions"].assign(**labels))
    return Findings(
        "made-up",
        pd.concat(scores),
        synthetic=True,
        factors={"strategy": STRATEGIES, FACTOR: WEIGHTS, "session": [*range(SESSIONS + 1)]},
        tables={"confusions": pd.concat(confusions)},
    )


def simulated(answer, strategy, truth, people=16, lapses=0.1, seed=0):
    """Each listener hears 20 tokens of a consonant in a session, and sometimes guesses."""
    rng, rows = np.random.default_rng(seed), []
    for (stimulus, weight), session in product(
        zip(CONSONANTS, np.broadcast_to(truth, len(CONSONANTS)), strict=True), range(SESSIONS + 1)
    ):
        model = answer(strategy, float(weight), session).trials.query("stimulus == @stimulus")
        responses = rng.choice(model["response"], (people, 20))
        guesses = rng.choice(CONSONANTS, responses.shape)
        responses = np.where(rng.random(responses.shape) < lapses, guesses, responses)
        rows += [(n, session, stimulus, r) for n, own in enumerate(responses) for r in own]
    table = pd.DataFrame(rows, columns=["listener", "session", "stimulus", "response"])
    return table.assign(phase="test")


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(weights, "DRAWS", 200)


@pytest.fixture
def fitted(findings, tmp_path):
    def fit(table, most_lapses=0.2):
        table.to_csv(tmp_path / "people.csv", index=False)
        study = Study.of(findings.tables["confusions"], Scores.of(findings), ANALYSIS.learning)
        study = study.with_listeners(tmp_path / "people.csv")
        found = Fit.of(Sweep.of(study, FACTOR), study, study.listeners, most_lapses)
        validation = found.validation((0, 1)).set_index(["strategy", "weights"])
        return found.estimates().set_index(["strategy", "consonant"]), validation, study

    return fit


# 0.35 lies between two levels of the grid.
@pytest.mark.parametrize(
    ("strategy", "weight"), [("PAR-BLEND", 0.35), ("PAR-ADAPT", 0.5), ("PAR-SEPARATE", 2)]
)
def test_a_known_strategy_and_weight_are_recovered(answer, fitted, strategy, weight):
    estimates, validation, _ = fitted(simulated(answer, strategy, weight))
    found = estimates.loc[ANY, ALL]
    assert found["chosen"] == strategy
    assert weight / 1.5 < found["weight"] < weight * 1.5
    assert WEIGHTS[0] < found["low"] <= weight <= found["high"] < WEIGHTS[-1]
    assert found["lapse_percent"] == approx(10, abs=3)
    verdicts = validation.loc[strategy, "than_one_weight"]
    assert verdicts["fixed at 0"] == verdicts["fixed at 1"] == "worse"
    assert "better" not in (verdicts[EACH], validation.loc[(ANY, EACH), "than_one_weight"])


def test_a_weight_per_consonant_is_preferred_when_it_is_the_truth(answer, fitted):
    estimates, validation, _ = fitted(simulated(answer, "PAR-SEPARATE", [0, 4, 0, 4]))
    assert validation.loc[(ANY, EACH), "than_one_weight"] == "better"
    assert estimates.loc[(ANY, "p"), "chosen"] == "PAR-SEPARATE"
    found = estimates.loc[ANY, "weight"]
    assert max(found[["p", "k"]]) < 0.5 and min(found[["t", "s"]]) > 2


def test_held_out_errors_are_those_of_a_plain_search(answer, fitted):
    _, validation, study = fitted(simulated(answer, "PAR-ADAPT", [0.5, 1, 1, 2], people=4))
    sweep = Sweep.of(study, FACTOR)
    run = np.array([group.correct[0, TEST] for group in sweep.groups[1]])
    curves = np.apply_along_axis(lambda own: np.interp(sweep.tried, WEIGHTS, own), 0, run)
    guessing = np.array([(1 - n / 100) * curves + n / len(CONSONANTS) for n in range(21)])
    squares = (guessing - study.listeners.correct[:, None, None, TEST]) ** 2
    one, each = [], []
    for n, own in enumerate(squares):
        rest = np.delete(squares, n, 0).sum((0, 3))
        one.append(np.sqrt(own.mean((2, 3)).flat[rest.sum(2).argmin()]))
        lapse = rest.min(1).sum(1).argmin()
        each.append(np.sqrt(own[lapse][rest[lapse].argmin(0), :, range(len(CONSONANTS))].mean()))
    found = validation.loc["PAR-ADAPT", "held_out_rms"]
    assert [found[ONE], found[EACH]] == approx([np.mean(one), np.mean(each)])


def test_a_summary_is_validated_over_sessions(answer, fitted):
    table = simulated(answer, "PAR-SEPARATE", 2).drop(columns="listener")
    estimates, validation, _ = fitted(table)
    assert set(validation["held_out"]) == {"sessions"}
    assert estimates.loc[("PAR-SEPARATE", ALL), "weight"] == approx(2, rel=0.35)


def test_overall_scores_give_one_weight_only(answer, fitted):
    table = simulated(answer, "PAR-SEPARATE", 2).eval("correct = stimulus == response")
    estimates, validation, _ = fitted(table.drop(columns=["stimulus", "response"]))
    assert set(estimates.index.get_level_values("consonant")) == {ALL}
    assert EACH not in validation.index.get_level_values("weights")
    assert estimates.loc[("PAR-SEPARATE", ALL), "weight"] == approx(2, rel=0.35)


def test_a_pre_test_alone_says_nothing_of_the_weight(answer, fitted):
    estimates, _, _ = fitted(simulated(answer, "PAR-BLEND", 1).query("session == 0"))
    assert estimates["weight"].isna().all()
    assert set(estimates["low"]) == {0} and set(estimates["high"]) == {4}


def test_another_weight_needs_no_more_likelihoods(answer, monkeypatch):
    before = answer("PAR-ADAPT", 1, 2).trials
    monkeypatch.setattr(VcvHmms, "scores", None)
    assert not answer("PAR-ADAPT", 7, 2).trials.equals(before)
    assert answer("PAR-ADAPT", 1, 2).trials.equals(before)
    assert answer("PAR-ADAPT", 0, 2).trials.equals(answer("PAR-ADAPT", 1e-12, 2).trials)


def test_the_report_with_and_without_listeners(answer, findings, tmp_path, texts):
    assert "identification accuracy, session 3" in write_report(findings, ANALYSIS, tmp_path).table
    assert "no weight was fitted" in (tmp_path / "report.html").read_text("utf-8")
    assert list(texts) == ["weight-curves"] and "Listeners" not in texts["weight-curves"]
    assert not list(tmp_path.glob("weight-*.csv"))
    simulated(answer, "PAR-BLEND", 1, people=3).to_csv(people := tmp_path / "p.csv", index=False)
    main = write_report(findings, ANALYSIS.model_copy(update={"listeners": people}), tmp_path).table
    assert list(main["weights"][:4]) == ["fixed at 0", "fixed at 1", ONE, EACH]
    assert len(list(tmp_path.glob("weight-*.csv"))) == 2 and "weight-by-consonant" in texts
