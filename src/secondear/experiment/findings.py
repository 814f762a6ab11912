"""Gather what a report is written from."""

import io

import pandas as pd
import soundfile

from secondear.analysis.findings import Findings
from secondear.corpus.audio import RATE, read_audio
from secondear.experiment import results
from secondear.experiment.curves import read_curves
from secondear.experiment.methods import methods
from secondear.experiment.plan import Plan, Run
from secondear.experiment.provenance import provenance
from secondear.experiment.wording import display_name
from secondear.tasks.abx import AbxTask


def findings(
    plan: Plan, done: list[Run], notes: list[str], failed: dict[str, str], command: str
) -> Findings:
    experiment, speech = plan.experiment, plan.speech
    table = results.results(done, list(plan.factors), speech.synthetic)
    labels = {"task", "metric", "value", "n", "test_sample", "synthetic", *done[0].labels}
    # Numbers rise, and text stays in the order asked for.
    own = {name: table[name].dropna().unique().tolist() for name in table if name not in labels}
    own |= {name: sorted(own[name]) for name in own if table[name].dtype.kind in "iuf"}
    models = pd.DataFrame([{**run.labels, "key": run.card.key} for run in done])
    fingerprints = {f"corpus {name}": corpus.fingerprint for name, corpus in speech.corpora.items()}
    return Findings(
        name=experiment.name,
        title=experiment.title,
        description=experiment.description,
        results=table,
        synthetic=speech.synthetic,
        smoke=experiment.profile == "smoke",
        command=command,
        factors={**plan.factors, **own},
        languages=[display_name(language) for language in experiment.languages],
        tables={
            "corpora": speech.table(),
            "trials": plan.battery.counts(),
            **results.details(done),
            "models": models.convert_dtypes(),
        },
        notes=[*notes, *_cut_tokens(done)],
        missing=[f"{name}: {cause}" for name, cause in failed.items()],
        settings=experiment.model_dump(mode="json"),
        provenance={**provenance(), "device": done[0].learner.device, **fingerprints},
        methods=methods(plan),
        samples=_samples(plan, done[0]),
    )


def _cut_tokens(runs: list[Run]) -> list[str]:
    points = [point for run in runs for point in read_curves(run.learner.train)]
    cut = [point.metrics["tokens_cut"] for point in points if "tokens_cut" in point.metrics]
    if not any(cut):
        return []
    return [
        f"Between {min(cut):,.0f} and {max(cut):,.0f} of a model's training tokens were longer "
        "than listener.max_frames, and were cut to it. Test tokens are heard whole."
    ]


def _samples(plan: Plan, run: Run) -> list[tuple[str, bytes]]:
    """The tokens of a few trials of the first task, spread over its table."""
    if not plan.battery.blocks:
        return []
    block = plan.battery.blocks[0]
    if not (plan.experiment.export.audio or block.trials.tokens["synthetic"].all()):
        return []
    # The corpus may have moved since the trials were built.
    parts = [part.tokens for part in plan.speech.parts if part.corpus in block.corpora]
    audio = pd.concat(parts).groupby(["corpus", "recording"])["audio"].first()
    tokens = block.trials.tokens.set_index("id")
    trials = pd.read_parquet(run.scorings[0].responses.folder / "trials.parquet")
    if isinstance(task := block.task, AbxTask):  # Only trials that count in the score.
        trials = trials[task.placed(trials) & (trials["speakers"] == task.speakers)]
    roles = [name for name in ("a", "b", "x", "token") if name in trials]
    samples = []
    for _, trial in trials.iloc[:: len(trials) // (2 if roles[1:] else 5) + 1].iterrows():
        for role in roles:
            token = tokens.loc[trial[role]]
            path = audio[token.corpus, token.recording]
            sound = read_audio(path, token.start, token.end, token.channel)
            wav = io.BytesIO()
            soundfile.write(wav, sound, RATE, format="WAV", subtype="PCM_16")
            spoken = f" [{token.pronunciation}]" if token.pronunciation else ""
            caption = f"{role.upper() + ': ' if roles[1:] else ''}{token.label}{spoken}"
            samples.append((f"{caption}, {token.speaker}", wav.getvalue()))
    return samples
