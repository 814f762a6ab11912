"""A plan: every run of an experiment as a graph of steps, checked before anything is trained."""

from dataclasses import dataclass, field
from typing import Any

from secondear.analysis.checks import check_analysis
from secondear.core.keys import key_of
from secondear.core.store import Step
from secondear.core.task import QUIET, Task
from secondear.experiment import steps
from secondear.experiment.battery import Battery, before_each_stage, build_battery
from secondear.experiment.ears import Ears
from secondear.experiment.gathering import gather
from secondear.experiment.grid import Condition, conditions
from secondear.experiment.schema import Experiment
from secondear.experiment.speech import Sample, Speech
from secondear.experiment.steps import Learner, Sitting
from secondear.experiment.teaching import Pupil
from secondear.experiment.trained import Card
from secondear.experiment.upbringing import Nursery, Upbringing
from secondear.experiment.workers import Pool
from secondear.exposure.mixture import Mixing
from secondear.exposure.sessions import Sessions
from secondear.features.noise import Noise


@dataclass(frozen=True)
class Scoring:
    """One task on one sample, as one listener takes it. `labels` name its noise, if any."""

    task: str
    sample: str
    sittings: list[Sitting]
    ears: Ears
    percepts: Step
    responses: Step
    labels: dict[str, str]


@dataclass(frozen=True)
class Run:
    """One listener and its scores. `labels` are its columns in results.csv.

    `upbringings` are the exposures that it has: none for a baseline, and two for a listener that
    is raised on pairs and then taught in sessions. Its learner learns from the first.
    """

    name: str
    labels: dict[str, Any]
    settings: Experiment
    learner: Learner
    upbringings: list[Upbringing]
    scorings: list[Scoring]
    card: Step
    pupil: Pupil | None

    @property
    def steps(self) -> list[Step]:
        """In the order in which they are done."""
        scored = [step for s in self.scorings for step in (s.percepts, s.responses)]
        return [self.learner.train, self.card, *scored]


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    speech: Speech
    battery: Battery
    factors: dict[str, list[Any]]
    runs: list[Run] = field(default_factory=list)

    @property
    def key(self) -> str:
        settings = self.experiment.model_dump(mode="json", exclude={"machine", "export"})
        return key_of(settings, [step.key for run in self.runs for step in run.steps])

    @property
    def features(self) -> list[Step]:
        ears = [e for run in self.runs for e in (run.learner.ears, *(s.ears for s in run.scorings))]
        ears += [run.pupil.ears for run in self.runs if run.pupil]
        return list(dict.fromkeys(step for each in ears for step in each.banks.values()))

    @property
    def notes(self) -> list[str]:
        raised = [note for run in self.runs for own in run.upbringings for note in own.notes]
        return list(dict.fromkeys([*self.speech.notes, *raised, *self.battery.notes]))


def make_plan(experiment: Experiment, workers: Pool, speech: Speech | None = None) -> Plan:
    """Prepare speech, exposures and trials, and lay out the steps that remain."""
    grid = conditions(experiment)
    factors = {
        factor: list(dict.fromkeys(condition.factors[factor] for condition in grid))
        for factor in grid[0].factors
    }
    learnt = experiment.inventory.get(experiment.test_language)
    categories = learnt.consonants if learnt else ()
    check_analysis(experiment.analysis, factors, experiment.tasks, categories)
    device = experiment.machine.resolved_device()
    speech = speech or gather(experiment, workers)
    samples = speech.training()
    plan = Plan(experiment, speech, build_battery(speech), factors)
    nursery = Nursery(speech, workers, device)
    # Seed by seed, so that an interrupted experiment has whole replicates.
    for seed in range(1, experiment.seeds + 1):
        for number, sample in enumerate(samples, 1):
            replicate = f"sample {number} · seed {seed}" if samples[1:] else f"seed {seed}"
            for condition in grid:
                plan.runs.append(_learner_run(plan, nursery, condition, sample, seed, replicate))
    for name, listener in experiment.baselines.items():
        heard = experiment.listener.front_end
        if "front_end" not in listener.model_fields_set and type(heard) is type(listener.front_end):
            listener = listener.model_copy(update={"front_end": heard})
        learner = Learner(experiment.machine.pinned(listener), None, "", Ears({}), 0, device)
        labels = {"listener": name, "model": name}
        plan.runs.append(_run(plan, labels, experiment, learner, []))
    return plan


