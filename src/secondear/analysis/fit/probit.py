"""Probit regression with an intercept for each listener, in time linear in the trials."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from secondear.analysis.design import independent

MAX_STEPS = 200


class Probit(NamedTuple):
    # (trials,): the log-probability of each answer.
    log_likelihoods: np.ndarray
    # Of the last predictor: infinite if it separates right from wrong, NaN if others explain it.
    slope: float


def sums(codes: np.ndarray, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(codes, columns): the weighted sums of the rows of `values` that share each code."""
    return sparse.csc_array((weights, codes, np.arange(len(codes) + 1))) @ values


def unvarying(right: np.ndarray, listener: np.ndarray) -> np.ndarray:
    """(listeners,): who was always right, or always wrong."""
    return np.bincount(listener, right) % np.bincount(listener) == 0


def probit(right: np.ndarray, predictors: np.ndarray, listener: np.ndarray) -> Probit:
    """The maximum likelihood, or its limit where a coefficient has no finite estimate."""
    log_likelihoods = np.zeros(len(right))
    # An infinite intercept explains an unvarying listener exactly, under every model.
    used = ~unvarying(right, listener)[listener]
    if not used.any():
        return Probit(log_likelihoods, np.nan)
    _, listener = np.unique(listener[used], return_inverse=True)
    x = predictors[used]
    within = x - (sums(listener, np.ones(len(x)), x) / np.bincount(listener)[:, None])[listener]
    within[:, within.std(axis=0) <= 1e-12 * np.abs(x).max(axis=0)] = 0
    kept = independent(within)
    spread = within[:, kept].std(axis=0)
    log_likelihoods[used], slopes = _newton(right[used], within[:, kept] / spread, listener)
    estimable = x.shape[1] - 1 in kept
    return Probit(log_likelihoods, slopes[-1] / spread[-1] if estimable else np.nan)


def _newton(
    right: np.ndarray, x: np.ndarray, listener: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The intercepts' block of the Hessian is diagonal, so each step solves for slopes alone."""
    sign = np.where(right, 1.0, -1.0)
    slopes = np.zeros(x.shape[1])
    z = sign * special.ndtri(np.bincount(listener, right) / np.bincount(listener))[listener]
    log_p = special.log_ndtr(z)
    for _ in range(MAX_STEPS):
        mills = np.exp(-(z**2) / 2 - log_p) / np.sqrt(2 * np.pi)
        gradient, curvature = sign * mills, mills * (mills + z)
        total = np.bincount(listener, curvature) + 1e-14
        centred = x - (sums(listener, curvature, x) / total[:, None])[listener]
        step = np.linalg.lstsq(centred.T * curvature @ centred, centred.T @ gradient, 1e-15)[0]
        move = sign * (centred @ step + (np.bincount(listener, gradient) / total)[listener])
        before = log_p.sum()
        for size in 0.5 ** np.arange(40):
            if (log_p := special.log_ndtr(z + size * move)).sum() >= before - 1e-9:
                break
        z, slopes = z + size * move, slopes + size * step
        if log_p.sum() - before < 1e-9:
            break
    # A slope that still moves when the likelihood has stopped is on its way to infinity.
    return log_p, np.where(np.abs(step) > 1e-3, np.copysign(np.inf, slopes), slopes)
