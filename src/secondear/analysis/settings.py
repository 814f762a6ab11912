"""What a report shows and tests."""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from secondear.core.settings import Settings

# A factor's level, or `first`, `last` or `mixed` (every ratio of two languages or more).
Level: TypeAlias = Annotated[str, BeforeValidator(str)]
FileName: TypeAlias = Annotated[str, Field(pattern=r"^\w[\w.-]{0,79}$")]


class Effect(Settings):
    """The mean of the levels `of`, less that of `minus`. With neither, the slope along a factor."""

    factor: str
    of: tuple[Level, ...] = ()
    minus: tuple[Level, ...] = ()
    # The levels that a slope runs through; by default all.
    among: tuple[Level, ...] = ()
    # For a slope along a ratio: which language's share, from 1. It is per 10 points of the share.
    share: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.minus and not self.of) or (self.of and (self.among or self.share)):
            raise ValueError("give `of` and `minus` for a difference, or `among` and `share` alone")
        return self


class Claim(Settings):
    """An effect, or the interaction of several, that should lie above or below `bound`."""

    text: str
    task: str = "target"
    effects: tuple[Effect, ...] = Field(min_length=1)
    expect: Literal["above", "below"]
    bound: float = 0
    # Test it on these levels alone; with the default model, if a factor then stops varying.
    only: dict[str, tuple[Level, ...]] = Field(default_factory=dict)


class ListenerClaim(Settings):
    """A measure of the distance between models' and listeners' learning curves."""

    text: str
    measure: Literal["gap", "rms", "shape"]
    # Each strategy is set against every one in its list, or against 0 if the list is empty.
    compare: dict[str, tuple[str, ...]] = Field(min_length=1)
    # The first and last; 0 is the pre-test, and -1 the last session.
    sessions: tuple[int, int] = (1, -1)
    # `within` is between -bound and bound.
    expect: Literal["above", "below", "within"]
    bound: float = 0


class Panels(Settings):
    """A figure with a panel for each task, or a table with a row for each."""

    name: FileName
    title: str
    tasks: tuple[str, ...] = Field(min_length=1)
    # The factor along the x axis.
    factor: str | None = None
    # The factor that makes the lines; by default the first other one. The rest make panels.
    lines: str | None = None
    levels: tuple[Level, ...] = ()
    # Published values to show beside ours.
    published: str | None = None


class Ranking(Settings):
    """Every contrast of some ABX tasks, ranked by the non-native less the native model's error."""

    tasks: tuple[str, ...] = Field(min_length=1)
    factor: str
    non_native: Level
    native: Level
    speakers: Literal["across", "within"] = "across"
    # A contrast with fewer minimal pairs, or contexts, is listed without a rank.
    fewest_pairs: int = Field(3, ge=1)
    # The first `top` are drawn and printed, and so are those in `mark`, wherever they rank.
    top: int = Field(25, ge=1, le=100)
    mark: tuple[tuple[str, str], ...] = Field((), max_length=100)

    @model_validator(mode="after")
    def _two_levels(self) -> Self:
        if self.native == self.non_native:
            raise ValueError("`native` and `non_native` must be different levels")
        return self


class Comparison(Settings):
    """A table with a row for each condition and baseline, and a column for each task."""

    # By default all.
    tasks: tuple[str, ...] = ()
    # The levels of a task's own factor that get a column; by default the first and the last.
    at: dict[str, tuple[Level, ...]] = Field(default_factory=dict)


class Weight(Settings):
    """A numeric factor of the grid, whose value is fitted to listeners' answers."""

    factor: str
    # Levels that the fitted values have to beat.
    fixed: tuple[float, ...] = ()
    # The greatest share of trials on which listeners may be taken to guess.
    most_lapses: float = Field(0.5, ge=0, lt=1)


class Learning(Settings):
    """The figures of learning over sessions, and the fit to listeners."""

    test: str = "identification"
    training: str = "training"
    # The order of the categories; any others follow.
    categories: tuple[str, ...] = ()
    responses: tuple[str, ...] = ()
    # The strategies in the per-consonant figures; by default all.
    detailed: tuple[str, ...] = ()
    sessions_per_day: int = Field(4, ge=1)
    # By default, half of the sessions.
    mid_test: int | None = Field(None, ge=1)
    published: dict[Literal["assimilation", "curves", "fit"], str] = Field(default_factory=dict)
    claims: tuple[ListenerClaim, ...] = ()
    # Its curves and its fit take the place of the figures, which have a line for each condition.
    weight: Weight | None = None


class Analysis(Settings):
    """With no settings, a report plots and tests every task against the experiment's factors."""

    # In place of the default mixed model, for the `tested` tasks.
    formula: str | None = None
    # The tasks whose mixed model is reported; by default all.
    tested: tuple[str, ...] | None = None
    # Each task's control, whose difference from it is shown beside its claims.
    controls: dict[str, str] = Field(default_factory=dict)
    # Each task's title in figures and tables.
    titles: dict[str, str] = Field(default_factory=dict)
    claims: tuple[Claim, ...] = ()
    figures: tuple[Panels, ...] = ()
    tables: tuple[Panels, ...] = ()
    ranking: Ranking | None = None
    comparison: Comparison | None = None
    learning: Learning | None = None
    # A table of people's answers, to set beside `learning`.
    listeners: Path | None = None
    # A file of conf/published.
    published: FileName | None = None
