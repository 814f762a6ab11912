"""Made-up results and made-up listeners, for tests only. No number here was measured."""

import io
import wave
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd

from secondear.analysis.findings import Findings
from secondear.analysis.settings import Analysis
from secondear.core.settings import CONF, read_yaml, validate

RATIOS = ["100:0", "90:10", "75:25", "50:50", "0:100"]
WAYS = ["across", "within"]
STRATEGIES = ["BLEND", "ADAPT", "SEPARATE", "PAR-BLEND", "PAR-ADAPT", "PAR-SEPARATE"]
CONSONANTS = [*"pbtdkɡfθsxmnɲlɾrj", "tʃ"]


def analysis(name, **changes):
    return validate(Analysis, read_yaml(CONF / "analyses" / f"{name}.yaml") | changes, name)


def _labels(seed, **factors):
    model = " · ".join([*factors.values(), f"seed {seed}"])
    return dict(listener="learner", **factors, seed=seed, replicate=f"seed {seed}", model=model)


def _findings(rows, factors, **more):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(3200))
    given = {
        "name": "made-up",
        "title": "Made-up results",
        "description": "These numbers were made up for a test.",
        "synthetic": True,
        "command": "secondear run made-up",
        "languages": ["First", "Second"],
        "methods": ["Nothing was trained."],
        "samples": [("A: silence", sound.getvalue())],
    }
    return Findings(results=pd.DataFrame(rows), factors=factors, **given | more)


def mixtures(ratios=RATIOS, seeds=3, samples=2, distances=(), slope=-1.0, **more):
    """The target's error changes by `slope` per 10 points of the second share; no other does."""
    rng, rows, points = np.random.default_rng(0), [], []
    runs = [_labels(s, ratio=r) for s, r in product(range(1, seeds + 1), ratios)]
    for labels in [*runs, {"listener": "no-learning", "model": "no-learning"}]:
        share = float(labels.get("ratio", "0:0").split(":")[1]) / 10
        luck = rng.normal(0, 0.5) + labels.get("seed", 0)
        for sample in range(samples):
            scores = [("target", d, 25 + slope * share) for d in distances or [None]]
            scores += [("control", None, 20), ("target_within", None, 15), ("probe", None, 85)]
            for task, distance, value in scores:
                row = {
                    "task": task,
                    "metric": "accuracy" if task == "probe" else "abx_error",
                    "n": 100,
                }
                value = value / (distance or 1) + luck + sample + rng.normal(0, 0.3)
                row |= dict(value=value, test_sample=f"test {sample}", **labels)
                rows.append(row | ({"distance": distance} if distance else {}))
        for shift, language in enumerate(["one", "two"] if distances else []):
            x, y = rng.normal(shift, 1, (2, 100))
            points.append(pd.DataFrame(dict(task="probe", **labels, language=language, x=x, y=y)))
    factors = {"ratio": list(ratios)} | ({"distance": list(distances)} if distances else {})
    corpora = pd.DataFrame({"role": ["train"], "language": ["First"], "minutes": [12.345]})
    tables = {"corpora": corpora} | ({"projection": pd.concat(points)} if points else {})
    return _findings(rows, factors, **{"tables": tables} | more)


def _answers(rng, consonants, session, pace, trials):
    """(stimulus, response, count); errors go mostly to the next consonant."""
    for at, stimulus in enumerate(consonants):
        wrong = (0.3 + 0.5 * at / len(consonants)) * (0.2 + 0.8 * np.exp(-pace * session))
        chances = np.full(len(consonants), 0.3 * wrong / len(consonants))
        chances[at] += 1 - wrong
        chances[(at + 1) % len(consonants)] += 0.7 * wrong
        counts = rng.multinomial(trials, chances)
        yield from ((stimulus, consonants[k], int(counts[k])) for k in np.flatnonzero(counts))


