from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.stats import chisquare

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure
from secondear.exposure.mixture import History, Mixture, apportion, mix, realised
from secondear.exposure.pairs import count_pairs, draw_pairs
from secondear.exposure.units import Pairs, ngrams, units
from tests.experiment.made_up import spoken


def every_pair(labels):
    return {(i, j) for i, j in combinations(range(len(labels)), 2) if labels[i] == labels[j]}


@pytest.mark.parametrize("by_tokens", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_drawing_every_pair_gives_the_plain_list(seed, by_tokens):
    random = np.random.default_rng(seed)
    labels = pd.Series(random.integers(0, 8, 40))
    drawn = draw_pairs(labels, count_pairs(labels), random, by_tokens)
    assert sorted(map(tuple, drawn)) == sorted(every_pair(labels))


def test_word_pairs_are_uniform():
    labels, random = pd.Series(list("abacbaaaz")), np.random.default_rng(0)
    counts = Counter(tuple(pair) for _ in range(600) for pair in draw_pairs(labels, 3, random))
    assert set(counts) == every_pair(labels)
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_ngram_types_are_drawn_by_their_tokens():
    labels = pd.Series(["a"] * 900 + ["b"] * 100)
    drawn = draw_pairs(labels, 5000, np.random.default_rng(0), by_tokens=True)
    assert (drawn[:, 0] >= 900).mean() == pytest.approx(0.1, abs=0.02)


def test_billions_of_pairs_are_never_listed():
    drawn = draw_pairs(pd.Series(np.zeros(300_000)), 1000, np.random.default_rng(0))
    assert len(set(map(tuple, drawn))) == 1000
    assert (drawn[:, 0] < drawn[:, 1]).all()
    assert 290_000 < drawn.max() < 300_000


@pytest.fixture(scope="module")
def usable():
    words = [word * 3 for n, word in enumerate("abcdefghij") for _ in range(40 - 3 * n)]
    return {x: units(spoken({"s": words}, x, x), Pairs()) for x in ("ja", "en")}


@pytest.mark.parametrize(
    ("ratio", "share"), [("100:0", 100), ("90:10", 90), ("3:1", 75), ("50 : 50", 50), ("0:100", 0)]
)
def test_every_ratio_has_the_same_totals(usable, ratio, share):
    [stage] = mix(Mixture(ratio=ratio, tokens=200), Pairs(count=400), usable, 1).stages
    language, label = stage.tokens["language"].to_numpy(), stage.tokens["label"].to_numpy()
    assert (len(language), len(set(map(tuple, stage.pairs)))) == (200, 400)
    assert (language == "ja").sum() == 2 * share
    assert (language[stage.pairs[:, 0]] == "ja").sum() == 4 * share
    for column in (language, label):
        assert (column[stage.pairs[:, 0]] == column[stage.pairs[:, 1]]).all()


def test_the_most_frequent_tokens_come_first(usable):
    exposure = mix(Mixture(ratio="50:50", tokens=100, pool=10), Pairs(count=10), usable, 1)
    assert exposure.stages[0].tokens["label"].value_counts().to_dict() == {"aaa": 80, "bbb": 20}
    assert realised(exposure)[["tokens", "types", "pairs"]].values.tolist() == [[50, 2, 5]] * 2


def zipfian(tokens):
    weights = 1 / np.arange(5, 3005)
    labels = np.random.default_rng(0).choice(3000, tokens, p=weights / weights.sum())
    return {x: pd.DataFrame({"label": labels, "language": x}).reset_index() for x in ("ja", "en")}


def heard(corpus, ratio, pairs=2000):
    [stage] = mix(Mixture(ratio=ratio, tokens=2000), Pairs(count=pairs), corpus, 1).stages
    return stage


@pytest.mark.parametrize("ratio", ["100:0", "50:50"])
def test_a_larger_corpus_gives_no_smaller_vocabulary(ratio):
    small, large = (heard(zipfian(n), ratio).tokens["label"].nunique() for n in (4000, 400_000))
    assert large > 0.75 * small > 10


def test_a_bilingual_hears_the_most_frequent_of_the_monolingual_tokens():
    corpus = zipfian(50_000)
    alone, mixed = (heard(corpus, ratio).tokens for ratio in ("100:0", "25:75"))
    assert mixed.query("language == 'ja'")["index"].tolist() == alone["index"].tolist()[:500]
    assert alone["label"].value_counts(sort=False).is_monotonic_decreasing


def test_the_pool_grows_only_as_far_as_the_pairs_need():
    stage = heard(zipfian(400_000), "100:0", pairs=200_000)
    assert len(stage.pairs) == 200_000
    assert count_pairs(stage.tokens["label"]) < 1.5 * 200_000


def test_the_smallest_corpus_sets_the_total_for_all(usable):
    uneven = {"ja": usable["ja"], "en": usable["en"].head(60)}
    assert len(mix(Mixture(ratio="100:0"), Pairs(count=10), uneven, 1).stages[0].tokens) == 60


def test_an_exposure_follows_its_seed_and_survives_saving(usable, tmp_path):
    one, again, other = (mix(Mixture(), Pairs(count=50), usable, seed) for seed in (1, 1, 2))
    one.save(tmp_path)
    [loaded] = Exposure.load(tmp_path).stages
    pd.testing.assert_frame_equal(loaded.tokens, again.stages[0].tokens)
    assert (loaded.pairs == again.stages[0].pairs).all()
    assert (loaded.pairs != other.stages[0].pairs).any()


def test_too_few_pairs_gives_the_counts_and_the_remedy(usable):
    with pytest.raises(UserError, match=r"in ja.*needs 5,000.*give 780.*pairs\.unit=ngram"):
        mix(Mixture(ratio="100:0", tokens=40), Pairs(count=5000), usable, 1)


@pytest.mark.parametrize("ratio", ["90-10", "a:b", "0:0", "-10:110", "", "90:"])
def test_a_ratio_must_parse(ratio):
    with pytest.raises(ValidationError, match="is not a ratio"):
        Mixture(ratio=ratio)


def test_ngrams_stay_within_a_word_and_within_their_durations():
    tokens = spoken({"s": ["abcdef", "gh", "ijk"]})
    found = ngrams(tokens, Pairs(ngram_seconds=(0.3, 0.4)))
    expected = ["abc", "bcd", "cde", "def", "ijk", "abcd", "bcde", "cdef"]
    assert found["label"].str.replace(" ", "").tolist() == expected
    assert (found["end"] - found["start"]).round(6).tolist() == [0.3] * 5 + [0.4] * 3
    assert found["id"].is_unique


def test_short_words_are_not_units():
    tokens = spoken({"s": ["a", "bc", "def"]})
    assert units(tokens, Pairs())["label"].tolist() == ["bc", "def"]
    assert units(tokens, Pairs(min_seconds=0, min_phones=3))["label"].tolist() == ["def"]


def test_a_history_is_one_mixture_after_another(usable):
    history = History(ratios=["100:0", "50:50", "50:50"], tokens=200)
    exposure = mix(history, Pairs(count=400), usable, 1)
    first, second, third = exposure.stages
    [alone] = mix(Mixture(ratio="100:0", tokens=200), Pairs(count=400), usable, 1).stages
    assert first.tokens.equals(alone.tokens) and (first.pairs == alone.pairs).all()
    assert second.tokens.equals(third.tokens) and (second.pairs != third.pairs).any()
    assert realised(exposure)[["stage", "language", "pairs"]].to_numpy().tolist() == [
        [1, "ja", 400],
        *([stage, language, 200] for stage in (2, 3) for language in ("ja", "en")),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_apportioning_keeps_the_total_and_rounds_each_share(seed):
    random = np.random.default_rng(seed)
    total, weights = random.integers(200), [1, *random.integers(4, size=5)]
    parts = apportion(total, weights)
    assert sum(parts) == total
    assert abs(parts - total * np.divide(weights, sum(weights))).max() < 1
