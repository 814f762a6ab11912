"""Read or synthesise an experiment's corpora, and give every speaker one role."""

from itertools import combinations
from pathlib import Path

from secondear.core.errors import UserError, some
from secondear.core.keys import key_of
from secondear.corpus.bandwidth import bandwidth_warnings
from secondear.corpus.splits import Part, Role, split
from secondear.experiment import corpora
from secondear.experiment.corpora import Corpus
from secondear.experiment.schema import ROLES, Experiment, Source
from secondear.experiment.speech import Speech
from secondear.experiment.stand_ins import stand_ins
from secondear.experiment.workers import Pool
from secondear.exposure.sessions import Sessions


def gather(experiment: Experiment, workers: Pool) -> Speech:
    """Read the corpora that are given, split their speakers, and synthesise what is missing."""
    if experiment.train and (
        lacking := [x for x in experiment.languages if x not in experiment.train]
    ):
        raise UserError(
            f"Training speech is given for {some(list(experiment.train))} but not {some(lacking)}, "
            "which would be synthetic. That difference would pass for an effect of language. "
            f"Add --train {lacking[0]}=PATH."
        )
    found: dict[str, Corpus] = {}
    given = []
    notes: list[str] = []
    for role, language, name, source in _named_sources(experiment):
        if name not in found:
            found[name] = corpora.from_disk(source, name, language, notes.append)
        given.append(Part(role, language, name, found[name].tokens()))
    notes += _misplaced(experiment, given)
    parts, moved = split(
        given, experiment.test_language, _developed(experiment), experiment.speakers
    )
    notes += moved
    notes += bandwidth_warnings({part.corpus: part.tokens for part in given})

    specs = stand_ins(experiment, {(part.role, part.language) for part in parts})
    spoken = {name: corpora.synthesised(spec, name) for name, spec in specs.items()}
    workers.without_gpus().finish(corpus.step for corpus in spoken.values())
    for name, spec in specs.items():
        parts.append(Part(spec.role, spec.language, name, spoken[name].tokens()))
    return Speech(experiment, found | spoken, parts, notes)


def _developed(experiment: Experiment) -> list[str]:
    """The languages whose training speech gives up some for development."""
    exposure, scored = experiment.exposure, experiment.scored()
    if not isinstance(exposure, Sessions):
        # Whatever the tasks, so that changing them trains no model again.
        return experiment.languages
    needy = [language for language in experiment.languages if ("dev", language) in scored]
    if exposure.heard and experiment.test_language in {*needy} & {*experiment.train} - {
        *experiment.dev
    }:
        raise UserError(
            "exposure.heard lists the training tokens, so none can be held out for development. "
            f"Add --dev {experiment.test_language}=PATH, or give exposure.assimilation."
        )
    return needy


def _misplaced(experiment: Experiment, given: list[Part]) -> list[str]:
    """Notes on corpora that are given where they cannot do what was meant."""
    notes = [
        f"{part.corpus} is given for {part.role}.{part.language}, which no task hears. Its "
        "speakers are only kept out of training."
        for part in given
        if part.role != "train" and (part.role, part.language) not in experiment.scored()
    ]
    trained = [part for part in given if part.role == "train"]
    return notes + [
        f"{one.corpus} and {other.corpus} are the very same speech, so nothing tells "
        f"{one.language} from {other.language}."
        for one, other in combinations(trained, 2)
        if one.language != other.language
        and one.tokens[["digest", "start"]].equals(other.tokens[["digest", "start"]])
    ]


def _named_sources(experiment: Experiment) -> list[tuple[Role, str, str, Source]]:
    """Each corpus with a name that is its own: its folder's, lengthened where two would clash."""
    listed = [
        (role, language, source)
        for role in ROLES
        for language, sources in experiment.corpora(role).items()
        for source in sources
    ]
    names: dict[tuple[str, Path, str], str] = {}
    named: list[tuple[Role, str, str, Source]] = []
    for role, language, source in listed:
        path = source.path.expanduser().resolve()
        identity = language, path, key_of(source.model_dump(mode="json", exclude={"path"}))
        if identity not in names:
            own = [source.name] if source.name else []
            options = [*own, *("-".join(path.parts[-size:]) for size in (1, 2, 3))]
            options.append(f"{path.name}-{len(names) + 1}")
            names[identity] = next(name for name in options if name not in names.values())
        if (role, language, names[identity]) in [entry[:3] for entry in named]:
            raise UserError(f"{source.path} is given twice for {role}.{language}.")
        named.append((role, language, names[identity], source))
    return named