def sessions(strategies=STRATEGIES, consonants=CONSONANTS, last=16, seeds=3):
    """Each strategy learns faster than the one before."""
    rng, rows = np.random.default_rng(0), []
    for seed, (n, strategy), session in product(
        range(seeds), enumerate(strategies), range(last + 1)
    ):
        for task, learnt in [("identification", session), ("training", session - 1)][
            : 1 + (session > 0)
        ]:
            labels = dict(task=task, **_labels(seed + 1, strategy=strategy), session=session)
            for stimulus, response, count in _answers(rng, consonants, learnt, 0.15 * (n + 1), 20):
                rows.append(labels | {"stimulus": stimulus, "response": response, "count": count})
    confusions = pd.DataFrame(rows)
    right = confusions[confusions.stimulus == confusions.response]
    results = right.groupby(list(rows[0])[:-3], sort=False)["count"].sum() * 5 / len(consonants)
    results = results.reset_index(name="value").assign(metric="accuracy", n=20 * len(consonants))
    native = ["pʰ", "tsʰ", "ʈʂʰ", "ʈʂ", "tɕʰ", "tɕ", *"ptkfsʂɕxmnŋɻljw"]
    matrix = pd.DataFrame(product(consonants, native), columns=["stimulus", "response"])
    matrix["proportion"] = rng.dirichlet(np.full(len(native), 0.1), len(consonants)).ravel()
    tables = {"confusions": confusions, "assimilation": matrix.assign(source="made up")}
    factors = {"strategy": list(strategies), "session": list(range(last + 1))}
    return _findings(results, factors, tables=tables)


def listeners(consonants=CONSONANTS, last=16, people=5, pace=0.3):
    """Made-up people's counts of responses."""
    rng = np.random.default_rng(1)
    occasions = [("test", s) for s in (0, last // 2, last)]
    occasions += [("training", s) for s in range(1, last + 1)]
    rows = [
        (f"made-up-{person}", phase, session, *answer)
        for person, (phase, session) in product(range(people), occasions)
        for answer in _answers(rng, consonants, session, pace, 10)
    ]
    return pd.DataFrame(
        rows, columns=["listener", "phase", "session", "stimulus", "response", "count"]
    )


def contrast_map(phones="ɹlptkmnsʃiɪ", seeds=3, hard=("l", "ɹ")):
    """The non-native model errs 3 points more on every contrast, and 20 more again on `hard`."""
    rng, rows = np.random.default_rng(0), []
    for n, contrast in enumerate(combinations(sorted(phones), 2)):
        for pair in range(8 if contrast == hard else 1 + n % 7):
            base, own = rng.uniform(5, 25), rng.normal(0, 2)
            for seed, ratio, speakers in product(range(seeds), ["100:0", "0:100"], WAYS):
                gap = (3 + own + 20 * (contrast == hard)) * (ratio == "100:0")
                rows.append(
                    {"task": "words", **_labels(seed + 1, ratio=ratio), "test_sample": "test"}
                    | {"contrast": "-".join(contrast), "position": "before_vowel"}
                    | {"pair": f"pair {pair}", "speakers": speakers, "triplets": 10}
                    | {"error": base + gap + rng.normal() if speakers == "across" else 0.0}
                )
    table = pd.DataFrame(rows)
    means = table.query("speakers == 'across'").groupby(list(table)[:7], sort=False)["error"].mean()
    results = means.reset_index(name="value").assign(metric="abx_error", n=100)
    return _findings(results, {"ratio": ["100:0", "0:100"]}, tables={"contrasts": table})


def renamed(findings, **names):
    """The same findings with other names for their factors."""

    def rename(table):
        return table.drop(columns=list(names.values()), errors="ignore").rename(columns=names)

    return replace(
        findings,
        results=rename(findings.results),
        factors={names.get(name, name): own for name, own in findings.factors.items()},
        tables={name: rename(table) for name, table in findings.tables.items()},
    )
