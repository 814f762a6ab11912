import numpy as np
import pytest

from secondear.core.errors import UserError
from secondear.corpus.matching import match
from secondear.corpus.splits import Part, Speakers, speakers_of, split
from tests.experiment.made_up import spoken


def part(role, corpus, speakers, language="en", **options):
    tokens = spoken({name: ["abc"] * 20 for name in speakers}, corpus, language, **options)
    return Part(role, language, corpus, tokens)


def roles(*parts, **settings):
    found = {}
    for own in split(list(parts), "en", sorted({p.language for p in parts}), Speakers(**settings))[
        0
    ]:
        role = "seen" if own.seen_speakers else own.role
        found.setdefault(role, set()).update(own.tokens["speaker"])
    return found


def test_without_a_test_corpus_speakers_are_split_by_sex():
    sex = dict(zip("abcdefghijkl", "ffffffmmmmmm", strict=True))
    found = roles(part("train", "c", sex, sex=sex))
    assert {role: len(names) for role, names in found.items()} == {"train": 7, "dev": 1, "test": 4}
    assert set().union(*found.values()) == set(sex)
    assert sorted(sex[name] for name in found["test"]) == list("ffmm")


def test_the_same_folder_for_both_is_split_alike():
    train = part("train", "c", "abcdef")
    assert roles(train, part("test", "c", "abcdef")) == roles(train)


def test_a_test_speaker_leaves_training_in_every_language():
    found = roles(
        part("train", "e", "abx"), part("train", "j", "cx", "ja"), part("test", "t", "xy")
    )
    assert (found["train"], found["test"]) == (set("abc"), set("xy"))


def test_namesakes_can_be_declared_different_people():
    parts = part("train", "e", "ab"), part("test", "t", "ab")
    found = roles(*parts, same_name="different_people")
    assert found["train"] == found["test"] == set("ab")


def test_a_copied_recording_is_the_same_speaker_under_any_name():
    train = part("train", "e", "ab")
    copy = train.tokens[train.tokens["speaker"] == "b"].assign(speaker="z", corpus="t")
    assert roles(train, Part("test", "en", "t", copy))["train"] == {"a"}


def test_one_speaker_cannot_be_split():
    with pytest.raises(UserError, match="no speaker left for testing"):
        roles(part("train", "c", "a"))


@pytest.mark.parametrize("recordings", [1, 8])
def test_few_speakers_give_development_data_of_seen_speakers(recordings):
    given = [part("train", "c", "ab", recordings=recordings), part("test", "t", "xy")]
    (train, _, dev), notes = split(given, "en", ["en"], Speakers())
    assert dev.seen_speakers and "seen speakers" in notes[0]
    assert sorted([*train.tokens["id"], *dev.tokens["id"]]) == sorted(given[0].tokens["id"])
    assert 0.05 < len(dev.tokens) / len(given[0].tokens) <= 0.2
    assert recordings == 1 or not set(train.tokens["recording"]) & set(dev.tokens["recording"])


def test_no_speaker_ever_has_two_roles():
    random, succeeded = np.random.default_rng(0), 0
    for _ in range(25):
        layout = [("train", "en"), ("train", "en"), ("train", "ja"), ("test", "en"), ("dev", "en")]
        parts = [
            part(
                role, f"c{n}", random.choice(list("abcdefghijkl"), random.integers(2, 9), False), x
            )
            for n, (role, x) in enumerate(layout)
            if role == "train" or random.random() < 0.6
        ]
        try:
            found = roles(*parts)
        except UserError:
            continue
        succeeded += 1
        assert not found["test"] & (found["train"] | found.get("dev", set()))
        assert not found["test"] & found.get("seen", set())
        assert not found["train"] & found.get("dev", set())
    assert succeeded >= 10


def test_matching_equals_speakers_sexes_and_speech():
    one = spoken(
        {"a": ["abc"] * 30, "b": ["abc"] * 10, "c": ["abc"] * 9},
        "one",
        sex={"a": "f", "b": "m", "c": "m"},
    )
    two = spoken(
        {"x": ["ab"] * 15, "y": ["ab"] * 60, "z": ["ab"] * 5},
        "two",
        sex={"x": "f", "y": "m", "z": "f"},
    )
    matched, notes = match({"one": one, "two": two})
    for tokens, names in zip(matched.values(), ("ab", "xy"), strict=True):
        assert speakers_of(tokens)["seconds"].to_dict() == pytest.approx(dict.fromkeys(names, 3.0))
        assert set(tokens["word"]) - {""} == set(tokens.loc[tokens["tier"] == "word", "id"])
    assert len(notes) == 2


def test_an_impossible_match_is_reported():
    one = spoken({"a": ["abc"], "b": ["abc"]}, "one", sex={"a": "f", "b": "m"})
    matched, notes = match({"one": one, "two": spoken({"x": ["abc"]}, "two")})
    assert matched["one"]["speaker"].nunique() == 1
    assert "sex: it is not recorded in two" in notes[0]


@pytest.mark.parametrize("talkative", "ab")
def test_of_two_speakers_training_keeps_the_one_who_says_more(talkative):
    words = {name: ["abc"] * (30 if name == talkative else 10) for name in "ab"}
    assert roles(Part("train", "en", "c", spoken(words)))["train"] == {talkative}


def test_files_named_by_their_label_are_held_out_evenly():
    tokens = spoken({"a": [word for word in ("pa", "ta", "ka") for _ in range(20)]}, recordings=60)
    (_, _, dev), _ = split(
        [Part("train", "en", "c", tokens), part("test", "t", "x")], "en", ["en"], Speakers()
    )
    assert dev.tokens.query("tier == 'word'")["label"].value_counts().tolist() == [2, 2, 2]
