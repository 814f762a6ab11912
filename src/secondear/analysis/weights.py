"""Fit a numeric setting of the models to listeners' answers, and cross-validate the fit.

The loss is the squared difference between a listener's and the models' percent correct, summed
over occasions (a phase of a session) and consonants. Between the weights that were run, the
models' scores are interpolated. A lapse rate is fitted too, or people's slips would be put down to
whichever weight makes the models worse.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from scipy import special

from secondear.analysis.claims import verdict
from secondear.analysis.mixed import Estimate
from secondear.analysis.study import TEST, Group, Study, sd
from secondear.analysis.variables import UntestableError
from secondear.analysis.weight_loss import STEPS, Best, best, held_out, losses
from secondear.core.keys import generator

ANY, ALL = "any", "all"
ONE, EACH = "one weight", "a weight per consonant"
DRAWS = 1000
FEWEST_UNITS = 3


@dataclass(frozen=True)
class Sweep:
    """Models that differ in a weight, and perhaps in other factors, which make the strategies."""

    strategies: list[str]
    levels: np.ndarray
    groups: list[list[Group]]  # [strategy][level]

    @classmethod
    def of(cls, study: Study, factor: str) -> "Sweep":
        found: dict[str, dict[float, Group]] = {}
        for name, levels in study.levels.items():
            try:
                weight = float(levels[factor])
            except (KeyError, ValueError):
                raise UntestableError(f"The grid has no numeric factor '{factor}'.") from None
            others = " · ".join(level for key, level in levels.items() if key != factor)
            found.setdefault(others or "model", {})[weight] = study.models[name]
        weights = sorted({weight for own in found.values() for weight in own})
        if len(weights) < 2 or any(len(own) < len(weights) for own in found.values()):
            raise UntestableError(f"Every strategy needs the same {factor} levels, two or more.")
        groups = [[own[weight] for weight in weights] for own in found.values()]
        return cls(list(found), np.array(weights), groups)

    @property
    def tried(self) -> np.ndarray:
        places = np.arange(len(self.levels))
        return np.interp(np.arange(places[-1] * STEPS + 1) / STEPS, places, self.levels)


@dataclass(frozen=True)
class Fit:
    """The last column of each array is for overall scores, where consonants' are unknown."""

    sweep: Sweep
    categories: list[str]
    unit: str
    lapses: np.ndarray  # The shares of guesses that are tried.
    models: np.ndarray  # (replicates, strategies, levels, occasions, columns), points above chance
    people: np.ndarray  # (units, occasions, columns), points above chance
    counts: np.ndarray  # (units, occasions, columns): the consonants that a score stands for

    @classmethod
    def of(cls, sweep: Sweep, study: Study, listeners: Group, most_lapses: float) -> "Fit":
        models = np.stack([np.stack([_cells(g) for g in own], 1) for own in sweep.groups], 1)
        # Like is compared with like, unless the models never answered the training trials.
        unsat = np.isnan(models).all((0, 1, 2), keepdims=True)
        models = np.where(unsat, models[:, :, :, [TEST]], models)
        # A replicate that lacks a run would make the curves differ by more than the weight.
        models = models[np.isfinite(models[:, :, :, TEST, 0, -1]).all((1, 2))]
        people = _cells(listeners)
        known = np.isfinite(people) & np.isfinite(models).all((0, 1, 2))
        known[..., -1] &= ~known[..., :-1].any(-1)
        if not (len(models) and known.any()):
            raise UntestableError("No replicate with every run has scores to set beside people's.")
        counts = known * np.r_[np.ones(len(study.categories)), len(study.categories)]
        unit = "listeners" if len(people) > 1 else "sessions"
        if unit == "sessions":
            counts = counts * np.eye(study.last + 1)[:, None, :, None]
        used = counts.any((1, 2, 3))
        people = np.broadcast_to(people, counts.shape)[used]
        chance = 100 / len(study.categories)
        arrays = [np.nan_to_num(own) for own in (models - chance, people - chance, counts[used])]
        flat = [array.reshape(*array.shape[:-3], -1, array.shape[-1]) for array in arrays]
        lapses = np.arange(int(100 * most_lapses + 1e-9) + 1) / 100
        return cls(sweep, study.categories, unit, lapses, *flat)

    @property
    def by_consonant(self) -> bool:
        return bool(self.counts[..., :-1].any())

    def estimates(self) -> pd.DataFrame:
        """Each strategy's weight, overall and for each consonant, with bootstrap intervals.

        Where weights fit equally well, the interval spans them all.
        """
        tried, units = self.sweep.tried, len(self.people)
        least, most, lapse, share = self._best(np.ones(units), np.ones(len(self.models)))
        low, high, wins = np.full((3, *least.shape), np.nan)
        if units >= FEWEST_UNITS:
            lows, highs, _, winners = map(np.array, zip(*self._draws(), strict=True))
            # Hesterberg's expanded percentiles: plain ones are too narrow for a few units.
            tail = special.ndtr(np.sqrt(units / (units - 1)) * special.stdtrit(units - 1, 0.025))
            low = tried[np.minimum(np.quantile(lows, tail, 0, method="lower"), least)]
            high = tried[np.maximum(np.quantile(highs, 1 - tail, 0, method="higher"), most)]
            wins[:-1] = 100 * winners.mean(0)
        weight = np.where(most - least < len(tried) - 1, tried[(least + most) // 2], np.nan)
        names = [*self.sweep.strategies, ANY], [ALL, *self.categories]
        table = pd.DataFrame(
            {"weight": weight.ravel(), "low": low.ravel(), "high": high.ravel()},
            pd.MultiIndex.from_product(names, names=["strategy", "consonant"]),
        )
        table["lapse_percent"] = np.round(100 * self.lapses[lapse.ravel()])
        table["best_percent"] = wins.ravel()
        table["chosen"] = ""
        table.loc[ANY, "chosen"] = [", ".join(compress(names[0], own)) for own in share.T]
        heard = np.r_[True, self.counts[..., :-1].any((0, 1))]
        return table[np.tile(heard, len(least))].reset_index()

    def validation(self, fixed: tuple[float, ...]) -> pd.DataFrame:
        """Each way of setting the weight, by its RMS error on a unit that the fit has not seen."""
        if (units := len(self.people)) < FEWEST_UNITS:
            return pd.DataFrame()
        tried, models = self.sweep.tried, self.models.mean(0)
        places = {f"fixed at {w:g}": int(np.abs(tried - w).argmin()) for w in fixed}
        ways = [*places, ONE, EACH]
        sums = self.counts * self.people
        whole, errors = losses(models, self.counts.sum(0), sums.sum(0), self.lapses), []
        for counts, people in zip(self.counts, self.people, strict=True):
            held = losses(models, counts, counts * people, self.lapses)
            squares = held_out(whole - held, held, [*places.values()]) + np.sum(counts * people**2)
            errors.append(np.sqrt(squares.clip(0) / counts.sum()))
        rows = []
        for strategy, own in zip([*self.sweep.strategies, ANY], np.stack(errors, -1), strict=True):
            for way, error in zip(ways[: None if self.by_consonant else -1], own, strict=False):
                row = {"strategy": strategy, "weights": way, "held_out_rms": error.mean()}
                if way != ONE:
                    more = error - own[ways.index(ONE)]
                    found = Estimate.of(more.mean(), float(sd(more)) / np.sqrt(units), units - 1)
                    said = {"held": "better", "not held": "worse", "undecided": "undecided"}
                    judged = said.get(verdict(found, "below"), "the same")
                    row |= {"less_one_weight": found.estimate, "low": found.low, "high": found.high}
                    row["than_one_weight"] = judged
                rows.append(row | {"held_out": self.unit})
        return pd.DataFrame(rows)

    def _best(self, units: np.ndarray, replicates: np.ndarray) -> Best:
        """The fit when each unit and each replicate counts so many times."""
        models = np.tensordot(replicates / replicates.sum(), self.models, 1)
        counts = units[:, None, None] * self.counts
        return best(losses(models, counts.sum(0), (counts * self.people).sum(0), self.lapses))

    def _draws(self) -> Iterator[Best]:
        rng, sizes = generator("weights"), (len(self.people), len(self.models))
        for _ in range(DRAWS):
            yield self._best(*(rng.multinomial(n, np.full(n, 1 / n)) for n in sizes))


def _cells(group: Group) -> np.ndarray:
    """(members, phases, sessions, categories and overall)"""
    return np.concatenate([group.correct, group.overall[..., None]], -1)
