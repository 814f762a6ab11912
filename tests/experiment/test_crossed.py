"""Any listener on any task: sessions, histories and noise, on made-up corpora."""

import pandas as pd
import pytest

import secondear
from secondear.core.errors import UserError
from secondear.core.exposure import Exposure
from secondear.core.settings import CONF, read_yaml
from secondear.experiment import config
from secondear.experiment.grid import conditions
from secondear.experiment.plan import make_plan
from secondear.experiment.search.trial import _mean_score
from secondear.experiment.workers import Workers
from tests.experiment.tones import write_corpus

VCVS = ["apa", "ata", "aka", "ipi", "iti", "iki"]
SESSIONS = {
    "inventory.ja.consonants": ["p", "t"],
    "inventory.en.consonants": ["p", "t", "k"],
    "exposure.upbringing.tokens": 60,
    "pairs.count": 80,
    "grid.listener": {"autoencoder": None, "contrastive": None, "downsample": None},
}


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crossed")
    write_corpus(folder / "ja", ["j1", "j2"], [word for word in VCVS if "k" not in word], 12, 1)
    write_corpus(folder / "en", ["e1", "e2"], VCVS, 8, 2)
    write_corpus(folder / "dev", ["d1"], VCVS, 8, 3)
    write_corpus(folder / "held", ["t1", "t2"], VCVS, 8, 4)
    names = {"train.ja": "ja", "train.en": "en", "dev.en": "dev", "test.en": "held"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECONDEAR_HOME", str(folder))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield {key: [str(folder / name)] for key, name in names.items()} | {"machine.workers": 1}


def plan(name, settings):
    with Workers([""]) as workers:
        return make_plan(config.load(name, "smoke", settings), workers)


def test_every_listener_takes_every_task_after_the_same_sessions(corpora, tmp_path):
    settings = corpora | SESSIONS | {"export.responses": True}
    results = secondear.run("compare", "smoke", settings=settings, out=tmp_path).results
    tasks = ["identification", "training", "abx_before", "abx_after"]
    assert pd.crosstab(results["listener"], results["task"])[tasks].to_dict("list") == {
        task: [rows] * 3 for task, rows in zip(tasks, [3, 2, 1, 1], strict=True)
    }
    accuracy = results.query("task == 'identification'").set_index(["session", "listener"])["value"]
    # The first language has no [k], so it is at best a guess until the sessions teach it.
    assert (accuracy[0] < 90).all() and accuracy[2]["mfcc"] > 95 and accuracy[2]["hmm"] > 95
    errors = results.pivot_table("value", "listener", "task")
    assert (errors["abx_before"] == errors["abx_after"]).to_dict() == {
        "hmm": False,
        "cae": True,
        "mfcc": True,
    }
    for task, columns in {"abx_after": [*"abx"], "training": ["session", "token"]}.items():
        trials = pd.read_csv(tmp_path / f"responses-{task}.csv")
        asked = [own[columns].to_numpy().tolist() for _, own in trials.groupby("listener")]
        assert asked[0] == asked[1] == asked[2]


@pytest.mark.parametrize(("unit", "tier"), [("vcv", "vcv"), ("word", "word")])
def test_a_learner_from_pairs_is_raised_on_the_first_language_alone(corpora, unit, tier):
    runs = plan("compare", corpora | SESSIONS | {"pairs.unit": unit}).runs
    assert len({run.upbringings[-1].digest for run in runs}) == 1
    [cae] = [run for run in runs if run.labels["listener"] == "cae"]
    heard = Exposure.load(cae.learner.exposure.result()).tokens
    assert (set(heard["language"]), set(heard["tier"])) == ({"ja"}, {tier})


@pytest.mark.parametrize("name", ["compare", "sim2"])
def test_a_learner_from_tokens_hears_the_same_ones_and_needs_no_pairs(corpora, name):
    task = {"kind": "abx", "contrasts": [["p", "t"]], "position": "any"}
    mixed = {"tasks": dict.fromkeys(["control", "development", "development_ja"])}
    mixed |= {"tasks.target": task, "grid.ratio": ["50:50"], "baselines": None, "analysis": None}
    settings = corpora | (SESSIONS if name == "compare" else mixed)

    def heard(kind, count):
        [run] = plan(name, settings | {"grid.listener": [kind], "pairs.count": count}).runs
        return Exposure.load(run.learner.exposure.result()).stages[0]

    alone, paired = heard("autoencoder", 10**6), heard("cae", 80)
    assert list(alone.tokens["id"]) == list(paired.tokens["id"])
    assert (len(alone.pairs), len(paired.pairs)) == (0, 80)
    with pytest.raises(UserError, match="Too few pairs"):
        heard("cae", 10**6)


def test_another_rule_trains_nothing_again(corpora):
    settings = corpora | SESSIONS | {"grid.rule": ["exemplars", "prototypes"]}
    one, other = (run for run in plan("compare", settings).runs if run.labels["listener"] == "cae")
    assert one.learner.train == other.learner.train
    same = [a.responses == b.responses for a, b in zip(one.scorings, other.scorings, strict=True)]
    assert dict(zip([scoring.task for scoring in one.scorings], same, strict=True)) == {
        "identification": False,
        "training": False,
        "abx_before": True,
        "abx_after": True,
    }


def test_a_history_is_scored_after_each_stage_and_at_each_noise_level(corpora, tmp_path):
    task = {"kind": "abx", "contrasts": [["p", "t"]]}
    settings = corpora | {
        "exposure": {"kind": "history", "ratios": ["100:0", "50:50"], "tokens": 60},
        "pairs.count": 80,
        "grid.ratio": None,
        "tasks": dict.fromkeys(["control", "development", "development_ja"])
        | {"target": task | {"position": "any", "snr": ["quiet", 30, -40]}}
        | {"final": task | {"stages": "last"}},
        "analysis": None,
    }
    results = secondear.run("sim2", "smoke", settings=settings, out=tmp_path).results
    learner = results.query("listener == 'cae'")
    target = learner.query("task == 'target'").set_index(["snr", "stage"])["value"]
    assert list(target.index) == [(snr, n) for snr in ("quiet", "30", "-40") for n in (1, 2)]
    assert learner.query("task == 'final'")["value"].tolist() == [target["quiet", 2]]
    plain = results.query("listener == 'no-learning' and task == 'target'").set_index("snr")
    assert plain["value"]["quiet"] < 10 and 35 < plain["value"]["-40"] < 65


def test_a_listener_of_another_kind_keeps_the_profiles_sizes():
    grid = conditions(config.load("sim2", "smoke", {"grid.listener": ["contrastive", "mfcc"]}))
    listeners = {condition.factors["listener"]: condition.settings.listener for condition in grid}
    assert (listeners["contrastive"].hidden, listeners["mfcc"].kind) == (32, "mfcc")
    cae, hmm = (read_yaml(CONF / "profiles" / f"{name}.yaml") for name in ("cae", "hmm"))
    # VCVs get more epochs than words. Nothing else differs.
    cae["quick"]["kinds"]["cae"]["pair_epochs"] *= 8
    cae["quick"]["kinds"]["autoencoder"]["autoencoder_epochs"] *= 4
    assert all(cae[profile]["kinds"] == hmm[profile]["kinds"] for profile in cae)


def test_a_setting_reaches_every_listener_of_the_grid():
    kinds = {"grid.listener": ["cae", "contrastive"]}
    settings = {"grid.ratio": None, "grid.hidden": [8, 16], **kinds, "listener.layers": 3}
    found = [
        (*condition.factors.values(), listener.kind, listener.hidden, listener.layers)
        for condition in conditions(config.load("sim2", "smoke", settings))
        for listener in [condition.settings.listener]
    ]
    assert found == [(n, k, k, n, 3) for n in (8, 16) for k in ("cae", "contrastive")]
    pooled = config.load("compare", "smoke", {"listener.front_end.normalisation": "pooled"})
    assert {c.settings.listener.front_end.normalisation for c in conditions(pooled)} == {"pooled"}


def test_a_search_scores_a_history_by_its_end():
    scores = pd.DataFrame({"metric": "accuracy", "value": [10, 50], "stage": [1, 2]})
    assert _mean_score([scores], "accuracy") == 50


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("sim2", {"tasks.name.kind": "identification"}, "To learn categories it needs sessions"),
        ("compare", {"baselines.plain.kind": "mfcc"}, "not a baseline"),
        ("compare", {"listener.kind": "cae"}, "Give its levels as grid.listener"),
        ("compare", {"kinds.cea.hidden": 8}, "'cea' is not a kind"),
        ("history", {"grid.onset": {"odd": {"exposure.ratios": ["1:1:1"]}}}, "3 share"),
        ("consonants", {"grid.listener": ["hmm", "mfcc"]}, "mfcc.*unknown setting 'strategy'"),
        ("training-design", {"exposure.talkers": 4}, "Give its levels as grid.design"),
        ("sim2", {"tasks.target.noise": "white"}, "needs a level"),
        ("sim2", {"grid.listener": [{"kind": "cae"}]}, "lists kinds"),
    ],
)
def test_parts_that_do_not_fit_are_refused(name, settings, message):
    with pytest.raises(UserError, match=message):
        conditions(config.load(name, "smoke", settings))
