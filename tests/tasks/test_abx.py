import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import entropy

from secondear.core.errors import NoTrialsError, UserError
from secondear.core.percepts import Percepts
from secondear.core.sequences import Sequences
from secondear.core.settings import validate
from secondear.core.task import Trials
from secondear.tasks.abx import AbxTask
from tests.exposure.vcvs import vcvs
from tests.tasks import reference
from tests.tasks.spoken import noise, perfect, scores, spoken

LEXICON = {
    "rock": "ɹ ɑ k",
    "lock": "l ɑ k",
    "right": "ɹ aɪ t",
    "write": "ɹ aɪ t",
    "light": "l aɪ t",
    "fear": "f i ɹ",
    "feel": "f i l",
    "tock": "t ɑ k",
    "cat": "k æ t",
}
RL = [("ɹ", "l")]


def corpus(speakers="st", times=1):
    return spoken([(s, *word) for s in speakers for word in LEXICON.items()] * times)


def test_minimal_pairs_come_from_pronunciations(tmp_path):
    task = AbxTask(contrasts=RL, position="before_vowel")
    task.trials(corpus()).save(tmp_path)
    trials = Trials.load(tmp_path)
    assert set(trials.tokens["label"]) == set(LEXICON) - {"cat", "tock"}
    assert trials.counts.to_numpy().tolist() == [
        ["ɹ-l", "before_vowel", 2, 8, 16, True],
        ["ɹ-l", "final", 1, 4, 4, False],
    ]
    responses = task.respond(trials, perfect(trials.tokens, "pronunciation"))
    responses.save(tmp_path)
    assert responses.scores.to_numpy().tolist() == [
        ["abx_error", 0, 16, ""],
        ["abx_error", 0, 4, "within"],
    ]
    pairs = set(responses.details["contrasts"]["pair"])
    assert pairs == {"rock-lock", "right/write-light", "fear-feel"}
    assert (responses.trials["delta"] == 0.5).all()


def test_other_positions_stay_out_of_the_score():
    tokens = corpus()
    errors = {}
    for position in ("before_vowel", "initial", "final", "after_vowel", "any"):
        task = AbxTask(contrasts=RL, position=position)
        trials = task.trials(tokens)
        heard = trials.tokens.replace({"f i l": "f i ɹ"})
        errors[position] = scores(task.respond(trials, perfect(heard, "pronunciation")))[""]
    expected = {"before_vowel": 0, "initial": 0, "final": 50, "after_vowel": 50, "any": 50 / 3}
    assert errors == pytest.approx(expected)


def test_a_word_said_both_ways_is_no_pair_with_itself():
    words = [("data", "d eɪ t ə"), ("Data", "d æ t ə"), ("mate", "m eɪ t"), ("mat", "m æ t")]
    trials = AbxTask(contrasts=[("eɪ", "æ")]).trials(spoken([(s, *w) for s in "st" for w in words]))
    assert set(trials.tokens["label"]) == {"mate", "mat"}
    assert any("No within-speaker score" in note for note in trials.notes)


def test_two_pronunciations_of_a_pair_are_kept_apart():
    words = [(w, f"{w[0]} {v} t") for w in ("root", "loot") for v in "uʊ"]
    trials = AbxTask(contrasts=[("r", "l")]).trials(spoken([(s, *w) for s in "st" for w in words]))
    assert set(trials.tables["cells"]["pair"]) == {"root-loot [_ u t]", "root-loot [_ ʊ t]"}


@pytest.mark.parametrize("order", ["speakers-first", "contexts-first"])
def test_words_match_the_plain_scorer(order):
    tokens = corpus("stu", 2).sample(frac=0.75, random_state=0)
    task = AbxTask(contrasts=RL, order=order)
    trials = task.trials(tokens)
    frames = noise(trials.tokens, 6).array.reshape(-1, 2, 3)
    responses = task.respond(trials, Percepts(Sequences.of(frames)))
    said = trials.tokens["pronunciation"]
    items = trials.tokens.assign(
        side=said.str.contains("l"), rest=said.replace("[ɹl]", "_", regex=True)
    )
    for variant, by, across in [("", ["rest"], ["speaker"]), ("within", ["rest", "speaker"], [])]:
        cells = reference.cells(items, frames, "side", by, across)
        assert scores(responses)[variant] == pytest.approx(
            reference.average(cells, by, across, order)
        )
    assert len(responses.trials) == responses.scores["n"].sum()
    token = tokens.set_index("id")
    a, b, x = (token.loc[responses.trials[role]].reset_index() for role in "abx")
    assert (a["speaker"] == b["speaker"]).all()
    assert (a["pronunciation"] == x["pronunciation"]).all()
    assert ((a["speaker"] != x["speaker"]) == (responses.trials["speakers"] == "across")).all()


