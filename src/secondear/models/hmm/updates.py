"""Maximum likelihood and MAP: two updates from one set of statistics."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from secondear.models.hmm.recipe import Parameter
from secondear.models.hmm.states import States

_DEAD_WEIGHT = 1e-5
_LEAST_FRAMES = 1e-6  # Less is rounding error, and leaves a parameter as it was.
_LEAST_TRANSITION = 1e-3


@dataclass(frozen=True)
class Statistics:
    """Expectations over all paths, under the states that they were gathered with."""

    moments: Tensor  # (states, components, 1 + 2 dimensions) sums of centred [1, x, x²]
    visits: Tensor  # (states,) how often each state was entered, and so left
    log_likelihood: float

    @property
    def occupancy(self) -> Tensor:
        """(states, components) in frames."""
        return self.moments[..., 0]

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.moments + other.moments,
            self.visits + other.visits,
            self.log_likelihood + other.log_likelihood,
        )


def maximum_likelihood(states: States, statistics: Statistics) -> States:
    """The M step of Baum-Welch: MAP with no prior, and the transitions too."""
    frames = statistics.occupancy.sum(1)
    stay = (1 - statistics.visits / frames).clamp(_LEAST_TRANSITION, 1 - _LEAST_TRANSITION)
    updated = maximum_a_posteriori(states, statistics, 0, ("means", "variances", "weights"))
    return replace(updated, stay=stay.where(frames > _LEAST_FRAMES, states.stay))


def maximum_a_posteriori(
    states: States, statistics: Statistics, tau: float, adapt: Collection[Parameter]
) -> States:
    """Move `states` towards the data, as if each Gaussian had come from `tau` frames."""
    dimensions = len(states.floor)
    frames, sums, squares = statistics.moments.split([1, dimensions, dimensions], dim=-1)
    seen = frames > _LEAST_FRAMES
    weights, means, variances = states.weights, states.means, states.variances
    if "means" in adapt:
        moved = (tau * (means - states.centre) + sums) / (tau + frames)
        means = (moved + states.centre).where(seen, means)
    if "variances" in adapt:
        # HTK leaves out the textbook's term for the distance that the mean has moved.
        centred = means - states.centre
        scatter = squares - 2 * centred * sums + frames * centred.square()
        pooled = (tau * variances + scatter) / (tau + frames)
        variances = pooled.maximum(states.floor).where(seen, variances)
    if "weights" in adapt:
        counts = (weights * dimensions * tau - 1).clamp(min=0) + statistics.occupancy
        counts = counts * (counts > _DEAD_WEIGHT * counts.sum(1, keepdim=True))
        weights = torch.where(seen.any(1), counts / counts.sum(1, keepdim=True), weights)
    return replace(states, weights=weights, means=means, variances=variances)
