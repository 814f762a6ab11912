"""Compiled loops for distances and ranks. A vector is a sequence of one frame.

Every distance between frames is a function of one inner product, so BLAS does the bulk of the
work. Products are taken in double precision and distances rounded to single: equal distances
then tie, whatever order BLAS summed in. The loops share a file because numba's cache does not
notice a change to a function in another.
"""

from typing import NamedTuple

import numba
import numpy as np
import scipy.linalg.cython_blas  # noqa: F401  Loaded now, so that its threads can be limited.

ANGULAR, EUCLIDEAN, KL_SYMMETRIC, IDENTICAL = range(4)
BUFFER = 1 << 19  # Elements in a working matrix, unless that leaves it too few rows for BLAS.
FEWEST_ROWS = 32
SORT_ABOVE = 400  # Up to this many A's, comparing with each is faster than a binary search.

jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})


class Source(NamedTuple):
    """Token i is `data[starts[i] : starts[i] + lengths[i]]`."""

    data: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    distance: int


class Packed(NamedTuple):
    """Tokens from longest to shortest: all first frames, then all second frames, and so on.

    In this layout, one step of DTW is the same operation on a row of tokens, which vectorises.
    """

    frames: np.ndarray
    halves: np.ndarray
    offsets: np.ndarray
    last: np.ndarray  # Where each token's last frame lies, in the tokens' own order.


@jit
def _prepare(source: Source, rows: np.ndarray, swap: bool) -> tuple[np.ndarray, np.ndarray]:
    """Frames u, and halves h, such that h[x] + h[y] - u[x] . u[y] gives the distance."""
    data, width = source.data, source.data.shape[1]
    extra = width if source.distance == KL_SYMMETRIC else int(source.distance == ANGULAR)
    frames, halves = np.empty((len(rows), width + extra)), np.empty(len(rows))
    origin = data[source.starts[0]]  # Near the data, so that little cancels.
    for n in range(len(rows)):
        given, frame, total = data[rows[n]], frames[n], 0.0
        if source.distance == ANGULAR:
            for k in range(width):
                total += np.float64(given[k]) ** 2
            scale = 1 / np.sqrt(total) if total else 0.0
            for k in range(width):
                frame[k] = given[k] * scale
            frame[width] = total == 0  # Zero has no direction: give it an axis of its own.
            total = 1.0
        elif source.distance == KL_SYMMETRIC:
            for k in range(width):
                log = np.log(given[k] + 1e-6)
                frame[k], frame[width + k] = (log, given[k]) if swap else (given[k], log)
                total += 2 * log * given[k]
        else:
            for k in range(width):
                frame[k] = np.float64(given[k]) - origin[k]
                total += frame[k] ** 2
        halves[n] = total / 2
    return frames, halves


@jit
def pack(source: Source, tokens: np.ndarray) -> Packed:
    longest = 0
    for token in tokens:
        longest = max(longest, source.lengths[token])
    longer = np.zeros(longest + 1, np.int64)  # How many tokens have more frames than this.
    for token in tokens:
        for j in range(source.lengths[token]):
            longer[j] += 1
    offsets = np.zeros(longest + 1, np.int64)
    for j in range(longest):
        offsets[j + 1] = offsets[j] + longer[j]
    rows, last = np.empty(offsets[-1], np.int64), np.empty(len(tokens), np.int64)
    for n, token in enumerate(tokens):
        length = source.lengths[token]
        for j in range(length):
            rows[offsets[j] + longer[length]] = source.starts[token] + j
        last[n] = offsets[length - 1] + longer[length]
        longer[length] += 1
    frames, halves = _prepare(source, rows, True)
    return Packed(frames, halves, offsets, last)


@jit
def _costs(distance: int, gaps: np.ndarray, own: float, halves: np.ndarray, to: np.ndarray) -> None:
    """One frame's distance to many, from its products with them, which are overwritten."""
    for n in range(len(to)):
        gap = own + halves[n] - gaps[n]
        gaps[n] = gap if gap > 1e-14 * abs(own + halves[n]) else 0.0
    if distance == ANGULAR:
        # Abramowitz and Stegun 4.4.46: within 2e-8 of arccos, and unlike it, vectorised.
        for n in range(len(to)):
            rest = max(min(gaps[n], 2 - gaps[n]), 0.0)
            c = 1 - rest
            tail = 0.0308918810 + c * (-0.0170881256 + c * (0.0066700901 - c * 0.0012624911))
            series = -0.2145988016 + c * (0.0889789874 + c * (-0.0501743046 + c * tail))
            angle = np.sqrt(rest) * (1.5707963050 + c * series) * (1 / np.pi)
            to[n] = angle if gaps[n] <= 1 else 1 - angle
    elif distance == EUCLIDEAN:
        for n in range(len(to)):
            to[n] = np.sqrt(2 * gaps[n])
    else:
        for n in range(len(to)):
            to[n] = gaps[n] / 2 if distance == KL_SYMMETRIC else 1.0 * (gaps[n] > 0)


