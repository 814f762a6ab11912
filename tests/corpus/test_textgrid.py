import random

import pytest
from praatio import textgrid

from secondear.core.errors import UserError
from secondear.corpus.formats.praat import read_textgrid
from secondear.corpus.read import read_corpus
from secondear.corpus.source import MAX_DEPTH
from tests.corpus.corpora import PHONES, WORDS, grid, problems, read, rows, write

LATER = {"words": [("me", 0.5, 0.7)], "phones": [("m", 0.5, 0.6), ("i", 0.6, 0.7)]}


def one(tiers):
    return {"ann/a.wav": 1, "ann/a.TextGrid": grid(tiers)}


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_reads_what_praatio_writes(tmp_path, form):
    rng = random.Random(0)
    times = [1e-05, *sorted(rng.uniform(0.1, 9) for _ in range(60))]
    labels = ["x" + "".join(rng.choices('a"!\n=ɹ 1[', k=4)) + "x" for _ in range(60)]
    written = textgrid.Textgrid(0, 9)
    written.addTier(textgrid.PointTier("marks", [(1.0, "H*")], 0, 9))
    entries = list(zip(times, times[1:], labels, strict=False))
    written.addTier(textgrid.IntervalTier("any", entries, 0, 9))
    written.save(str(tmp_path / "a.TextGrid"), form, includeBlankSpaces=False)
    (tier,) = read_textgrid(tmp_path / "a.TextGrid")
    assert [(start, end, label) for label, start, end, _ in tier.intervals] == entries
    lines = (tmp_path / "a.TextGrid").read_text(encoding="utf-8").split("\n")
    assert all('"' + label[0] in lines[line - 1] for label, _, _, line in tier.intervals)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (grid()[:-8], "expected entry 2 of 2"),
        (grid() + '\n0.3\n0.4\n"x"', "line 26: expected nothing after"),
        (grid().replace("0.3", "0,3"), "line 12: expected entry 1"),
        (grid().replace("0.1", "-0.1"), "runs outside"),
        (grid().replace("0.3", "1e999"), "runs outside"),
        ("ooBinaryFile\bTextGrid", "Save as text file"),
        (grid({"notes": WORDS}), r"among its tiers \(notes\)"),
    ],
)
def test_refuses_a_damaged_grid(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, {"ann/a.wav": 1, "ann/a.TextGrid": text})


@pytest.mark.parametrize(
    "names",
    [("Word", "PHONES"), ("ORT-MAU", "MAU"), ("words_auto", "phones_auto"), ("単語", "音素")],
)
def test_finds_tiers_by_name_or_by_shape(tmp_path, names):
    tokens = read(tmp_path, one({"text": [("oh no", 0, 0.9)], names[1]: PHONES, names[0]: WORDS}))
    assert (rows(tokens, "word"), rows(tokens, "phone")) == (WORDS, PHONES)
    assert set(tokens.speaker) == {"ann"}


def test_rival_tiers_must_be_chosen_between(tmp_path):
    files = one({"words_a": WORDS, "phones_a": PHONES, "words_b": WORDS, "phones_b": PHONES[:1]})
    with pytest.raises(UserError, match="'phones_a' and 'phones_b'"):
        read(tmp_path, files)
    assert len(read(tmp_path, files, word_tier="words_a", phone_tier="phones_b")) == 2
    with pytest.raises(UserError, match="no tier 'segs'"):
        read(tmp_path, files, word_tier="words_a", phone_tier="segs")


@pytest.mark.parametrize("form", ["{0} - {1}", "{1}@{0}", "{0}_{1}", "{1}-{0}"])
def test_a_tier_to_each_speaker(tmp_path, form):
    tiers = {form.format("Al", "words"): WORDS, form.format("Al", "phones"): PHONES}
    tokens = read(tmp_path, one(tiers | {form.format("Bo", k): v for k, v in LATER.items()}))
    said = rows(tokens, "word", ["speaker", "pronunciation"])
    assert said == [("Al", "n o"), ("Bo", "m i")]
    assert tokens.id.is_unique


@pytest.mark.parametrize(
    ("audio", "labels"),
    [("wav/{}/a.wav", "aligned/{}/a.TextGrid"), ("{}/wav/a.flac", "{}/lab/a.textgrid")],
)
def test_grids_in_a_parallel_folder(tmp_path, audio, labels):
    files = {audio.format(name): 1 for name in ("al", "bo")}
    tokens = read(tmp_path, files | {labels.format("al"): grid(), labels.format("bo"): grid(LATER)})
    assert rows(tokens, "word", ["speaker", "label"]) == [("al", "no"), ("bo", "me")]


def test_never_borrows_another_speakers_audio(tmp_path):
    files = {"al/a.wav": 1, "al/a.TextGrid": grid(), "bo/a.TextGrid": grid(), "cy/b.wav": 1}
    found = "\n".join(problems(tmp_path, files))
    assert "bo/a.TextGrid: found no audio" in found
    assert "no annotation is left out: cy/b.wav" in found


@pytest.mark.parametrize(
    ("audio", "labels"),
    [("wav/{}/a.wav", "tg/{}/a.TextGrid"), ("{}/wav/a.wav", "{}/tg/a.TextGrid")],
)
def test_nor_does_it_in_parallel_folders(tmp_path, audio, labels):
    files = {audio.format("al"): 1, labels.format("al"): grid(), labels.format("bo"): grid(LATER)}
    (found,) = problems(tmp_path, files)
    assert f"{labels.format('bo')}: found no audio" in found


def test_says_which_likely_tiers_it_passed_over(tmp_path):
    (found,) = problems(tmp_path, one(LATER | {"Bo - words": WORDS, "notes": WORDS}))
    assert "did not read the tiers Bo - words (" in found


def test_speakers_from_chapters_or_a_pattern(tmp_path):
    files = {"19/198/19-198-0.flac": 1, "19/198/19-198-0.TextGrid": grid(), "19/._x.TextGrid": "?"}
    assert set(read(tmp_path, files).speaker) == {"19"}
    assert set(read(tmp_path, files, speaker_pattern=r"-(\d+)-").speaker) == {"198"}


def test_one_speakers_folder_knows_the_speakers_table(tmp_path):
    write(tmp_path, one(None) | {"speakers.csv": "Speaker;Gender;age\nann;Female;30\nbo;M;41"})
    for path in (tmp_path, tmp_path / "ann", tmp_path / "ann" / "a.TextGrid"):
        assert rows(read_corpus(path), "word", ["speaker", "sex", "age"]) == [("ann", "f", "30")]


def test_follows_links_once_and_refuses_deep_folders(tmp_path):
    write(tmp_path, one(None))
    (tmp_path / "ann" / "up").symlink_to(tmp_path)
    assert len(read_corpus(tmp_path)) == 3
    tmp_path.joinpath(*"d" * (MAX_DEPTH + 1)).mkdir(parents=True)
    with pytest.raises(UserError, match="limit of 20 folders"):
        read_corpus(tmp_path)
