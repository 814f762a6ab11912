"""The baseline that neither learns nor pools: the acoustics, frame by frame."""

from typing import Literal

from secondear.core.listener import Context, Listener
from secondear.core.percepts import Percepts
from secondear.core.tokens import Tokens
from secondear.features.front_ends import HtkMfcc, KaldiMfcc
from secondear.listeners.hearing import hear_frames


class MfccListener(Listener):
    """A token is its frames, which tasks compare by dynamic time warping."""

    learns_from = "nothing"
    gives = "frames"

    kind: Literal["mfcc"] = "mfcc"
    front_end: KaldiMfcc | HtkMfcc = KaldiMfcc()

    def describe(self) -> str:
        return (
            f"The listener learnt nothing: a token was its frames of {self.front_end.dimensions} "
            f"MFCCs ({self.front_end.kind}; normalisation: {self.front_end.normalisation}), "
            "compared by dynamic time warping."
        )

    def perceive(self, tokens: Tokens, context: Context, stage: int) -> Percepts:
        return Percepts(hear_frames(tokens, context))
