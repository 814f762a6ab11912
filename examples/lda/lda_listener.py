from typing import Literal

import numpy as np
from scipy.linalg import eigh

from secondear import KaldiMfcc, Listener, Percepts


class Lda(Listener):
    learns_from = "pairs"
    gives = "vectors"
    kind: Literal["lda"] = "lda"
    front_end: KaldiMfcc = KaldiMfcc()
    ridge: float = 0.1

    def learn(self, exposure, context, observer):
        for n, stage in enumerate(exposure.stages):
            heard = ten_frames(context.hear(stage.tokens))
            within = np.cov((heard[stage.pairs[:, 0]] - heard[stage.pairs[:, 1]]).T)
            _, axes = eigh(np.cov(heard.T), within + self.ridge * np.eye(len(within)))
            np.savez(context.folder / f"{n}.npz", mean=heard.mean(0), axes=axes[:, -30:])

    def perceive(self, tokens, context, stage):
        with np.load(context.folder / f"{stage}.npz") as learnt:
            return Percepts((ten_frames(context.hear(tokens)) - learnt["mean"]) @ learnt["axes"])


def ten_frames(heard):
    return heard.stretched(10).reshape(len(heard), -1)
