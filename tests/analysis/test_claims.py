from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from secondear.analysis.claims import judge, verdict
from secondear.analysis.inference import Inference
from secondear.analysis.mixed import Estimate
from secondear.analysis.scores import Scores
from tests.analysis import made_up


def judged(findings, name="sim2", **changes):
    analysis = made_up.analysis(name, **changes)
    inference = Inference(Scores.of(findings), analysis)
    return [judge(claim, inference) for claim in analysis.claims]


@pytest.mark.parametrize(
    ("low", "high", "above", "within"),
    [(1, 3, "held", "held"), (-1, 6, "undecided", "undecided"), (-9, -6, "not held", "not held")],
)
def test_verdicts(low, high, above, within):
    estimate = Estimate((low + high) / 2, low=low, high=high)
    assert (verdict(estimate, "above"), verdict(estimate, "within", 5)) == (above, within)


@pytest.mark.parametrize(("slope", "expected"), [(-2, "held"), (2, "not held")])
def test_verdicts_follow_the_results(slope, expected):
    claims = judged(made_up.mixtures(slope=slope))
    assert (
        {c["verdict"] for c in claims} == {c["less_control_verdict"] for c in claims} == {expected}
    )
    assert claims[2]["low"] < slope < claims[2]["high"]
    assert claims[0]["formula"] == "value ~ ratio + test_sample + (1|replicate) + (1|model)"


def test_two_ratios_give_the_paired_t_interval():
    findings = made_up.mixtures(["100:0", "0:100"], seeds=5, samples=1)
    rows = findings.results.query("task == 'target' and seed > 0")
    wide = rows.pivot(index="seed", columns="ratio", values="value")
    expected = stats.ttest_rel(wide["100:0"], wide["0:100"]).confidence_interval()
    first, bilingual, _, ninety = judged(findings)
    assert (first["low"], first["high"]) == approx(tuple(expected), rel=1e-4)
    assert bilingual["verdict"] == ninety["verdict"] == "not testable"
    assert "no ratio 90:10" in ninety["note"]


def test_an_effect_that_the_control_shares_vanishes_beside_it():
    findings = made_up.mixtures()
    results = findings.results.copy()
    target, control = (results["task"] == task for task in ("target", "control"))
    results.loc[control, "value"] += results.loc[target, "value"].to_numpy()
    results.loc[control, "value"] -= results.loc[results["task"] == "probe", "value"].to_numpy()
    first = judged(replace(findings, results=results))[0]
    assert (first["verdict"], first["less_control_verdict"]) == ("held", "undecided")


@pytest.mark.parametrize("samples", [1, 2])
def test_one_seed_gives_an_estimate_and_no_interval(samples):
    findings = made_up.mixtures(seeds=1, samples=samples)
    means = findings.results.query("task == 'target'").groupby("ratio")["value"].mean()
    first = judged(findings)[0]
    assert first["estimate"] == approx(means["100:0"] - means["0:100"])
    assert first["verdict"] == "not testable" and "too small" in first["note"]


def test_a_narrowing_gap_is_an_interaction():
    findings = made_up.mixtures(samples=1, distances=(1, 2, 3, 4), slope=1)
    distance, share, bilingual, narrows, *_, chance, overlap = judged(findings, "sim3")
    assert {c["verdict"] for c in (distance, share, bilingual, narrows, chance, overlap)} == {
        "held"
    }
    rows = findings.results.query("task == 'target' and seed > 0")
    means = rows.pivot_table("value", "ratio", "distance")
    slopes = np.polyfit([int(ratio.split(":")[0]) / 10 for ratio in means.index], means, 1)[0]
    assert narrows["estimate"] == approx(np.polyfit([1, 2, 3, 4], slopes, 1)[0])
    additive = judged(findings, "sim3", formula="error ~ ratio + distance + (1|replicate)")[3]
    assert additive["verdict"] == "not testable" and "no term ratio:distance" in additive["note"]
