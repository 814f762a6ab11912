"""Made-up words in two languages: each type is a smooth track, spoken at varied rates in noise."""

import itertools

import numpy as np
import pandas as pd

from secondear.core.exposure import Exposure, Stage
from secondear.core.listener import Context
from secondear.core.sequences import Sequences

TYPES, REPEATS = 8, 5
_random = np.random.default_rng(0)
TOKENS = pd.DataFrame(
    {"id": f"{word}-{n}", "label": str(word), "language": "a" if word < 6 else "b"}
    for word in range(TYPES)
    for n in range(REPEATS)
)
_tracks = _random.normal(size=(TYPES, 2, 13))
FRAMES = {
    token.id: (
        np.linspace(*_tracks[int(token.label)], _random.integers(4, 15))
        + _random.normal(scale=0.7, size=13)
    ).astype(np.float32)
    for token in TOKENS.itertuples()
}
PAIRS = np.array(
    [
        pair
        for rows in TOKENS.groupby("label").indices.values()
        for pair in itertools.combinations(rows, 2)
    ]
)
ONE_STAGE = Exposure([Stage(TOKENS, PAIRS)])
TWO_STAGES = Exposure([Stage(TOKENS, PAIRS[::2]), Stage(TOKENS, PAIRS[1::2])])


def context(folder, seed=0, frames=FRAMES):
    return Context(folder, lambda tokens: Sequences.of(frames[id] for id in tokens["id"]), seed)
