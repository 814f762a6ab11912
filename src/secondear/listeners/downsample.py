"""The baseline that learns nothing: what the acoustics alone tell apart."""

from typing import Literal

from pydantic import Field

from secondear.core.listener import Context, Listener
from secondear.core.percepts import Percepts
from secondear.core.tokens import Tokens
from secondear.features.front_ends import KaldiMfcc
from secondear.listeners.hearing import hear_frames


class DownsampleListener(Listener):
    """A token is some equally spaced frames, from its first to its last, joined into a vector."""

    learns_from = "nothing"
    gives = "vectors"

    kind: Literal["downsample"] = "downsample"
    front_end: KaldiMfcc = KaldiMfcc()
    frames: int = Field(default=10, ge=2, le=1000)

    def describe(self) -> str:
        return f"The listener learnt nothing, and joined {self.frames} equally spaced MFCC frames."

    def perceive(self, tokens: Tokens, context: Context, stage: int) -> Percepts:
        heard = hear_frames(tokens, context)
        chosen = heard.stretched(self.frames)
        return Percepts(chosen.reshape(len(heard), self.frames * heard.data.shape[1]))
