from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.stats.multitest import multipletests

from secondear.analysis.gaps import crossed_mean, rank_contrasts
from secondear.analysis.mixed import MixedModel
from secondear.analysis.scores import Scores
from tests.analysis import made_up

FINDINGS = made_up.contrast_map()
ROWS = FINDINGS.tables["contrasts"]


def ranked(rows=ROWS, trials=None, **changes):
    tables = {"contrasts": rows} | ({} if trials is None else {"trials": trials})
    findings = replace(FINDINGS, tables=tables)
    settings = made_up.analysis("contrast-map").ranking.model_copy(update=changes)
    return rank_contrasts("words", findings, Scores.of(findings), settings)


def crossed(rng, shape, row_sd, column_sd):
    rows, columns = rng.normal(0, row_sd, (shape[0], 1)), rng.normal(0, column_sd, shape[1])
    return rows + columns + rng.normal(size=shape)


@pytest.mark.parametrize("seed", range(12))
def test_the_closed_form_is_the_mixed_model(seed):
    values = crossed(np.random.default_rng(seed), (3 + seed, 4), seed % 2, seed // 2 % 2)
    table = pd.DataFrame(values).stack().rename_axis(["row", "column"]).reset_index(name="y")
    fitted = MixedModel(table, "y ~ 1 + (1|row) + (1|column)").estimate(np.ones(1))
    assert crossed_mean(values) == approx(fitted, rel=2e-3)


@pytest.mark.parametrize(("pair_sd", "replicate_sd"), [(0, 0), (2, 0), (1, 0.5)])
def test_the_interval_covers_the_truth(pair_sd, replicate_sd):
    rng = np.random.default_rng(0)
    found = [crossed_mean(crossed(rng, (8, 6), pair_sd, replicate_sd)) for _ in range(1000)]
    assert 0.925 < np.mean([one.low < 0 < one.high for one in found]) < 0.99


def test_the_hard_contrast_comes_first_and_only_it_is_particular():
    gaps = ranked()
    first = gaps.table.iloc[0]
    assert tuple(first[["rank", "contrast", "marked", "pairs", "triplets"]]) == (1, "l-ɹ", 1, 8, 80)
    assert first["low"] < 23 < first["high"] and gaps.table["marked"].sum() == 1
    across = ROWS.query("contrast == 'l-ɹ' and speakers == 'across'").groupby("ratio")["error"]
    assert [first["native_error"], first["non_native_error"]] == approx(list(across.mean()))
    assert gaps.mean.estimate == approx(gaps.ranked["gap"].mean())
    assert gaps.ranked["excess"].to_numpy() == approx(gaps.ranked["gap"] - gaps.mean.estimate)
    assert (gaps.ranked["low"] > 0).sum() > 10 and (gaps.ranked["excess_low"] > 0).sum() <= 2
    assert gaps.ranked["p_fdr"].to_numpy() == approx(
        multipletests(gaps.ranked["p"], method="fdr_bh")[1]
    )


def test_contrasts_with_few_pairs_are_listed_without_a_rank():
    gaps = ranked(mark=(("k", "i"), ("x", "h")))
    assert set(gaps.table["contrast"]) == set(ROWS["contrast"])
    assert list(gaps.table["rank"].isna()) == list(gaps.table["pairs"] < 3)
    assert list(gaps.top(2)["contrast"][2:]) == ["i-k"]
    assert gaps.notes == ["There are no trials for x-h."]
    assert ranked(fewest_pairs=99).ranked.empty


def test_a_second_test_sample_adds_triplets_but_no_pairs():
    once, twice = ranked().table, ranked(pd.concat([ROWS, ROWS.assign(test_sample="2")])).table
    pd.testing.assert_frame_equal(twice, once.assign(triplets=2 * once["triplets"]))


def test_a_replicate_that_lacks_a_model_is_left_out_with_a_note():
    gaps = ranked(ROWS[ROWS["model"] != "0:100 · seed 3"])
    pd.testing.assert_frame_equal(gaps.table, ranked(ROWS[ROWS["seed"] < 3]).table)
    assert "seed 3" in gaps.notes[0]
    assert ranked(ROWS[ROWS["seed"] == 1]).table[["low", "p_fdr"]].isna().all(axis=None)


def test_positions_outside_the_score_are_outside_the_map():
    rows = pd.concat([ROWS, ROWS.assign(position="final", error=50.0)])
    trials = pd.DataFrame({"task": ["words"], "position": ["final"], "in_score": [False]})
    pd.testing.assert_frame_equal(ranked(rows, trials).table, ranked().table)


def test_a_wide_gap_on_few_pairs_is_shrunken_most():
    rng = np.random.default_rng(0)
    quirks = ROWS.groupby(["contrast", "pair"])["error"].transform(lambda _: rng.normal(0, 12))
    lucky = ROWS.groupby("contrast")["pair"].nunique().eq(1).idxmax()
    quirks[ROWS["contrast"] == lucky] = 30
    rows = ROWS.assign(error=ROWS["error"] + quirks * (ROWS["ratio"] == "100:0"))
    table = ranked(rows, fewest_pairs=1).table.set_index("contrast")
    assert table["rank"][lucky] < table["rank"]["l-ɹ"]
    assert table["shrunken_gap"][lucky] < table["shrunken_gap"]["l-ɹ"]


def test_gaps_that_are_all_noise_are_said_to_be():
    across = ROWS.query("speakers == 'across'")
    level = across.groupby(["contrast", "ratio"])["error"].transform("mean")
    gaps = ranked(across.assign(error=across["error"] - level))
    assert "trust no rank" in gaps.notes[-1] and "trust no rank" not in " ".join(ranked().notes)


def test_an_interval_stays_within_what_errors_can_differ_by():
    rows = ROWS[ROWS["pair"].isin(["pair 0", "pair 1"])]
    lucky = (rows["pair"] == "pair 0") & (rows["ratio"] == "100:0") & (rows["contrast"] == "l-ɹ")
    gaps = ranked(rows.assign(error=rows["error"].mask(lucky, 100)), fewest_pairs=2)
    first, mean = gaps.table.iloc[0], gaps.mean.estimate
    assert list(first[["low", "high"]]) == [-100, 100]
    assert list(first[["excess_low", "excess_high"]]) == approx([-100 - mean, 100 - mean])
