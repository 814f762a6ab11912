"""The fit to people, on simulated answers."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from typer.testing import CliRunner

import secondear
from secondear.analysis.fit.probit import probit
from secondear.analysis.selection import select_rows
from secondear.cli.main import app
from secondear.core.errors import UserError
from secondear.experiment.trained import Card
from tests.experiment.tones import write_corpus


def simulate(seed=0, listeners=16, contrasts=24, items=3, truth=("delta_p", "delta_p")):
    """Everyone hears every item. The two groups answer by the models in `truth`."""
    rng = np.random.default_rng(seed)
    contrast = np.repeat(np.arange(contrasts), items)

    def model():
        return rng.normal(size=contrasts)[contrast] + rng.normal(0, 0.5, len(contrast))

    shared = 1.2 + model()
    stimuli = pd.DataFrame({"item": range(len(contrast)), "contrast": [f"c{n}" for n in contrast]})
    stimuli = stimuli.assign(**{f"delta_{name}": shared + 0.7 * model() for name in "pqr"})
    table = pd.DataFrame({"listener": range(listeners)}).merge(stimuli, how="cross")
    table["group"] = np.where(table["listener"] % 2, "two", "one")
    table["trial"] = np.hstack([rng.permutation(len(stimuli)) for _ in range(listeners)])
    table["position"] = rng.choice(["a", "b"], len(table))
    evidence = 0.6 * table[truth[0]].where(table["group"] == "one", table[truth[1]])
    evidence += rng.normal(0, 0.3, listeners)[table["listener"]] + 0.2 * (table["position"] == "a")
    evidence += rng.normal(size=len(table))
    grade = np.sign(evidence) * np.ceil(evidence.abs()).clip(1, 3)
    return table.assign(correct=(evidence > 0).astype(int), grade=grade)


def fit(table, **settings):
    return secondear.fit(table, **{"bootstrap": 0} | settings)


def models(table, **settings):
    return fit(table, **settings).tables["models"].set_index("model")


def difference(found, measure, first, second):
    return (
        found.tables["differences"]
        .set_index(["measure", "first", "second"])
        .T[measure, first, second]
    )


@pytest.fixture(scope="module")
def table():
    return simulate()


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_match_statsmodels_and_scipy(seed):
    table = simulate(seed).sample(frac=0.8, random_state=seed)
    table["dataset"] = np.where(table["item"] < 30, "x", "y")
    found = fit(table, correct="grade")
    rows = found.tables["models"].set_index("model")
    formula = "correct ~ C(listener) + position + trial + dataset"
    baseline = smf.probit(formula, table).fit(disp=0).llf
    assert found.baseline_log_likelihood == pytest.approx(baseline, abs=1e-7)
    assert rows["accuracy"]["people"] == pytest.approx(100 * table["correct"].mean())
    for name in ("delta_p", "delta_q"):
        z = stats.zscore(table[name], ddof=1)
        direct = smf.probit(formula + " + z", table.assign(z=z)).fit(disp=0)
        means = table.groupby("contrast")[[name, "grade"]].mean()
        expected = {
            "log_likelihood": direct.llf,
            "gain": direct.llf - baseline,
            "slope": direct.params["z"],
            "accuracy": 100 * (table[name] > 0).mean(),
            "spearman": stats.spearmanr(means).statistic,
        }
        assert dict(rows.loc[name, list(expected)]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("truth", ["delta_p", "delta_q", "delta_r"])
def test_answers_are_attributed_to_the_model_that_gave_them(truth):
    found = fit(simulate(1, 24, 40, truth=(truth, truth)), bootstrap=200)
    _, best, *rest = found.tables["models"]["model"]
    assert (best, found.resampled) == (truth, ["listeners", "contrasts"])
    assert all(difference(found, "gain", truth, other)["low"] > 0 for other in rest)


def test_answers_are_attributed_to_the_trained_listener_that_gave_them(tmp_path):
    speech = write_corpus(tmp_path / "speech", ["s1", "s2"])
    run = {}
    for name, frames in {"coarse": 2, "fine": 12}.items():
        listener = {"kind": "downsample", "frames": frames}
        card = Card(listener=listener, train="none", stages=1, seed=0, synthetic=True)
        run[name] = tmp_path / name
        run[name].mkdir()
        (run[name] / "listener.json").write_text(card.model_dump_json())
    rng = np.random.default_rng(0)
    words = secondear.read_corpus(speech).query("tier == 'word'")["id"]
    items = pd.DataFrame([rng.choice(words, 3, False) for _ in range(150)], columns=[*"abx"])
    items["correct_answer"] = rng.choice(["a", "b"], len(items))
    for truth, other in (("coarse", "fine"), ("fine", "coarse")):
        heard = secondear.score_trials(run[truth], speech, items)
        heard = pd.DataFrame({"listener": range(12)}).merge(heard, how="cross")
        right = heard["delta"] / heard["delta"].std() + rng.normal(size=len(heard)) > 0
        heard["response"] = np.where(right == (heard["correct_answer"] == "a"), "A", "B")
        heard[["listener", "response", *items]].to_csv(tmp_path / "t.csv", index=False)
        options = [f"--run={name}={folder}" for name, folder in run.items()]
        found = json.loads(
            command(tmp_path / "t.csv", *options, "--speech", speech, "--json").stdout
        )
        assert list(found["models"]) == ["people", truth, other]
        assert found["models"][truth]["slope"] == pytest.approx(1, abs=0.15)
        assert next(row for row in found["differences"] if row["measure"] == "gain")["low"] > 0
        assert (found["synthetic"], found["items"]) == (True, 150)


def test_the_native_effect_finds_each_groups_model():
    table = simulate(2, 40, 40, truth=("delta_p", "delta_q"))
    table["listener"] //= 2  # Each group numbers its own.
    pairs = [{"one": "delta_p", "two": "delta_q"}, {"two": "delta_p", "one": "delta_q"}]
    found = fit(table, native=pairs, correct="grade", bootstrap=200)
    rows = found.tables["models"].set_index("model")
    true, swapped = "one=delta_p, two=delta_q", "one=delta_q, two=delta_p"
    people = table.pivot_table("grade", "contrast", "group")
    deltas = table.filter(like="delta")
    deltas = (deltas / deltas.std()).groupby(table["contrast"]).mean()
    r = stats.pearsonr(people["one"] - people["two"], deltas["delta_p"] - deltas["delta_q"])[0]
    assert list(rows["native_effect"][[true, swapped]]) == pytest.approx([r, -r])
    assert (rows.index[1], found.listeners) == (true, 40)
    assert difference(found, "native_effect", true, swapped)["low"] > 1
    ceiling = found.tables["ceiling"].set_index("measure")["ceiling"]
    assert ceiling["native_effect"] == pytest.approx(r, abs=0.08)


def test_the_true_model_reaches_the_noise_ceiling():
    found = fit(simulate(3, listeners=6, contrasts=400, items=2), correct="grade")
    best = found.tables["models"].iloc[1]
    ceiling = found.tables["ceiling"].set_index("measure")
    assert best["spearman"] == pytest.approx(ceiling["ceiling"]["spearman"], abs=0.02)
    assert ceiling["other_listeners"]["spearman"] < best["spearman"] - 0.05
    assert 0 < ceiling["other_listeners"]["gain"] < best["gain"]


def test_the_bootstrap_matches_one_that_copies_rows_and_refits(table):
    rng, gaps = np.random.default_rng(0), []
    for _ in range(200):
        people = np.hstack([2 * rng.integers(8, size=8) + group for group in (0, 1)])
        rows = table.merge(pd.DataFrame({"listener": people, "who": range(16)}))
        drawn = rng.choice(table["contrast"].unique(), 24)
        rows = rows.merge(pd.DataFrame({"contrast": drawn, "which": range(24)}))
        right, who = rows["correct"].to_numpy() > 0, rows["who"].to_numpy()
        p, q = (
            probit(right, rows[[name]].to_numpy(), who).log_likelihoods.sum()
            for name in ("delta_p", "delta_q")
        )
        ranks = rows.groupby("which")[["correct", "delta_p", "delta_q"]].mean().corr("spearman")
        gaps.append([p - q, ranks["correct"]["delta_p"] - ranks["correct"]["delta_q"]])
    found = fit(table, bootstrap=500, position="", trial="")
    ours = [difference(found, m, "delta_p", "delta_q")["se"] for m in ("gain", "spearman")]
    assert ours == pytest.approx(np.std(gaps, axis=0), rel=0.2)


def test_the_order_of_rows_and_the_unit_of_a_delta_do_not_matter(table):
    other = table.sample(frac=1, random_state=0).assign(delta_p=table["delta_p"] * 1e-200)
    pd.testing.assert_frame_equal(models(table, bootstrap=100), models(other, bootstrap=100))


def test_a_row_that_one_model_lacks_is_dropped_for_all(table):
    holed = table.assign(delta_q=table["delta_q"].mask(table.index < 50))
    found = fit(holed)
    assert found.tables["dropped"].to_dict("list") == {
        "line": list(range(50)),
        "missing": ["delta_q"] * 50,
    }
    assert "Dropped 50 row(s)" in found.notes[0]
    pd.testing.assert_frame_equal(models(holed), models(table.iloc[50:]))


def test_both_directions_of_a_contrast_are_pooled(table):
    forward = table["item"] % 2 == 0
    two = table.assign(
        p=table["contrast"].where(forward, "ɹ"), q=table["contrast"].mask(forward, "ɹ")
    )
    expected = models(table)["spearman"]
    pd.testing.assert_series_equal(models(two, contrast=["p", "q"])["spearman"], expected)
    joined = two.assign(contrast=two["p"] + "-" + two["q"])
    pd.testing.assert_series_equal(models(joined)["spearman"], expected)


def test_grades_change_only_the_correlations(table):
    plain, graded = models(table), models(table, correct="grade")
    pd.testing.assert_frame_equal(plain, models(table, correct="grade", binary=True))
    assert list(plain.compare(graded).columns.unique(0)) == ["spearman"]


def test_a_listener_who_is_never_wrong_adds_nothing_to_the_likelihood(table):
    perfect = table.assign(correct=table["correct"].mask(table["listener"] == 0, 1))
    without = models(table.query("listener > 0"))["log_likelihood"]
    pd.testing.assert_series_equal(models(perfect)["log_likelihood"], without)
    assert "1 listener(s) were always right" in fit(perfect).notes[0]


def test_separation_gives_the_limit(table):
    found = fit(table.assign(correct=table["delta_p"] > 1))
    best = found.tables["models"].iloc[1]
    assert (best["slope"], best["log_likelihood"]) == (np.inf, pytest.approx(0, abs=1e-6))
    assert found.notes == [
        "'delta_p' separates right answers from wrong ones. Its likelihood is a limit."
    ]
    # A covariate that separates leaves the delta's slope finite.
    easy = table.assign(correct=table["correct"].mask(table["position"] == "a", 1))
    whole, rest = (models(t).loc["delta_p"] for t in (easy, easy.query("position == 'b'")))
    assert whole["log_likelihood"] == pytest.approx(rest["log_likelihood"], abs=1e-5)
    assert whole["slope"] == pytest.approx(rest["slope"], rel=0.1)


def test_other_sign_conventions_are_noticed(table):
    assert fit(table).notes == []
    backwards = table.assign(delta_p=-table["delta_p"])
    assert "--flip 'delta_p'" in fit(backwards).notes[0]
    pd.testing.assert_frame_equal(models(backwards, flip="delta_p"), models(table))
    by_order = table.assign(delta_p=table["delta_p"] * np.where(table["position"] == "a", 1, -1))
    assert "follows the answer's position" in fit(by_order).notes[0]


def test_one_listener_and_no_contrasts_give_what_they_can(table):
    found = fit(table.query("listener == 1")[["listener", "correct", "delta_p"]], bootstrap=100)
    best = found.tables["models"].iloc[1]
    assert best["gain_low"] < best["gain"] and np.isnan(best["spearman"])
    assert (found.resampled, len(found.tables["ceiling"])) == (["items"], 0)
    assert "for these listeners only" in found.notes[-1]


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"listener": "listner"}, "Did you mean 'listener'"),
        ({}, {"models": "delta_pp"}, "Did you mean 'delta_p'"),
        ({}, {"flip": "delta_pp"}, "Did you mean 'delta_p'"),
        ({}, {"where": "group=onne"}, "Did you mean 'one'"),
        ({}, {"native": {"one": "delta_p", "twoo": "delta_q"}}, "Did you mean 'two'"),
        ({}, {"native": {"one": "delta_p"}}, "two groups and two models"),
        ({}, {"bootstrap": 10}, "at least 100"),
        ({}, {"bootstrap": 100, "resample": ["items", "contrasts"]}, "one or the other"),
        ({}, {"run": {"m": "m"}}, "together"),
        ({}, {"position": "item"}, "the limit is 50"),
        ({"correct": lambda t: t["grade"] + 4}, {}, "Write 1 or 0"),
        ({"correct": lambda t: t["correct"].mask(t.index == 3, -1)}, {}, "wrong or undecided"),
        ({"correct": lambda t: t["grade"].mask(t.index == 3, -99)}, {}, "line 3: correct is -99"),
        ({"correct": 1}, {}, "all right or all wrong"),
        ({"delta_p": 2.0}, {}, "same delta"),
        ({"delta_p": np.nan}, {}, "no complete row"),
        ({"r": "late", "correct_answer": lambda t: t["position"]}, {"response": "r"}, "a, b, late"),
    ],
)
def test_a_mistake_is_explained(table, change, settings, message):
    with pytest.raises(UserError, match=message):
        fit(table.assign(**change), **settings)


def test_rows_are_selected_by_text():
    table = pd.DataFrame({"name": ["EN1", "EN2", "FR1", "[?]", "E*"]})
    for conditions, kept in {
        ("name=EN*", "name!=EN2"): ["EN1"],
        ("name=[?]*",): ["[?]"],
        ("name=E*",): ["E*"],
    }.items():
        assert list(select_rows(table, conditions, "t")["name"]) == kept


def command(*arguments):
    return CliRunner().invoke(app, ["fit", *map(str, arguments)], catch_exceptions=False)


def test_the_command_prints_and_writes_the_same_figures(table, tmp_path):
    table.to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    native = ["--native", "one=delta_p,two=delta_q"]
    shown = command(tmp_path / "t.csv", *native, "--bootstrap=100", "--out", tmp_path / "o").stdout
    written = pd.read_csv(tmp_path / "o/fit-models.csv", index_col="model")
    expected = models(table, native={"one": "delta_p", "two": "delta_q"}, bootstrap=100)
    pd.testing.assert_frame_equal(written[["gain", "spearman"]], expected[["gain", "spearman"]])
    best = written.iloc[1]
    assert f"{best['gain']:.1f} [{best['gain_low']:.1f}, {best['gain_high']:.1f}]" in shown
    with pytest.raises(UserError, match="overwrite the input"):
        command(tmp_path / "o/fit-trials.csv", "--out", tmp_path / "o")
