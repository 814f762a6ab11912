"""Synthetic speakers, all drawn from one population whatever their language or role."""

from dataclasses import dataclass

import numpy as np

from secondear.core.keys import generator
from secondear.corpus.synthesis.specs import Spec, SyntheticVcvs

_BY_SEX = {
    "m": {"pitch": (85, 135), "warp": (0.92, 1.06)},
    "f": {"pitch": (165, 235), "warp": (1.08, 1.22)},
}
_SHARED = {
    "pitch_span": (0.3, 0.55),
    "rate": (150, 190),
    "f1": (0.96, 1.04),
    "f2": (0.96, 1.04),
    "f3": (0.96, 1.04),
    "brightness": (0.7, 1.1),
    "gain": (0.4, 0.9),
}


@dataclass(frozen=True)
class Voice:
    name: str
    sex: str
    pitch: float  # Hz.
    warp: float  # Scales the whole spectrum, as a shorter vocal tract does.
    pitch_span: float  # From the bottom of the intonation to its top, as a share of the bottom.
    rate: float  # Words a minute.
    f1: float  # Each formant's own scale.
    f2: float
    f3: float
    brightness: float  # The height of the formants above the second.
    gain: float
    snr: float  # dB, against white noise.

    def definition(self) -> str:
        """Lines of an espeak-ng voice file, for speech that is then played `warp` times as fast."""
        bottom = 0.82 * self.pitch / self.warp
        lines = [f"pitch {bottom:.0f} {bottom * (1 + self.pitch_span):.0f}"]
        for n, scale in enumerate([self.f1, self.f2, self.f3, 1, 1], 1):
            height = self.brightness if n > 2 else 1
            lines.append(f"formant {n} {100 * scale:.0f} {100 * height:.0f} 100")
        return "\n".join(lines) + "\n"


def voices(spec: Spec) -> list[Voice]:
    """The corpus's speakers: men and women in turn, or men alone for VCVs.

    Every corpus spreads its speakers evenly over each range (a Latin hypercube). With independent
    draws, one language's few voices would by chance be faster or noisier than another's.
    """
    sexes = "m" if isinstance(spec, SyntheticVcvs) else "mf"
    corpus = f"synthetic-{spec.language}-{spec.kind}-{spec.role}{spec.sample}"
    drawn = {}
    for turn, sex in enumerate(sexes):
        places = range(turn, spec.speakers, len(sexes))
        rng, count = generator("voices", corpus, sex), len(places)
        traits = {
            trait: np.interp(rng.permutation(count) + rng.random(count), (0, count), limits)
            for trait, limits in (_BY_SEX[sex] | _SHARED | {"snr": spec.snr}).items()
        }
        for n, place in enumerate(places):
            own = {trait: float(values[n]) for trait, values in traits.items()}
            drawn[place] = Voice(f"{corpus}-{sex}{n + 1:02}", sex, **own)
    return [drawn[place] for place in range(spec.speakers)]
