"""Titles and claims that follow the design, so that an edited experiment says what it tested."""

import re
from typing import Any

from secondear.core.errors import UserError
from secondear.corpus.synthesis import read_language
from secondear.experiment.schema import Experiment
from secondear.tasks.abx import AbxTask

_WORDED = ("title", "description", "titles", "text")


def display_name(language: str) -> str:
    try:
        return read_language(language).name
    except UserError:
        return language


def worded(values: dict[str, Any], experiment: Experiment) -> dict[str, Any]:
    """`values` with {language1}, {language2}, ... and each ABX task's {NAME} written out."""
    names = {f"language{n}": display_name(code) for n, code in enumerate(experiment.languages, 1)}
    names["test_language"] = display_name(experiment.test_language)
    names |= {n: task.subject for n, task in experiment.tasks.items() if isinstance(task, AbxTask)}

    def filled(value: Any, inside: bool) -> Any:
        if isinstance(value, dict):
            return {key: filled(own, inside or key in _WORDED) for key, own in value.items()}
        if isinstance(value, list):
            return [filled(own, inside) for own in value]
        if inside and isinstance(value, str):
            return re.sub(r"\{([\w.-]+)\}", lambda found: names.get(found[1], found[0]), value)
        return value

    own = {key: values[key] for key in ("title", "description", "analysis") if key in values}
    return values | filled(own, inside=False)
