"""The squared error of models against listeners, at every weight and lapse rate that is tried.

Scores are in points above chance, so that a lapse rate only scales them. A *column* is a
consonant, and the last is for overall scores. A weight is a place among those tried.
"""

from typing import NamedTuple

import numpy as np

# The weights that are tried from one level to the next.
STEPS = 20
_TIE = 1e-6


class Best(NamedTuple):
    """For each strategy and then for any, over all columns and then for each consonant."""

    least: np.ndarray  # (strategies + 1, columns): the least weight that fits best
    most: np.ndarray  # the greatest
    lapse: np.ndarray  # a place among the lapse rates
    share: np.ndarray  # (strategies, columns): 1 for the best strategy, divided among ties


def losses(
    models: np.ndarray, counts: np.ndarray, sums: np.ndarray, lapses: np.ndarray
) -> np.ndarray:
    """(strategies, lapses, weights, columns): the error, less the people's own sum of squares.

    `models` is (strategies, levels, occasions, columns). `counts` and `sums` are those of the
    people's scores, as (occasions, columns). From one level to the next the error is a parabola,
    so the occasions are summed only once.
    """
    start, step = models, np.diff(models, axis=1, append=models[:, -1:])
    along = np.arange(STEPS)[:, None] / STEPS

    def polynomial(*terms: np.ndarray) -> np.ndarray:
        values = np.sum([along**n * term.sum(2)[:, :, None] for n, term in enumerate(terms)], 0)
        return values.reshape(len(models), 1, -1, models.shape[-1])[:, :, : 1 - STEPS]

    squares = polynomial(counts * start**2, 2 * counts * start * step, counts * step**2)
    kept = 1 - lapses[:, None, None]
    return kept * (kept * squares - polynomial(2 * sums * start, 2 * sums * step))


def best(loss: np.ndarray) -> Best:
    """The weights of the consonants share one lapse rate, and one strategy."""
    overall, columns = loss.sum(-1), loss.shape[-1]
    by_lapse = np.stack([overall.min(2), *[loss.min(2).sum(-1)] * (columns - 1)], -1)
    lapse, wins = by_lapse.argmin(1), _ties(by_lapse.min(1), 0)
    each = loss[range(len(loss)), lapse[:, -1], :, :-1]
    curves = np.concatenate([overall.min(1)[..., None], each], -1)
    ties = _ties(np.concatenate([curves, [np.where(wins[:, None], curves, np.inf).min(0)]]), 1)
    most = ties.shape[1] - 1 - ties[:, ::-1].argmax(1)
    lapse = np.vstack([lapse, lapse[wins.argmax(0), range(columns)]])
    return Best(ties.argmax(1), most, lapse, wins / wins.sum(0))


def held_out(seen: np.ndarray, held: np.ndarray, fixed: list[int]) -> np.ndarray:
    """(strategies + 1, ways): the `held` loss of what each way chooses by the `seen` loss.

    The ways are each fixed weight, one weight, and a weight per consonant.
    """
    strategies, lapses, tried, columns = seen.shape
    one = seen.sum(-1).argmin(2)[..., None]
    # A consonant that says nothing about its weight, and any overall score, keep the shared one.
    ties = _ties(seen, 2)
    ties[..., -1] = True
    each = np.where(ties, np.abs(np.arange(tried) - one)[..., None], tried).argmin(2)
    ways = [np.broadcast_to(at, (strategies, lapses, columns)) for at in (*fixed, one, each)]
    both = np.stack([np.take_along_axis(loss, np.stack(ways, 2), 2) for loss in (seen, held)])
    by_strategy = _chosen(both.sum(-1), 2)
    return np.vstack([by_strategy[1], _chosen(by_strategy, 1)[1]])


def _chosen(both: np.ndarray, axis: int) -> np.ndarray:
    """The seen and the held loss, at the place along `axis` where the first is least."""
    return np.take_along_axis(both, both[:1].argmin(axis, keepdims=True), axis).squeeze(axis)


def _ties(loss: np.ndarray, axis: int) -> np.ndarray:
    return loss <= loss.min(axis, keepdims=True) + _TIE
