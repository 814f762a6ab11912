import numpy as np
import pytest

from secondear.core.errors import NoTrialsError, UserError
from secondear.core.percepts import Percepts
from secondear.tasks.identification import IdentificationTask
from tests.exposure.vcvs import vcvs


def test_trials_are_balanced():
    trials = IdentificationTask(per_consonant=20).trials(vcvs("ptk", talkers=6))
    tokens = trials.tokens
    assert tokens["id"].is_unique
    assert set(tokens.groupby(["label", "stress"]).size()) == {10}
    assert set(tokens.groupby(["label", "pronunciation"]).size()) == {2, 3}
    assert set(tokens.groupby(["label", "speaker"]).size()) == {3, 4}
    assert trials.counts.to_numpy().tolist() == [["k", 20, 6], ["p", 20, 6], ["t", 20, 6]]
    assert trials.notes == []


def test_a_shortfall_is_noted_and_no_vcvs_are_refused():
    tokens = vcvs("p", talkers=1)
    trials = IdentificationTask(per_consonant=20).trials(tokens)
    assert len(trials.tokens) == 18
    assert trials.notes == ["Consonants with fewer than 20 test tokens: p 18."]
    with pytest.raises(NoTrialsError):
        IdentificationTask().trials(tokens.assign(tier="word"))


def test_accuracy_is_the_mean_over_consonants():
    task, tokens = IdentificationTask(), vcvs("pt", talkers=2, vowels="a").iloc[[0, 1, 4, 5, 2]]
    trials = task.trials(tokens)
    responses = task.respond(trials, Percepts(np.eye(3)[[1, 1, 1, 2, 0]], ("t", "p", "x")))
    assert responses.scores.to_numpy().tolist() == [["accuracy", 87.5, 5]]
    assert responses.trials["token"].tolist() == tokens["id"].tolist()
    assert responses.trials["correct"].tolist() == [True, True, True, False, True]
    confusions = responses.details["confusions"].to_numpy().tolist()
    assert confusions == [["p", "p", 3], ["p", "x", 1], ["t", "t", 1]]


def test_a_tie_is_a_guess_among_the_best():
    task = IdentificationTask()
    trials = task.trials(vcvs("p", talkers=20))
    responses = task.respond(trials, Percepts(np.tile([1.0, 1, 0], (360, 1)), ("p", "t", "k")))
    assert set(responses.trials["response"]) == {"p", "t"}
    assert 40 < responses.scores["value"].item() < 60


def test_scores_that_are_not_finite_are_refused():
    task = IdentificationTask()
    trials = task.trials(vcvs("p", talkers=1, vowels="a"))
    with pytest.raises(UserError, match="not finite"):
        task.respond(trials, Percepts(np.array([[0, 1], [np.nan, 1]]), ("p", "t")))
