"""Audio files as mono samples in [-1, 1], at the rate asked for.

Channels count from 1, and channel 0 is the mean of all. A file is recognised by its content, not
its name: WAV, FLAC, Ogg Vorbis, Opus, MP3, SPHERE and whatever else libsndfile reads.
"""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from secondear.core.errors import UserError

RATE = 16_000
LOWEST_RATE, HIGHEST_RATE = 1_000, 768_000

_BLOCK = 1 << 18  # Samples held at once, over all channels.
_ZERO_CROSSINGS = 32  # On each side of the resampling filter.
_UNKNOWN_SIZE = 0x7FFF0000  # A program that writes to a pipe declares a size of this or more.


class AudioInfo(NamedTuple):
    rate: int
    samples: int
    channels: int
    seconds: float


class _File(soundfile.SoundFile):
    samples: int

    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, and an MP3 decoder loses its place.
        return False


def audio_info(path: str | Path) -> AudioInfo:
    """The extent of a recording, which only for MP3 means decoding it. A cut file is refused."""
    with _opened(path) as file:
        if file.format == "FLAC" and file.samples:
            # Only decoding the end shows whether it holds all that its header promises.
            file.seek(file.samples - 1)
            if not len(file.read(1)):
                raise _truncated(path)
        return AudioInfo(
            file.samplerate, file.samples, file.channels, file.samples / file.samplerate
        )


def read_audio(
    path: str | Path,
    start: float = 0.0,
    end: float | None = None,
    channel: int = 0,
    rate: int = RATE,
) -> np.ndarray:
    """float32 (samples,) from `start` to `end` seconds, or to the file's end if that is sooner."""
    return np.concatenate([np.empty(0, np.float32), *audio_blocks(path, start, end, channel, rate)])


def audio_blocks(
    path: str | Path,
    start: float = 0.0,
    end: float | None = None,
    channel: int = 0,
    rate: int = RATE,
) -> Iterator[np.ndarray]:
    """The samples of `read_audio`, a block at a time."""
    with _opened(path) as file:
        if not 0 <= channel <= file.channels:
            raise UserError(
                f"{path} has {file.channels} channel(s), so there is no channel {channel}. "
                "Channels count from 1; 0 is the mean of all."
            )
        seconds = file.samples / file.samplerate
        if not 0 <= start <= seconds or (end is not None and not start <= end):
            span = f"from {start} s" + ("" if end is None else f" to {end} s")
            raise UserError(f"{path} lasts {seconds:.3f} s, so it has nothing {span}.")
        first, stop = (
            round(start * rate),
            round(min(seconds, seconds if end is None else end) * rate),
        )
        if file.samplerate == rate:
            yield from _mono(file, first, stop, channel)
        else:
            yield from _resampled(file, first, stop, channel, rate)


@contextmanager
def _opened(path: str | Path) -> Iterator[_File]:
    if not Path(path).is_file():
        raise UserError(f"There is no audio file at {path}.")
    try:
        promised = _sphere_samples(path)
        with _File(path) as file:
            file.samples = _mp3_samples(path) if file.format == "MP3" else file.frames
            if file.samples < promised or _ends_early(file.extra_info):
                raise _truncated(path)
            if not LOWEST_RATE <= file.samplerate <= HIGHEST_RATE:
                raise UserError(
                    f"{path} claims a rate of {file.samplerate:,} Hz; "
                    f"the limits are {LOWEST_RATE:,} and {HIGHEST_RATE:,} Hz."
                )
            yield file
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except (soundfile.LibsndfileError, TypeError) as error:  # TypeError: a headerless .raw file.
        reason = getattr(error, "error_string", "it has no header").rstrip(".")
        raise UserError(
            f"Cannot read the audio in {path} ({reason}). It is damaged, truncated, "
            "or not WAV, FLAC, Ogg, MP3 or SPHERE: copy it again, or convert it."
        ) from None


def _sphere_samples(path: str | Path) -> int:
    """The length that a SPHERE header declares, which libsndfile ignores; 0 for other formats."""
    with Path(path).open("rb") as file:
        header = file.read(4096).partition(b"end_head")[0]
    if not header.startswith(b"NIST_1A"):
        return 0
    if codec := re.search(rb"shorten|wavpack|shortpack", header):
        raise UserError(
            f"{path} is SPHERE compressed with {codec[0].decode()}, which cannot be read. "
            "Convert it first, for example with `sph2pipe -f wav`."
        )
    count = re.search(rb"sample_count -i (\d{1,18})", header)
    return int(count[1]) if count else 0


