"""Whole experiments, with tiny real models on made-up corpora."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile

import secondear
from secondear.core.errors import UserError
from secondear.experiment import config
from secondear.experiment.plan import make_plan
from secondear.experiment.tracking import tracking_uri
from secondear.experiment.workers import Workers
from secondear.features.bank import FeatureBank
from tests.experiment.tones import WORDS, write_corpus

SETTINGS = {
    "grid.ratio": ["100:0", "50:50"],
    "exposure.tokens": 60,
    "pairs.count": 80,
    "tasks.control.contrasts": [["p", "t"], ["m", "n"]],
    "machine.workers": 1,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    write_corpus(folder / "ja", ["j1", "j2"], [word for word in WORDS if "ɹ" not in word], 5, 1)
    write_corpus(folder / "en", ["e1", "e2"], seed=2)
    write_corpus(folder / "held", ["t1", "t2"], seed=3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECONDEAR_HOME", str(folder))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield folder


def settings(folder, changes=None):
    corpora = {"train.ja": "ja", "train.en": "en", "test.en": "held"}
    return {key: [str(folder / name)] for key, name in corpora.items()} | SETTINGS | (changes or {})


@pytest.fixture(scope="module")
def outcome(folder):
    changes = {"export.responses": True}
    return secondear.run("sim2", "smoke", settings=settings(folder, changes), out=folder / "out")


def plan(folder, changes=None):
    with Workers([""]) as workers:
        return make_plan(config.load("sim2", "smoke", settings(folder, changes)), workers)


def pending(folder, changes):
    """The kinds of step that each run would have to do."""
    return {
        run.name: {step.folder.parent.name for step in run.steps if not step.done} - {"listener"}
        for run in plan(folder, changes).runs
    }


def test_a_smoke_run_leaves_the_real_report_alone(folder, outcome, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    secondear.run("sim2", "smoke", settings=settings(folder, {"export.responses": True}))
    assert [path.parent.name for path in tmp_path.glob("results/*/report.html")] == ["sim2-smoke"]


def test_results_are_tidy_and_agree_with_the_trials(folder, outcome):
    table = pd.read_csv(folder / "out" / "results.csv")
    assert list(table)[:6] == ["task", "metric", "value", "n", "seed", "ratio"]
    target = table[table["task"] == "target"].set_index("model")
    assert list(target.index) == ["100:0 · seed 1", "50:50 · seed 1", "no-learning"]
    assert set(target["metric"]) == {"abx_error"} and not table["synthetic"].any()
    assert {"control", "target_within", "development"} <= set(table["task"])
    # 3 word pairs x 2 directions x 2 speakers x 4 x 4 x 4 tokens.
    assert set(target["n"]) == {768}
    assert target.loc["no-learning", "value"] < 10
    trials = pd.read_csv(folder / "out" / "responses-target.csv").query("speakers == 'across'")
    errors = 100 * (1 - trials.groupby("model")["correct"].mean())
    assert errors.to_dict() == pytest.approx(target["value"].to_dict())


def test_natural_audio_stays_out_of_the_report(outcome):
    page = outcome.report.read_text(encoding="utf-8")
    assert "<audio" not in page and "demonstration" not in page and "seen speakers" in page


def test_mlflow_has_each_run_once_with_its_record(folder, outcome):
    from mlflow import MlflowClient

    stamps = {path: path.stat().st_mtime_ns for path in folder.glob(".secondear/*/*/step.json")}
    again = secondear.run("sim2", "smoke", settings=settings(folder), out=folder / "again")
    pd.testing.assert_frame_equal(again.results, outcome.results)
    assert {path: path.stat().st_mtime_ns for path in stamps} == stamps

    client = MlflowClient(tracking_uri())
    found = client.search_runs([client.get_experiment_by_name("sim2").experiment_id])
    runs = {run.info.run_name: run for run in found}
    assert len(found) == 4 and {run.info.status for run in found} == {"FINISHED"}
    child = runs["sim2 · 50:50 · seed 1"]
    parent = child.data.tags["mlflow.parentRunId"]
    assert "report.html" in [artifact.path for artifact in client.list_artifacts(parent)]
    assert (child.data.params["ratio"], child.data.params["listener.hidden"]) == ("50:50", "32")
    [error] = outcome.results.query("task == 'target' and ratio == '50:50'")["value"]
    assert child.data.metrics["target/abx_error"] == pytest.approx(error)
    assert len(client.get_metric_history(child.info.run_id, "pair_loss")) > 1
    assert {entry.dataset.name for entry in child.inputs.dataset_inputs} == {"ja", "en", "held"}

    # A downloaded checkpoint gives the logged embeddings again.
    kept = folder / "downloaded"
    kept.mkdir()
    client.download_artifacts(child.info.run_id, "", str(kept))
    tokens = pd.read_csv(kept / "tasks/target/held/tokens.csv")
    embedded = secondear.embed(kept / "checkpoint", folder / "held").set_index("id")
    vectors = embedded.loc[tokens["id"]].filter(regex=r"^d\d").to_numpy()
    np.testing.assert_allclose(vectors, np.load(kept / "tasks/target/held/vectors.npy"), atol=1e-5)


def test_the_same_seed_gives_the_same_numbers_elsewhere(folder, outcome, tmp_path, monkeypatch):
    monkeypatch.setenv("SECONDEAR_HOME", str(tmp_path))
    changes = {"grid.ratio": ["50:50"]}
    alone = secondear.run("sim2", "smoke", settings=settings(folder, changes), out=tmp_path)
    same = [found.results.query("ratio == '50:50'")["value"] for found in (alone, outcome)]
    assert same[0].tolist() == same[1].tolist()


def test_a_change_redoes_exactly_what_depends_on_it(folder, outcome, tmp_path):
    scoring, everything = {"perceive", "respond"}, {"train", "perceive", "respond"}
    assert list(pending(folder, {"title": "Other"}).values()) == [set()] * 3
    assert list(pending(folder, {"listener.hidden": 9}).values()) == [everything] * 2 + [set()]
    assert list(pending(folder, {"tasks.target.max_group": 3}).values()) == [scoring] * 3
    wider = pending(folder, {"grid.ratio": ["0:100", "50:50"]})
    assert list(wider.values()) == [everything, set(), set()]

    moved = {"train.en": str(shutil.copytree(folder / "en", tmp_path / "en"))}
    assert list(pending(folder, moved).values()) == [set()] * 3
    samples, rate = soundfile.read(tmp_path / "en/e1/take.wav")
    soundfile.write(tmp_path / "en/e1/take.wav", samples / 2, rate)
    changed = pending(folder, moved)
    assert "train" in changed["50:50 · seed 1"] - changed["100:0 · seed 1"]


def test_corpora_are_crossed_and_a_reused_one_gives_other_models(folder, tmp_path):
    more = [str(folder / "en"), str(write_corpus(tmp_path / "en2", ["e3", "e4"], seed=4))]
    held = [str(folder / "held"), str(write_corpus(tmp_path / "held2", ["t3", "t4"], seed=5))]
    runs = plan(folder, {"train.en": more, "test.en": held}).runs[:-1]
    assert [run.labels["train_sample"] for run in runs] == ["ja + en"] * 2 + ["ja + en2"] * 2
    assert len({run.learner.train for run in runs}) == 4
    assert [s.sample for s in runs[0].scorings if s.task == "target"] == ["held", "held2"]


def test_listed_trials_get_the_experiments_own_deltas(folder, outcome):
    given = pd.read_csv(folder / "out" / "responses-target.csv").query("ratio == '100:0'").head(20)
    answers = secondear.score_trials("sim2 100:0 seed 1", folder / "held", given[["a", "b", "x"]])
    np.testing.assert_allclose(answers["delta"], given["delta"], atol=1e-4)


def test_loose_audio_needs_enough_speech_to_normalise(folder, outcome, tmp_path):
    samples, rate = soundfile.read(folder / "held/t1/take.wav")
    for n in range(12):
        (tmp_path / f"s{n % 2}").mkdir(exist_ok=True)
        soundfile.write(tmp_path / f"s{n % 2}/{n}.flac", samples[n * rate : (n + 1) * rate], rate)
    key = outcome.tables["models"]["key"].iloc[0]
    with pytest.raises(UserError, match=r"s0 \(6\.0 s\).*--pool"):
        secondear.embed(key, tmp_path)
    assert secondear.embed(key, tmp_path, pool=True).filter(regex=r"^d\d").shape == (12, 16)


def test_a_run_that_diverges_is_named_and_the_rest_are_reported(folder, outcome):
    changes = {"grid.ratio": "50:50", "grid.learning_rate": [0.001, 1e30], "name": "diverging"}
    with pytest.raises(UserError, match=r"(?s)1 run\(s\) failed.*1e\+30.*finite"):
        secondear.run("sim2", "smoke", settings=settings(folder, changes), out=folder / "part")
    assert set(pd.read_csv(folder / "part/results.csv")["learning_rate"].dropna()) == {0.001}
    assert list(pending(folder, {}).values()) == [set()] * 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train.ja": "nowhere"}, "no corpus at nowhere"),
        ({"tasks.target.contrasts": [["θ", "s"]]}, "target has no trials"),
        ({"tasks.target.contrasts": [["a", "k"]]}, "target has no trials"),
        ({"pairs.count": 9000}, "pairs.unit=ngram"),
    ],
)
def test_bad_input_is_refused_before_training(folder, changes, message):
    with pytest.raises(UserError, match=message):
        plan(folder, changes)


def test_one_natural_language_is_not_trained_beside_a_synthetic_one(folder):
    experiment = config.load("sim2", "smoke", {"train.en": str(folder / "en")})
    with Workers([""]) as workers, pytest.raises(UserError, match="pass for an effect of language"):
        make_plan(experiment, workers)


def test_a_corpus_marked_synthetic_is_not_trained_beside_a_natural_one(folder, tmp_path):
    tokens = secondear.read_corpus(folder / "ja").assign(synthetic=True)
    columns = ["audio", "speaker", "tier", "label", "start", "end", "synthetic"]
    secondear.write_table(tokens[columns], tmp_path / "manifest.csv")
    with pytest.raises(UserError, match="is synthetic and en is natural"):
        plan(folder, {"train.ja": str(tmp_path)})


def test_the_command_gives_a_message_and_no_traceback(folder):
    command = [sys.executable, "-m", "secondear", "run", "sim2", "--set", "pairs.unti=1"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: ") and "Traceback" not in done.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, secondear.cli.main; print({'torch', 'pandas', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_new_report_removes_the_last_ones_files_and_no_others(folder, outcome, tmp_path):
    out = shutil.copytree(folder / "out", tmp_path / "out")
    (out / "mine.csv").touch()
    changes = {"name": "plain", "analysis": None, "grid.ratio": "50:50"}
    secondear.run("sim2", "smoke", settings=settings(folder, changes), out=out)
    assert (out / "mine.csv").exists() and (out / "results.csv").exists()
    assert not [*out.glob("responses-*"), *out.glob("figures/figure-3*"), *out.glob("claims.csv")]


def test_each_language_takes_its_own_rows_of_a_shared_manifest(folder, tmp_path):
    both = pd.concat(secondear.read_corpus(folder / x).assign(language=x) for x in ("ja", "en"))
    columns = ["audio", "speaker", "tier", "label", "start", "end", "language"]
    secondear.write_table(both[columns], tmp_path / "both.csv")
    made = plan(folder, dict.fromkeys(["train.ja", "train.en"], str(tmp_path / "both.csv")))
    heard = [set(part.tokens["speaker"]) for part in made.speech.training()[0].parts]
    assert heard == [{"j1", "j2"}, {"e1", "e2"}]


def test_pooled_training_frames_owe_nothing_to_test_speakers(folder):
    changes = {"test": None, "pairs.count": 20, "listener.front_end.normalisation": "pooled"}
    made = plan(folder, changes | {"tasks.target.speakers": "within"})
    [tested] = {s for p in made.speech.parts if p.role == "test" for s in p.tokens["speaker"]}
    bank = FeatureBank(made.runs[1].learner.ears.banks["en"].result())
    assert set(bank.speakers["speaker"]) == {"e1", "e2"} - {tested}
    assert made.runs[-1].learner.listener.front_end.normalisation == "pooled"


def test_a_corpus_that_nothing_hears_is_noted(folder, tmp_path):
    notes = plan(folder, {"test.ja": str(write_corpus(tmp_path / "idle", ["z"], seed=9))}).notes
    assert any("idle is given for test.ja, which no task hears" in note for note in notes)


def test_a_report_never_writes_over_a_users_table(folder, outcome, tmp_path):
    (tmp_path / "trials.csv").write_text("mine")
    with pytest.raises(UserError, match=r"write over .*trials\.csv"):
        secondear.run("sim2", "smoke", settings=settings(folder), out=tmp_path)
    assert (tmp_path / "trials.csv").read_text() == "mine"


def test_embed_reads_a_list_under_any_name(folder, outcome, tmp_path):
    tokens = secondear.read_corpus(folder / "held").query("speaker == 't1'")
    audio = shutil.copy(folder / "held/t1/take.wav", tmp_path)
    columns = ["audio", "speaker", "tier", "label", "start", "end"]
    secondear.write_table(tokens.assign(audio=audio)[columns], tmp_path / "words.csv")
    assert len(secondear.embed("sim2 100:0 seed 1", tmp_path)) == 4 * len(WORDS)


def test_a_report_names_its_own_contrast_and_judges_each_listener(folder, outcome):
    changes = {"tasks.target.contrasts": [["p", "k"]], "tasks.target.position": "any"}
    changes |= {"grid.listener": ["cae", "downsample"], "grid.ratio": ["100:0", "0:100"]}
    other = secondear.run("sim2", "smoke", settings=settings(folder, changes), out=folder / "p-k")
    page, papers = (own.report.read_text(encoding="utf-8") for own in (other, outcome))
    assert "<h1>Simulation 2: English [p]-[k] words" in page and "[ɹ]-[l]" not in page
    assert "What the paper states" in papers and "What the paper states" not in page
    assert "are for another design" in page and "these numbers mean nothing" in page
    claims = pd.read_csv(folder / "p-k" / "claims.csv").set_index("claim")["estimate"]
    errors = other.results.query("task == 'target'").set_index(["listener", "ratio"])["value"]
    for kind in ("cae", "downsample"):
        claim = f"The Japanese-only model errs more than the English-only model ({kind})"
        assert claims[claim] == pytest.approx(errors[kind, "100:0"] - errors[kind, "0:100"])
