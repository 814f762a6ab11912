"""What the Kaldi and HTK front ends share, for 25 ms windows every 10 ms."""

import numpy as np

from secondear.core.sequences import Sequences
from secondear.corpus.audio import RATE

WINDOW, SHIFT, FFT = 400, 160, 512  # Samples.
FULL_SCALE = 32768  # Both toolkits read 16-bit integers.
PRE_EMPHASIS = 0.97
LIFTER = 22


def mel_filters(channels: int, lowest: float) -> np.ndarray:
    """(bins, channels) triangles, evenly spaced in mels from `lowest` Hz to half the rate."""
    mels = np.log1p(np.fft.rfftfreq(FFT, 1 / RATE) / 700)
    edges, width = np.linspace(np.log1p(lowest / 700), mels[-1], channels + 2, retstep=True)
    return (1 - abs(mels[:, None] - edges[1:-1]) / width).clip(min=0)


def liftered_dct(channels: int, orders: np.ndarray) -> np.ndarray:
    """(channels, orders): log channel energies to liftered cepstra."""
    basis = np.cos(np.pi / channels * np.outer(np.arange(channels) + 0.5, orders))
    basis *= np.sqrt(np.where(orders == 0, 1, 2) / channels)
    return basis * (1 + LIFTER / 2 * np.sin(np.pi * orders / LIFTER))


def deltas(values: Sequences) -> Sequences:
    """Regression slopes over two frames each way, repeating each sequence's own end frames."""
    rows = np.arange(len(values.data))
    first = np.repeat(values.offsets[:-1], values.lengths)
    last = np.repeat(values.offsets[1:] - 1, values.lengths)

    def rise(reach: int) -> np.ndarray:
        later, earlier = np.minimum(rows + reach, last), np.maximum(rows - reach, first)
        return values.data[later] - values.data[earlier]

    return Sequences((rise(1) + 2 * rise(2)) / 10, values.offsets)
