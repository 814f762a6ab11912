from pathlib import Path

import numpy as np
import pytest
import soundfile

from secondear.core.errors import UserError
from secondear.corpus import audio
from secondear.corpus.audio import audio_info, read_audio

CASES = Path(__file__).parents[1] / "cases"
FORMATS = [
    ("WAV", "PCM_U8"),
    ("WAV", "PCM_16"),
    ("WAV", "PCM_24"),
    ("WAV", "FLOAT"),
    ("WAV", "ULAW"),
    ("AIFF", "PCM_16"),
    ("FLAC", "PCM_24"),
    ("NIST", "PCM_16"),
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
    ("MP3", "MPEG_LAYER_III"),
]


def tone(seconds, rate, hertz=440):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


@pytest.mark.parametrize(("container", "coding"), FORMATS)
def test_every_format_is_read_whatever_its_name(tmp_path, container, coding):
    path = tmp_path / "take.wav"
    soundfile.write(path, tone(1, 16000), 16000, coding, format=container)
    assert audio_info(path) == (16000, 16000, 1, 1.0)
    samples = read_audio(path, 0.25, 0.75)
    assert samples.dtype == np.float32
    np.testing.assert_allclose(samples, tone(1, 16000)[4000:12000], atol=0.05)


@pytest.mark.parametrize("reader", [audio_info, read_audio])
@pytest.mark.parametrize(("container", "coding"), FORMATS)
def test_a_truncated_file_is_refused(tmp_path, container, coding, reader):
    path = tmp_path / "cut.audio"
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 80000)
    soundfile.write(path, noise, 16000, coding, format=container)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    with pytest.raises(UserError, match=r"cut\.audio.*truncated"):
        reader(path)


def test_a_wav_written_to_a_pipe_is_not_truncated(tmp_path):
    path = tmp_path / "piped.wav"
    soundfile.write(path, tone(1, 16000), 16000, "PCM_16")
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = b"\xff\xff\xff\xff"
    path.write_bytes(content)
    assert len(read_audio(path)) == 16000


@pytest.mark.parametrize("rate", [8000, 11025, 24414, 44100, 48000])
def test_resampling_in_blocks_or_spans_leaves_no_seam(tmp_path, monkeypatch, rate):
    path = tmp_path / "take.wav"
    soundfile.write(path, tone(2, rate), rate, "FLOAT")
    whole = read_audio(path)
    assert len(whole) == 32000
    np.testing.assert_allclose(whole[200:-200], tone(2, 16000)[200:-200], atol=2e-3)
    monkeypatch.setattr(audio, "_BLOCK", 5000)
    np.testing.assert_allclose(read_audio(path), whole, atol=1e-5)
    np.testing.assert_allclose(read_audio(path, 0.3331, 1.7), whole[5330:27200], atol=1e-5)


def test_resampling_does_not_alias(tmp_path):
    soundfile.write(tmp_path / "high.wav", tone(1, 44100, hertz=9000), 44100, "FLOAT")
    assert abs(read_audio(tmp_path / "high.wav")[200:-200]).max() < 1e-3


def test_channels_count_from_one_and_zero_is_their_mean(tmp_path):
    path = tmp_path / "stereo.wav"
    soundfile.write(path, np.tile([0.5, -0.25], (100, 1)), 16000)
    assert [read_audio(path, channel=n).tolist() for n in range(3)] == [
        [level] * 100 for level in (0.125, 0.5, -0.25)
    ]
    with pytest.raises(UserError, match="no channel 3"):
        read_audio(path, channel=3)


def test_a_span_outside_the_audio_is_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(1, 16000), 16000)
    assert len(read_audio(tmp_path / "a.wav", 0.5, 9)) == 8000
    for start, end in [(2, 3), (-1, 0.5), (0.5, 0.2), (float("nan"), None)]:
        with pytest.raises(UserError, match=r"a\.wav lasts 1\.000 s"):
            read_audio(tmp_path / "a.wav", start, end)


def test_shorten_is_refused_by_name():
    with pytest.raises(UserError, match=r"SX902\.WAV.*shorten"):
        audio_info(next((CASES / "timit-compressed-audio").rglob("*.WAV")))


def test_non_finite_samples_are_refused(tmp_path):
    samples = tone(1, 16000)
    samples[8000] = np.nan
    soundfile.write(tmp_path / "nan.wav", samples, 16000, "FLOAT")
    with pytest.raises(UserError, match=r"nan\.wav.*0\.500 s"):
        read_audio(tmp_path / "nan.wav")


@pytest.mark.parametrize("name", ["missing.wav", "text.wav", "empty.wav", "headerless.raw"])
def test_what_is_not_audio_is_refused_by_name(tmp_path, name):
    (tmp_path / "text.wav").write_text("not audio")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "headerless.raw").write_bytes(bytes(1000))
    with pytest.raises(UserError, match=name):
        audio_info(tmp_path / name)


@pytest.mark.parametrize(("container", "coding"), FORMATS)
def test_blocks_and_spans_of_every_format_match_the_whole(tmp_path, monkeypatch, container, coding):
    path = tmp_path / "take.audio"
    soundfile.write(path, tone(2, 16000), 16000, coding, format=container)
    whole = read_audio(path)
    monkeypatch.setattr(audio, "_BLOCK", 3001)
    np.testing.assert_allclose(read_audio(path), whole, atol=1e-6)
    np.testing.assert_allclose(read_audio(path, 1.5), whole[24000:], atol=0.02)


def test_an_mp3_without_a_length_header_is_read_whole_or_refused(tmp_path):
    path = tmp_path / "bare.mp3"
    samples = np.r_[np.random.default_rng(0).uniform(-0.5, 0.5, 80000), np.zeros(16000)]

    def write_bare(**options):
        soundfile.write(path, samples, 44100, compression_level=0.5, **options)
        content = path.read_bytes()
        path.write_bytes(content[content.index(content[:2], 100) :])

    write_bare(bitrate_mode="CONSTANT")
    assert len(read_audio(path, rate=44100)) == audio_info(path).samples >= 96000
    write_bare(bitrate_mode="VARIABLE")
    with pytest.raises(UserError, match="variable bit rate"):
        read_audio(path)