def _mp3_samples(path: str | Path) -> int:
    """Without a length header, libsndfile guesses from the first frame, and stops at its guess."""
    with Path(path).open("rb") as raw, _File(raw) as file:
        wanted = (min(_BLOCK, file.frames - at) for at in range(0, file.frames, _BLOCK))
        samples = sum(takewhile(bool, (len(file.read(count, "int16")) for count in wanted)))
        rest = raw.read(4096)
        more_frames = len(rest) == 4096 and rest[0] == 0xFF and rest[1] >= 0xE0
        if more_frames or samples < 0.99 * file.frames:
            raise UserError(
                f"{path} is truncated, or has a variable bit rate and no true length in its "
                "header. Copy it again, or convert it to WAV or FLAC."
            )
    return samples


def _ends_early(log: str) -> bool:
    """libsndfile reads what is left of a cut file, and mentions the loss only in its log."""
    sizes = re.findall(r"(?m)^\s*(?:data|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)", log)
    cut = any(int(found) < int(declared) < _UNKNOWN_SIZE for declared, found in sizes)
    return cut or "lacks an end-of-stream bit" in log


def _truncated(path: str | Path) -> UserError:
    return UserError(f"{path} is truncated: it ends before its audio does. Copy it again.")


def _mono(file: _File, first: int, stop: int, channel: int) -> Iterator[np.ndarray]:
    """Samples `first` to `stop` at the file's own rate, with zeros beyond its ends."""
    if first < 0:
        yield np.zeros(-first, np.float32)
    elif file.format == "MP3":  # A frame borrows bits from earlier ones, so a seek garbles it.
        for at in range(0, first, _BLOCK):
            file.read(min(_BLOCK, first - at), "int16")
    elif first:
        file.seek(first)
    step, last = _BLOCK // file.channels, min(stop, file.samples)
    for at in range(max(first, 0), last, step):
        wanted = min(step, last - at)
        block = file.read(wanted, "float32", always_2d=True)
        if len(block) < wanted:
            raise _truncated(file.name)
        mono = (
            block.mean(1) if channel == 0 and file.channels > 1 else block[:, max(channel - 1, 0)]
        )
        if not (finite := np.isfinite(mono)).all():
            when = (at + finite.argmin()) / file.samplerate
            raise UserError(f"{file.name} has NaN or infinity at {when:.3f} s. Export it again.")
        yield mono
    if stop > last:
        yield np.zeros(stop - last, np.float32)


def _resampled(file: _File, first: int, stop: int, channel: int, rate: int) -> Iterator[np.ndarray]:
    """Samples `first` to `stop` of what resampling the whole file would give."""
    # The two grids meet once a period, so blocks cut there, with a margin, join without a seam.
    periods_a_second = math.gcd(file.samplerate, rate)
    old, new = file.samplerate // periods_a_second, rate // periods_a_second
    margin = math.ceil((_ZERO_CROSSINGS + 2) / min(old, new))
    begin, finish = first // new, math.ceil(stop / new)
    held, at = np.empty(0, np.float32), begin * new
    for block in _mono(file, (begin - margin) * old, (finish + margin) * old, channel):
        held = np.concatenate([held, block])
        if (periods := len(held) // old - 2 * margin) > 0:
            samples = _resampler(old, new)(held)[margin * new : (margin + periods) * new]
            yield samples[max(first - at, 0) : stop - at]
            held, at = held[periods * old :], at + periods * new


@cache
def _resampler(old: int, new: int) -> Callable[[np.ndarray], np.ndarray]:
    if old * new > 1_000_000:
        # torchaudio's filter has old x new taps: gigabytes for a rate such as 24,414 Hz.
        from scipy.signal import resample_poly

        return lambda samples: resample_poly(samples, new, old)
    import torch
    from torchaudio.transforms import Resample

    resample = Resample(old, new, lowpass_filter_width=_ZERO_CROSSINGS)
    return lambda samples: resample(torch.from_numpy(samples)).numpy()
