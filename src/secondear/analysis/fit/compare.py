"""Rank models by their fit to people, with intervals on the differences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from secondear.analysis.fit import measures as measuring
from secondear.analysis.fit.columns import find_models, find_roles, labels
from secondear.analysis.fit.measures import FEWEST_UNITS, MEASURES, Measures
from secondear.analysis.fit.probit import Probit, probit, unvarying
from secondear.analysis.fit.settings import FitSettings, Unit
from secondear.analysis.fit.trials import Trials, complete_trials
from secondear.analysis.mixed import Estimate
from secondear.analysis.study import sd
from secondear.core.errors import UserError, some

PEOPLE = "people"
_BOUNDS = {"accuracy": (0, 100), "spearman": (-1, 1), "native_effect": (-1, 1)}
_TESTED = ["estimate", "se", "df", "low", "high", "p"]


@dataclass(frozen=True)
class Fit:
    """`tables` are models, differences, ceiling, contrasts, dropped and trials."""

    n: int
    listeners: int
    items: int
    contrasts: int
    graded: bool
    synthetic: bool
    # The columns that filled each role.
    columns: dict[str, list[str]]
    # Of the probit with no model in it.
    baseline_log_likelihood: float
    resampled: list[Unit]
    bootstrap: int
    seed: int
    notes: list[str]
    tables: dict[str, pd.DataFrame]


def compare_models(
    table: pd.DataFrame, settings: FitSettings, where: str, run: Sequence[str] = ()
) -> Fit:
    """The fit of each column of deltas to the answers in `table`, a row per answer."""
    roles, models = find_roles(table, settings, where), find_models(table, settings, [*run], where)
    if PEOPLE in models:
        raise UserError(f"'{PEOPLE}' names the listeners in the results. Rename that model.")
    trials = complete_trials(table, roles, models, settings, where)
    units = measuring.choose_units(trials, settings.resample) if settings.bootstrap else {}

    def regress(*predictor: np.ndarray) -> Probit:
        predictors = np.column_stack([trials.covariates, *predictor])
        return probit(trials.right, predictors, trials.listener)

    baseline = regress().log_likelihoods
    fits = {name: regress(d.to_numpy() / d.std()) for name, d in trials.deltas.items()}
    measures = Measures(trials, np.array([f.log_likelihoods - baseline for f in fits.values()]).T)
    found = measures.of(np.ones(len(baseline)))
    for_samples, for_halves = np.random.default_rng(settings.seed).spawn(2)
    samples = np.full((1, *found.shape), np.nan)
    if units:
        samples = measuring.bootstrap(measures, units, settings.bootstrap, for_samples)
    # People come first, and then the models from the best.
    order = [0, *1 + np.argsort(-found[MEASURES.index("gain"), 1:], kind="stable")]
    names = [[PEOPLE, *fits][n] for n in order]
    found, samples, df = found[:, order], samples[..., order], min(units.values(), default=1) - 1

    others = regress(measuring.other_listeners(trials))
    gain = (others.log_likelihoods - baseline).sum() if others.slope > 0 else np.nan
    ceilings = [("gain", gain, np.nan)] + [
        (measure, agreement, measuring.ceiling(agreement))
        for measure, agreement in measuring.split_half(measures, for_halves).items()
    ]
    ceiling = pd.DataFrame(ceilings, columns=["measure", "other_listeners", "ceiling"])
    tables = {
        "models": _models(names, found, samples, df, fits),
        "differences": _differences(names, found, samples, df),
        "ceiling": ceiling.dropna(subset="other_listeners"),
        "contrasts": _contrasts(measures).head(None if "contrast" in roles else 0),
        "dropped": trials.dropped,
        "trials": table.loc[trials.lines],
    }
    notes = [*trials.notes, *_doubts(trials, fits), *_limits(trials, units, settings)]
    flags = labels(table.get("synthetic", pd.Series()))
    if synthetic := bool(flags.str.lower().isin(["true", "1", "yes"]).any()):
        tables = {name: own.assign(synthetic=True) for name, own in tables.items()}
    return Fit(
        n=len(baseline),
        listeners=int(trials.listener.max()) + 1,
        items=int(trials.item.max()) + 1,
        contrasts=len(tables["contrasts"]),
        graded=len(np.unique(trials.score)) > 2,
        synthetic=synthetic,
        columns=roles,
        baseline_log_likelihood=float(baseline.sum()),
        resampled=list(units),
        bootstrap=settings.bootstrap if units else 0,
        seed=settings.seed,
        notes=notes,
        tables=tables,
    )


def _estimate(value: float, samples: np.ndarray, df: int) -> Estimate:
    """Only the samples' spread is used. Percentiles would be off centre: resampling adds noise
    to the contrasts' means, which lowers every sample's correlations."""
    spread = float(sd(samples))
    return Estimate.of(value, spread, df) if spread > 1e-9 else Estimate(value)


def _models(
    names: list[str], found: np.ndarray, samples: np.ndarray, df: int, fits: dict[str, Probit]
) -> pd.DataFrame:
    table = pd.DataFrame({"model": names})
    table["log_likelihood"] = [np.nan, *(fits[name].log_likelihoods.sum() for name in names[1:])]
    table["slope"] = [np.nan, *(fits[name].slope for name in names[1:])]
    for at, measure in enumerate(MEASURES):
        rows = pd.DataFrame(
            [_estimate(value, samples[:, at, n], df) for n, value in enumerate(found[at])]
        )
        table[measure] = found[at]
        for end in ("low", "high"):
            table[f"{measure}_{end}"] = rows[end].clip(*_BOUNDS.get(measure, (None, None)))
    return table


def _differences(names: list[str], found: np.ndarray, samples: np.ndarray, df: int) -> pd.DataFrame:
    rows = [
        {"measure": measure, "first": names[a], "second": names[b]}
        | _estimate(
            found[at, a] - found[at, b], samples[:, at, a] - samples[:, at, b], df
        )._asdict()
        for at, measure in enumerate(MEASURES)
        for a, b in combinations(np.flatnonzero(np.isfinite(found[at])), 2)
    ]
    table = pd.DataFrame(rows)[["measure", "first", "second", *_TESTED]]
    tested = table.dropna(subset="p").groupby("measure")["p"]
    return table.assign(p_holm=tested.transform(lambda p: multipletests(p, method="holm")[1]))


def _contrasts(measures: Measures) -> pd.DataFrame:
    trials = measures.trials
    means, n = measures.means(np.ones(len(trials.score))), np.bincount(trials.contrast)
    columns = {"n": n, "accuracy": 100 * np.bincount(trials.contrast, trials.right) / n}
    columns["score"] = means.people
    columns |= {f"score {g}": own for g, own in zip(trials.groups, means.groups.T, strict=False)}
    columns |= {f"delta {m}": own for m, own in zip(trials.deltas, means.deltas.T, strict=True)}
    return trials.contrasts.assign(**columns)


def _doubts(trials: Trials, fits: dict[str, Probit]) -> Iterator[str]:
    """What would make a likelihood mean something other than it seems to."""
    _, first = np.unique(trials.listener, return_index=True)
    if lines := list(trials.lines[np.sort(first[unvarying(trials.right, trials.listener)])]):
        yield (
            f"{len(lines):,} listener(s) were always right or always wrong, and add 0 to every "
            f"likelihood. Their first rows: {some(lines)}."
        )
    sides = np.bincount(trials.position)
    for name, fit in fits.items():
        signs = np.bincount(trials.position, np.sign(trials.deltas[name]))
        if len(sides) == 2 and signs.prod() < 0 and (np.abs(signs) > 3 * np.sqrt(sides)).all():
            yield (
                f"The sign of '{name}' follows the answer's position. A delta must be the distance "
                "to the wrong answer minus that to the right one, whichever came first."
            )
        elif signs.sum() < 0:
            yield (
                f"'{name}' is below chance. If its delta is negative when it is right, add "
                f"--flip '{name}'."
            )
        if np.isnan(fit.slope):
            yield f"'{name}' has no slope: it varies only with the listeners and covariates."
        elif np.isinf(fit.slope):
            yield f"'{name}' separates right answers from wrong ones. Its likelihood is a limit."
        if fit.slope < 0:
            yield (
                f"People do worse where '{name}' has a larger delta. The likelihood ignores the "
                "sign, so its gain is no support for the model as it stands."
            )


def _limits(trials: Trials, units: dict[Unit, int], settings: FitSettings) -> Iterator[str]:
    if len(trials.contrasts) < 3:
        yield "Correlations need 3 or more contrasts. Name their column(s) with --contrast."
    elif trials.pairs:
        shared = np.intersect1d(*(trials.contrast[trials.group == n] for n in (0, 1)))
        if len(shared) < len(trials.contrasts):
            yield f"The native-language effect uses the {len(shared):,} shared contrasts."
    if settings.bootstrap and not settings.resample and len(units) < 2:
        few = "listeners" if "listeners" not in units else "items"
        outcome = f"the intervals hold for these {few} only" if units else "there are no intervals"
        yield f"With fewer than {FEWEST_UNITS} {few}, {outcome}."
