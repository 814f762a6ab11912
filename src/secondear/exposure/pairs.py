"""Distinct pairs of tokens of one type, drawn without listing them all."""

import numpy as np
import pandas as pd


def count_pairs(labels: pd.Series) -> int:
    sizes = labels.value_counts().to_numpy()
    return int((sizes * (sizes - 1) // 2).sum())


def draw_pairs(
    labels: pd.Series, count: int, random: np.random.Generator, by_tokens: bool = False
) -> np.ndarray:
    """(count, 2) positions in `labels`; `count` is at most `count_pairs(labels)`.

    Every pair is equally likely, so a type's share grows with the square of its tokens. With
    `by_tokens` it grows with its tokens, which keeps a few very common n-grams from taking over.
    """
    types = pd.factorize(labels)[0]
    sizes = np.bincount(types)
    room = sizes * (sizes - 1) // 2
    if by_tokens:
        quota = np.zeros_like(room)
        while short := count - quota.sum():
            weights = np.where(quota < room, sizes, 0)
            quota = np.minimum(room, quota + random.multinomial(short, weights / weights.sum()))
    else:
        chosen = random.choice(room.sum(), count, replace=False)
        quota = np.bincount(np.searchsorted(room.cumsum(), chosen, "right"), minlength=len(room))
    used = np.flatnonzero(quota)
    ranks = [random.choice(room[kind], quota[kind], replace=False) for kind in used]
    rank = np.concatenate([np.empty(0, np.int64), *ranks])
    # Pairs (i, j) with j < i are numbered i(i - 1)/2 + j.
    later = ((1 + np.sqrt(1 + 8 * rank)) // 2).astype(np.int64)
    within = np.stack([rank - later * (later - 1) // 2, later], axis=1)
    first = np.repeat((sizes.cumsum() - sizes)[used], quota[used])
    return np.argsort(types, kind="stable")[within + first[:, None]]
