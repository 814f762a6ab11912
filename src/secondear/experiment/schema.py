"""The settings of an experiment, composed from those that each package owns."""

from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    PositiveInt,
    SerializeAsAny,
    model_validator,
)

from secondear.analysis.settings import Analysis
from secondear.core.errors import suggest
from secondear.core.listener import Listener
from secondear.core.settings import Settings, listed
from secondear.core.task import Task
from secondear.corpus.settings import ReadSettings
from secondear.corpus.splits import Role, Speakers
from secondear.experiment.machine import Machine
from secondear.exposure.mixture import History, Mixture, shares
from secondear.exposure.sessions import Sessions
from secondear.exposure.units import Pairs
from secondear.exposure.vcv import Inventory
from secondear.tasks.categories import Categories

ROLES: tuple[Role, ...] = ("train", "dev", "test")

_TO_TEACH = ". To learn categories it needs sessions, and to be a listener and not a baseline"

T = TypeVar("T")


def _registered(group: str) -> BeforeValidator:
    """Validate with the class that `kind` names among the entry points of `group`."""

    def choose(given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return _class_of(group, str(given.get("kind", ""))).model_validate(given)

    return BeforeValidator(choose)


@cache  # Looking through every installed package would be most of the cost of a wide grid.
def _class_of(group: str, kind: str) -> Any:
    known = entry_points(group=f"secondear.{group}")
    if kind not in known.names:
        raise ValueError(f"'{kind}' is not a kind of {group}. {suggest(kind, known.names)}")
    return known[kind].load()


AnyListener = Annotated[SerializeAsAny[Listener], _registered("listeners")]
AnyTask = Annotated[SerializeAsAny[Task], _registered("tasks")]
OneOrMore = Annotated[list[T], BeforeValidator(listed)]
Levels = Annotated[
    list[Any] | dict[str, dict[str, Any]],
    BeforeValidator(lambda x: x if isinstance(x, list | dict) else [x]),
]
# Names become parts of file names and of MLflow's keys.
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=60)]


class Source(ReadSettings):
    """A corpus on disk: its path alone, or `path` with settings for reading it."""

    path: Path


Corpora = dict[
    str,
    OneOrMore[
        Annotated[Source, BeforeValidator(lambda x: {"path": x} if isinstance(x, str) else x)]
    ],
]


class Synthesis(Settings):
    """The speech that stands in wherever no corpus is given."""

    # Training corpora per language, and test corpora, each from voices of its own.
    samples: PositiveInt = 1
    # Settings of `secondear.corpus.synthesis`, by role.
    train: dict[str, Any] = Field(default_factory=dict)
    dev: dict[str, Any] = Field(default_factory=dict)
    test: dict[str, Any] = Field(default_factory=dict)
    # Changes to those for one language: {language: {role: settings}}.
    languages: dict[str, dict[Role, dict[str, Any]]] = Field(default_factory=dict)


class Export(Settings):
    """What goes into the output folder besides the report and its tables."""

    # Trial-level responses, as a CSV for each task.
    responses: bool = False
    # Playable tokens of natural speech in the report. Reports get shared, and corpora are licensed.
    audio: bool = False


