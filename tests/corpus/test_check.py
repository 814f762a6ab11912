import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly
from typer.testing import CliRunner

from secondear.cli.main import app
from secondear.corpus.bandwidth import bandwidth, bandwidth_warnings
from secondear.corpus.read import read_corpus
from tests.corpus.corpora import grid, write


def run(*arguments):
    return CliRunner().invoke(app, ["corpus", *map(str, arguments)])


def rock_and_lock(folder, samples=None, rate=16000):
    words = [("rock", 0.0, 0.3), ("", 0.3, 0.4), ("lock", 0.4, 0.7)]
    phones = [
        (p, n / 10, (n + 1) / 10) for n, p in enumerate(["R", "AA1", "K", "sil", "L", "AA1", "K"])
    ]
    for speaker in ("al", "bo"):
        tiers = grid({"words": words, "phones": phones})
        write(folder, {f"{speaker}/a.wav": 1, f"{speaker}/a.TextGrid": tiers})
        if samples is not None:
            soundfile.write(folder / speaker / "a.wav", samples, rate)
    return folder


def test_check_counts_pairs_and_triplets(tmp_path):
    result = run("check", rock_and_lock(tmp_path), "--contrast", "ɹ-l")
    report = " ".join(result.stdout.split())
    assert result.exit_code == 0
    for fact in (
        "Speakers 2 ",
        "Words 4 tokens of 2 types",
        "Same-word pairs 2 (2 across speakers)",
        "Phone set arpabet",
        "Left out of phones sil 2",
        "Minimal pairs rock-lock 4",
    ):
        assert fact in report
    absent = run("check", tmp_path, "--contrast", "r-l")
    assert absent.exit_code == 1 and "nearest labels are ɹ" in absent.stderr


def test_check_lists_errors_and_still_sums_up_the_rest(tmp_path):
    write(rock_and_lock(tmp_path), {"al/b.TextGrid": grid(), "bo/a.wav": 0.2})
    result = run("check", tmp_path)
    assert result.exit_code == 1
    assert "b.TextGrid: found no audio" in result.stderr and "a.TextGrid, line" in result.stderr
    assert "2 error(s)" in result.stdout and "Speakers" in result.stdout


def test_an_export_reads_back_as_the_same_speech(tmp_path):
    text = "audio,speaker,label,synthetic,channel\na.wav,al,=1+1,true,2\nb.wav,al,ɹ,true,1"
    write(tmp_path, {"a.wav": (1, 2, 8000), "b.wav": 1, "manifest.csv": text})
    before, exported = read_corpus(tmp_path), run("export", tmp_path).stdout
    assert ",'=1+1," in exported
    assert read_corpus(write(tmp_path, {"manifest.csv": exported})).equals(before)


def test_bandwidth_is_measured_not_taken_from_the_rate(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 48000)
    phone = resample_poly(noise, 1, 6)
    audio = {"wide": (noise[:16000], 16000), "studio": (noise, 48000), "phone": (phone, 8000)}
    audio["upsampled"] = (resample_poly(phone, 2, 1), 16000)
    corpora = {k: read_corpus(rock_and_lock(tmp_path / k, *sound)) for k, sound in audio.items()}
    bands = [bandwidth(tokens) for tokens in corpora.values()]
    assert bands == [8000, 8000, 4000, pytest.approx(4400, abs=400)]
    assert len(bandwidth_warnings(corpora)) == 4
    assert "language effect" in run("check", tmp_path / "wide", tmp_path / "upsampled").stderr
