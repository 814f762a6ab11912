"""The measures of fit under any weighting of the trials, their bootstrap, and the noise ceiling."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from secondear.analysis.agreement import pearson
from secondear.analysis.fit.probit import sums
from secondear.analysis.fit.settings import Unit
from secondear.analysis.fit.trials import Trials
from secondear.analysis.study import mean
from secondear.core.errors import UserError

MEASURES = ("accuracy", "gain", "spearman", "native_effect")
FEWEST_UNITS = 5
# With fewer, contrasts are taken as chosen, not sampled, and their items are resampled instead.
SAMPLED_CONTRASTS = 20
SPLITS = 200


class Means(NamedTuple):
    """A row per contrast; NaN where it has no trial."""

    # (contrasts,)
    people: np.ndarray
    # (contrasts, 2), or no columns unless there are two groups.
    groups: np.ndarray
    # (contrasts, models)
    deltas: np.ndarray

    @property
    def advantage(self) -> np.ndarray:
        return self.groups[:, 0] - self.groups[:, 1]


class Measures:
    """`gains` is (trials, models): each answer's log-likelihood, less that without a model."""

    def __init__(self, trials: Trials, gains: np.ndarray) -> None:
        self.trials = trials
        deltas, score = trials.deltas.to_numpy(), trials.score[:, None]
        member = trials.group[:, None] == np.arange(2 if len(trials.groups) == 2 else 0)
        self._averaged = np.column_stack([trials.right, (np.sign(deltas) + 1) / 2, gains])
        parts = [np.ones_like(score), score, member, member * score, deltas]
        self._summed = np.ascontiguousarray(np.hstack(parts))
        self._ends = np.cumsum([part.shape[1] for part in parts])[:-1]
        at = {name: n for n, name in enumerate(trials.deltas)}
        self._pairs = [(at[name], at[a], at[b]) for name, (a, b) in trials.pairs.items()]

    def means(self, weights: np.ndarray) -> Means:
        summed = sums(self.trials.contrast, weights, self._summed)
        n, score, sizes, scores, deltas = np.split(summed, self._ends, axis=1)
        with np.errstate(invalid="ignore"):
            # Rounded, so that the order of summing breaks no tie.
            return Means((score / n)[:, 0].round(12), scores / sizes, (deltas / n).round(12))

    def of(self, weights: np.ndarray, contrasts: np.ndarray | int = 1) -> np.ndarray:
        """(MEASURES, 1 + models), people first. Each contrast counts `contrasts` times."""
        models = self.trials.deltas.shape[1]
        found = np.full((len(MEASURES), 1 + models), np.nan)
        if not weights.any():
            return found
        averages = weights @ self._averaged / weights.sum()
        found[0] = 100 * averages[: 1 + models]
        found[1, 1:] = len(weights) * averages[1 + models :]
        means = self.means(weights)
        rows = np.repeat(np.arange(len(means.people)), contrasts * np.isfinite(means.people))
        people, *ranks = rankdata(np.column_stack([means.people, means.deltas])[rows], axis=0).T
        found[2, 1:] = [pearson(people, own) for own in ranks]
        for pair, first, second in self._pairs:
            # Both models are averaged over the same trials, whichever group heard them.
            advantage = means.deltas[rows, first] - means.deltas[rows, second]
            found[3, 1 + pair] = pearson(means.advantage[rows], advantage.round(10))
        return found


def units_of(trials: Trials) -> dict[Unit, np.ndarray]:
    return {"listeners": trials.listener, "items": trials.item, "contrasts": trials.contrast}


def choose_units(trials: Trials, asked: tuple[Unit, ...]) -> dict[Unit, int]:
    """What to resample, and how many there are of each."""
    counts = {unit: int(codes.max()) + 1 for unit, codes in units_of(trials).items()}
    if {"items", "contrasts"} <= set(asked):
        raise UserError("A contrast is drawn with its items: resample one or the other.")
    for unit in asked:
        if counts[unit] < FEWEST_UNITS:
            raise UserError(f"Resampling {unit} needs {FEWEST_UNITS} or more, not {counts[unit]}.")
    usual = ("listeners", "contrasts" if counts["contrasts"] >= SAMPLED_CONTRASTS else "items")
    return {u: n for u, n in counts.items() if u in (asked or usual) and n >= FEWEST_UNITS}


def bootstrap(
    measures: Measures, units: dict[Unit, int], draws: int, rng: np.random.Generator
) -> np.ndarray:
    """(draws, MEASURES, 1 + models). A trial counts as often as its units' draws multiply to."""
    trials, samples = measures.trials, []
    codes = units_of(trials)
    strata = {u: _groups(trials) if u == "listeners" else [np.arange(n)] for u, n in units.items()}
    for _ in range(draws):
        times = {
            unit: np.bincount(np.hstack([rng.choice(s, len(s)) for s in strata[unit]]), minlength=n)
            for unit, n in units.items()
        }
        weights = np.prod([times[unit][codes[unit]] for unit in units], axis=0, dtype=float)
        samples.append(measures.of(weights, times.get("contrasts", 1)))
    return np.array(samples)


def split_half(measures: Measures, rng: np.random.Generator) -> dict[str, float]:
    """How well random halves of the listeners agree over contrasts, by each correlation."""
    trials, found = measures.trials, []
    groups = _groups(trials)
    for _ in range(SPLITS):
        chosen = np.hstack([rng.permutation(own) for own in groups])[::2]
        half = np.isin(trials.listener, chosen).astype(float)
        one, other = measures.means(half), measures.means(1 - half)
        both = np.column_stack([one.people, other.people])
        spearman = pearson(*rankdata(both[np.isfinite(both).all(axis=1)], axis=0).T)
        found.append(
            [spearman, pearson(one.advantage, other.advantage) if trials.pairs else np.nan]
        )
    return dict(zip(MEASURES[2:], mean(np.array(found)), strict=True))


def ceiling(agreement: float) -> float:
    """The correlation that the true means would reach: the root of Spearman-Brown reliability."""
    return float(np.sqrt(2 * agreement / (1 + agreement))) if agreement > 0 else np.nan


def other_listeners(trials: Trials) -> np.ndarray:
    """(trials,): how easy the item was for everyone else, each against their own average."""
    own_mean = np.bincount(trials.listener, trials.score) / np.bincount(trials.listener)
    ease = trials.score - own_mean[trials.listener]
    _, own = np.unique(trials.item * len(own_mean) + trials.listener, return_inverse=True)
    total, count = (
        np.bincount(trials.item, values)[trials.item] - np.bincount(own, values)[own]
        for values in (ease, None)
    )
    return total / (count + 1)  # An item that few others heard is taken as nearer the average.


def _groups(trials: Trials) -> list[np.ndarray]:
    """The listeners of each group."""
    return [np.unique(trials.listener[trials.group == n]) for n in range(len(trials.groups))]
