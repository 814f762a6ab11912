import numpy as np
import pandas as pd
import pytest
import soundfile

from secondear.core.errors import UserError
from secondear.features.bank import FeatureBank, build_bank
from secondear.features.front_ends import HtkMfcc, KaldiMfcc, Waveform


@pytest.fixture
def tokens(tmp_path):
    rng = np.random.default_rng(0)
    soundfile.write(tmp_path / "one.wav", rng.normal(0, 0.1, 16000), 16000)
    soundfile.write(tmp_path / "two.wav", rng.normal(0, [0.01, 0.2], (16000, 2)), 16000)
    rows = [
        ("one", 0, "ana", 0.1025, 0.3025),  # Frames 9-29.
        ("one", 0, "ana", 0.1025, 0.2),  # A phone of that word.
        ("one", 0, "bo", 0.5, 0.9),
        ("two", 1, "ana", 0.2, 0.5),  # Frames 19-48.
        ("two", 2, "bo", 0.2, 0.5),
    ]
    table = pd.DataFrame(rows, columns=["recording", "channel", "speaker", "start", "end"])
    return table.assign(audio=[str(tmp_path / f"{name}.wav") for name in table["recording"]])


def bank_of(tokens, front_end, tmp_path):
    build_bank(tokens, front_end, tmp_path / "bank")
    return FeatureBank(tmp_path / "bank")


def test_tokens_are_cut_from_their_own_recording_and_channel(tokens, tmp_path):
    front_end = KaldiMfcc(normalisation="none")
    frames = bank_of(tokens, front_end, tmp_path).frames(tokens.iloc[[4, 0, 3]])
    np.testing.assert_array_equal(frames[0], front_end.of_file(tmp_path / "two.wav", 2)[19:49])
    np.testing.assert_array_equal(frames[1], front_end.of_file(tmp_path / "one.wav")[9:30])
    np.testing.assert_array_equal(frames[2], front_end.of_file(tmp_path / "two.wav", 1)[19:49])


def test_a_speaker_is_normalised_by_all_their_speech_with_each_frame_once(tokens, tmp_path):
    bank = bank_of(tokens, KaldiMfcc(), tmp_path)
    one, two = (KaldiMfcc().of_file(tmp_path / name, 1) for name in ("one.wav", "two.wav"))
    speech = np.concatenate([one[9:30], two[19:49]])
    expected = (one[9:19] - speech.mean(0)) / speech.std(0)
    np.testing.assert_allclose(bank.frames(tokens.iloc[[1]]).data, expected, atol=1e-4)
    assert bank.speakers["speaker"].tolist() == ["ana", "bo"]
    assert bank.speakers["seconds"].tolist() == pytest.approx([0.5, 0.7])


def test_pooling_normalises_the_corpus_and_not_each_speaker(tokens, tmp_path):
    frames = bank_of(tokens, KaldiMfcc(normalisation="pooled"), tmp_path).frames(tokens.drop(1))
    np.testing.assert_allclose(frames.data.mean(0), 0, atol=1e-4)
    np.testing.assert_allclose(frames.data.std(0), 1, atol=1e-4)
    assert frames.take(np.array([0, 2])).data[:, 0].mean() < -0.5


def test_an_htk_token_is_what_a_file_of_it_alone_would_give(tokens, tmp_path):
    samples, _ = soundfile.read(tmp_path / "one.wav")
    soundfile.write(tmp_path / "cut.wav", samples[9 * 160 : 29 * 160 + 400], 16000)
    frames = bank_of(tokens, HtkMfcc(), tmp_path).frames(tokens.iloc[[4, 0, 3]])
    np.testing.assert_allclose(frames[1], HtkMfcc().of_file(tmp_path / "cut.wav"), atol=1e-4)


def test_a_waveform_token_is_its_samples(tokens, tmp_path):
    frames = bank_of(tokens, Waveform(), tmp_path).frames(tokens.iloc[[2]])
    samples, _ = soundfile.read(tmp_path / "one.wav")
    np.testing.assert_array_equal(frames[0][:, 0], samples[8000:14400])


def test_a_token_without_a_frame_centre_takes_the_nearest_frame(tokens, tmp_path):
    front_end = KaldiMfcc(normalisation="none")
    bank = bank_of(tokens, front_end, tmp_path)
    odd = tokens.iloc[[0] * 4].assign(start=[0, 0.109, 0.99, 0.98], end=[0.01, 0.111, 1, 1])
    assert bank.frameless(odd).tolist() == [True, True, True, False]
    expected = front_end.of_file(tmp_path / "one.wav")[[0, 10, 97, 97]]
    np.testing.assert_array_equal(bank.frames(odd).data, expected)


@pytest.mark.parametrize("front_end", [KaldiMfcc(), HtkMfcc(normalisation="speaker"), Waveform()])
def test_no_tokens_give_no_frames(tokens, tmp_path, front_end):
    frames = bank_of(tokens, front_end, tmp_path).frames(tokens.iloc[:0])
    assert frames.data.shape == (0, front_end.dimensions)


def test_silence_normalises_to_zero(tokens, tmp_path):
    soundfile.write(tmp_path / "one.wav", np.zeros(16000), 16000)
    frames = bank_of(tokens[:2], KaldiMfcc(), tmp_path).frames(tokens[:2])
    np.testing.assert_allclose(frames.data, 0, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"end": 1.5}, "one 0.1025-1.5 s"), ({"speaker": "cy"}, "cy"), ({"recording": "3"}, "3")],
)
def test_tokens_from_elsewhere_are_refused(tokens, tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        bank_of(tokens, KaldiMfcc(), tmp_path).frames(tokens[:1].assign(**change))


def test_a_recording_shorter_than_a_window_is_refused(tokens, tmp_path):
    soundfile.write(tmp_path / "one.wav", np.zeros(399), 16000)
    with pytest.raises(UserError, match=r"one\.wav"):
        bank_of(tokens, KaldiMfcc(), tmp_path)
