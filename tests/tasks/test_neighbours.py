from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest

from secondear.core.errors import NoTrialsError, UserError
from secondear.core.settings import validate
from secondear.core.task import Trials
from secondear.tasks.lexicon import judge, stems
from secondear.tasks.neighbours import NeighbourAbxTask
from tests.tasks.spoken import noise, perfect, spoken


@cache
def edits(one, other):
    if not (one and other):
        return len(one) + len(other)
    swap = edits(one[1:], other[1:]) + (one[0] != other[0])
    return min(swap, edits(one[1:], other) + 1, edits(one, other[1:]) + 1)


def random_words(seed, count=90):
    """(speaker, label, phones, hundredths of a second)."""
    rng = np.random.default_rng(seed)
    types = [tuple(rng.choice(["l", "lʲ", "a"], rng.integers(3, 7))) for _ in range(14)]
    drawn = zip(*(rng.integers(*span, count) for span in [(0, 3), (0, 14), (45, 62)]), strict=True)
    return [(f"s{speaker}", f"w{n}", types[n], length) for speaker, n, length in drawn]


def tokens_of(words):
    return spoken([(s, w, " ".join(phones), n / 100) for s, w, phones, n in words], "xx")


def all_triplets(words):
    found = set()
    for (i, a), (k, x) in product(enumerate(words), repeat=2):
        for j, b in enumerate(words if a[1] == x[1] and i != k else []):
            lengths = a[3], b[3], x[3]
            if (
                a[0] == b[0]
                and min(len(a[2]), len(b[2])) >= 4
                and 10 * max(lengths) <= 11 * min(lengths)
                and 1 <= edits(a[2], b[2]) <= 4
            ):
                way = "within" if a[0] == x[0] else "across"
                found.add((way, edits(a[2], b[2]), f"xx{i}", f"xx{j}", f"xx{k}"))
    return found


def answered(task, tokens):
    trials = task.trials(tokens)
    responses = task.respond(trials, noise(trials.tokens))
    rows = responses.trials[["speakers", "distance", "a", "b", "x"]].itertuples(False, None)
    return trials, responses, list(rows)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_what_brute_force_finds(seed):
    words = random_words(seed)
    expected = all_triplets(words)
    trials, _, found = answered(NeighbourAbxTask(), tokens_of(words))
    assert sorted(found) == sorted(expected)
    available = Counter(pair[:2] for pair in {triplet[:4] for triplet in expected})
    for row in trials.counts.itertuples():
        assert row.available == available[row.speakers, row.distance]

    _, _, few = answered(NeighbourAbxTask(triplets=15), tokens_of(words))
    assert set(few) <= expected
    sizes = Counter(triplet[:2] for triplet in expected)
    assert Counter(triplet[:2] for triplet in set(few)) == {k: min(n, 15) for k, n in sizes.items()}


def test_the_sample_favours_no_speaker():
    words = [(f"s{s}", f"w{n}", f"a a a {chr(98 + n)}") for s in range(10) for n in range(24)]
    trials = NeighbourAbxTask(triplets=1000, edit_distances=[1]).trials(spoken(words, "xx"))
    shares = trials.tables["triplets"]["speaker"].value_counts()
    assert len(shares) == 10
    assert shares.between(65, 135).all()


def test_errors_are_averaged_over_directions_then_speakers_then_pairs():
    tokens = tokens_of(random_words(0))
    _, responses, _ = answered(NeighbourAbxTask(), tokens)
    token = tokens.set_index("id")
    rows = responses.trials.query("speakers == 'across'")
    means = rows.assign(
        of_a=rows["a"].map(token["speaker"]),
        of_x=rows["x"].map(token["speaker"]),
        word=rows["a"].map(token["label"]),
    ).set_index(["distance", "pair", "of_a", "of_x", "word"])["correct"]
    for depth in (5, 4, 2, 1):
        means = means.groupby(level=list(range(depth))).mean()
    found = responses.scores.query("variant == ''").set_index("distance")["value"]
    assert found.to_dict() == pytest.approx((100 - 100 * means).to_dict())


RUSSIAN = {
    "полка": "p o l k a",
    "полки": "p o l kʲ i",
    "полку": "p o l k u",
    "полька": "p o lʲ k a",
    "порка": "p o r k a",
    "толк": "t o l k",
    "столб": "s t o l p",
    "толп": "t o l p",
}


def test_relatives_are_excluded_and_contrasts_judged(tmp_path):
    task = NeighbourAbxTask(other_language="en")
    task.trials(spoken([(s, *word) for s in "st" for word in RUSSIAN.items()], "ru")).save(tmp_path)
    trials = Trials.load(tmp_path)
    heard = trials.tokens.assign(label=trials.tokens["label"].replace("полька", "полка"))
    responses = task.respond(trials, perfect(heard))
    responses.save(tmp_path)
    assert not {"полка-полки", "полка-полку", "полки-полку"} & set(responses.trials["pair"])
    contrasts = responses.details["edit_contrasts"]
    assert contrasts[["contrast", "edit", "phonemic", "error"]].to_numpy().tolist() == [
        ["k-p", "substitution", True, 0],
        ["l-lʲ", "substitution", False, 50],
        ["l-r", "substitution", True, 0],
        ["lʲ-r", "substitution", True, 0],
        ["s-∅", "insertion", True, 0],
    ]
    first = responses.scores.query("distance == 1").set_index("variant")
    assert first["value"].to_dict() == {"": 10, "phonemic": 0}
    assert first["n"].tolist() == [20, 16]
    assert "1 of 4 contrasts" in trials.notes[-1]
    assert "l-lʲ. 2 have a phone with no counterpart" in trials.notes[-1]


@pytest.mark.parametrize(
    "forms",
    [
        "молоко молока молоку молоком молоке",
        "канал канала каналу каналом канале каналы каналов каналами",
        "говорить говорю говоришь говорит говорят говорил говорила",
        "красный красная красного красными красную",
        "берёза береза берёзы берёзами",
    ],
)
def test_russian_inflections_share_a_stem(forms):
    found = stems([*forms.split(), "молоток"], "russian")
    assert len({found[form] for form in forms.split()} - {found["молоток"]}) == 1


def test_counterparts():
    pairs = [("l", "lʲ"), ("lʲ", "m"), ("x", "xʲ"), ("ɨ", "i"), ("tʃʲ", "t"), ("a", "e")]
    found = judge(pairs, "en", [("i", "ɨ")])
    assert found["phonemic"].tolist() == [False, True, False, False, True, True]
    assert found["counterparts"].tolist()[:3] == ["l l", "l m", "x? x?"]
    assert judge([("t", "tʰ"), ("tʰʲ", "tʰ")], "zh", [])["phonemic"].tolist() == [True, False]


def test_a_missing_stemmer_is_noted():
    tokens = tokens_of(random_words(0))
    assert "it has no stemmer" in NeighbourAbxTask().trials(tokens).notes[0]
    assert "changes no word" in NeighbourAbxTask(stemmer="russian").trials(tokens).notes[0]
    with pytest.raises(UserError, match="Did you mean 'russian'"):
        validate(NeighbourAbxTask, {"stemmer": "rusian"}, "the task")


def test_no_trials_says_why():
    with pytest.raises(NoTrialsError, match=r"second speaker.*8 tokens.*1 speaker"):
        NeighbourAbxTask().trials(spoken([("s", *word) for word in RUSSIAN.items()], "ru"))
    with pytest.raises(NoTrialsError, match="4-10 phones"):
        NeighbourAbxTask().trials(spoken([("s", "да", "d a")], "ru"))
