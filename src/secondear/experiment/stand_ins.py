"""Which synthetic corpora an experiment needs, in place of those that it was not given."""

from typing import Any

from secondear.core.settings import validate
from secondear.corpus.splits import Role
from secondear.corpus.synthesis import Spec, SyntheticVcvs, SyntheticWords
from secondear.experiment.schema import Experiment
from secondear.tasks.abx import AbxTask


def stand_ins(experiment: Experiment, given: set[tuple[Role, str]]) -> dict[str, Spec]:
    """Specs by corpus name. With training speech of the user's own, all else is split from it."""
    if experiment.train:
        return {}
    needed: list[tuple[Role, str]] = [("train", language) for language in experiment.languages]
    needed += experiment.scored()
    return {
        f"synthetic-{language}-{role}-{sample}": _spec(experiment, role, language, sample)
        for role, language in needed
        if (role, language) not in given
        for sample in range(1, (1 if role == "dev" else experiment.synthesis.samples) + 1)
    }


def _spec(experiment: Experiment, role: Role, language: str, sample: int) -> Spec:
    synthesis = experiment.synthesis
    sizes = getattr(synthesis, role) | synthesis.languages.get(language, {}).get(role, {})
    values = {**sizes, "language": language, "role": role, "sample": sample}
    where = f"synthesis.{role}"
    if inventory := experiment.inventory.get(language):
        phones = {"consonants": inventory.consonants, "vowels": inventory.vowels}
        return validate(SyntheticVcvs, phones | values, where)
    asked = _contrasts(experiment, language) if role == "test" else {}
    return validate(SyntheticWords, asked | values, where)


def _contrasts(experiment: Experiment, language: str) -> dict[str, Any]:
    """The test speakers say whatever the ABX tasks will ask about."""
    wanted: dict[str, list[tuple[str, str]]] = {"contrasts": [], "phones": []}
    for task in experiment.tasks.values():
        heard = task.source == "test" and language in (task.languages or [experiment.test_language])
        if heard and isinstance(task, AbxTask):
            wanted["contrasts" if task.unit == "word" else "phones"] += task.named
    return {name: list(dict.fromkeys(contrasts)) for name, contrasts in wanted.items()}
