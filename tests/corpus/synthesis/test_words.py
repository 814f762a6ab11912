"""The choice of words. Nothing is spoken here, so the engine can share the test's process."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from secondear.core.errors import UserError
from secondear.core.settings import CONF
from secondear.corpus.phones import is_vowel
from secondear.corpus.synthesis import SyntheticWords, read_language, selection
from secondear.corpus.synthesis.espeak import Espeak
from secondear.corpus.synthesis.lexicon import Lexicon, Word
from secondear.corpus.synthesis.words import word_scripts


def lexicon_of(code):
    language = read_language(code)
    return Lexicon(language, Espeak(language.voice))


def said(lexicon, role, **settings):
    scripts = word_scripts(SyntheticWords(language="x", role=role, **settings), lexicon)
    return [[prompt.word for prompt in script] for script in scripts]


@pytest.mark.parametrize("code", sorted(file.stem for file in (CONF / "languages").glob("*.yaml")))
def test_no_test_word_sounds_like_a_training_word(code):
    lexicon = lexicon_of(code)
    (training,) = said(lexicon, "train", speakers=1, words=lexicon.language.reserved)
    (test,) = said(lexicon, "test", speakers=1, words=500)
    assert len({word.phones for word in test}) == 500
    assert not {word.phones for word in test} & {word.phones for word in training}
    # A mistake in `labels` would silently lose every word with some phone.
    heard = {phone for word in training for phone in word.phones}
    assert len(set(lexicon.language.phonemes) - heard) <= 2
    with pytest.raises(UserError, match="reserved"):
        said(lexicon, "train", words=lexicon.language.reserved + 1)


def test_every_speaker_says_the_minimal_pairs():
    lexicon = lexicon_of("en")
    pairs = selection.minimal_pairs(lexicon.held_out(), ("ɹ", "l"), 12, lexicon.language)
    before_vowel = 0
    for a, b in pairs:
        (n,) = [n for n, (x, y) in enumerate(zip(a.phones, b.phones, strict=True)) if x != y]
        assert {a.phones[n], b.phones[n]} == {"ɹ", "l"}
        before_vowel += any(map(is_vowel, a.phones[n + 1 : n + 2]))
    assert (before_vowel, len(pairs)) == (12, 15)
    for script in said(
        lexicon, "test", contrasts=["ɹ-l"], pairs_per_contrast=12, tokens_per_word=2
    ):
        assert Counter(script) == {word: 2 for pair in pairs for word in pair}
    with pytest.raises(UserError, match="no phone"):
        said(lexicon, "test", contrasts=["ɕ-l"])


def test_a_minimal_pair_does_not_differ_in_tone():
    words = [
        Word("ba1", "", "p ˈɑ5", ("p", "a")),
        Word("da2", "", "t ˈɑɜ", ("t", "a")),
        Word("bi1", "", "p ˈi5", ("p", "i")),
        Word("di1", "", "t ˈi5", ("t", "i")),
    ]
    assert selection.minimal_pairs(words, ("p", "t"), 9, read_language("zh")) == [tuple(words[2:])]


def test_phones_get_shared_contexts():
    script = said(lexicon_of("zh"), "test", phones=["ɕ-tɕʰ"])[0]
    contexts = {"ɕ": set(), "tɕʰ": set()}
    for word in script:
        for before, phone, after in zip(
            ("#", *word.phones), word.phones, word.phones[1:], strict=False
        ):
            contexts.get(phone, set()).add((before, after))
    assert len(contexts["ɕ"] & contexts["tɕʰ"]) >= 10


def test_neighbours_are_all_the_pairs_one_edit_apart():
    rng = np.random.default_rng(0)
    spellings = dict.fromkeys("".join(rng.choice([*"abc"], rng.integers(3, 7))) for _ in range(200))
    words = [Word(spelling, "", "", tuple(spelling)) for spelling in spellings]
    long = [word for word in words if len(word.phones) >= 4]
    expected = [
        (a, b)
        for n, b in enumerate(long)
        for a in long[:n]
        if Levenshtein.distance(a.phones, b.phones) == 1
    ]
    assert len(expected) > 100
    assert sorted(selection.neighbour_pairs(words, None)) == sorted(expected)


def test_relatives_are_not_neighbours():
    words = [Word(spelling, "", "", tuple(spelling)) for spelling in ("plant", "plants", "plank")]
    assert list(islice(selection.neighbour_pairs(words, "english"), 9)) == [(words[0], words[2])]


@pytest.mark.parametrize(
    ("code", "text", "phones"),
    [
        ("en", "rock", "ɹ ɑ k"),
        ("en", "during", "d ʊ ɹ ɪ ŋ"),
        ("zh", "qi2 xi1", "tɕʰ i ɕ i"),
        ("ru", "царь", "ts a rʲ"),
        ("ru", "лес", "lʲ e s"),
        ("ja", "らーめん", "ɾ aː m e ɴ"),
    ],
)
def test_labels_are_ipa(code, text, phones):
    language = read_language(code)
    names = language.bare(Espeak(language.voice).transcribe(text))
    assert language.phones(names)[0] == tuple(phones.split())
