import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.signal import lfilter, welch

from secondear.core.errors import UserError
from secondear.core.settings import validate
from secondear.features.bank import FeatureBank, build_bank
from secondear.features.front_ends import Waveform
from secondear.features.noise import Noise
from secondear.tasks.probe import ProbeTask


@pytest.fixture
def tokens(tmp_path):
    """Two recordings, 20 dB apart. Each has 4 s of low-pitched sound in 6 s of silence."""
    rows = []
    for seed, (name, level) in enumerate({"loud": 0.03, "soft": 0.003}.items()):
        sound = lfilter([level], [1, -0.9], np.random.default_rng(seed).normal(size=64000))
        soundfile.write(tmp_path / f"{name}.wav", np.pad(sound, 48000), 16000, subtype="FLOAT")
        # The second token lies within the first, and must not count twice.
        rows += [(name, str(tmp_path / f"{name}.wav"), *span) for span in [(3, 7), (3, 3.1)]]
    table = pd.DataFrame(rows, columns=["recording", "audio", "start", "end"])
    return table.assign(channel=0, speaker="s")


def heard(tokens, folder, noise=None):
    build_bank(tokens, Waveform(), folder / "bank", noise)
    frames = FeatureBank(folder / "bank").frames(tokens.iloc[[0, 2]])
    return np.stack([frames[0][:, 0], frames[1][:, 0]])


@pytest.mark.parametrize("snr", [-5, 0, 20])
@pytest.mark.parametrize("masker", ["white", "speech_shaped", "hum.wav"])
def test_each_recordings_labelled_speech_has_the_ratio(tokens, tmp_path, masker, snr):
    soundfile.write(tmp_path / "hum.wav", np.sin(np.arange(4410) * np.pi / 49), 44100)
    clean = heard(tokens, tmp_path)
    masker = tmp_path / masker if masker.endswith(".wav") else masker
    added = heard(tokens, tmp_path, Noise(masker, snr)) - clean
    assert 10 * np.log10(clean.var(1) / added.var(1)) == pytest.approx([snr, snr], abs=0.25)


def test_speech_shaped_noise_has_the_speechs_spectrum(tokens, tmp_path):
    clean = heard(tokens, tmp_path)
    spread = {}
    for masker in ("speech_shaped", "white"):
        added = heard(tokens, tmp_path, Noise(masker, 0)) - clean
        gaps = 10 * np.log10(welch(added[0], nperseg=64)[1] / welch(clean[0], nperseg=64)[1])
        spread[masker] = abs(gaps[1:]).max()
    assert spread["speech_shaped"] < 1 and spread["white"] > 10


def test_only_the_level_of_a_recordings_noise_changes(tokens, tmp_path):
    clean = heard(tokens, tmp_path)
    strong, weak = (heard(tokens, tmp_path, Noise("white", snr)) - clean for snr in (0, 20))
    np.testing.assert_allclose(strong, 10 * weak, atol=1e-5)
    assert abs(np.corrcoef(strong)[0, 1]) < 0.05


def test_a_silent_masker_is_refused(tokens, tmp_path):
    soundfile.write(tmp_path / "nothing.wav", np.zeros(800), 16000)
    with pytest.raises(UserError, match="is silent"):
        heard(tokens, tmp_path, Noise(tmp_path / "nothing.wav", 0))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"snr": [0, 0.0]}, "each level once"),
        ({"snr": "10 dB"}, "not '10 dB'"),
        ({"snr": [True]}, "not True"),
        ({"noise": "whit"}, "neither a kind of noise nor an audio file.*white"),
    ],
)
def test_faults_in_a_tasks_noise_are_named(settings, message):
    with pytest.raises(UserError, match=message):
        validate(ProbeTask, settings, "task")
