"""Which frames a stretch of time holds."""

import numpy as np
from numpy.typing import ArrayLike

# Seconds: less than the last digit of a time given to the nanosecond, and more than the rounding
# error of a float that counts days.
_SAME_INSTANT = 2.5e-10


def frame_spans(
    start: ArrayLike, end: ArrayLike, first_centre: float, rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """The first frame whose centre lies in [start, end], and how many do (possibly none).

    Frame `i` is centred at `first_centre + i / rate` seconds. Both ends are included, and times of
    up to nine decimals give the answer of exact decimal arithmetic: 0.035 s is on the centre of
    frame 3 of a 100 Hz grid from 5 ms, although as floats it falls just after. Spans never begin
    before frame 0; the caller knows where the frames end.
    """
    first = np.ceil((np.asarray(start, float) - first_centre - _SAME_INSTANT) * rate).clip(min=0)
    last = np.floor((np.asarray(end, float) - first_centre + _SAME_INSTANT) * rate)
    return first.astype(np.int64), (last + 1 - first).clip(min=0).astype(np.int64)


def covered(rows: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Whether each row lies in any span, given the spans' starts and stops, each sorted."""
    return firsts.searchsorted(rows, "right") > stops.searchsorted(rows, "right")
