import math
from fractions import Fraction

import numpy as np
import pytest

from secondear.features.slicing import frame_spans


def test_both_ends_are_included():
    first, count = frame_spans([0.035, 0.016], [0.145, 0.024], 0.005, 100)
    assert (first[0], count.tolist()) == (3, [12, 0])


@pytest.mark.parametrize(("centre", "rate"), [("0.005", 100), ("0.0125", 100), ("0.01", 50)])
def test_spans_match_exact_arithmetic(centre, rate):
    rng = np.random.default_rng(0)
    # Nanoseconds: on a grid that often meets a centre, or one off it, up to a day in.
    grid = rng.integers(0, 40, (2000, 2)) + rng.choice([0, 1_440_000, 34_560_000], (2000, 1))
    times = np.sort(grid * 2_500_000 + rng.integers(-1, 2, grid.shape)).clip(min=0)
    first, count = frame_spans(*(times.T / 1e9), float(centre), rate)
    for row, span in enumerate(times.tolist()):
        start, end = ((Fraction(time, 10**9) - Fraction(centre)) * rate for time in span)
        frames = range(max(math.ceil(start), 0), math.floor(end) + 1)
        assert (first[row], count[row]) == (frames.start, len(frames))