def test_phones_follow_schatz():
    counts = {"a ɕ i": 9, "a tɕʰ i": 2, "u ɕ i": 3, "u tɕʰ i": 1, "a ɕ u": 4}
    tokens = spoken([("s", "word", said) for said, n in counts.items() for _ in range(n)])
    task = AbxTask(unit="phone", contrasts=[("ɕ", "tɕʰ")])
    trials = task.trials(tokens)
    assert len(trials.tokens) == 5 + 2
    responses = task.respond(trials, perfect(trials.tokens))
    assert responses.scores.to_numpy().tolist() == [["abx_error", 0, 5 * 4 * 2 + 2 * 1 * 5, ""]]
    assert responses.details["contrasts"]["pair"].tolist() == ["a _ i"]
    assert "1 of 4 groups have under 2" in " ".join(trials.notes)
    lenient = AbxTask(unit="phone", contrasts=task.contrasts, min_group=1)
    assert lenient.trials(tokens).counts["cells"].sum() == 2


def test_absent_controls_are_noted_and_the_rest_scored():
    task = AbxTask(contrasts=[("l", "t"), ("m", "n"), ("f", "k")])
    trials = task.trials(corpus())
    assert trials.counts["contrast"].tolist() == ["l-t"]
    assert "m-n" in trials.notes[0]
    assert "f-k" in trials.notes[1]


def test_every_pair_weighs_the_same_whatever_its_contrast():
    task = AbxTask(contrasts=[*RL, ("l", "t")])
    trials = task.trials(corpus())
    heard = trials.tokens.replace({"t ɑ k": "l ɑ k"})
    assert scores(task.respond(trials, perfect(heard, "pronunciation")))[""] == 50 / 4


def test_no_trials_says_why():
    with pytest.raises(NoTrialsError, match=r"3 minimal pair.*1 speaker"):
        AbxTask(contrasts=RL).trials(corpus("s"))
    with pytest.raises(
        NoTrialsError, match=r"none in position 'between_vowels'.*before_vowel or final"
    ):
        AbxTask(contrasts=RL, position="between_vowels").trials(corpus())
    with pytest.raises(NoTrialsError, match="nearest labels are ɹ"):
        AbxTask(contrasts=[("ɻ", "l")]).trials(corpus())
    with pytest.raises(NoTrialsError, match="has a pronunciation"):
        AbxTask(contrasts=RL).trials(corpus().assign(pronunciation=""))
    with pytest.raises(NoTrialsError, match="no phone tokens"):
        AbxTask(unit="phone", contrasts=RL).trials(corpus().query("tier == 'word'"))
    with pytest.raises(NoTrialsError, match="groups of 2 tokens or more"):
        AbxTask(unit="phone", contrasts=RL).trials(spoken([("s", "r", "ɹ a"), ("s", "l", "l a")]))


def test_listing_is_bounded_and_leaves_the_score_alone():
    tokens = corpus("stuvwxyz", 3)
    found = []
    for most in (10, 10**6):
        task = AbxTask(contrasts=RL, x_speakers=2, max_listed=most)
        trials = task.trials(tokens)
        found.append(task.respond(trials, noise(trials.tokens)))
        assert trials.tables["triplets"].equals(task.trials(tokens).tables["triplets"])
    assert len(found[0].trials) == 20
    assert found[0].scores.equals(found[1].scores)


@pytest.mark.parametrize("contrasts", [[], [["l", "l"]], [["l", "r"], ["r", "l"]], ["l-r"]])
def test_faulty_contrasts_are_refused(contrasts):
    with pytest.raises(UserError, match="contrast"):
        validate(AbxTask, {"contrasts": contrasts}, "the task")


