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
    )
    moments = np.zeros(states.coefficients.shape)
    moments[states.weights.numpy() > 0] = used
    return Statistics(torch.from_numpy(moments), torch.from_numpy(visits), total)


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
        emitted[start : start + _BLOCK] = _mix(coefficients @ expanded.T, first)[0].T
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
) -> tuple[np.ndarray, np.ndarray, float]:
    moments, visits, total = np.zeros(coefficients.shape), np.zeros(len(stay)), 0.0
    stop = 0
    while stop < len(chains):
        # A block is a run of tokens with one chain.
        start, chain = stop, chains[stop]
        while (
            stop < len(chains)
            and offsets[stop] - offsets[start] < _BLOCK
            and np.array_equal(chains[stop], chain)
        ):
            stop += 1
        distinct = np.unique(chain)
        own_first = np.zeros(len(distinct) + 1, np.int64)
        own_first[1:] = np.cumsum(first[distinct + 1] - first[distinct])
        rows = np.array(
            [row for state in distinct for row in range(first[state], first[state + 1])]
        )

        expanded = _expand(frames[offsets[start] : offsets[stop]], centre)
        shares = coefficients[rows] @ expanded.T
        emitted, sums = _mix(shares, own_first)
        bounds = offsets[start : stop + 1] - offsets[start]
        occupancy, visited, log_likelihood = _forward_backward(
            emitted, np.searchsorted(distinct, chain), stay[chain], bounds, optional_ends
        )
        for state in range(len(distinct)):
            scale = occupancy[state] / sums[state]
            for row in range(own_first[state], own_first[state + 1]):
                for frame in range(len(scale)):
                    shares[row, frame] *= scale[frame]
        gathered = shares @ expanded
        for row in range(len(rows)):
            for column in range(gathered.shape[1]):
                moments[rows[row], column] += gathered[row, column]
        for place, state in enumerate(chain):
            visits[state] += visited[place]
        total += log_likelihood
    return moments, visits, total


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
        own = gaussians[first[state] : first[state + 1]]
        for row in own:
            for frame in range(length):
                peak[frame] = max(peak[frame], row[frame])
        for row in own:
            for frame in range(length):
                row[frame] = _exp(row[frame] - peak[frame], real)
                summed[frame] += row[frame]
        if len(own) > 1:
            for frame in range(length):
                peak[frame] += np.log(summed[frame])
    return emitted, sums


@_kernel
def _exp(x: float, real: type) -> float:
    """exp(x) for x <= 0, to within 1e-11. Unlike the C library's, it compiles to vector code."""
    y = max(x, real(-32)) * real(1 / 32)
    series = real(1 / 5040)
    for term in (1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * y + real(term)
    for _ in range(5):
        series *= series
    return series


@_kernel
def _forward_backward(
    emitted: np.ndarray, rows: np.ndarray, stay: np.ndarray, bounds: np.ndarray, optional_ends: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    """Posteriors in the shape of `emitted`, visits to each place, and the summed log-likelihood.

    `rows` is the row of `emitted` for each place of the chain, and `bounds` parts the tokens. The
    forward pass notes the chance that each place was held, not entered, so the backward pass only
    has to share out probabilities.
    """
    places, last = len(rows), len(rows) - 1
    log_stay, log_leave = np.log(stay), np.log1p(-stay)
    if optional_ends:
        log_leave[last - 1] += LOG_HALF
    occupancy, visits, total = np.zeros_like(emitted), np.zeros(places), 0.0
    held = np.empty((emitted.shape[1], places))
    forward, posterior = np.empty(places), np.empty(places + 1)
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
        visits += 1
        visits[0] -= 1 - posterior[0]
        visits[last] -= 1 - in_last
    return occupancy, visits, total


@_kernel
def _either(one: float, other: float) -> tuple[float, float]:
    """The log of the sum of two probabilities given as logs, and the share of the first."""
    gap = -abs(one - other)
    if gap < _LOG_NEGLIGIBLE:
        return max(one, other), 1.0 if one > other else 0.0
    both = 1 + np.exp(gap)
    return max(one, other) + np.log(both), 1 / both if one > other else 1 - 1 / both