class Experiment(Settings):
    name: Name
    title: str = ""
    description: str = ""
    # The profile that was loaded.
    profile: str = "quick"
    # In the order of a ratio's shares; for sessions, the first language and then the second.
    languages: list[Name] = Field(min_length=1)
    test_language: str

    train: Corpora = Field(default_factory=dict)
    dev: Corpora = Field(default_factory=dict)
    test: Corpora = Field(default_factory=dict)
    synthesis: Synthesis = Synthesis()
    speakers: Speakers = Speakers()
    # For a language that has one, the tokens are its VCVs.
    inventory: dict[str, Inventory] = Field(default_factory=dict)

    exposure: Annotated[Mixture | History | Sessions, Field(discriminator="kind")]
    pairs: Pairs = Pairs()
    listener: AnyListener
    # Default settings for each kind of listener, such as a profile's sizes.
    kinds: dict[str, dict[str, Any]] = Field(default_factory=dict)
    # For a listener that gives vectors or frames, in a task that takes scores.
    categories: Categories = Categories()
    # Listeners that learn nothing, scored once beside the grid.
    baselines: dict[Name, AnyListener] = Field(default_factory=dict)
    tasks: dict[Name, AnyTask] = Field(min_length=1)

    # A factor's levels: values of the setting that it names, or {level: settings to change}.
    grid: dict[str, Levels] = Field(default_factory=dict)
    seeds: int = Field(1, ge=1, le=10_000)

    analysis: Analysis = Analysis()
    export: Export = Export()
    machine: Machine = Machine()

    def corpora(self, role: Role) -> dict[str, list[Source]]:
        return {"train": self.train, "dev": self.dev, "test": self.test}[role]

    @property
    def pairs_heard(self) -> Pairs:
        """A learner from single tokens hears the same ones, and needs no word to be said twice."""
        unpaired = self.listener.learns_from == "tokens"
        return self.pairs.model_copy(update={"count": 0}) if unpaired else self.pairs

    def scored(self) -> list[tuple[Role, str]]:
        """The roles and languages of all speech that listeners are asked about."""
        asked = [
            (task.source, language)
            for task in self.tasks.values()
            if task.source != "next_stage"
            for language in task.languages or [self.test_language]
        ]
        derives = isinstance(self.exposure, Sessions) and not self.exposure.assimilation
        return [("dev", self.test_language), *asked] if derives else [*asked]

    @model_validator(mode="after")
    def _languages_are_known(self) -> Self:
        if len(set(self.languages)) < len(self.languages):
            raise ValueError("languages: a language is listed twice")
        named = {
            "test_language": [self.test_language],
            "inventory": list(self.inventory),
            "synthesis.languages": list(self.synthesis.languages),
            **{role: list(self.corpora(role)) for role in ROLES},
            **{f"tasks.{name}": list(task.languages) for name, task in self.tasks.items()},
        }
        for where, languages in named.items():
            for language in languages:
                if language not in self.languages:
                    raise ValueError(
                        f"{where}: '{language}' is not a language of this experiment, whose "
                        f"languages are {', '.join(self.languages)}"
                    )
        return self

    @model_validator(mode="after")
    def _kinds_are_known(self) -> Self:
        for kind in self.kinds:
            _class_of("listeners", kind)
        return self

    @model_validator(mode="after")
    def _exposure_fits(self) -> Self:
        exposure = self.exposure
        if isinstance(exposure, Sessions):
            if len(self.languages) != 2 or set(self.inventory) != set(self.languages):
                raise ValueError("sessions need two languages, and an inventory for each")
            if self.test_language != self.languages[1]:
                raise ValueError("sessions teach the second of `languages`: make it test_language")
            return self
        if self.listener.learns_from == "labels":
            raise ValueError(
                f"the listener {self.listener.kind} learns from labels, but an exposure of kind "
                f"{exposure.kind} gives none"
            )
        # A default that the grid will replace need not fit.
        if exposure.model_fields_set & {"ratio", "ratios"} or not self.grid:
            for ratio in exposure.ratios:
                if (count := len(shares(ratio))) != len(self.languages):
                    raise ValueError(
                        f"the ratio '{ratio}' has {count} share(s), but needs one for each of "
                        f"{':'.join(self.languages)}"
                    )
        return self

    @model_validator(mode="after")
    def _tasks_fit(self) -> Self:
        for name, baseline in self.baselines.items():
            if baseline.learns_from != "nothing":
                raise ValueError(f"baselines.{name}: a {baseline.kind} listener has to learn")
        taught = isinstance(self.exposure, Sessions)
        for name, task in self.tasks.items():
            for listener in (self.listener, *self.baselines.values()):
                pupil = taught and listener is self.listener
                if listener.gives in task.takes or (pupil and "scores" in task.takes):
                    continue
                raise ValueError(
                    f"the task {name} takes {' or '.join(task.takes)}, but the listener "
                    f"{listener.kind} gives {listener.gives}"
                    + (_TO_TEACH if "scores" in task.takes else "")
                )
            if task.source == "next_stage" and not (taught and task.stages == "all"):
                raise ValueError(f"the task {name} needs sessions, and is taken before all of them")
        return self