def test_settings_import_nothing_heavy():
    modules = ", ".join(
        f"secondear.tasks.{m}" for m in ["abx", "neighbours", "probe", "same_different"]
    )
    code = f"import sys, {modules}; assert not {{'numba', 'sklearn', 'torch'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("unit", ["word", "phone"])
def test_every_contrast_is_scored_as_it_would_be_alone(unit):
    tokens = corpus("stu", 2)
    vectors = dict(zip(tokens["id"], noise(tokens).array, strict=True))

    def errors(contrasts):
        task = AbxTask(unit=unit, contrasts=contrasts)
        trials = task.trials(tokens)
        heard = Percepts(np.stack([vectors[name] for name in trials.tokens["id"]]))
        table = task.respond(trials, heard).details["contrasts"]
        return table.set_index(["contrast", "pair", "speakers"])["error"], trials.notes

    every, notes = errors("all")
    assert set(every.index.unique("contrast")) == {"l-t", "l-ɹ", "t-ɹ"}
    for name in every.index.unique("contrast"):
        alone, _ = errors([name.split("-")])
        pd.testing.assert_series_equal(every[[name]], alone)
    # Of the 10 pairs of 5 consonants, and the 6 of 4 vowels.
    assert notes[0].startswith("13 contrasts have no")
    with pytest.raises(NoTrialsError, match="6 contrasts have no"):
        errors("vowels")


def test_vcvs_contrast_between_the_same_vowels():
    tokens = vcvs("ptk", talkers=2, vowels="ai").drop(columns="stress")
    task = AbxTask(unit="vcv", contrasts="consonants")
    trials = task.trials(tokens)
    responses = task.respond(trials, perfect(trials.tokens, "pronunciation"))
    assert scores(responses) == {"": 0, "within": 0}
    assert set(responses.trials["pair"]) == {"a _ a", "a _ i", "i _ a", "i _ i"}
    # 3 contrasts x 4 contexts x 2 directions x 2 talkers x 2 x 2 x 2 tokens.
    assert responses.scores["n"].iloc[0] == 384


def test_a_score_from_few_triplets_says_so():
    task = AbxTask(unit="vcv", contrasts="consonants")
    notes = task.trials(vcvs("pt", talkers=2, vowels="a").drop(columns="stress")).notes
    assert "within-speaker score rests on only 16 triplet(s), from 1 context" in notes[1]
    assert not task.trials(vcvs("ptk", talkers=2, vowels="ai").drop(columns="stress")).notes


def test_the_stress_of_a_vcv_cannot_sway_its_trials():
    tokens = vcvs("ptk", talkers=2, vowels="ai")
    task = AbxTask(unit="vcv", contrasts="consonants")
    trials = task.trials(tokens)
    # Stress is heard far more strongly than the consonant.
    heard = [perfect(trials.tokens, column).array for column in ("stress", "label")]
    responses = task.respond(trials, Percepts(np.hstack([10 * heard[0], heard[1]])))
    assert scores(responses) == {"": 0}
    assert "a _ i (stress final)" in set(responses.trials["pair"])
    partly = tokens.assign(stress=tokens["stress"].mask(np.arange(len(tokens)) < 5))
    assert f"5 of {len(tokens)} VCVs have no stress" in task.trials(partly).notes[-1]
    assert "no stress" not in " ".join(trials.notes)


def test_scores_are_compared_as_posteriors():
    task = AbxTask(contrasts=RL, posterior_scale=0.5)
    trials = task.trials(corpus())
    likelihoods = 3 * noise(trials.tokens).array.astype(float)
    # What all categories share, such as a token's length, must not count.
    shifted = likelihoods - 1000 * np.arange(len(likelihoods))[:, None]
    answers = task.respond(trials, Percepts(shifted, tuple("ptkq"))).trials
    posteriors = dict(zip(trials.tokens["id"], softmax(0.5 * likelihoods, axis=1), strict=True))

    def apart(one, other):
        p, q = posteriors[one], posteriors[other]
        return (entropy(p, q) + entropy(q, p)) / 2

    wanted = [apart(b, x) - apart(a, x) for a, b, x in answers[["a", "b", "x"]].to_numpy()]
    assert answers["delta"].tolist() == pytest.approx(wanted, abs=5e-3)
