"""Sums and maxima over left-to-right paths, batched in torch, on any device.

Scores are held at the boundaries between frames. A state's duration is geometric, so passing
through it is one cumulative sum and one cumulative maximum or log-sum along time: the loops run
over a chain's few states, never over frames. The same step serves with time reversed.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from secondear.models.hmm.recipe import Scoring
from secondear.models.hmm.states import LOG_HALF, NEVER, Chains, States
from secondear.models.hmm.updates import Statistics


def through(before: Tensor, emitted: Tensor, stay: Tensor, scoring: Scoring) -> Tensor:
    """Log scores of leaving a state at each boundary, from those of entering it.

    `before` is (..., frames + 1), `emitted` is (..., frames) and `stay` is (..., 1).
    """
    held = pad((emitted + stay.log()).cumsum(-1), (1, 0))
    entered = (before - held)[..., :-1]
    best = entered.cummax(-1).values if scoring == "viterbi" else entered.logcumsumexp(-1)
    return pad(best + held[..., 1:] + ((-stay).log1p() - stay.log()), (1, 0), value=NEVER)


def perhaps_through(before: Tensor, emitted: Tensor, stay: Tensor, scoring: Scoring) -> Tensor:
    """As `through`, for a state that may be skipped."""
    either = torch.maximum if scoring == "viterbi" else torch.logaddexp
    return either(before, through(before, emitted, stay, scoring)) + LOG_HALF


def padded(rows: Tensor, offsets: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
    """Ragged rows as (tokens, longest, ...), and the scores that start a path at each end.

    The second starts one at the first frame; the third, with time reversed, at the last.
    """
    bounds = torch.as_tensor(offsets, device=rows.device)
    lengths, longest = bounds.diff(), int(np.diff(offsets).max())
    # Padding repeats a token's last row. No path reaches it.
    steps = torch.arange(longest, device=rows.device).minimum(lengths[:, None] - 1)
    start, end = (
        (1 - one_hot(at, longest + 1)).double() * NEVER for at in (0 * lengths, longest - lengths)
    )
    return rows[bounds[:-1, None] + steps], start, end


def emissions(states: States, frames: Tensor) -> Tensor:
    """(frames, states) log-likelihoods."""
    gaussians = _expand(states, frames) @ states.coefficients.flatten(0, 1).to(frames.dtype).T
    return gaussians.unflatten(1, states.weights.shape).logsumexp(-1)


def accumulate(states: States, chains: Chains) -> Statistics:
    """The E step, over the states of each token's own chain."""
    expanded, start, end = padded(_expand(states, chains.frames), chains.offsets)
    chain = torch.as_tensor(chains.states, device=expanded.device)
    coefficients = states.coefficients.to(expanded.dtype)[chain]
    gaussians = (coefficients.flatten(1, 2) @ expanded.mT).unflatten(1, coefficients.shape[1:3])
    occupancy, visits, totals = forward_backward(
        gaussians.logsumexp(2).double(), states.stay[chain], start, end, chains.optional_ends
    )
    shares = gaussians.softmax(2) * occupancy[:, :, None].to(expanded.dtype)
    moments = (shares.flatten(1, 2) @ expanded).view(chain.numel(), -1).double()
    # A product, as a GPU's scatter adds in another order on every run.
    owners = one_hot(chain.flatten(), len(states.stay)).double().T
    return Statistics(
        (owners @ moments).view_as(states.coefficients),
        owners @ visits.flatten(),
        float(totals.sum()),
    )


def forward_backward(
    emitted: Tensor, stay: Tensor, start: Tensor, end: Tensor, optional_ends: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """Each place's posterior at each frame, its chance of a visit, and each token's log-likelihood.

    `emitted` is (tokens, places, frames) and `stay` is (tokens, places).
    """
    places = stay.shape[1]
    optional = (0, places - 1) if optional_ends else ()

    def sweep(first: Tensor, emitted: Tensor, stay: Tensor) -> Tensor:
        scores = [first]
        for place in range(places):
            step = perhaps_through if place in optional else through
            scores.append(step(scores[-1], emitted[:, place], stay[:, place, None], "forward"))
        return torch.stack(scores, dim=1)

    forward = sweep(start, emitted, stay)
    backward = sweep(end, emitted.flip(1, 2), stay.flip(1)).flip(1, 2)
    totals = backward[:, 0, 0]
    backward = backward - totals[:, None, None]
    # A frame is in a place if the path has come to that place by then, and not yet to the next.
    reached = (forward + backward).exp().cumsum(-1)[..., :-1]
    occupancy = (reached[:, :-1] - reached[:, 1:]).clamp(min=0)
    visits = torch.ones_like(stay)
    for place in optional:
        visits[:, place] -= (forward[:, place] + LOG_HALF + backward[:, place + 1]).exp().sum(-1)
    return occupancy, visits, totals


def _expand(states: States, frames: Tensor) -> Tensor:
    centred = (frames - states.centre).to(frames.dtype)
    return torch.cat([torch.ones_like(centred[:, :1]), centred, centred.square()], dim=1)
