"""The work of `paths` for a processor: a few hundred frames at a time, which stay in its cache."""

import numpy as np
import torch
from numba import njit
from torch import Tensor

from secondear.models.hmm.states import LOG_HALF, NEVER, Chains, States
from secondear.models.hmm.updates import Statistics

_BLOCK = 256  # Frames.
_NEGLIGIBLE = 1e-12
_LOG_NEGLIGIBLE = -28.0
_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def emissions(states: States, frames: Tensor) -> Tensor:
    """(frames, states) log-likelihoods."""
    return torch.from_numpy(_emissions(frames.numpy(), *_in_use(states, frames.dtype)))


def accumulate(states: States, chains: Chains) -> Statistics:
    """The E step, over the states of each token's own chain."""
    used, visits, total = _accumulate(
        chains.frames.numpy(),
        *_in_use(states, chains.frames.dtype),
        states.stay.numpy(),
        chains.offsets,
        chains.states,
        chains.optional_ends,
        _blocks(chains),
    )
    moments = np.zeros(states.coefficients.shape)
    moments[states.weights.numpy() > 0] = used
    return Statistics(torch.from_numpy(moments), torch.from_numpy(visits), total)


def _blocks(chains: Chains) -> np.ndarray:
    """The tokens that begin a new chain or a new `_BLOCK` of frames, and the end."""
    keys = np.column_stack([chains.states, chains.offsets[:-1] // _BLOCK])
    return np.flatnonzero([True, *(keys[1:] != keys[:-1]).any(1), True])


def _in_use(states: States, dtype: torch.dtype) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre, the coefficients of the Gaussians in use, and each state's offset into those."""
    used = states.weights.numpy() > 0
    first = np.concatenate([[0], used.sum(1).cumsum()])
    return states.centre.numpy(), states.coefficients.to(dtype).numpy()[used], first


@_kernel
def _emissions(
    frames: np.ndarray, centre: np.ndarray, coefficients: np.ndarray, first: np.ndarray
) -> np.ndarray:
    emitted = np.empty((len(frames), len(first) - 1), frames.dtype)
    for start in range(0, len(frames), _BLOCK):
        expanded = _expand(frames[start : start + _BLOCK], centre)
        block, _ = _mix(coefficients @ expanded.T, first)
        for frame in range(len(expanded)):
            for state in range(len(block)):
                emitted[start + frame, state] = block[state, frame]
    return emitted


@_kernel
def _accumulate(
    frames: np.ndarray,
    centre: np.ndarray,
    coefficients: np.ndarray,
    first: np.ndarray,
    stay: np.ndarray,
    offsets: np.ndarray,
    chains: np.ndarray,
    optional_ends: bool,
    blocks: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    """`blocks` parts the tokens into runs that share a chain."""
    moments, visits, total = np.zeros(coefficients.shape), np.zeros(len(stay)), 0.0
    for block in range(len(blocks) - 1):
        chain, bounds = chains[blocks[block]], offsets[blocks[block] : blocks[block + 1] + 1]
        rows, own_first, gaussians = _own(chain, first)
        expanded = _expand(frames[bounds[0] : bounds[-1]], centre)
        own = np.empty((len(gaussians), expanded.shape[1]), frames.dtype)
        for row, gaussian in enumerate(gaussians):
            for column in range(own.shape[1]):
                own[row, column] = coefficients[gaussian, column]
        shares = own @ expanded.T
        emitted, sums = _mix(shares, own_first)
        occupancy, log_likelihood = _forward_backward(
            emitted, rows, chain, stay, bounds - bounds[0], optional_ends, visits
        )
        total += log_likelihood
        for state in range(len(emitted)):
            mixture = slice(own_first[state], own_first[state + 1])
            gathered = _moments(occupancy[state], shares[mixture], sums[state], expanded)
            for row, gaussian in enumerate(gaussians[mixture]):
                for column in range(gathered.shape[1]):
                    moments[gaussian, column] += gathered[row, column]
    return moments, visits, total


@_kernel
def _moments(
    occupancy: np.ndarray, shares: np.ndarray, sums: np.ndarray, expanded: np.ndarray
) -> np.ndarray:
    """One state's posteriors times the frames, over the few frames that it may hold."""
    posteriors = np.empty((len(expanded), len(shares)), expanded.dtype)
    held, count = np.empty_like(expanded), 0
    for frame in range(len(expanded)):
        if occupancy[frame] > _NEGLIGIBLE:
            scale = occupancy[frame] / sums[frame]
            for row in range(len(shares)):
                posteriors[count, row] = shares[row, frame] * scale
            for column in range(expanded.shape[1]):
                held[count, column] = expanded[frame, column]
            count += 1
    return posteriors[:count].T @ held[:count]


@_kernel
def _own(chain: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each place's row among a chain's distinct states, and their offsets into their Gaussians."""
    rows, own_first = np.empty_like(chain), np.zeros(len(chain) + 1, np.int64)
    gaussians, distinct = np.empty(first[-1], np.int64), 0
    for place, state in enumerate(chain):
        earliest = 0
        while chain[earliest] != state:
            earliest += 1
        if earliest < place:
            rows[place] = rows[earliest]
            continue
        for n in range(first[state + 1] - first[state]):
            gaussians[own_first[distinct] + n] = first[state] + n
        own_first[distinct + 1] = own_first[distinct] + first[state + 1] - first[state]
        rows[place], distinct = distinct, distinct + 1
    return rows, own_first[: distinct + 1], gaussians[: own_first[distinct]]


@_kernel
def _expand(frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """[1, x, x²] for each centred frame."""
    size = len(centre)
    expanded = np.empty((len(frames), 1 + 2 * size), frames.dtype)
    for frame in range(len(frames)):
        expanded[frame, 0] = 1
        linear, square = expanded[frame, 1 : 1 + size], expanded[frame, 1 + size :]
        for column in range(size):
            x = frames[frame, column] - centre[column]
            linear[column], square[column] = x, x * x
    return expanded


@_kernel
def _mix(gaussians: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(states, frames) log-likelihoods, from (Gaussians, frames) weighted log-densities.

    Those become densities relative to their state's best. The second result is their sums.
    """
    real, length = gaussians.dtype.type, gaussians.shape[1]
    emitted = np.full((len(first) - 1, length), NEVER, gaussians.dtype)
    sums = np.zeros_like(emitted)
    for state in range(len(emitted)):
        peak, summed = emitted[state], sums[state]
        for gaussian in range(first[state], first[state + 1]):
            row = gaussians[gaussian]
            for frame in range(length):
                peak[frame] = row[frame] if row[frame] > peak[frame] else peak[frame]
        for gaussian in range(first[state], first[state + 1]):
            row = gaussians[gaussian]
            for frame in range(length):
                share = _exp(row[frame] - peak[frame], real)
                row[frame], summed[frame] = share, summed[frame] + share
        for frame in range(length):
            peak[frame] += _log(summed[frame], real)
    return emitted, sums


@_kernel
def _exp(x: float, real: type) -> float:
    """exp(x) for x <= 0, to within 1e-11. Unlike the C library's, it compiles to vector code."""
    y = (x if x > real(-32) else real(-32)) * real(1 / 32)
    series = real(1 / 5040)
    for term in (1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * y + real(term)
    for _ in range(5):
        series *= series
    return series


@_kernel
def _log(x: float, real: type) -> float:
    """log(x) for x from 1 to the most components, likewise, by the series of artanh."""
    root = np.sqrt(np.sqrt(np.sqrt(x)))
    y = (root - real(1)) / (root + real(1))
    series = real(0)
    for odd in range(19, 0, -2):
        series = series * y * y + real(16 / odd)
    return series * y


@_kernel
def _forward_backward(
    emitted: np.ndarray,
    rows: np.ndarray,
    chain: np.ndarray,
    stay: np.ndarray,
    bounds: np.ndarray,
    optional_ends: bool,
    visits: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Posteriors in the shape of `emitted`, and the summed log-likelihood. It adds to `visits`.

    `rows` is the row of `emitted` for each place of the chain, and `bounds` parts the tokens. The
    forward pass notes the chance that each place was held, not entered, so the backward pass only
    has to share out probabilities.
    """
    places, last = len(rows), len(rows) - 1
    log_stay, log_leave = np.empty(places), np.empty(places)
    for place, state in enumerate(chain):
        log_stay[place], log_leave[place] = np.log(stay[state]), np.log1p(-stay[state])
    if optional_ends:
        log_leave[last - 1] += LOG_HALF
    occupancy, total = np.zeros_like(emitted), 0.0
    held = np.empty((emitted.shape[1], places))
    forward, posterior = np.empty(places), np.empty(places)
    for token in range(len(bounds) - 1):
        start, stop = bounds[token], bounds[token + 1]
        forward[:] = NEVER
        for place in range(1 + optional_ends):
            forward[place] = emitted[rows[place], start] + optional_ends * LOG_HALF
        for frame in range(start + 1, stop):
            entering = NEVER
            for place in range(places):
                score, held[frame, place] = _either(forward[place] + log_stay[place], entering)
                entering = forward[place] + log_leave[place]
                forward[place] = score + emitted[rows[place], frame]

        skipping = forward[last - 1] + log_leave[last - 1] if optional_ends else NEVER
        score, in_last = _either(forward[last] + log_leave[last], skipping)
        total += score
        posterior[:] = 0
        posterior[last - 1], posterior[last] = 1 - in_last, in_last
        for frame in range(stop - 1, start - 1, -1):
            for place in range(places):
                if posterior[place] > _NEGLIGIBLE:
                    occupancy[rows[place], frame] += posterior[place]
                    if frame > start and place > 0:
                        entered = posterior[place] * (1 - held[frame, place])
                        posterior[place - 1] += entered
                        posterior[place] -= entered
        for state in chain:
            visits[state] += 1
        visits[chain[0]] -= 1 - posterior[0]
        visits[chain[last]] -= 1 - in_last
    return occupancy, total


@_kernel
def _either(one: float, other: float) -> tuple[float, float]:
    """The log of the sum of two probabilities given as logs, and the share of the first."""
    gap = -abs(one - other)
    if gap < _LOG_NEGLIGIBLE:
        return max(one, other), 1.0 if one > other else 0.0
    both = 1 + np.exp(gap)
    return max(one, other) + np.log(both), 1 / both if one > other else 1 - 1 / both
