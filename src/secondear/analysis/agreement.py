"""How closely models follow listeners, with intervals over replicates and listeners."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from secondear.analysis.claims import outcome, verdict
from secondear.analysis.mixed import Estimate
from secondear.analysis.settings import ListenerClaim
from secondear.analysis.study import TEST, TRAINING, Group, Study, mean, sd

# What stands for a model's session, beside the listeners' training trials.
WAYS = {"test set": TEST, "training trials": TRAINING}
MEASURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "gap": lambda gaps: mean(gaps, -1),
    "rms": lambda gaps: np.sqrt(mean(gaps**2, -1)),
    "shape": lambda gaps: sd(gaps, -1),
}


def jackknife(
    statistic: Callable[[np.ndarray, np.ndarray], Any], models: np.ndarray, listeners: np.ndarray
) -> Estimate:
    """A statistic of the two groups' means. For their difference, this is Welch's interval.

    Members lie along the first axis, and each is left out in turn. One listener is a summary and
    is taken as exact, but one replicate says nothing of the models' spread.
    """
    groups = [g[np.isfinite(g).reshape(len(g), -1).any(1)] for g in (models, listeners)]
    if not all(map(len, groups)):
        return Estimate(np.nan)
    means = [mean(group) for group in groups]
    estimate = float(statistic(*means))
    if len(groups[0]) < 2:
        return Estimate(estimate)
    variances, dfs = [], []
    for side, group in enumerate(groups):
        if (size := len(group)) > 1:
            seen = np.isfinite(group)
            with np.errstate(invalid="ignore"):
                rest = (np.nansum(group, 0) - np.nan_to_num(group)) / (seen.sum(0) - seen)
            values = [statistic(*((r, means[1]) if side == 0 else (means[0], r))) for r in rest]
            variances.append((size - 1) * np.var(values))
            dfs.append(size - 1)
    total = sum(variances)
    if not total > 1e-20:
        return Estimate(estimate)
    df = total**2 / sum(v**2 / df for v, df in zip(variances, dfs, strict=True))
    return Estimate.of(estimate, np.sqrt(total), df)


def distance(measure: str, models: list[np.ndarray], listeners: np.ndarray) -> Estimate:
    """One model's distance from the listeners' curve, or the first's less the second's."""
    signs = np.array([1, -1][: len(models)])
    found = jackknife(
        lambda ours, theirs: signs @ MEASURES[measure](ours - theirs),
        np.stack(models, 1),
        listeners,
    )
    unsigned = measure != "gap" and len(models) == 1
    return found._replace(low=np.maximum(found.low, 0)) if unsigned else found


def curve(group: Group, phase: int) -> np.ndarray:
    """(members, sessions): the pre-test, then each session in `phase`."""
    return np.concatenate([group.overall[:, TEST, :1], group.overall[:, phase, 1:]], axis=1)


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    both = np.isfinite(first) & np.isfinite(second)
    if both.sum() < 3 or not (np.ptp(first[both]) and np.ptp(second[both])):
        return np.nan
    return float(np.corrcoef(first[both], second[both])[0, 1])


def curve_fit(study: Study, listeners: Group) -> pd.DataFrame:
    """RMS and shape over the training sessions, both ways, in the order of the first RMS."""
    theirs, models, rows = curve(listeners, TRAINING)[:, 1:], study.models.items(), []
    apart = {k: MEASURES["rms"](mean(curve(g, TEST)[:, 1:]) - mean(theirs)) for k, g in models}
    for way, phase in WAYS.items():
        for strategy, group in sorted(models, key=lambda model: float(apart[model[0]])):
            ours = curve(group, phase)[:, 1:]
            sessions = np.isfinite(mean(ours) - mean(theirs)).sum()
            for measure in ("rms", "shape"):
                labels = {"models_on": way, "strategy": strategy, "measure": measure}
                found = distance(measure, [ours], theirs)
                rows.append({**labels, **_interval(found), "sessions": sessions})
    return _known(rows)


def correlations(study: Study, listeners: Group) -> pd.DataFrame:
    """Pearson's r over categories at each test, with Fisher's interval."""
    rows = []
    for test, session in study.tests.items():
        theirs = mean(listeners.correct[:, TEST, session])
        for strategy, group in study.models.items():
            ours = mean(group.correct[:, TEST, session])
            r, count = pearson(ours, theirs), np.isfinite(ours - theirs).sum()
            reach = special.ndtri(0.975) / np.sqrt(count - 3) if count > 3 else np.nan
            with np.errstate(divide="ignore"):
                low, high = np.tanh(np.arctanh(r) + np.array([-reach, reach]))
            found = _interval(Estimate(r, low=low, high=high))
            rows.append({"test": test, "strategy": strategy, **found, "consonants": count})
    return _known(rows)


def confusion_similarity(study: Study, listeners: Group) -> pd.DataFrame:
    """Pearson's r over the off-diagonal cells: right answers would swamp the errors."""
    errors, rows = ~np.eye(len(study.categories), dtype=bool), []
    for at, test in enumerate(study.tests):
        for strategy, group in study.models.items():
            r = jackknife(pearson, *(g.confusions[:, at][:, errors] for g in (group, listeners)))
            r = r._replace(low=np.maximum(r.low, -1), high=np.minimum(r.high, 1))
            rows.append({"test": test, "strategy": strategy, **_interval(r)})
    return _known(rows)


