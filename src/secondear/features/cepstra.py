"""The arithmetic that the Kaldi and HTK front ends share, on 25 ms windows every 10 ms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from secondear.core.sequences import Sequences
from secondear.corpus.audio import RATE

WINDOW, SHIFT, FFT = 400, 160, 512  # Samples.
FULL_SCALE = 32768  # Both toolkits read 16-bit integers.
PRE_EMPHASIS = 0.97
LIFTER = 22

_BATCH = 128  # Frames: few enough to stay in the processor's cache.


def windows(samples: np.ndarray) -> np.ndarray:
    """A (frames, WINDOW) view of the whole windows."""
    if len(samples) < WINDOW:
        return np.empty((0, WINDOW), samples.dtype)
    return sliding_window_view(samples, WINDOW)[::SHIFT]


def mel_filters(channels: int, lowest: float) -> np.ndarray:
    """(bins, channels) triangles, evenly spaced in mels from `lowest` Hz to half the rate."""
    mels = np.log1p(np.fft.rfftfreq(FFT, 1 / RATE) / 700)
    edges, width = np.linspace(np.log1p(lowest / 700), mels[-1], channels + 2, retstep=True)
    return (1 - abs(mels[:, None] - edges[1:-1]) / width).clip(min=0).astype(np.float32)


def liftered_dct(channels: int, orders: np.ndarray) -> np.ndarray:
    """(channels, orders): log channel energies to liftered cepstra."""
    basis = np.cos(np.pi / channels * np.outer(np.arange(channels) + 0.5, orders))
    basis *= np.sqrt(np.where(orders == 0, 1, 2) / channels)
    return basis * (1 + LIFTER / 2 * np.sin(np.pi * orders / LIFTER))


def filter_bank(
    frames: np.ndarray, taper: np.ndarray, filters: np.ndarray, *, centre: bool, power: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Channel outputs (frames, channels), and each frame's energy before pre-emphasis.

    `centre` removes each frame's mean first; `power` filters the power spectrum, not the magnitude.
    """
    from scipy.fft import rfft

    outputs = np.empty((len(frames), filters.shape[1]), np.float32)
    energy = np.empty(len(frames), np.float32)
    padded = np.zeros((_BATCH, FFT), np.float32)
    for at in range(0, len(frames), _BATCH):
        batch = frames[at : at + _BATCH]
        if centre:
            batch = batch - batch.mean(1, keepdims=True)
        energy[at : at + _BATCH] = np.einsum("ij,ij->i", batch, batch)
        shaped = padded[: len(batch), :WINDOW]
        shaped[:, 1:] = batch[:, 1:] - PRE_EMPHASIS * batch[:, :-1]
        shaped[:, 0] = batch[:, 0] * (1 - PRE_EMPHASIS)
        shaped *= taper
        spectrum = abs(rfft(padded[: len(batch)]))
        outputs[at : at + _BATCH] = (spectrum**2 if power else spectrum) @ filters
    return outputs, energy


def deltas(values: Sequences) -> Sequences:
    """Regression slopes over two frames each way, repeating each sequence's own end frames."""
    rows = np.arange(len(values.data))
    first = np.repeat(values.offsets[:-1], values.lengths)
    last = np.repeat(values.offsets[1:] - 1, values.lengths)

    def rise(reach: int) -> np.ndarray:
        later, earlier = np.minimum(rows + reach, last), np.maximum(rows - reach, first)
        return values.data[later] - values.data[earlier]

    return Sequences((rise(1) + 2 * rise(2)) / 10, values.offsets)
