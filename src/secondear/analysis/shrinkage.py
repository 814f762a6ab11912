"""Many noisy gaps, each drawn towards their mean as far as it is uncertain (empirical Bayes)."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq

FEWEST_CONTRASTS = 4


def shrunken(tables: Sequence[np.ndarray]) -> np.ndarray:
    """The gap to expect of each contrast on new pairs and seeds, from its (pairs, replicates).

    It is NaN throughout if the tables are too few or too small to tell how much is noise.
    """
    gaps = np.array([table.mean() for table in tables])
    if len(tables) < FEWEST_CONTRASTS or max(map(len, tables)) < 2:
        return np.full(len(tables), np.nan)
    noise = _noise(tables)
    if not noise.all():
        return gaps

    def centre(spread: float) -> float:
        return np.average(gaps, weights=1 / (spread + noise))

    def misfit(spread: float) -> float:
        return np.sum((gaps - centre(spread)) ** 2 / (spread + noise)) - (len(gaps) - 1)

    # Paule and Mandel's estimate of the variance of the true gaps.
    spread = brentq(misfit, 0, 2 * gaps.var(ddof=1)) if misfit(0) > 0 else 0.0
    return centre(spread) + spread / (spread + noise) * (gaps - centre(spread))


def _noise(tables: Sequence[np.ndarray]) -> np.ndarray:
    """Each gap's sampling variance. Three pairs cannot show their own, so all contrasts pool it."""
    pairs, replicates = np.array([len(table) for table in tables]), tables[0].shape[1]
    by_pair = [table.mean(1, keepdims=True) - table.mean() for table in tables]
    noise = sum(np.sum(own**2) for own in by_pair) / (pairs - 1).sum() / pairs
    if replicates < 2:
        return noise
    # A replicate's luck with one contrast, beyond its luck with all, does not fade with more pairs.
    luck = np.array([table.mean(0) - table.mean() for table in tables])
    luck -= np.average(luck, 0, pairs)
    rest = sum(np.sum((t - t.mean(0) - own) ** 2) for t, own in zip(tables, by_pair, strict=True))
    rest /= (pairs - 1).sum() * (replicates - 1)
    shared = pairs @ (luck**2).sum(1) / (replicates - 1) - rest * (len(pairs) - 1)
    shared /= pairs.sum() - pairs @ pairs / pairs.sum()
    return noise + max(shared, 0) / replicates
