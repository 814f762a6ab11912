"""Listeners that vary over seeds by very different amounts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.anova import AnovaRM

from secondear.analysis.claims import judge
from secondear.analysis.findings import Findings
from secondear.analysis.inference import Inference
from secondear.analysis.report import write_report
from secondear.analysis.scores import Scores
from secondear.analysis.settings import Analysis

SPREADS = {"calm": 0.3, "wild": 4, "fixed": 0, "rigid": 0}


def made_up(names=tuple(SPREADS), sessions=(None,), seeds=4):
    rng = np.random.default_rng(0)
    rows = [
        {"task": "target", "metric": "abx_error", "listener": name, "session": session}
        | {"value": 20 + n + (session or 0) * n + SPREADS[name] * (seed + rng.normal())}
        | {"seed": seed, "replicate": f"seed {seed}", "model": f"{name} {seed}"}
        for n, name in enumerate(names)
        for seed in range(seeds)
        for session in sessions
    ]
    factors = {"listener": list(names)} | ({"session": list(sessions)} if sessions[1:] else {})
    return Findings("made-up", pd.DataFrame(rows), factors=factors)


def by_seed(findings):
    return findings.results.pivot_table("value", "seed", "listener")


def tables(findings, **settings):
    return Inference(Scores.of(findings), Analysis(**settings)).tables("target")


@pytest.mark.parametrize("sessions", [(None,), (0, 1, 2)])
def test_two_listeners_are_compared_by_their_own_differences(sessions):
    findings = made_up(sessions=sessions)
    pairs = tables(findings)[1]["pairwise"].set_index(["first", "second"])
    wide = by_seed(findings)
    for first, second in [("calm", "wild"), ("calm", "fixed"), ("wild", "rigid")]:
        expected = stats.ttest_rel(wide[first], wide[second])
        found = pairs.loc[first, second][["low", "high", "p"]]
        assert list(found) == approx([*expected.confidence_interval(), expected.pvalue], rel=1e-3)
    alike = pairs.loc["fixed", "rigid"]
    assert np.isnan(alike["p"])
    assert alike["estimate"] == approx((wide["fixed"] - wide["rigid"]).mean())


def test_only_whole_replicates_are_paired():
    findings = made_up(["calm", "wild"], sessions=(0, 1))
    rows = findings.results
    late = (rows["listener"] == "wild") & (rows["session"] == 1)
    one_lost = replace(findings, results=rows[~late | (rows["seed"] > 0)])
    wide = by_seed(findings)[1:]
    expected = stats.ttest_rel(wide["calm"], wide["wild"]).pvalue
    assert tables(one_lost)[1]["pairwise"]["p"].iloc[0] == approx(expected)
    all_lost = tables(replace(findings, results=rows[~late]))[1]["pairwise"]
    assert np.isnan(all_lost["estimate"].iloc[0])


def test_a_lone_seed_is_no_copy():
    findings = made_up(["calm", "wild"])
    findings = replace(findings, results=findings.results.query("listener == 'calm' or seed == 0"))
    assert len(tables(findings)[0].model.frame) == 5


def test_copies_of_one_score_are_no_replicates():
    findings = made_up()
    test, found, notes = tables(findings)
    assert len(test.model.frame) == 8 and "fixed, rigid" in notes[0]
    varied = findings.results.query("listener in ['calm', 'wild']")
    expected = AnovaRM(varied, "value", "seed", ["listener"]).fit().anova_table.iloc[0]
    assert list(found["anova"].iloc[0][["F", "num_df", "den_df", "p"]]) == approx(
        list(expected), rel=1e-3
    )


def test_a_claim_about_listeners_has_the_paired_interval():
    findings = made_up()
    effect = {"factor": "listener", "of": ["calm"], "minus": ["fixed", "rigid"]}
    analysis = Analysis(claims=[{"text": "Calm is best", "effects": [effect], "expect": "below"}])
    found = judge(analysis.claims[0], Inference(Scores.of(findings), analysis))
    wide = by_seed(findings)
    expected = stats.ttest_rel(wide["calm"], (wide["fixed"] + wide["rigid"]) / 2)
    assert [found["low"], found["high"]] == approx(list(expected.confidence_interval()))


def test_a_formula_of_ones_own_is_fitted_to_every_score():
    test, found, notes = tables(made_up(), formula="value ~ listener")
    assert len(test.model.frame) == 16 and set(found["pairwise"]["df"]) == {12} and not notes


@pytest.mark.parametrize(
    ("names", "seeds", "tested"),
    [(["calm", "fixed"], 3, 1), (["fixed", "rigid"], 3, 0), (["calm", "wild"], 1, 0)],
)
def test_a_report_is_written_however_little_varies(tmp_path, texts, names, seeds, tested):
    write_report(made_up(names, seeds=seeds), Analysis(), tmp_path)
    files = tmp_path.glob("statistics-pairwise.csv")
    assert sum(pd.read_csv(file)["p"].count() for file in files) == tested
