"""Windows to filter-bank outputs, compiled.

The innermost loop of every step runs over frames, one to each vector lane. That makes a plain FFT
faster than a library's, which takes one short frame at a time.
"""

import numpy as np
from numba import njit

from secondear.features.cepstra import FFT, FULL_SCALE, PRE_EMPHASIS, WINDOW

_LANES = 64
_PADDED = _LANES + 8  # Rows a power of two apart would compete for the same cache lines.
_HALF = FFT // 2  # Even and odd samples are transformed together, as real and imaginary parts.
_TURNS = np.exp(-2j * np.pi * np.arange(FFT) / FFT)
# Where the transform leaves each bin: its four base-4 digits, reversed.
_PLACES = np.arange(_HALF).reshape(4, 4, 4, 4).T.ravel()


@njit(cache=True, fastmath={"contract"}, nogil=True)
def filter_bank(
    samples: np.ndarray,
    shift: int,
    taper: np.ndarray,
    filters: np.ndarray,
    centre: bool,
    power: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Channel outputs (frames, channels), and each whole window's energy before pre-emphasis.

    Windows start every `shift` samples; samples in [-1, 1] are put on the 16-bit scale.
    `centre` removes each window's mean; `power` filters the power spectrum, not the magnitude.
    Double precision keeps a weak channel right beside a strong one.
    """
    count = max(0, (len(samples) - WINDOW) // shift + 1)
    outputs = np.empty((count, filters.shape[1]), np.float32)
    energy = np.empty(count, np.float32)
    # Sample n of lane i is columns[n % shift, i + n // shift].
    columns = np.zeros((shift, _LANES + 2))
    real, imaginary = np.empty((_HALF, _PADDED)), np.empty((_HALF, _PADDED))
    channels = np.empty((filters.shape[1], _LANES))
    mean, squares = np.empty(_LANES), np.empty(_LANES)
    last, level = np.empty(_LANES), np.empty(_LANES)
    for first in range(0, count, _LANES):
        for i in range(_LANES + 2):
            piece = samples[(first + i) * shift : (first + i + 1) * shift]
            for n in range(len(piece)):
                columns[n, i] = FULL_SCALE * float(piece[n])
        mean[:] = 0
        squares[:] = 0
        for n in range(WINDOW if centre else 0):
            row = columns[n % shift, n // shift :]
            for i in range(_LANES):
                mean[i] += row[i]
        for i in range(_LANES):
            mean[i] /= WINDOW
            last[i] = columns[0, i] - mean[i]
        for n in range(WINDOW):
            row, shaped = columns[n % shift, n // shift :], (imaginary if n % 2 else real)[n // 2]
            weight = taper[n]
            for i in range(_LANES):
                value = row[i] - mean[i]
                squares[i] += value * value
                shaped[i] = (value - PRE_EMPHASIS * last[i]) * weight
                last[i] = value
        real[WINDOW // 2 :] = 0
        imaginary[WINDOW // 2 :] = 0
        _transform(real, imaginary)
        channels[:] = 0
        for k in range(1, _HALF):  # No filter reaches 0 Hz or half the rate.
            p, q, turn = _PLACES[k], _PLACES[_HALF - k], _TURNS[k]
            for i in range(_LANES):
                a, b = complex(real[p, i], imaginary[p, i]), complex(real[q, i], -imaginary[q, i])
                twice = a + b + turn * complex((a - b).imag, (b - a).real)
                level[i] = (twice.real**2 + twice.imag**2) / 4
            for i in range(0 if power else _LANES):
                level[i] = np.sqrt(level[i])
            for channel in range(len(channels)):
                weight = filters[k, channel]
                if weight:
                    for i in range(_LANES):
                        channels[channel, i] += weight * level[i]
        for i in range(min(_LANES, count - first)):
            energy[first + i] = squares[i]
            for channel in range(len(channels)):
                outputs[first + i, channel] = channels[channel, i]
    return outputs, energy


@njit(cache=True, fastmath={"contract"})
def _transform(real: np.ndarray, imaginary: np.ndarray) -> None:
    """A radix-4 FFT down each column, in place, by decimation in frequency."""
    for quarter in (64, 16, 4, 1):
        for n in range(quarter):
            step = n * _HALF // (2 * quarter)
            once, twice, thrice = _TURNS[step], _TURNS[2 * step], _TURNS[3 * step]
            for p in range(n, _HALF, 4 * quarter):
                q, r, s = p + quarter, p + 2 * quarter, p + 3 * quarter
                for i in range(_LANES):
                    a = complex(real[p, i], imaginary[p, i])
                    b = complex(real[q, i], imaginary[q, i])
                    c = complex(real[r, i], imaginary[r, i])
                    d = complex(real[s, i], imaginary[s, i])
                    turned = complex((b - d).imag, (d - b).real)
                    w, x = (a + c) + (b + d), (a - c + turned) * once
                    y, z = ((a + c) - (b + d)) * twice, (a - c - turned) * thrice
                    real[p, i], real[q, i], real[r, i], real[s, i] = w.real, x.real, y.real, z.real
                    imaginary[p, i], imaginary[q, i] = w.imag, x.imag
                    imaginary[r, i], imaginary[s, i] = y.imag, z.imag
