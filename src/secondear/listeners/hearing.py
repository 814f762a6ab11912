"""Frames for the listeners that make one vector of a token."""

from secondear.core.errors import UserError, some
from secondear.core.listener import Context
from secondear.core.sequences import Sequences
from secondear.core.tokens import Tokens


def hear_frames(tokens: Tokens, context: Context) -> Sequences:
    """At least one frame of each token: one with none would be given its neighbour's."""
    frames = context.hear(tokens)
    if empty := tokens["id"][frames.lengths == 0].tolist():
        raise UserError(
            f"{len(empty):,} token(s) are too short to have a frame: {some(empty)}. "
            "Mend their times, or remove them."
        )
    return frames