def best_strategies(study: Study, listeners: Group) -> pd.DataFrame:
    """For each category, the strategy nearest the listeners by day, and its lead over the next."""
    theirs = study.by_day(listeners, TRAINING)
    ours = {name: study.by_day(group, TEST) for name, group in study.models.items()}
    points = "pre-test and days"
    if np.isnan(theirs[:, 1:]).all():
        points, tests = "tests", sorted(set(study.tests.values()))
        theirs = listeners.correct[:, TEST, tests]
        ours = {name: group.correct[:, TEST, tests] for name, group in study.models.items()}
    rows = []
    for at, category in enumerate(study.categories):
        people, curves = theirs[..., at], {name: own[..., at] for name, own in ours.items()}
        if np.isnan(people[:, 1:]).all():  # At the pre-test, every strategy is the same model.
            continue
        for measure in ("rms", "shape"):
            apart = {k: MEASURES[measure](mean(own) - mean(people)) for k, own in curves.items()}
            ranked = list(pd.Series(apart, dtype=float).dropna().sort_values(kind="stable").index)
            if not ranked:
                continue
            row = {"consonant": category, "measure": measure, "over": points, "best": ranked[0]}
            row |= _interval(distance(measure, [curves[ranked[0]]], people))
            if len(ranked) > 1:
                lead = distance(measure, [curves[ranked[1]], curves[ranked[0]]], people)
                row |= {"next": ranked[1], **{f"lead_{k}": v for k, v in _interval(lead).items()}}
            rows.append(row)
    return _known(rows)


def judge_fit(claim: ListenerClaim, study: Study | None) -> dict[str, Any]:
    """A claim holds if all its comparisons do. The least favourable one is shown."""

    def row(note: str, estimate: Estimate | None = None) -> dict[str, Any]:
        return outcome(claim.text, claim.expect, claim.bound, estimate or Estimate(np.nan), note)

    if study is None or study.listeners is None:
        return row("Needs listeners' answers (analysis.listeners).")
    pairs: list[tuple[str, ...]] = []
    for name, others in claim.compare.items():
        pairs += [(name, other) for other in others] if others else [(name,)]
    if absent := sorted({name for pair in pairs for name in pair} - set(study.models)):
        return row(f"The results have no {', '.join(absent)}.")
    first, last = (at + study.last + 1 if at < 0 else at for at in claim.sessions)
    if not (min(claim.sessions) < 0) <= first <= last <= study.last:
        return row(f"The models had only {study.last} session(s).")
    span = slice(first, last + 1)
    when = f"session {first}" if first == last else f"sessions {first}–{last}"
    theirs = curve(study.listeners, TRAINING)[:, span]
    if np.isnan(mean(theirs)).any():
        return row(f"Needs listeners' scores for {when}.")
    found = {
        pair: distance(claim.measure, [curve(study.models[k], TEST)[:, span] for k in pair], theirs)
        for pair in pairs
    }

    def favour(pair: tuple[str, ...]) -> tuple[int, float]:
        value = found[pair].estimate
        judged = verdict(found[pair], claim.expect, claim.bound)
        rank = ["not held", "not testable", "undecided", "held"].index(judged)
        return rank, {"above": value, "below": -value, "within": -abs(value)}[claim.expect]

    worst = min(found, key=favour)
    note = f"{claim.measure}, {' minus '.join(worst)}, {when}"
    note += f": the least favourable of {len(found)}." if len(found) > 1 else "."
    if np.isnan(found[worst].low):
        note += " An interval needs two replicates or more."
    return row(note, found[worst])


def _interval(found: Estimate) -> dict[str, float]:
    return {"estimate": found.estimate, "low": found.low, "high": found.high}


def _known(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame([row for row in rows if not np.isnan(row["estimate"])])
