import math
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

from secondear.cli.features import Kind, features
from secondear.core.errors import UserError
from secondear.corpus import audio
from secondear.features.front_ends import HtkMfcc, KaldiMfcc, Waveform


def speech_like(samples, seed=0):
    """Resonant noise with an offset, whose level swings by 60 dB."""
    noise = np.random.default_rng(seed).standard_normal(samples)
    level = 10 ** (1.5 * np.sin(np.arange(samples) / 900) - 3.2)
    return (lfilter([1], [1, -1.5, 0.8], noise) * level + 1e-4).astype(np.float32)


def written(path, samples):
    soundfile.write(path, samples, 16000, "FLOAT")
    return path


def plain_htk(samples):
    """The HTK Book's formulas, a number at a time."""

    def mel(hertz):
        return 1127 * math.log(1 + hertz / 700)

    centres = [mel(8000) * n / 27 for n in range(28)]
    static = []
    for at in range(0, len(samples) - 399, 160):
        x = [32768 * float(value) for value in samples[at : at + 400]]
        y = [x[0] * 0.03] + [x[n] - 0.97 * x[n - 1] for n in range(1, 400)]
        y = [y[n] * (0.54 - 0.46 * math.cos(2 * math.pi * n / 399)) for n in range(400)]
        spectrum, channels = abs(np.fft.fft(y, 512)), [0.0] * 28
        for k in range(1, 256):
            here = mel(k * 16000 / 512)
            low = max(n for n in range(28) if centres[n] < here)
            share = (centres[low + 1] - here) / (centres[low + 1] - centres[low])
            channels[low] += share * spectrum[k]
            channels[low + 1] += (1 - share) * spectrum[k]
        logs = {j: math.log(max(channels[j], 1)) for j in range(1, 27)}
        row = [
            sum(logs[j] * math.cos(math.pi * i / 26 * (j - 0.5)) for j in logs)
            * math.sqrt(2 / 26)
            * (1 + 11 * math.sin(math.pi * i / 22))
            for i in range(1, 13)
        ]
        static.append([*row, math.log(sum(value**2 for value in x))])
    peak = max(row[-1] for row in static)
    for row in static:
        row[-1] = 1 - 0.1 * (peak - max(row[-1], peak - 5 * math.log(10)))

    def slopes(rows):
        rows = np.pad(rows, [(2, 2), (0, 0)], "edge")
        return [
            sum(k * (rows[t + k] - rows[t - k]) for k in (1, 2)) / 10
            for t in range(2, len(rows) - 2)
        ]

    return np.hstack([static, slopes(static), slopes(slopes(static))])


@pytest.mark.parametrize("options", [{}, {"use_energy": False}, {"energy_floor": 1e7}])
def test_kaldi_matches_torchaudio(options):
    import torch
    from torchaudio.compliance import kaldi

    samples, front_end = speech_like(48000), KaldiMfcc(**options)
    same = front_end.model_dump(include={"dither", "use_energy", "energy_floor"})
    expected = kaldi.mfcc(torch.from_numpy(samples)[None] * 32768, **same)
    np.testing.assert_allclose(front_end.analyse(samples), expected, atol=1e-3, rtol=0)


def test_htk_matches_the_plain_formulas(tmp_path):
    samples = speech_like(6000)
    frames = HtkMfcc().of_file(written(tmp_path / "a.wav", samples))
    assert frames.dtype == np.float32
    assert frames[:, 12].min() == pytest.approx(1 - 0.5 * math.log(10))  # The floor is reached.
    np.testing.assert_allclose(frames, plain_htk(samples), atol=1e-3)


def test_case_features_scale():
    square = np.where(np.arange(400) % 40 < 20, 1000, -1000) / 32768
    assert KaldiMfcc().analyse(square)[0, 0] == pytest.approx(19.80698, abs=1e-4)


def test_case_features_dither():
    frames = KaldiMfcc(energy_floor=0).analyse(np.zeros(400))
    np.testing.assert_allclose(frames, [[-15.94239] + [0] * 12], atol=1e-4)


def test_case_features_stereo(tmp_path):
    path = written(tmp_path / "a.wav", speech_like(16000).reshape(8000, 2))
    assert KaldiMfcc().of_file(path).shape == (48, 13)


@pytest.mark.parametrize("front_end", [KaldiMfcc(), HtkMfcc()])
def test_case_features_short(tmp_path, front_end):
    assert [len(front_end.analyse(speech_like(n))) for n in (399, 400, 559, 560)] == [0, 1, 1, 2]
    with pytest.raises(UserError, match=r"short\.wav has 399 samples"):
        front_end.of_file(written(tmp_path / "short.wav", speech_like(399)))


def test_dither_has_the_stated_power_and_repeats():
    frames = KaldiMfcc(dither=2).analyse(np.zeros(16000))
    assert frames[:, 0].mean() == pytest.approx(math.log(399 * 4), abs=0.03)
    np.testing.assert_array_equal(frames, KaldiMfcc(dither=2).analyse(np.zeros(16000)))


@pytest.mark.parametrize("front_end", [KaldiMfcc(), HtkMfcc(), Waveform()])
def test_blocks_leave_no_seam(tmp_path, monkeypatch, front_end):
    path = written(tmp_path / "a.wav", speech_like(9000))
    whole = front_end.of_file(path)
    assert whole.shape[1] == front_end.dimensions
    monkeypatch.setattr(audio, "_BLOCK", 333)
    np.testing.assert_allclose(front_end.of_file(path), whole, atol=1e-4)


def test_samples_that_overflow_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"huge\.wav"):
        KaldiMfcc().of_file(written(tmp_path / "huge.wav", speech_like(900) * 1e30))


def test_the_command_writes_frames_and_overwrites_no_audio(tmp_path):
    first, second = (written(tmp_path / name, speech_like(8000)) for name in ("a.wav", "b.wav"))
    for kind, front_end in [(Kind.kaldi, KaldiMfcc()), (Kind.htk, HtkMfcc())]:
        features(first, tmp_path / "out.npy", kind)
        np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), front_end.of_file(first))
    with pytest.raises(UserError, match=r"\.npy"):
        features(first, second)
    with pytest.raises(UserError, match="--dither"):
        features(first, tmp_path / "out.npy", Kind.htk, dither=1)


def test_settings_import_neither_torch_nor_numba():
    script = "import sys, secondear.features.bank; print({'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
