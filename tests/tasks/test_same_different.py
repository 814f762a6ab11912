import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import average_precision_score

from secondear.core.errors import NoTrialsError
from secondear.core.percepts import Percepts
from secondear.tasks.same_different import SameDifferentTask
from tests.tasks.spoken import perfect, scores, spoken


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_matches_sklearn_with_ties(seed):
    rng = np.random.default_rng(seed)
    tokens = spoken([(f"s{rng.integers(3)}", f"w{rng.integers(120)}", "") for _ in range(700)])
    task = SameDifferentTask(tokens=600, distance="euclidean", seed=seed)
    trials = task.trials(tokens)
    label, speaker = (trials.tokens[name].factorize()[0] for name in ("label", "speaker"))
    vectors = rng.integers(0, 4, (600, 3)) + label[:, None] % 7
    responses = task.respond(trials, Percepts(vectors))
    same, across, near = pdist(label[:, None]) == 0, pdist(speaker[:, None]) > 0, -pdist(vectors)
    assert scores(responses) == pytest.approx(
        {
            "": 100 * average_precision_score(same, near),
            "across_speakers": 100 * average_precision_score(same[across], near[across]),
        }
    )
    assert responses.scores["n"].tolist() == [len(same), across.sum()]
    assert len(responses.trials) == same.sum()


def test_the_sample_finds_the_few_types_that_repeat():
    words = [f"once{n}" for n in range(300)] + ["the"] * 200 + ["cat"] * 2
    task = SameDifferentTask(tokens=20)
    trials = task.trials(spoken([("s", word, "") for word in words]))
    assert trials.tokens["label"].value_counts().to_dict() == {"the": 10, "cat": 2}
    assert scores(task.respond(trials, perfect(trials.tokens))) == {"": 100}
    assert "across-speaker" in trials.notes[0]


def test_overlapping_spans_are_never_a_pair():
    tokens = spoken([("s", label, "") for label in ["a b a", "b a b", "a b a", "b a b", "a b a"]])
    tokens = tokens.assign(tier="ngram", start=[0, 1, 2, 10, 13], end=[3, 4, 5, 13, 16])
    trials = SameDifferentTask(unit="ngram").trials(tokens)
    assert trials.tables["pairs"].to_numpy().tolist() == [[0, 4], [1, 3], [2, 4]]
    assert trials.counts["different_pairs"].tolist() == [4]


def test_words_that_do_not_repeat():
    with pytest.raises(NoTrialsError, match=r"3 types.*0 repeat.*n-grams"):
        SameDifferentTask().trials(spoken([("s", word, "") for word in "abc"]))