def _learner_run(
    plan: Plan, nursery: Nursery, condition: Condition, sample: Sample, seed: int, replicate: str
) -> Run:
    settings = condition.settings
    listener = plan.experiment.machine.pinned(settings.listener)
    # A corpus that serves in two samples must not give the same model as two replicates.
    drawn = seed + 100_000 * sample.reuse
    exposures: list[Mixing | Sessions] = [settings.exposure]
    if listener.learns_from in ("pairs", "tokens") and isinstance(settings.exposure, Sessions):
        exposures.insert(0, settings.exposure.upbringing)
    upbringings = [
        nursery.upbringing(own, settings.pairs_heard, sample, drawn) for own in exposures
    ]
    if listener.learns_from == "nothing":
        learner = Learner(listener, None, "", Ears({}), 0, nursery.device)
    else:
        first = upbringings[0]
        ears = plan.speech.training_ears(first.corpora, listener.front_end)
        learner = Learner(
            listener, first.step, first.digest, ears, drawn, nursery.device, first.stages
        )
    name = " · ".join([*map(str, condition.factors.values()), replicate])
    labels = {
        "listener": listener.kind,
        **condition.factors,
        "seed": seed,
        "train_sample": sample.name,
        "replicate": replicate,
        "model": name,
    }
    return _run(plan, labels, settings, learner, upbringings)


def _run(
    plan: Plan,
    labels: dict[str, Any],
    settings: Experiment,
    learner: Learner,
    upbringings: list[Upbringing],
) -> Run:
    listener, last = learner.listener, upbringings[-1] if upbringings else None
    stages = (last.stages, settings.exposure) if last else (1, None)
    sat = [(b.name, b.task, b.sample, b.sittings(*stages), b.corpora) for b in plan.battery.blocks]
    sat += [
        (name, task, "exposure", before_each_stage(task, last), last.corpora)
        for name, task in plan.experiment.tasks.items()
        if last and task.source == "next_stage"
    ]
    pupil, untakeable = None, [name for name, task, *_ in sat if listener.gives not in task.takes]
    if last and untakeable:
        ears = plan.speech.training_ears(last.corpora, listener.front_end)
        pupil = Pupil.of(learner, settings.categories, last, ears)
    scorings = []
    for name, task, sample, sittings, corpora in sat:
        taught = pupil if name in untakeable else None
        sittings = sittings if taught else learner.snapshots(sittings)
        for noise, condition in _noises(task):
            ears = plan.speech.ears(corpora, listener.front_end, noise)
            percepts = (taught or learner).perceive(sittings, ears)
            responses = steps.respond(task, sittings, percepts)
            scorings.append(Scoring(name, sample, sittings, ears, percepts, responses, condition))
    card = Card(
        listener=listener,
        train=learner.train.key,
        stages=learner.stages,
        seed=learner.seed,
        synthetic=bool(learner.exposure and upbringings[0].synthetic),
    )
    return Run(
        labels["model"], labels, settings, learner, upbringings, scorings, card.step(), pupil
    )


def _noises(task: Task) -> list[tuple[Noise | None, dict[str, str]]]:
    """Each condition in which a task is taken, with its labels."""
    return [
        (None, {"snr": QUIET}) if snr == "quiet" else (Noise(task.noise, snr), {"snr": f"{snr:g}"})
        for snr in task.snr
    ] or [(None, {})]
