import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from secondear.analysis.mixed import MixedModel
from secondear.analysis.statistics import mixed_model
from secondear.analysis.variables import UntestableError
from secondear.core.errors import UserError

R = json.loads((Path(__file__).parent / "lmertest.json").read_text())
GROUPS = pd.DataFrame({"y": [1, 3, 4, 6, 10, 12], "g": [1, 1, 2, 2, 3, 3]})
PAIRED = pd.DataFrame({"y": [1, 4, 6, 9, 2, 7, 8, 13], "c": [0] * 4 + [1] * 4, "s": [*"abcd"] * 2})


def table(name):
    return pd.DataFrame(R["tables"][name])


@pytest.mark.parametrize("case", R["cases"], ids=lambda case: f"{case['table']}: {case['formula']}")
def test_matches_lmertest_and_emmeans(case):
    compared = [case["factor"]] if "factor" in case else []
    found = mixed_model(table(case["table"]), case["formula"], case["reml"], compared)
    assert found.singular == case["singular"]
    assert found.log_likelihood == approx(case["log_likelihood"], abs=1e-4)
    for name in ("anova", "pairwise"):
        for column, values in case.get(name, {}).items():
            expected = values if column == "term" else approx(values, rel=2e-4, abs=0)
            assert list(found.tables[name][column]) == expected


def test_the_reference_has_singular_and_regular_fits():
    assert {case["singular"] for case in R["cases"]} == {True, False}


CROSSED = pd.DataFrame({"y": [1, 2, 6, 3, 7, 8, 8, 9, 10], "s": [*"aaabbbccc"], "i": [*"xyz"] * 3})
WITH_NAN = pd.concat([pd.DataFrame({"y": [np.nan], "g": [2]}), GROUPS], ignore_index=True)


@pytest.mark.parametrize(
    ("rows", "formula", "reml", "variances", "intercept"),
    [
        (GROUPS, "y ~ 1 + (1|g)", True, [20, 2], [6, 2.645751, 2]),
        (GROUPS, "y ~ 1 + (1|g)", False, [13, 2], [6, 2.160247, 3]),
        (WITH_NAN, "y ~ 1 + (1|g)", True, [20, 2], [6, 2.645751, 2]),
        (GROUPS.assign(y=[1, 5, 2, 4, 0, 6]), "y ~ 1 + (1|g)", True, [0, 5.6], [3, 0.966092, 5]),
        (CROSSED, "y ~ 1 + (1|s) + (1|i)", True, [8.5, 3.5, 1.5], [6, 2.0412, 3.2175]),
    ],
    ids=["stats-reml", "stats-ml", "stats-nan-row", "stats-singular", "stats-crossed"],
)
def test_cases(rows, formula, reml, variances, intercept):
    found = mixed_model(rows, formula, reml)
    assert list(found.tables["variances"]["variance"]) == approx(variances, rel=1e-4, abs=1e-8)
    assert list(found.tables["coefficients"].loc[0, ["estimate", "se", "df"]]) == approx(
        intercept, rel=1e-4
    )
    assert found.singular == (variances[0] == 0)
    assert (found.n, found.dropped) == (rows["y"].count(), rows["y"].isna().sum())


def test_stats_paired():
    found = mixed_model(PAIRED, "y ~ c + (1|s)", against="y ~ 1 + (1|s)").tables
    effect = found["coefficients"].loc[1, ["estimate", "se", "df", "p"]]
    assert list(effect) == approx([2.5, 0.645497, 3, 0.030466], rel=1e-4)
    assert found["likelihood_ratio"].loc[0, "chi_squared"] == approx(7.167, abs=1e-3)


def test_a_likelihood_ratio_needs_nested_models():
    with pytest.raises(UserError, match="terms left out"):
        mixed_model(table("two"), "y ~ a + (1|s)", against="y ~ b + (1|s)")


def test_no_random_effect_is_least_squares():
    rows = table("uneven")
    expected = stats.f_oneway(*(group for _, group in rows.groupby("a")["y"]))
    assert list(MixedModel(rows, "y ~ a").anova().loc[0, ["F", "p"]]) == approx(list(expected))


def test_a_nesting_factor_is_tested_over_all_levels_within_it():
    nested, crossed = (MixedModel(table("two"), f"y ~ a {op} b + (1|s)") for op in "/*")
    assert nested.anova().loc[0, "F"] == approx(crossed.anova().loc[0, "F"])


@pytest.mark.parametrize("scale", [1e-7, 1e7])
def test_tests_do_not_depend_on_units_or_row_order(scale):
    rows, formula = table("sparse"), "y ~ a + x + (x|s) + (1|item)"
    moved = rows.assign(y=(rows["y"] + 1e6) * scale, x=rows["x"] / scale)
    before = MixedModel(rows, formula).anova()
    after = MixedModel(moved.sample(frac=1, random_state=0), formula).anova()
    pd.testing.assert_frame_equal(before, after, rtol=1e-3, atol=0)


@pytest.mark.parametrize(
    ("rows", "formula"),
    [
        (PAIRED.assign(s="a"), "y ~ c + (1|s)"),
        (PAIRED.assign(s=range(8)), "y ~ c + (1|s)"),
        (PAIRED.assign(s=PAIRED["c"]), "y ~ c + (1|s)"),
        (PAIRED.assign(c=1), "y ~ c + (1|s)"),
        (PAIRED.assign(y=5), "y ~ c + (1|s)"),
        (PAIRED.assign(y=[1, 4, 6, 9, 2, 5, 7, 10]), "y ~ c + (1|s)"),
        (PAIRED, "y ~ c * s"),
        (PAIRED, "y ~ c + (c|s)"),
        (PAIRED.assign(y=np.nan), "y ~ 1 + (1|s)"),
    ],
)
def test_an_untestable_design_gives_no_p_value(rows, formula):
    with pytest.raises(UntestableError, match="no p-value"):
        MixedModel(rows, formula)


def test_a_mean_over_an_empty_cell_is_not_estimated():
    pairs = mixed_model(table("holed"), "y ~ a * b + (1|s)", pairwise=["a"]).tables["pairwise"]
    assert list(pairs["estimate"].notna()) == [True, False, False]


def test_a_mistyped_number_is_not_made_a_level():
    rows = table("two").astype(str)
    rows.loc[7, "x"] = "5o.1"
    with pytest.raises(UserError, match=r"line 7.*5o\.1"):
        MixedModel(rows, "y ~ x + (1|s)")
