"""The numbers that a paper states, which a report shows apart from its own."""

from typing import Any

from pydantic import Field

from secondear.analysis.settings import Analysis, Level
from secondear.core.errors import UserError, suggest
from secondear.core.settings import CONF, Settings, read_yaml, validate
from secondear.corpus.ipa import unordered


class Point(Settings):
    level: Level
    value: float
    series: str = ""
    sd: float | None = None
    note: str = ""


class Quantity(Settings):
    title: str
    # Where the paper states it.
    source: str
    unit: str
    points: tuple[Point, ...] = Field(min_length=1)


class Published(Settings):
    paper: str = ""
    # The design that the values are about: its languages, and each named task's contrasts.
    languages: tuple[str, ...] = ()
    contrasts: dict[str, tuple[tuple[str, str], ...]] = Field(default_factory=dict)
    quantities: dict[str, Quantity] = Field(default_factory=dict)
    # Findings with no place in a figure.
    statements: tuple[str, ...] = ()
    # What the paper shows only as a picture, and so is not drawn.
    withheld: str = ""

    def suits(self, settings: dict[str, Any]) -> bool:
        """Whether an experiment has the paper's languages and contrasts."""
        tasks = settings.get("tasks", {})
        return list(self.languages) in ([], settings.get("languages", [*self.languages])) and all(
            {*map(unordered, tasks[name].get("contrasts", ()))} == {*map(unordered, contrasts)}
            for name, contrasts in self.contrasts.items()
            if name in tasks
        )


def read_published(analysis: Analysis) -> Published:
    """The analysis's published values, with every name that it uses checked."""
    published = Published()
    if name := analysis.published:
        known = {path.stem: path for path in (CONF / "published").glob("*.yaml")}
        if name not in known:
            raise UserError(f"analysis.published: there is no '{name}'. {suggest(name, known)}")
        published = validate(Published, read_yaml(known[name]), known[name].name)
        used = [panels.published for panels in (*analysis.figures, *analysis.tables)]
        for quantity in (
            *used,
            *(analysis.learning.published.values() if analysis.learning else ()),
        ):
            if quantity and quantity not in published.quantities:
                hint = suggest(quantity, published.quantities)
                raise UserError(f"analysis: {name} has no published '{quantity}'. {hint}")
    return published
