"""The listeners here are made up."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from secondear.analysis import agreement
from secondear.analysis.scores import Scores
from secondear.analysis.settings import Learning, ListenerClaim
from secondear.analysis.study import TEST, TRAINING, Study
from secondear.core.errors import UserError
from tests.analysis import made_up

CONSONANTS = ["p", "ɡ", "tʃ", "ɲ", "ɾ"]
FINDINGS = made_up.sessions(["SLOW", "MIDDLE", "FAST"], CONSONANTS, last=8)
MODELS = Study.of(FINDINGS.tables["confusions"], Scores.of(FINDINGS), Learning())
PEOPLE = made_up.listeners(CONSONANTS, last=8, people=6)


@pytest.fixture
def read(tmp_path):
    def read(table):
        path = tmp_path / "made-up.csv"
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False), "utf-8")
        return MODELS.with_listeners(path)

    return read


def percent(rows, by):
    rows = rows.assign(right=rows["count"] * (rows["stimulus"] == rows["response"]))
    sums = rows.groupby(by)[["right", "count"]].sum()
    return 100 * sums["right"] / sums["count"]


def test_the_jackknife_of_a_difference_is_welchs_interval():
    rng = np.random.default_rng(0)
    ours, theirs = rng.normal(0, 1, (3, 1)), rng.normal(1, 3, (11, 1))
    found = agreement.distance("gap", [ours], theirs)
    expected = stats.ttest_ind(ours[:, 0], theirs[:, 0], equal_var=False).confidence_interval()
    assert (found.low, found.high) == approx(tuple(expected))
    assert np.isnan(agreement.distance("gap", [ours[:1]], theirs).low)


@pytest.mark.parametrize(
    ("way", "task"), [("test set", "identification"), ("training trials", "training")]
)
def test_rms_and_shape(read, way, task):
    study = read(PEOPLE)
    ours = FINDINGS.results.query("task == @task and strategy == 'SLOW' and session > 0")
    theirs = percent(PEOPLE.query("phase == 'training'"), "session")
    gaps = ours.groupby("session")["value"].mean() - theirs
    fit = agreement.curve_fit(study, study.listeners)
    fit = fit[(fit["strategy"] == "SLOW") & (fit["models_on"] == way)]
    assert list(fit["estimate"]) == approx([np.sqrt((gaps**2).mean()), gaps.std(ddof=1)])
    assert ((fit["low"] < fit["estimate"]) & (fit["estimate"] < fit["high"])).all()


def test_correlation_and_confusions_at_the_mid_test(read):
    study, where = read(PEOPLE), "test == 'mid' and strategy == 'FAST'"
    ours = FINDINGS.tables["confusions"]
    ours = ours.query("task == 'identification' and strategy == 'FAST' and session == 4")
    theirs = PEOPLE.query("phase == 'test' and session == 4")
    expected = stats.pearsonr(percent(ours, "stimulus"), percent(theirs, "stimulus"))
    found = agreement.correlations(study, study.listeners).query(where).iloc[0]
    assert [found.estimate, found.low, found.high] == approx(
        [expected[0], *expected.confidence_interval()]
    )
    errors = [(a, b) for a in CONSONANTS for b in CONSONANTS if a != b]
    cells = [
        rows.groupby(["stimulus", "response"])["count"].sum().reindex(errors, fill_value=0)
        for rows in (ours, theirs)
    ]
    found = agreement.confusion_similarity(study, study.listeners).query(where).iloc[0]
    assert found.estimate == approx(stats.pearsonr(*cells)[0])


def test_listeners_copied_from_a_strategy_are_nearest_to_it(read):
    copied = FINDINGS.tables["confusions"].query("task == 'identification' and strategy == 'SLOW'")
    copied = copied.assign(listener=copied["seed"])
    study = read(copied[["listener", "session", "stimulus", "response", "count"]])
    best = agreement.best_strategies(study, study.listeners)
    assert set(best["best"]) == {"SLOW"} and list(best["estimate"]) == approx([0] * 10)

    def judged(compare, **more):
        given = {
            "text": "",
            "measure": "gap",
            "compare": compare,
            "expect": "above",
            "sessions": (1, 4),
        }
        return agreement.judge_fit(ListenerClaim(**given | more), study)["verdict"]

    assert judged({"FAST": []}) == "held"
    assert judged({"FAST": [], "SLOW": []}) == "undecided"
    assert judged({"SLOW": ["FAST"], "FAST": []}) == "not held"
    assert judged({"OTHER": []}) == judged({"FAST": []}, sessions=(9, -1)) == "not testable"


def test_every_form_of_the_same_answers_reads_the_same(read):
    trials = PEOPLE.loc[PEOPLE.index.repeat(PEOPLE["count"])].drop(columns="count")
    marked = trials.assign(correct=trials["stimulus"] == trials["response"]).drop(
        columns="response"
    )
    summary = percent(PEOPLE, ["listener", "phase", "session", "stimulus"]).reset_index(
        name="accuracy"
    )
    names = PEOPLE["session"].map({0: "Pre-test", 4: "mid", 8: "POST"})
    named = PEOPLE.assign(session=names.where(PEOPLE["phase"] == "test", PEOPLE["session"]))
    respelt = named.drop(columns="phase").replace({"ɡ": "g", "tʃ": "/t͡ʃ/"})
    expected = read(PEOPLE).listeners.correct
    for table in (trials, marked, summary, respelt):
        np.testing.assert_allclose(read(table).listeners.correct, expected)


def test_a_bare_curve_gives_distances_and_nothing_by_consonant(read):
    study = read("session,accuracy\npre,40\n1,50\n2,60.5\n3,\n")
    overall = study.listeners.overall[0]
    assert [overall[TEST, 0], *overall[TRAINING, 1:3]] == approx([40, 50, 60.5])
    assert set(agreement.curve_fit(study, study.listeners)["sessions"]) == {2}
    assert agreement.correlations(study, study.listeners).empty
    assert agreement.best_strategies(study, study.listeners).empty
    assert "left out 1 line(s) with no score: 5" in study.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("session,accuracy\n0,40\n4,60\n8,70", "tests or training"),
        ("session,accuracy\n0,0.4\n1,0.6", "percentages"),
        ("session,accuracy\n0,40\n1,160", "line 3"),
        ("session,accuracy\n0,40\nday one,60", "line 3"),
        ("session,correct\n0,1\n1,7", "column 'n'"),
        ("session,score\n0,1\n1,7", "'response', 'correct' or 'accuracy'"),
        ("session,stimulus,response\n0,p,p\n0,ch,p", "line 3.*'ch'"),
        ("session,phase,accuracy\npre,training,40", "line 2"),
    ],
)
def test_unclear_files_are_refused(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)
