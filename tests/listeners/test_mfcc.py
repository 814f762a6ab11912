"""The listeners that learn nothing, used with no experiment."""

import io

import numpy as np
import pandas as pd
import pytest
import soundfile
from typer.testing import CliRunner

import secondear
from secondear.cli.main import app
from tests.experiment.tones import write_corpus


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("tones") / "speech", ["s1", "s2"])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SECONDEAR_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


def values(table):
    return table.filter(regex=r"^d\d").to_numpy()


def plain_dtw(one, other):
    """The cost of the cheapest path over its length."""
    unit = [frames / np.linalg.norm(frames, axis=1, keepdims=True) for frames in (one, other)]
    costs = np.arccos((unit[0] @ unit[1].T).clip(-1, 1)) / np.pi
    best = {(-1, -1): (0, 0)}
    for i, j in np.ndindex(costs.shape):
        cost, steps = min(best[at] for at in ((i - 1, j - 1), (i - 1, j), (i, j - 1)) if at in best)
        best[i, j] = cost + costs[i, j], steps + 1
    return best[i, j][0] / best[i, j][1]


@pytest.mark.parametrize("kind", ["kaldi", "htk"])
def test_a_file_is_its_frames(kind, tmp_path):
    soundfile.write("take.wav", np.random.default_rng(0).normal(0, 0.1, 4000), 16000)
    settings = {"kind": "mfcc", "front_end": {"kind": kind, "normalisation": "none"}}
    frames = secondear.embed(settings, tmp_path / "take.wav")
    assert frames["frame"].tolist() == list(range(23))
    np.testing.assert_array_equal(values(frames), secondear.mfcc("take.wav", kind))


def test_trials_are_answered_by_dtw_between_normalised_frames(speech):
    frames = secondear.embed("mfcc", speech)
    assert values(frames).std(axis=0) == pytest.approx(1, abs=0.01)
    ids = np.random.default_rng(0).choice(frames["id"].unique(), (4, 3), replace=False)
    answers = secondear.score_trials("mfcc", speech, pd.DataFrame(ids, columns=[*"abx"]))
    own = {name: values(rows) for name, rows in frames.groupby("id")}
    expected = [plain_dtw(own[x], own[b]) - plain_dtw(own[x], own[a]) for a, b, x in ids]
    assert answers["delta"].tolist() == pytest.approx(expected, abs=1e-4)


def test_the_command_takes_a_kind_or_a_file_and_leaves_no_store(speech, tmp_path):
    (tmp_path / "three.yaml").write_text("kind: downsample\nframes: 3")
    for model, width in (("downsample", 130), ("three.yaml", 39)):
        printed = CliRunner().invoke(app, ["embed", model, str(speech), "--stage", "4"]).stdout
        assert values(pd.read_csv(io.StringIO(printed))).shape == (96, width)
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("cae", "has to learn first"),
        ("mfc", "Did you mean 'mfcc'"),
        ("absent.yaml", "Cannot read absent.yaml"),
        ({"kind": "downsample", "frame": 3}, "Did you mean 'frames'"),
        ({"frames": 3}, "is not a kind"),
    ],
)
def test_a_mistaken_model_is_explained(model, message, speech):
    with pytest.raises(secondear.UserError, match=message):
        secondear.embed(model, speech)


@pytest.mark.parametrize("truth", ["mfcc", "downsample", "two.yaml"])
def test_answers_are_attributed_to_the_listener_that_gave_them(truth, speech, tmp_path):
    (tmp_path / "two.yaml").write_text("kind: downsample\nframes: 2")
    random = np.random.default_rng(0)
    words = secondear.read_corpus(speech).query("tier == 'word'")["id"]
    items = pd.DataFrame([random.choice(words, 3, False) for _ in range(200)], columns=[*"abx"])
    heard = secondear.score_trials(truth, speech, items)
    heard = pd.DataFrame({"listener": range(20)}).merge(heard, how="cross")
    right = heard["delta"] / heard["delta"].std() + random.normal(size=len(heard)) > 0
    heard[["listener", *items]].assign(correct=right.astype(int)).to_csv("t.csv", index=False)
    runs = [f"--run={model}" for model in ("mfcc", "downsample", "two.yaml")]
    options = ["--speech", str(speech), "--bootstrap", "0", "--out", "fit"]
    CliRunner().invoke(app, ["fit", "t.csv", *runs, *options], catch_exceptions=False)
    best = pd.read_csv("fit/fit-models.csv").iloc[1]
    assert (best["model"], best["slope"]) == (truth, pytest.approx(1, abs=0.1))
