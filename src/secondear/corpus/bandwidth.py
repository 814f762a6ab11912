"""Whether corpora differ in bandwidth, which a learner would mistake for a language's sound."""

from itertools import combinations

import numpy as np

from secondear.core.tokens import Tokens
from secondear.corpus.audio import RATE, audio_info, read_audio

SAMPLED = 40  # Stretches of a corpus, of `STRETCH` seconds each.
STRETCH = 1.0
FLOOR = 55  # dB below the peak of the long-term spectrum; natural speech stays above it to 8 kHz.
ALIKE = 0.8  # The narrower band's share of the wider.
STEP = 100  # Hz


def bandwidth(tokens: Tokens) -> float:
    """The frequency in Hz up to which the speech has energy, within what the front ends hear.

    It is measured, since a rate says nothing of audio that was upsampled or compressed.
    """
    sample = tokens.iloc[np.unique(np.linspace(0, len(tokens) - 1, SAMPLED).astype(int))]
    total = np.zeros(RATE // 2 // STEP + 1)
    for audio, start, channel in zip(sample.audio, sample.start, sample.channel, strict=True):
        rate = audio_info(audio).rate
        samples = read_audio(audio, start, start + STRETCH, channel, rate)
        size = round(rate / STEP)
        frames = samples[: len(samples) // size * size].reshape(-1, size)
        frames = (frames - frames.mean(axis=1, keepdims=True)) * np.blackman(size)
        power = (np.abs(np.fft.rfft(frames)) ** 2).sum(axis=0)[: len(total)]
        total[: len(power)] += power / max(power.sum(), 1e-20)
    return float(np.flatnonzero(total >= total.max() * 10 ** (-FLOOR / 10))[-1] * STEP)


def bandwidth_warnings(corpora: dict[str, Tokens]) -> list[str]:
    """A message for each pair of corpora whose bandwidths differ. Reads little audio."""
    if len(corpora) < 2:
        return []
    bands = sorted((bandwidth(tokens), name) for name, tokens in corpora.items() if len(tokens))
    return [
        f"The speech of {narrow} reaches {low / 1000:.1f} kHz, and that of {wide} "
        f"{high / 1000:.1f} kHz. A listener can tell them apart by that alone, which would pass "
        "for a language effect. Filter both to the narrower band, and score a control contrast."
        for (low, narrow), (high, wide) in combinations(bands, 2)
        if low < ALIKE * high
    ]
