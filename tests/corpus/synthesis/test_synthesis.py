"""Whole corpora, each spoken by the real engine in its child process."""

import itertools

import numpy as np
import pandas as pd
import pytest

from secondear.core.errors import UserError
from secondear.corpus.audio import read_audio
from secondear.corpus.read import read_corpus
from secondear.corpus.synthesis import SyntheticVcvs, SyntheticWords, identity, synthesise
from secondear.features.front_ends import HtkMfcc

TRAIN = SyntheticWords(language="en", role="train", speakers=3, words=20, tokens_per_word=6)


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return synthesise(TRAIN, tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="module")
def tokens(manifest):
    return read_corpus(manifest)


def test_a_corpus_is_repeatable_to_the_byte(manifest, tmp_path):
    def contents(folder):
        return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}

    assert contents(synthesise(TRAIN, tmp_path).parent) == contents(manifest.parent)


def test_words_are_shared_evenly_and_labelled_synthetic(tokens):
    words = tokens[tokens["tier"] == "word"]
    counts = pd.crosstab(words["label"], words["speaker"])
    assert counts.shape == (20, 3) and (counts == 2).all(axis=None)
    assert tokens["synthetic"].eq(True).all() and tokens["speaker"].str.contains("synthetic").all()
    assert set(words["pronunciation"][words["label"] == "for"]) == {"f ɔ ɹ"}


def test_two_tokens_of_a_word_by_one_voice_differ_in_length(tokens):
    words = tokens[tokens["tier"] == "word"]
    lengths = (words["end"] - words["start"]).groupby([words["speaker"], words["label"]])
    assert (lengths.max() - lengths.min()).median() > 0.005


def test_phones_tile_their_words(tokens):
    words = tokens[tokens["tier"] == "word"].set_index("id")
    phones = tokens[tokens["tier"] == "phone"]
    assert (phones["end"] - phones["start"]).min() > 0.005
    assert set(phones["word"]) == set(words.index)
    for word, own in phones.groupby("word"):
        assert [*own["start"], words["end"][word]] == [words["start"][word], *own["end"]]


def test_labels_lie_on_the_sound(tokens):
    def level(token, start, end):
        return 20 * np.log10(read_audio(token.audio, start, end).std())

    for word in tokens[tokens["tier"] == "word"].itertuples():
        before = level(word, word.start - 0.05, word.start - 0.005)
        after = level(word, word.end + 0.005, word.end + 0.05)
        assert level(word, word.start, word.end) > max(before, after) + 15
    # A stop after a vowel begins with its closure.
    stops = tokens[(tokens["label"] == "t") & tokens["previous"].isin(["æ", "ɪ"])]
    assert len(stops)
    for stop in stops.itertuples():
        closure = level(stop, stop.start + 0.002, stop.start + 0.02)
        assert closure < level(stop, stop.start - 0.05, stop.start) - 10


@pytest.mark.parametrize(("language", "consonants", "stresses"), [("es", 18, 2), ("zh", 24, 1)])
def test_every_vcv_is_said_and_no_two_consonants_sound_alike(
    tmp_path, language, consonants, stresses
):
    spec = SyntheticVcvs(language=language, role="test", speakers=1, repeats=2)
    vcvs = read_corpus(synthesise(spec, tmp_path))
    counts = vcvs.groupby(["pronunciation", "stress"]).size()
    assert counts.tolist() == [2] * consonants * 9 * stresses
    assert set(vcvs["sex"]) == {"m"} and set(vcvs["tier"]) == {"vcv"}

    def shape(token):
        frames = HtkMfcc().analyse(read_audio(token.audio, token.start, token.end))
        loud = np.flatnonzero(frames[:, -1] > frames[:, -1].max() - 2)
        return frames[np.linspace(loud[0], loud[-1], 30).round().astype(int)].ravel()

    # Over all vowel contexts, each consonant is nearest to its own repetition.
    vcvs = vcvs.sort_values(["label", "pronunciation", "stress"])
    shapes = np.array([shape(token) for token in vcvs.itertuples()])
    first, second = (shapes[n::2].reshape(consonants, -1) for n in range(2))
    nearest = np.linalg.norm(first[:, None] - second, axis=2).argmin(1)
    assert nearest.tolist() == list(range(consonants))


def test_a_new_language_is_a_file_and_a_wrong_sound_is_refused(tmp_path):
    file = tmp_path / "it.yaml"
    file.write_text("name: Italian\nvoice: it\nwordlist: it\nreserved: 300\n")
    file.write_text(file.read_text() + "vcv:\n  realisations: {i: [ɪ], u: [ʊ]}\n")
    spec = SyntheticVcvs(
        language="it", language_file=file, role="dev", speakers=1, consonants=("p", "g", "s")
    )
    before = identity(spec)
    vcvs = read_corpus(synthesise(spec, tmp_path / "right"))
    expected = {" ".join(vcv) for vcv in itertools.product("aiu", "pɡs", "aiu")}
    assert set(vcvs["pronunciation"]) == expected

    file.write_text(file.read_text() + "  codes: {p: f}\n")
    assert identity(spec) != before
    with pytest.raises(UserError, match=r"says \[. f .\] for /. p ./"):
        synthesise(spec, tmp_path / "wrong")
    assert not (tmp_path / "wrong" / "manifest.csv").exists()


def test_a_liquid_that_is_voiced_within_its_vowel_keeps_a_span(tmp_path):
    spec = SyntheticWords(language="en", role="train", speakers=1, words=200)
    rows = pd.read_csv(synthesise(spec, tmp_path), keep_default_na=False)
    assert "well" in set(rows["label"])
    assert (rows["end"] - rows["start"]).min() > 0.003
