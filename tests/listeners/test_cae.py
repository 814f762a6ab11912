import multiprocessing
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from sklearn.metrics import average_precision_score

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure, Stage
from secondear.listeners.cae import CaeListener
from secondear.models.checkpoints import load_checkpoint
from secondear.training import course
from tests.listeners.toy_words import FRAMES, ONE_STAGE, TOKENS, TWO_STAGES, context

SMALL = {"layers": 2, "hidden": 24, "embedding": 8, "batch": 16, "learning_rate": 0.01}


def small(**changes):
    return CaeListener(**SMALL | {"autoencoder_epochs": 2, "pair_epochs": 2} | changes)


def learn(listener, folder, exposure=TWO_STAGES, **lent):
    curve = []
    listener.learn(exposure, context(folder, **lent), lambda *point: curve.append(point[:3]))
    return curve


def weights(folder, stage=1):
    saved = load_checkpoint(folder / f"stage-{stage}.pt")["weights"]
    return torch.cat([value.flatten() for value in saved.values()])


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return folder, learn(small(), folder)


@pytest.mark.parametrize("targets", [1, 4])
def test_pairs_teach_it_which_tokens_are_one_word(tmp_path, targets):
    def precision(listener, folder):
        curve = learn(listener, folder, ONE_STAGE)
        vectors = listener.perceive(TOKENS, context(folder), 0).array
        same = pdist(TOKENS[["label"]].astype(int)) == 0
        return average_precision_score(same, -pdist(vectors, "cosine")), curve

    before, _ = precision(small(autoencoder_epochs=0, pair_epochs=0), tmp_path / "untrained")
    after, curve = precision(small(pair_epochs=15, targets_per_input=targets), tmp_path / "trained")
    assert after > before + 0.1
    assert 100 <= len(curve) <= 103


def test_the_observer_hears_of_every_lesson(unbroken):
    _, curve = unbroken
    assert curve[0] == (0, {"tokens_cut": 0}, 0)
    # 40 tokens make 3 batches, and each stage's 40 pairs make 5, as they go both ways.
    assert [name for _, metrics, _ in curve[1:] for name in metrics] == (
        ["autoencoder_loss"] * 6 + ["pair_loss"] * 20
    )
    assert [(step, progress) for step, _, progress in curve] == [(n, n / 26) for n in range(27)]


def test_only_snapshots_are_left_and_plain_torch_reads_them(unbroken):
    folder, _ = unbroken
    assert sorted(path.name for path in folder.iterdir()) == ["stage-0.pt", "stage-1.pt"]
    assert not torch.equal(weights(folder, 0), weights(folder, 1))
    saved = torch.load(folder / "stage-1.pt", weights_only=True)
    assert saved["format"] == 1 and saved["settings"] == small().learning_key("cpu")
    plain = torch.nn.ModuleDict(
        {"encoder": torch.nn.GRU(13, 24, 2), "to_embedding": torch.nn.Linear(24, 8)}
    )
    assert not plain.load_state_dict(saved["weights"], strict=False).missing_keys
    expected = [
        plain.to_embedding(plain.encoder(torch.from_numpy(frames))[0][-1]).detach()
        for frames in FRAMES.values()
    ]
    vectors = small().perceive(TOKENS, context(folder), 1).array
    np.testing.assert_allclose(vectors, np.stack(expected), atol=1e-5)


def test_the_seed_alone_decides_the_model(unbroken, tmp_path):
    torch.manual_seed(123)
    assert learn(small(), tmp_path / "same") == unbroken[1]
    assert torch.equal(weights(tmp_path / "same"), weights(unbroken[0]))
    learn(small(), tmp_path / "other", seed=1)
    assert not torch.equal(weights(tmp_path / "other"), weights(unbroken[0]))


def test_adam_carries_its_state_through_the_lessons(tmp_path, monkeypatch):
    monkeypatch.setattr(course, "CHECKPOINT_SECONDS", 0)
    steps = set()

    def observer(step, *_):
        if step == 26:
            adam = load_checkpoint(tmp_path / "resume.pt")["adam"]
            assert adam["param_groups"][0]["betas"] == (0.8, 0.95)
            steps.update(int(state["step"]) for state in adam["state"].values())

    small(adam_betas=[0.8, 0.95]).learn(TWO_STAGES, context(tmp_path), observer)
    assert steps == {25}


