"""A report's methods paragraph, written from the settings that were used."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from secondear.core.task import QUIET
from secondear.experiment.plan import Plan, Run
from secondear.experiment.wording import display_name
from secondear.exposure.mixture import History, Mixing
from secondear.exposure.sessions import Sessions
from secondear.exposure.units import Pairs
from secondear.tasks.space import Discrimination

_UNITS = {"word": "word", "ngram": "phone n-gram", "vcv": "VCV"}
_ORDERS = {"by_talker": "blocked by talker", "by_consonant": "blocked by consonant"}
# More ways than this to say one thing come from a numeric factor, whose levels are listed anyway.
_MOST_VARIANTS = 8


def methods(plan: Plan) -> list[str]:
    experiment = plan.experiment
    names = [display_name(language) for language in experiment.languages]
    runs = [run for run in plan.runs if run.upbringings]
    varied = [f"{name} ({', '.join(map(str, levels))})" for name, levels in plan.factors.items()]
    grid = f"The experiment varied {' and '.join(varied)}, with" if varied else "There were"
    listeners = [run.learner.listener for run in plan.runs]
    sentences = []
    kinds = dict.fromkeys(run.learner.listener.kind for run in runs)
    for kind in kinds:
        own = (run.learner.listener for run in runs if run.learner.listener.kind == kind)
        sentences += _variants(f"({kind}) " * (len(kinds) > 1) + each.describe() for each in own)
    sentences += _variants(sentence for run in runs for sentence in _heard(run, names))
    sentences += _variants(run.pupil.categories.describe() for run in runs if run.pupil)
    sentences.append(f"{grid} {experiment.seeds} seed(s).")
    for run in plan.runs:
        if not run.upbringings:
            sentences.append(f"(Baseline {run.name}) {run.learner.listener.describe()}")
    for name, task in experiment.tasks.items():
        sentences.append(f"In the task {name}, {task.describe()}")
        if isinstance(task, Discrimination):
            measures = dict.fromkeys(task.measure(listener.gives) for listener in listeners)
            sentences.append(f"It used {', or '.join(measures)}.")
        if levels := [f"{snr:g}" for snr in task.snr if snr != QUIET]:
            masker = Path(task.noise).name
            sentences.append(f"Noise ({masker}) was added at SNRs of {', '.join(levels)} dB.")
    return sentences


def _variants(sentences: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(sentences))
    if len(distinct) > _MOST_VARIANTS:
        return [distinct[0], "Other conditions differed from that by the factors below."]
    return distinct


def _heard(run: Run, names: list[str]) -> Iterator[str]:
    exposure, pairs = run.settings.exposure, run.settings.pairs_heard
    learner = f"learner from {run.learner.listener.learns_from}"
    if not isinstance(exposure, Sessions):
        if run.learner.exposure:
            yield _mixed(exposure, pairs, names, f"each {learner}")
        return
    if run.upbringings[1:]:
        yield _mixed(exposure.upbringing, pairs, names[:1], f"first, a {learner}")
    drawn = f" of {exposure.per_consonant} tokens of each consonant"
    drawn += f", from {exposure.talkers} talker(s)" if exposure.talkers else ""
    drawn += f", {_ORDERS[exposure.order]}" if exposure.order in _ORDERS else ""
    yield (
        f"Listeners began with {exposure.initial_tokens} {names[0]} tokens for each {names[1]} "
        f"consonant, then had {exposure.sessions} sessions in {names[1]}"
        f"{', as listed' if exposure.heard else drawn}."
    )


def _mixed(exposure: Mixing, pairs: Pairs, names: list[str], who: str) -> str:
    unit = _UNITS[pairs.unit]
    if isinstance(exposure, History):
        who = f"In each stage of the history {', '.join(exposure.ratios)}, {who}"
    paired = f" and {pairs.count:,} pairs of the same {unit}" if pairs.count else ""
    size = "that total" if exposure.pool == 1 else f"{exposure.pool:g} times that total"
    return (
        f"{who[0].upper()}{who[1:]} was given up to {exposure.tokens:,} {unit} tokens{paired}, in "
        f"{' and '.join(names)}. A language's tokens were those of the most frequent types in a "
        f"random sample of its corpus, as large as {size}"
        f"{' or as the pairs required' if pairs.count else ''}."
    )
