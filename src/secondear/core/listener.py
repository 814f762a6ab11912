"""The interface of a listener: it learns from an exposure, and perceives tokens."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeAlias

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure
from secondear.core.percepts import PerceptKind, Percepts
from secondear.core.sequences import Sequences
from secondear.core.settings import Settings
from secondear.core.tokens import Tokens

# The frames of any tokens, row for row, through the front end that the listener declares.
Hear: TypeAlias = Callable[[Tokens], Sequences]
# How a listener perceives tokens at this moment. Asking changes nothing that it learns.
Snapshot: TypeAlias = Callable[[Tokens, Hear], Percepts]


class Observer(Protocol):
    def __call__(
        self,
        step: int,
        metrics: dict[str, float],
        progress: float,
        snapshot: Snapshot | None = None,
    ) -> None:
        """Receive a point of each learning curve, and the share of the learning that is done.

        A search scores the `snapshot` during the call, and may raise to stop the learning.
        """


@dataclass(frozen=True)
class Context:
    """What an experiment lends a listener.

    `folder` holds everything that the listener has learnt. After an interruption, `learn` finds
    there whatever it had written, and may resume from it.
    """

    folder: Path
    hear: Hear
    seed: int = 0
    device: str = "cpu"


class Workload(NamedTuple):
    """Seconds of speech in each stage of an exposure: in its tokens, and in its pairs."""

    tokens: list[float]
    pairs: list[float]


class Cost(NamedTuple):
    """Of learning, roughly, on one core."""

    seconds: float
    bytes: float


class Listener(Settings):
    """A listener is its settings; what it learns lives in a folder.

    Subclasses are registered under the entry-point group `secondear.listeners`.
    """

    learns_from: ClassVar[Literal["pairs", "tokens", "labels", "nothing"]]
    gives: ClassVar[PerceptKind]
    # Raised whenever the same settings and input would give another model or other percepts.
    version: ClassVar[int] = 1

    kind: str
    # Each subclass narrows this to one of `secondear.features.front_ends`, with a default.
    front_end: Settings

    def learning_key(self, device: str) -> dict[str, Any]:
        """All that shapes learning. Listeners that agree on it share one trained model."""
        return self.model_dump(mode="json")

    def pinned(self) -> Self:
        """The settings with whatever they leave open, such as a model's revision, written out."""
        return self

    def cost(self, workload: Workload) -> Cost | None:
        """An estimate for a dry run, if the listener can make one."""
        return None

    def describe(self) -> str:
        """A sentence or two for the methods paragraph of a report."""
        return f"The listener was of kind {self.kind}."

    def learn(self, exposure: Exposure, context: Context, observer: Observer) -> None:
        """Learn from each stage in turn, saving a snapshot after each in `context.folder`."""

    @abstractmethod
    def perceive(self, tokens: Tokens, context: Context, stage: int) -> Percepts:
        """The percepts of the snapshot that was saved after `stage`."""


def percepts_of(listener: Listener, tokens: Tokens, context: Context, stage: int) -> Percepts:
    """`perceive`, held to what the listener declares: it may come from anybody's package."""
    percepts = listener.perceive(tokens, context, stage)
    proper = isinstance(percepts, Percepts) and percepts.frames.data.ndim == 2
    if not proper or (percepts.kind, len(percepts.values)) != (listener.gives, len(tokens)):
        found = f"{percepts.kind} for {len(percepts.values):,}" if proper else "something else"
        raise UserError(
            f"The listener {listener.kind} should give Percepts of {listener.gives}, with two "
            f"axes, for each of {len(tokens):,} tokens, but its `perceive` gave {found}."
        )
    percepts.require_finite(tokens)
    return percepts
