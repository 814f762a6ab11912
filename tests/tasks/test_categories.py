import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from secondear.core.percepts import Percepts
from secondear.core.sequences import Sequences
from secondear.tasks import categories
from secondear.tasks.categories import Categories


def lesson(seed, dimensions=3):
    """Three stages of 12, of which some tokens are taught twice, and even as two categories."""
    random = np.random.default_rng(seed)
    taught = pd.DataFrame(
        {
            "stage": np.repeat([0, 1, 2], 12),
            "category": list("ptk") * 12,
            "row": random.integers(30, size=36),
        }
    )
    heard, memory = (random.normal(size=(n, dimensions)).astype("f4") for n in (20, 30))
    return heard, memory, taught


def choices(scores):
    return [scores.categories[n] for n in scores.array.argmax(1)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("keep", [True, False])
def test_exemplars_follow_the_context_model(seed, keep, monkeypatch):
    monkeypatch.setattr(categories, "_TOKENS_AT_ONCE", 7)
    heard, memory, taught = lesson(seed)
    rule = Categories(sensitivity=2, keep_first_language=keep)
    found = rule.scores(Percepts(heard), Percepts(memory), taught, [0, 1, 2])
    for stage, scores in enumerate(found):
        known = taught[taught["stage"].isin(range(0 if keep or not stage else 1, stage + 1))]
        for token, row in zip(heard, scores.array, strict=True):
            cosines = [
                token @ other / np.linalg.norm(token) / np.linalg.norm(other)
                for other in memory[known["row"]]
            ]
            distances = np.arccos(cosines) / np.pi
            similar = pd.Series(np.exp(-2 * distances / distances.std()), known["category"])
            wanted = similar.groupby("category").sum()[list(scores.categories)]
            assert row == pytest.approx(np.log(wanted.to_numpy()), abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_rules_agree_with_scikit_learn(seed):
    heard, memory, taught = lesson(seed)
    taught = taught.drop_duplicates("row")
    for settings, oracle in [
        ({"rule": "prototypes"}, NearestCentroid()),
        ({"sensitivity": 1e5}, KNeighborsClassifier(1)),
    ]:
        rule = Categories(distance="euclidean", **settings)
        [scores] = rule.scores(Percepts(heard), Percepts(memory), taught, [2])
        oracle.fit(memory[taught["row"]], taught["category"].to_numpy())
        assert choices(scores) == oracle.predict(heard).tolist()


@pytest.mark.parametrize("rule", ["exemplars", "prototypes"])
def test_a_later_session_changes_no_earlier_answer(rule):
    heard, memory, taught = lesson(0)
    given = Percepts(heard), Percepts(memory)
    whole = Categories(rule=rule).scores(*given, taught, [0, 1, 2])
    [early] = Categories(rule=rule).scores(*given, taught[taught["stage"] < 2], [1])
    np.testing.assert_allclose(whole[1].array, early.array, atol=1e-6)
    assert not np.allclose(whole[1].array, whole[2].array)


@pytest.mark.parametrize("rule", ["exemplars", "prototypes"])
def test_frames_are_told_apart_by_their_order_at_any_speed(rule):
    def glide(length, rising):
        angles = np.linspace(0, 2, length)[:: 1 if rising else -1]
        return np.column_stack([np.cos(angles), np.sin(angles)]).astype("f4")

    memory = Sequences.of(glide(length, rising) for rising in (1, 0) for length in (6, 11, 20))
    taught = pd.DataFrame({"stage": 0, "category": list("uuuddd"), "row": range(6)})
    heard = Sequences.of([glide(30, 0), glide(4, 1), glide(15, 1)])
    [scores] = Categories(rule=rule).scores(Percepts(heard), Percepts(memory), taught, [0])
    assert choices(scores) == ["d", "u", "u"]
