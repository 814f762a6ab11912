import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.formula.api import mixedlm
from statsmodels.stats.meta_analysis import combine_effects

from secondear.analysis.shrinkage import _noise, shrunken


def simulated(seed, pairs, replicates=3, spread=3, luck=2):
    """The true gaps, and their tables. Pairs, replicates and a contrast's luck all add noise."""
    rng = np.random.default_rng(seed)
    truth, general = rng.normal(2, spread, len(pairs)), rng.normal(0, 1, replicates)
    return truth, [
        gap
        + general
        - general.mean()
        + rng.normal(0, luck, replicates)
        + rng.normal(0, 8, (count, 1))
        + rng.normal(0, 6, (count, replicates))
        for gap, count in zip(truth, pairs, strict=True)
    ]


def test_a_balanced_design_gives_the_mixed_models_predictions():
    _, tables = simulated(0, [6] * 20, replicates=1, spread=8)
    rows = pd.DataFrame({"gap": np.concatenate(tables)[:, 0], "contrast": np.arange(120) // 6})
    fit = mixedlm("gap ~ 1", rows, groups="contrast").fit(method="powell")
    expected = [fit.fe_params.iloc[0] + own.iloc[0] for own in fit.random_effects.values()]
    assert shrunken(tables) == approx(expected, abs=1e-2)


def test_the_spread_of_true_gaps_is_paule_and_mandels():
    _, tables = simulated(1, range(1, 40))
    gaps, noise = np.array([table.mean() for table in tables]), _noise(tables)
    fit = combine_effects(gaps, noise, method_re="iterated")
    expected = fit.mean_effect_re + fit.tau2 / (fit.tau2 + noise) * (gaps - fit.mean_effect_re)
    assert shrunken(tables) == approx(expected, abs=1e-3)


@pytest.mark.parametrize("luck", [0, 6])
def test_the_noise_is_that_which_was_put_in(luck):
    pairs = np.tile([1, 3, 10, 40], 500)
    expected = (8**2 + 6**2 / 3) / pairs + luck**2 / 3
    assert _noise(simulated(2, pairs, luck=luck)[1]) == approx(expected, rel=0.08)


def test_one_large_contrast_does_not_hide_the_replicates_luck():
    found = [_noise(simulated(seed, [40, 3, 3, 3], luck=20)[1])[0] for seed in range(1000)]
    assert np.mean(found) == approx((8**2 + 6**2 / 3) / 40 + 20**2 / 3, rel=0.08)


@pytest.mark.parametrize("seed", range(5))
def test_shrunken_gaps_are_nearer_the_truth(seed):
    truth, tables = simulated(seed, np.tile([1, 3, 5, 30], 40))
    gaps = np.array([table.mean() for table in tables])
    assert np.mean((shrunken(tables) - truth) ** 2) < 0.5 * np.mean((gaps - truth) ** 2)


def test_tables_that_say_nothing_about_their_noise():
    assert np.isnan(shrunken(simulated(0, [5] * 3)[1])).all()
    assert np.isnan(shrunken(simulated(0, [1] * 9)[1])).all()
    assert list(shrunken([np.full((2, 2), gap) for gap in range(4)])) == [0, 1, 2, 3]