@jit
def _warp(costs: np.ndarray, offsets: np.ndarray, old: np.ndarray, new: np.ndarray, i: int) -> None:
    """Row `i` of every DTW lattice. `old` and `new` are (2, frames): path cost and path length."""
    for token in range(offsets[1]):
        new[0, token] = costs[token] + (old[0, token] if i else 0.0)
        new[1, token] = i + 1
    for j in range(1, len(offsets) - 1):
        # Unsigned indices spare numba the test for negative ones, which would stop vectorising.
        here, before = np.uint64(offsets[j]), np.uint64(offsets[j - 1])
        for t in range(np.uint64(offsets[j + 1] - offsets[j])):
            n, m = here + t, before + t
            best, steps = new[0, m], new[1, m]
            if i:
                up, up_steps, diagonal, diagonal_steps = old[0, n], old[1, n], old[0, m], old[1, m]
                steps = up_steps if up < best else steps
                best = up if up < best else best
                steps = diagonal_steps if diagonal <= best else steps
                best = diagonal if diagonal <= best else best
            new[0, n], new[1, n] = best + costs[n], steps + 1


@jit
def distances(source: Source, tokens: np.ndarray, others: Packed) -> np.ndarray:
    """(tokens, others): the cost of the cheapest alignment, divided by its length."""
    count = 0
    for token in tokens:
        count += source.lengths[token]
    rows, count = np.empty(count, np.int64), 0
    for token in tokens:
        for i in range(source.lengths[token]):
            rows[count] = source.starts[token] + i
            count += 1
    width = len(others.halves)
    found = np.empty((len(tokens), len(others.last)), np.float32)
    costs, old, new = np.empty(width, np.float32), np.empty((2, width)), np.empty((2, width))
    t = i = 0
    step = max(FEWEST_ROWS, BUFFER // max(width, others.frames.shape[1]))
    for first in range(0, count, step):
        frames, halves = _prepare(source, rows[first : first + step], False)
        products = np.dot(frames, others.frames.T)
        for n in range(len(frames)):
            length = source.lengths[tokens[t]]
            if length == 1 and width == len(others.last):
                _costs(source.distance, products[n], halves[n], others.halves, found[t])
            else:
                _costs(source.distance, products[n], halves[n], others.halves, costs)
                _warp(costs, others.offsets, old, new, i)
                old, new = new, old
                if i + 1 < length:
                    i += 1
                    continue
                for k, last in enumerate(others.last):
                    found[t, k] = old[0, last] / old[1, last]
            t, i = t + 1, 0
    return found


@jit
def from_first(source: Source, trials: np.ndarray) -> np.ndarray:
    """For rows of tokens, the distance from the first to each of the others."""
    found = np.empty((len(trials), trials.shape[1] - 1), np.float32)
    for n in range(len(trials)):
        row = distances(source, trials[n, :1], pack(source, trials[n, 1:]))
        for k in range(row.shape[1]):
            found[n, k] = row[0, k]
    return found


@jit
def count_errors(
    source: Source, members: np.ndarray, bounds: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """Twice the errors of each cell, so that a tie counts 1.

    `cells` has the groups A, B and X in its rows, in order of A's block, then of X.
    `bounds` has a row per group: where it starts and ends in `members`, and
    where its block does.
    """
    errors = np.zeros(len(cells), np.int64)
    block = pack(source, members[bounds[cells[0, 0], 2] : bounds[cells[0, 0], 3]])
    n = 0
    while n < len(cells):
        low, high = bounds[cells[n, 0], 2], bounds[cells[n, 0], 3]
        if n and low != bounds[cells[n - 1, 0], 2]:
            block = pack(source, members[low:high])
        # X groups that lie side by side are measured together: BLAS is faster on more rows.
        start, end, stop = bounds[cells[n, 2], 0], bounds[cells[n, 2], 1], n + 1
        while stop < len(cells) and bounds[cells[stop, 0], 2] == low:
            x = cells[stop, 2]
            if x != cells[stop - 1, 2] and bounds[x, 0] != end:
                break
            end, stop = bounds[x, 1], stop + 1
        tally = np.zeros(high - low, np.int64)
        step = max(FEWEST_ROWS, BUFFER // len(tally))
        for first in range(start, end, step):
            matrix = distances(source, members[first : min(first + step, end)], block)
            for k in range(len(matrix)):
                a, x = cells[n, 0], cells[n, 2]
                _rank(matrix[k], bounds[a, 0] - low, bounds[a, 1] - low, first + k - low, tally)
                if first + k + 1 == bounds[x, 1]:
                    while n < stop and cells[n, 2] == x:
                        for b in range(bounds[cells[n, 1], 0], bounds[cells[n, 1], 1]):
                            errors[n] += tally[b - low]
                        n += 1
                    tally[:] = 0
    return errors


@jit
def _rank(row: np.ndarray, start: int, end: int, itself: int, tally: np.ndarray) -> None:
    """Credit each token with 2 per A (`row[start:end]`) that is further from X, and 1 per tie."""
    if start <= itself < end:
        row[itself] = -1  # Nearer than any B, so X as its own A adds no error.
    if end - start <= SORT_ABOVE:
        for a in range(start, end):
            far = row[a]
            for n in range(len(row)):
                tally[n] += np.int64(far > row[n]) + np.int64(far >= row[n])
        return
    ordered = np.sort(row[start:end])
    for n in range(len(row)):
        # Both searches in one loop, without branches, which the processor could not predict.
        nearer, no_further, size = 0, 0, len(ordered)
        while size > 1:
            half = size // 2
            nearer += half * (ordered[nearer + half - 1] < row[n])
            no_further += half * (ordered[no_further + half - 1] <= row[n])
            size -= half
        nearer += ordered[nearer] < row[n]
        no_further += ordered[no_further] <= row[n]
        tally[n] += 2 * len(ordered) - nearer - no_further