def test_training_cuts_long_tokens_and_perceiving_does_not(tmp_path):
    listener = small(max_frames=10)
    changed = {id: np.concatenate([frames[:10], -frames[10:]]) for id, frames in FRAMES.items()}
    long = np.array([len(frames) > 10 for frames in FRAMES.values()])
    assert learn(listener, tmp_path / "a", ONE_STAGE)[0][1] == {"tokens_cut": long.sum()}
    learn(listener, tmp_path / "b", ONE_STAGE, frames=changed)
    a = listener.perceive(TOKENS, context(tmp_path / "a"), 0).array
    b = listener.perceive(TOKENS, context(tmp_path / "b", frames=changed), 0).array
    assert ((a != b).any(1) == long).all()


def die_at(folder, last, how):
    def observer(step, *_):
        if step == last:
            os.kill(os.getpid(), how)

    course.CHECKPOINT_SECONDS = 0 if how == signal.SIGKILL else 1000
    small().learn(TWO_STAGES, context(folder), observer)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_run_resumes_to_the_same_bits(unbroken, tmp_path):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["secondear.training.course", "torch._dynamo"])
    # Within an epoch, on the edge of a lesson, by a polite signal, and on the edge of a stage.
    deaths = [(5, signal.SIGKILL), (7, signal.SIGKILL), (9, signal.SIGTERM), (17, signal.SIGKILL)]
    for last, how in deaths:
        process = processes.Process(target=die_at, args=(tmp_path, last, how))
        process.start()
        process.join()
        assert process.exitcode == (-how if how == signal.SIGKILL else 128 + how)
        assert load_checkpoint(tmp_path / "resume.pt")["step"] == last - (how == signal.SIGKILL)
    assert learn(small(), tmp_path)[1:] == unbroken[1][17:]
    for stage in (0, 1):
        assert torch.equal(weights(tmp_path, stage), weights(unbroken[0], stage))


@pytest.mark.parametrize("fault", ["damaged", "another seed"])
def test_a_checkpoint_that_will_not_do_is_not_resumed(unbroken, tmp_path, monkeypatch, fault):
    def interrupt(step, *_):
        if step == 3:
            raise InterruptedError

    monkeypatch.setattr(course, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(InterruptedError):
        small().learn(TWO_STAGES, context(tmp_path, seed=int(fault != "damaged")), interrupt)
    if fault == "damaged":
        os.truncate(tmp_path / "resume.pt", 5000)
    assert learn(small(), tmp_path) == unbroken[1]


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
def test_a_loss_that_is_not_finite_is_refused(tmp_path, precision):
    frames = FRAMES | {"0-0": np.full((5, 13), np.nan, np.float32)}
    with pytest.raises(UserError, match="autoencoder loss is not finite at step"):
        learn(small(precision=precision), tmp_path, frames=frames)
    assert not list(tmp_path.iterdir())


def test_an_exposure_without_pairs_serves_only_an_autoencoder(tmp_path):
    exposure = Exposure([Stage(TOKENS)])
    with pytest.raises(UserError, match="no pairs"):
        learn(small(), tmp_path, exposure)
    learn(small(pair_epochs=0), tmp_path, exposure)
    assert small().perceive(TOKENS, context(tmp_path), 0).array.shape == (40, 8)


def test_the_key_names_the_real_precision_without_importing_torch():
    code = (
        "import sys; from secondear.listeners.cae import CaeListener as C;"
        "key = C().learning_key('cpu');"
        "print(key['precision'], key['device'], 'torch' in sys.modules)"
    )
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert said in ("bf16 cpu False\n", "fp32 cpu False\n")
    assert CaeListener(precision="fp32").learning_key("cuda:3")["device"] == "cuda"


def test_a_snapshot_hears_as_the_model_does_and_changes_nothing(tmp_path):
    listener, watched, heard = small(), context(tmp_path / "watched"), []

    def observer(step, metrics, progress, snapshot=None):
        if snapshot:
            heard.append(snapshot(TOKENS, watched.hear).array)

    listener.learn(ONE_STAGE, watched, observer)
    learn(listener, tmp_path / "alone", ONE_STAGE)
    alone = listener.perceive(TOKENS, context(tmp_path / "alone"), 0).array
    np.testing.assert_array_equal(heard[-1], alone)
    assert not np.allclose(heard[0], alone)
