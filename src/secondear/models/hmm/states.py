"""The parameters of a set of HMM states, and tokens as chains of those states."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

# An optional state is entered or skipped with even odds.
LOG_HALF = math.log(0.5)
# The log of zero. It is finite, so that differences of it are never NaN.
NEVER = -1e30
_LEAST_VARIANCE = 1e-6  # For a feature that never varies.
_SPLIT_STEP = 0.2  # Standard deviations.


@dataclass(frozen=True)
class States:
    """States that either stay or move on, each with a mixture of diagonal Gaussians, in float64."""

    weights: Tensor  # (states, components); a component of weight 0 is unused
    means: Tensor  # (states, components, dimensions)
    variances: Tensor  # (states, components, dimensions)
    stay: Tensor  # (states,) the probability of holding the next frame too
    floor: Tensor  # (dimensions,) the least variance

    @classmethod
    def flat(cls, count: int, frames: Tensor, stay: float, floor: float) -> "States":
        """States that all have the mean and variance of `frames`, floored at a share of that."""
        frames = frames.double()
        mean = frames.mean(0)
        variance = (frames - mean).square().mean(0)
        least = (floor * variance).clamp(min=_LEAST_VARIANCE)
        return cls(
            weights=mean.new_ones(count, 1),
            means=mean.repeat(count, 1, 1),
            variances=variance.maximum(least).repeat(count, 1, 1),
            stay=mean.new_full((count,), stay),
            floor=least,
        )

    @cached_property
    def centre(self) -> Tensor:
        """Frames are measured from here, so that their squares keep their precision in float32."""
        return (self.weights[..., None] * self.means).sum(1).mean(0)

    @cached_property
    def coefficients(self) -> Tensor:
        """(states, components, 1 + 2 dimensions).

        With x a centred frame, the product with [1, x, x²] is the log of a weighted Gaussian.
        """
        means, precisions = self.means - self.centre, 1 / self.variances
        spread = (means.square() * precisions + (2 * math.pi * self.variances).log()).sum(-1)
        constant = self.weights.log().clamp(min=NEVER) - spread / 2
        return torch.cat([constant[..., None], means * precisions, -precisions / 2], dim=-1)

    def take(self, rows: Tensor) -> "States":
        parts = (self.weights, self.means, self.variances, self.stay)
        weights, means, variances, stay = (part[rows] for part in parts)
        return States(weights, means, variances, stay, self.floor)

    def reseeded(self, state: int, frames: Tensor) -> "States":
        """With a state's lightest Gaussian fitted to `frames`, and made as heavy as any."""
        weights, means, variances = self.weights.clone(), self.means.clone(), self.variances.clone()
        lightest = state, int(weights[state].argmin())
        means[lightest] = frames.mean(0)
        variances[lightest] = frames.var(0, correction=0).maximum(self.floor)
        weights[lightest] = weights[state].max()
        weights[state] /= weights[state].sum()
        return replace(self, weights=weights, means=means, variances=variances)

    def split(self, wanted: Tensor) -> "States":
        """Split Gaussians until each state uses at least its `wanted` number."""
        extra = max(0, int(wanted.max()) - self.weights.shape[1])
        weights = torch.nn.functional.pad(self.weights, (0, extra))
        means, variances = (
            torch.cat([part, part[:, :1].expand(-1, extra, -1)], dim=1)
            for part in (self.means, self.variances)
        )
        splits = torch.zeros_like(weights)
        while len(rows := ((weights > 0).sum(1) < wanted).nonzero()[:, 0]):
            merit = torch.where(weights > 0, weights - splits, NEVER)
            old, new = (rows, merit[rows].argmax(1)), (rows, weights[rows].argmin(1))
            step = _SPLIT_STEP * variances[old].sqrt()
            means[old], means[new] = means[old] + step, means[old] - step
            variances[new] = variances[old]
            weights[old] = weights[new] = weights[old] / 2
            splits[old] = splits[new] = splits[old] + 1
        return replace(self, weights=weights, means=means, variances=variances)


@dataclass(frozen=True)
class Chains:
    """Tokens, each with the states that it passes through in order.

    Tokens with the same chain are processed together if they are adjacent.
    """

    frames: Tensor  # (all frames, dimensions); the products run in this tensor's precision
    offsets: np.ndarray  # (tokens + 1,) into `frames`
    states: np.ndarray  # (tokens, places)
    optional_ends: bool = False  # Whether the first and last places may be skipped.

    def __post_init__(self) -> None:
        needed = self.states.shape[1] - 2 * self.optional_ends
        if len(short := np.flatnonzero(np.diff(self.offsets) < needed)):
            raise ValueError(f"Tokens {short.tolist()} have fewer frames than {needed} states.")

    def part(self, tokens: slice) -> "Chains":
        offsets = self.offsets[tokens.start : tokens.stop + 1]
        frames = self.frames[offsets[0] : offsets[-1]]
        return Chains(frames, offsets - offsets[0], self.states[tokens], self.optional_ends)
