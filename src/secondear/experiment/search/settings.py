"""A search file: which experiment, which settings to vary, and what to score."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from optuna import distributions
from pydantic import BeforeValidator, Discriminator, Field, StrictInt, Tag, model_validator

from secondear.core.errors import UserError, suggest
from secondear.core.settings import CONF, Settings, read_yaml, validate
from secondear.experiment import config
from secondear.experiment.grid import conditions, vary
from secondear.experiment.schema import AnyTask, Experiment, Name


class Range(Settings):
    """From `low` to `high`, in whole numbers if both are written so."""

    low: StrictInt | float
    high: StrictInt | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("`low` must be below `high`, and above 0 on a log scale")
        return self

    def distribution(self) -> distributions.BaseDistribution:
        if isinstance(self.low, int) and isinstance(self.high, int):
            return distributions.IntDistribution(self.low, self.high, self.log)
        return distributions.FloatDistribution(self.low, self.high, self.log)


Dimension = Annotated[
    Annotated[Range, Tag("range")] | Annotated[list[Any], Field(min_length=1), Tag("choices")],
    Discriminator(lambda given: "choices" if isinstance(given, list) else "range"),
]


class Pruning(Settings):
    """A trial stops at a check if its best score is below the median of completed trials there."""

    # Evenly spaced through learning. With 0, no trial is pruned.
    checks: int = Field(3, ge=0, le=50)
    # No trial is pruned until so many have completed. Pruned ones do not count.
    after_trials: int = Field(5, ge=1)


def _on_development(given: Any) -> Any:
    if isinstance(given, dict) and given.get("source", "dev") != "dev":
        raise ValueError("a search hears only development speakers, so `source` must be dev")
    return {**given, "source": "dev"} if isinstance(given, dict) else given


class Search(Settings):
    name: Name
    experiment: str
    # The level of each of the experiment's factors at which to search; by default its first.
    condition: dict[str, Any] = Field(default_factory=dict)
    # The mean of a score over `tasks`, or the RMS gap to the learning curve of `listeners`.
    objective: Literal["average_precision", "accuracy", "listeners"]
    # By default, the experiment's own tasks on development speakers.
    tasks: dict[Name, Annotated[AnyTask, BeforeValidator(_on_development)]] = Field(
        default_factory=dict
    )
    listeners: Path | None = None
    # The share of the listeners that the search may use. The rest are held back for the report.
    listener_share: float = Field(0.5, gt=0, lt=1)
    space: dict[str, Dimension] = Field(min_length=1, max_length=100)
    trials: int = Field(40, ge=1, le=10_000)
    pruning: Pruning = Pruning()
    seed: int = 0

    @model_validator(mode="after")
    def _listeners_are_given(self) -> Self:
        if (self.objective == "listeners") != (self.listeners is not None):
            raise ValueError("give both `objective: listeners` and `listeners: FILE`, or neither")
        return self

    def distributions(self) -> dict[str, distributions.BaseDistribution]:
        return {
            key: own.distribution()
            if isinstance(own, Range)
            else distributions.CategoricalDistribution(list(dict.fromkeys(map(_label, own))))
            for key, own in self.space.items()
        }

    def changes(self, drawn: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that Optuna's parameters stand for."""
        return {
            key: drawn[key] if isinstance(own, Range) else {_label(c): c for c in own}[drawn[key]]
            for key, own in self.space.items()
        }


def _label(choice: Any) -> Any:
    """Optuna takes only single values."""
    return choice if isinstance(choice, str | int | float | None) else json.dumps(choice)


@dataclass(frozen=True)
class Request:
    """A search, with its experiment as `secondear run` would have it."""

    search: Search
    experiment: Experiment
    profile: str
    overrides: dict[str, Any]

    def one_run(self) -> Experiment:
        """The experiment cut down to one model, and to the tasks that the objective needs."""
        search = self.search
        tasks = search.tasks or {
            name: task for name, task in self.experiment.tasks.items() if task.source == "dev"
        }
        if not tasks:
            raise UserError(f"{self.experiment.name} has no development task. Give `tasks`.")
        values = self._condition().model_dump(
            exclude_unset=True, by_alias=True, exclude={"grid", "baselines", "analysis", "export"}
        )
        values["seeds"] = 1
        values["tasks"] = {
            name: task.model_dump(exclude_unset=True, by_alias=True) | {"required": True}
            for name, task in tasks.items()
        }
        values = config.change(values, "synthesis.samples", 1)
        values = config.change(values, "machine.device", self.experiment.machine.resolved_device())
        experiment = validate(Experiment, values, search.name)
        for key, own in search.space.items():
            for value in (own.low, own.high) if isinstance(own, Range) else own:
                vary(experiment, {key: value}, f"{search.name}, space")
        return experiment

    def _condition(self) -> Experiment:
        found = conditions(self.experiment)
        for factor, level in self.search.condition.items():
            if factor not in found[0].factors:
                hint = suggest(factor, found[0].factors)
                raise UserError(f"condition: the grid has no factor '{factor}'. {hint}")
            levels = {str(condition.factors[factor]) for condition in found}
            found = [c for c in found if str(c.factors[factor]) == str(level)]
            if not found:
                hint = suggest(str(level), levels)
                raise UserError(f"condition: the grid has no {factor} '{level}'. {hint}")
        return found[0].settings


def load(
    search: str | Path, profile: str = "quick", overrides: Mapping[str, Any] | None = None
) -> Request:
    """Overrides that start with `search.` change the search, and the rest its experiment."""
    path = config.find(search, "searches")
    values = {"name": path.stem, **config.anchored(read_yaml(path), path.parent)}
    profiles = config.merge({}, values.pop("profiles", None) or {})
    values = config.merge(values, profiles.get(profile, {}))
    others = {}
    for key, value in (overrides or {}).items():
        if key.startswith("search.space."):  # The name of a dimension has dots of its own.
            values = config.merge(values, {"space": {key.split(".", 2)[2]: value}})
        elif key.startswith("search."):
            values = config.change(values, key.removeprefix("search."), value)
        else:
            others[key] = value
    found = validate(Search, values, path.name)
    if both := sorted(others.keys() & found.space.keys()):
        raise UserError(f"The search varies {both[0]}. Add --set search.space.{both[0]}=null.")
    source = config.find(found.experiment, "experiments", path.parent)
    if source != CONF / "experiments" / f"{found.experiment}.yaml":
        found = found.model_copy(update={"experiment": str(source.resolve())})
    return Request(found, config.load(source, profile, others), profile, others)
