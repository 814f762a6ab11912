"""The three recurrent listeners, on what they share and on where they differ."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from sklearn.metrics import average_precision_score

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure, Stage
from secondear.core.listener import Workload
from secondear.listeners.autoencoder import AutoencoderListener
from secondear.listeners.cae import CaeListener
from secondear.listeners.contrastive import ContrastiveListener
from secondear.models.checkpoints import load_checkpoint
from secondear.training import course
from tests.listeners.toy_words import FRAMES, ONE_STAGE, PAIRS, TOKENS, context

SMALL = {"layers": 1, "hidden": 16, "embedding": 8, "batch": 16, "learning_rate": 0.01}
AUTOENCODER = AutoencoderListener(**SMALL, autoencoder_epochs=2)
CAE = CaeListener(**SMALL, autoencoder_epochs=2, pair_epochs=2)
CONTRASTIVE = ContrastiveListener(**SMALL, pair_epochs=2)
HURRIED = CAE.model_copy(update={"frames_per_step": 3, "averaging": 0.5})
every_kind = pytest.mark.parametrize(
    "listener",
    [AUTOENCODER, CAE, CONTRASTIVE, HURRIED],
    ids=["autoencoder", "cae", "contrastive", "hurried"],
)
# One language, then both, then tokens with no pairs.
HISTORY = Exposure([Stage(TOKENS[:30], PAIRS[:60]), Stage(TOKENS, PAIRS), Stage(TOKENS[30:])])


def percepts(listener, folder, exposure, observer=lambda *_: None):
    listener.learn(exposure, context(folder), observer)
    stages = range(len(exposure.stages))
    return [listener.perceive(TOKENS, context(folder), stage).array for stage in stages]


@every_kind
def test_each_stage_builds_on_the_last_and_knows_nothing_of_the_next(listener, tmp_path):
    first, second, third = percepts(listener, tmp_path / "all", HISTORY)
    [alone] = percepts(listener, tmp_path / "first", Exposure(HISTORY.stages[:1]))
    [afresh] = percepts(listener, tmp_path / "second", Exposure(HISTORY.stages[1:2]))
    assert np.array_equal(first, alone)
    assert not np.allclose(second, first) and not np.allclose(second, afresh)
    assert np.array_equal(third, second) == (listener != AUTOENCODER)


@every_kind
def test_an_interrupted_history_resumes_to_the_same_bits(listener, tmp_path, monkeypatch):
    def interrupt(step, metrics, progress, *_):
        if progress > 0.7:
            raise InterruptedError

    monkeypatch.setattr(course, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(InterruptedError):
        percepts(listener, tmp_path / "broken", HISTORY, interrupt)
    done = []
    resumed = percepts(listener, tmp_path / "broken", HISTORY, lambda *at: done.append(at[2]))
    assert done[1] > 0.7
    assert np.array_equal(resumed, percepts(listener, tmp_path / "whole", HISTORY))


@every_kind
def test_it_names_itself_and_reckons_more_for_more_stages(listener):
    assert listener.kind in listener.describe().lower()
    one, two = (listener.cost(Workload([100] * n, [400] * n)) for n in (1, 2))
    assert 0 < one.seconds < two.seconds and two.bytes == 2 * one.bytes


def test_the_autoencoder_is_the_pretrained_cae_whatever_the_pairs(tmp_path):
    pretrained = CAE.model_copy(update={"pair_epochs": 0})
    expected = percepts(pretrained, tmp_path / "cae", ONE_STAGE)
    for name, exposure in {"pairs": ONE_STAGE, "none": Exposure([Stage(TOKENS)])}.items():
        assert np.array_equal(percepts(AUTOENCODER, tmp_path / name, exposure), expected)


def test_contrast_teaches_an_encoder_alone_which_tokens_are_one_word(tmp_path):
    def precision(epochs):
        listener = CONTRASTIVE.model_copy(update={"pair_epochs": epochs})
        [vectors] = percepts(listener, tmp_path, ONE_STAGE)
        same = pdist(TOKENS[["label"]].astype(int)) == 0
        return average_precision_score(same, -pdist(vectors, "cosine"))

    assert precision(0) < 0.8 and precision(8) > 0.95
    names = load_checkpoint(tmp_path / "stage-0.pt")["weights"]
    assert {name.partition(".")[0] for name in names} == {"encoder", "to_embedding"}


@pytest.mark.parametrize("pairs", [PAIRS[:0], PAIRS[:10]])
def test_contrast_needs_pairs_of_two_types(tmp_path, pairs):
    with pytest.raises(UserError, match="pairs of two types"):
        percepts(CONTRASTIVE, tmp_path, Exposure([Stage(TOKENS, pairs)]))


def test_the_saved_weights_are_a_running_mean_of_the_last_lesson(tmp_path, monkeypatch):
    blend, steps = course.Course._blend, []

    def noted(self, share):
        steps.append(self.model.to_embedding.bias.detach().clone())
        blend(self, share)

    monkeypatch.setattr(course.Course, "_blend", noted)
    # At 1, every step of the lesson counts alike: 2 epochs of 160 directed pairs.
    percepts(CAE.model_copy(update={"averaging": 1.0}), tmp_path / "mean", ONE_STAGE)
    percepts(CAE, tmp_path / "last", ONE_STAGE)
    mean, last = (
        load_checkpoint(tmp_path / name / "stage-0.pt")["weights"]["to_embedding.bias"]
        for name in ("mean", "last")
    )
    torch.testing.assert_close(mean, torch.stack(steps[-20:]).mean(0))
    assert torch.equal(last, steps[-1])


def test_several_frames_at_a_step_are_heard_side_by_side(tmp_path):
    watched = []

    def observer(step, metrics, progress, snapshot=None):
        if progress == 1:
            watched.append(snapshot(TOKENS, context(tmp_path).hear).array)

    [vectors] = percepts(HURRIED, tmp_path, ONE_STAGE, observer)
    plain = torch.nn.ModuleDict(
        {"encoder": torch.nn.GRU(39, 16), "to_embedding": torch.nn.Linear(16, 8)}
    )
    plain.load_state_dict(load_checkpoint(tmp_path / "stage-0.pt")["weights"], strict=False)
    for vector, frames in zip(vectors, FRAMES.values(), strict=True):
        filled = np.pad(frames, [(0, -len(frames) % 3), (0, 0)], "edge").reshape(-1, 39)
        expected = plain.to_embedding(plain.encoder(torch.from_numpy(filled))[0][-1])
        np.testing.assert_allclose(vector, expected.detach(), atol=1e-5)
    assert np.array_equal(watched, [vectors])
