"""Telling a room's noise from speech, by the energy in HTK's frames.

A model's silence knows only the rooms that it was trained in. In any other it may fit worse than
a fricative does, and the consonant is then looked for in the noise. Cutting quiet ends off would
cure that, but would also cut off a fricative before a devoiced vowel. So every frame is kept, and
silence is given a fair chance at the quiet ones.
"""

import math

import numpy as np

from secondear.core.sequences import Sequences

_ENERGY = 12  # The column. It is 1 at a token's peak, and falls by 0.1 for each factor of e.
_QUIET = 1 - 0.1 * math.log(100)  # 20 dB below the peak.


def quiet(frames: Sequences) -> np.ndarray:
    """A mask of the frames that are weak enough to be background."""
    return frames.data[:, _ENERGY] < _QUIET
