import random
from itertools import pairwise

import pytest

from secondear.core.errors import UserError
from secondear.core.tokens import COLUMNS
from secondear.corpus.read import examine_corpus, read_corpus
from tests.corpus.corpora import PHONES, grid, problems, read, rows, write


def one(words, phones=None):
    tiers = {"words": words} | ({"phones": phones} if phones else {})
    return {"ann/a.wav": 1, "ann/a.TextGrid": grid(tiers)}


def test_every_column_against_a_plain_walk_through_random_speech(tmp_path):
    rng, files, expected = random.Random(1), {}, []
    for recording in ("al/a", "al/b", "bo/a"):
        words, phones, at = [], [], 0
        for _ in range(30):
            at += rng.choice([0, 0, 2])
            said = rng.choices("ptkaiu", k=rng.randint(1, 4))
            words.append(("".join(said), at / 100, (at + 3 * len(said)) / 100))
            phones += [(p, (at + 3 * n) / 100, (at + 3 * n + 3) / 100) for n, p in enumerate(said)]
            at += 3 * len(said)
        files[f"{recording}.wav"] = 5
        files[f"{recording}.TextGrid"] = grid({"words": words, "phones": phones})
        for tier, spans in (("p", phones), ("w", words)):
            before = {b: a[0] for a, b in pairwise(spans) if a[2] == b[1]}
            after = {a: b[0] for a, b in pairwise(spans) if a[2] == b[1]}
            for n, span in enumerate(spans):
                parent = next(k for k, word in enumerate(words) if word[1] <= span[1] < word[2])
                link = (f"c/{recording}/w{parent}", "") if tier == "p" else ("", " ".join(span[0]))
                around = before.get(span, "#"), after.get(span, "#")
                expected.append((f"c/{recording}/{tier}{n}", *span, *link, *around))
    tokens = read(tmp_path, files, name="c")
    assert tuple(tokens) == COLUMNS
    columns = ["id", "label", "start", "end", "word", "pronunciation", "previous", "next"]
    assert list(tokens[columns].itertuples(index=False, name=None)) == expected


def test_speech_that_is_spelled_like_silence_is_kept(tmp_path):
    words = [("sil", 0, 0.1), ("sil", 0.1, 0.3), ("noise", 0.3, 0.4), ("spa", 0.4, 0.7)]
    phones = [("sil", 0, 0.1), *PHONES, ("spn", 0.3, 0.4)]
    phones += [("sp", 0.4, 0.5), ("a", 0.5, 0.6), ("sp", 0.6, 0.7)]
    reading = examine_corpus(write(tmp_path, one(words, phones)))
    said = rows(reading.tokens, "word", ["label", "pronunciation"])
    assert said == [("sil", "n o"), ("spa", "sp a")]
    left_out = [
        ("phone", "sil"),
        ("phone", "sp"),
        ("phone", "spn"),
        ("word", "noise"),
        ("word", "sil"),
    ]
    assert reading.left_out.to_numpy().tolist() == [[*mark, 1] for mark in left_out]


def test_without_phones_only_real_words_are_kept_unless_told(tmp_path):
    files = one([("noise", 0, 0.1), ("pau", 0.1, 0.2), ("[laugh]", 0.2, 0.3), ("um", 0.3, 0.4)])
    assert list(read(tmp_path, files).label) == ["noise", "um"]
    assert list(read(tmp_path, files, keep=["pau"], silences=["um"]).label) == ["noise", "pau"]


def test_only_a_small_overrun_is_clipped(tmp_path):
    assert rows(read(tmp_path, one([("a", -0.01, 1.02)])), "word") == [("a", 0, 1)]
    with pytest.raises(UserError, match=r"line 14.*outside a.wav, which lasts 1.000 s"):
        read(tmp_path, one([("a", 0, 1.03)]))


def test_every_problem_is_listed_at_once(tmp_path):
    files = one([("a", 0.3, 0.2), ("b", 0.4, 0.4), ("c", 0.5, 0.7), ("d", 0.6, 0.8)])
    files |= {"bo/a.wav": "not audio", "bo/a.TextGrid": grid(), "bo/b.wav": 1, "bo/b.TextGrid": ""}
    expected = [
        ("error", "line 14: the word 'a' at 0.300-0.200 s ends before"),
        ("error", "line 23: the word 'd' at 0.600-0.800 s starts 100 ms before"),
        ("error", "Cannot read the audio"),
        ("error", "b.TextGrid, line 1: is not a TextGrid"),
        ("warning", "no phone tier"),
        ("warning", "line 17: the word 'b' at 0.400-0.400 s has no audio"),
    ]
    for found, (severity, part) in zip(problems(tmp_path, files), expected, strict=True):
        assert found.startswith(severity) and part in found


def test_a_missing_empty_or_silent_corpus(tmp_path):
    with pytest.raises(UserError, match="no such file or folder"):
        read_corpus(tmp_path / "absent")
    with pytest.raises(UserError, match="Found no aligned corpus"):
        read_corpus(tmp_path)
    with pytest.raises(UserError, match="only silence"):
        read(tmp_path, one([("", 0, 1)]))
