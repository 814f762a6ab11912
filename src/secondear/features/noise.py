"""Noise that is added to recordings, at a set ratio to the power of their labelled speech."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from secondear.core.errors import UserError
from secondear.core.keys import generator
from secondear.core.task import Masker
from secondear.core.tokens import Tokens
from secondear.corpus.audio import RATE, audio_blocks, read_audio
from secondear.features.slicing import covered

_LOOP = 1 << 20  # Samples of generated noise: about a minute.
_WINDOW = 512


class Noise(NamedTuple):
    masker: Masker
    snr: float  # dB


class NoisyCorpus:
    """A corpus's recordings in noise. Each has its own stretch of the masker, at every ratio."""

    def __init__(self, tokens: Tokens, noise: Noise) -> None:
        self._snr = noise.snr
        self._powers: dict[object, float] = {}
        spectrum = np.zeros(_WINDOW // 2 + 1)
        for recording, own in tokens.groupby(["recording", "channel"]):
            energy, samples = 0.0, 0
            for speech in _labelled(own):
                energy, samples = energy + speech @ speech, samples + len(speech)
                windows = np.pad(speech, (0, -len(speech) % _WINDOW)).reshape(-1, _WINDOW)
                spectrum += (abs(np.fft.rfft(windows * np.hanning(_WINDOW))) ** 2).sum(axis=0)
            self._powers[recording] = energy / max(samples, 1)
        loop = _loop(noise.masker, spectrum)
        if not (power := np.mean(np.square(loop, dtype=float)) if len(loop) else 0):
            raise UserError(f"The noise {noise.masker} is silent, so no level of it can be set.")
        self._masker = (loop / np.sqrt(power)).astype(np.float32)

    def added(
        self, blocks: Iterator[np.ndarray], recording: str, channel: int
    ) -> Iterator[np.ndarray]:
        gain = np.float32(np.sqrt(self._powers[recording, channel] / 10 ** (self._snr / 10)))
        at = generator("noise", recording, channel).integers(len(self._masker))
        for block in blocks:
            yield block + gain * self._masker[np.arange(at, at + len(block)) % len(self._masker)]
            at += len(block)


def _labelled(tokens: Tokens) -> Iterator[np.ndarray]:
    """The samples of one recording that lie in any token, a block at a time."""
    first, stop = (np.sort(np.rint(tokens[edge].to_numpy() * RATE)) for edge in ("start", "end"))
    at = 0
    for block in audio_blocks(tokens["audio"].iat[0], channel=int(tokens["channel"].iat[0])):
        yield block[covered(np.arange(at, at + len(block)), first, stop)].astype(float)
        at += len(block)


def _loop(masker: Masker, spectrum: np.ndarray) -> np.ndarray:
    if isinstance(masker, Path):
        return read_audio(masker)
    white = generator("masker").standard_normal(_LOOP)
    if masker == "white":
        return white
    gains = np.interp(np.fft.rfftfreq(_LOOP), np.fft.rfftfreq(_WINDOW), np.sqrt(spectrum))
    return np.fft.irfft(np.fft.rfft(white) * gains)
