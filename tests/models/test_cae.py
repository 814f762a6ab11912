import numpy as np
import pytest
import torch

from secondear.core.errors import UserError
from secondear.core.sequences import Sequences
from secondear.models import encoder
from secondear.models.cae import Batch, CaeRnn
from secondear.models.checkpoints import load_checkpoint, save_checkpoint
from secondear.models.encoder import Spans


@pytest.fixture
def model():
    torch.manual_seed(0)
    return CaeRnn(13, 2, 32, 6)


@pytest.fixture
def frames():
    random = np.random.default_rng(0)
    return Sequences.of(np.float32(random.normal(size=(n, 13))) for n in (4, 9, 1, 6, 30, 2, 9))


def test_the_loss_is_that_of_one_pair_at_a_time(model, frames):
    inputs, targets, cues = (
        np.array([3, 0, 2]),
        np.array([1, 0, 4, 2, 5]),
        np.array([1, 0, 1, 2, 0]),
    )
    losses = []
    for heard, target in zip(inputs[cues], targets, strict=True):
        heard, target = torch.from_numpy(frames[heard]), torch.from_numpy(frames[target])
        cue = model.from_embedding(model.to_embedding(model.encoder(heard)[0][-1]))
        said = model.to_frames(model.decoder(cue.expand(len(target), -1))[0])
        losses.append((said - target).square().mean())
    batch = Batch(Spans.of(frames, inputs), Spans.of(frames, targets), cues)
    ours = model.loss(torch.from_numpy(frames.data), batch, "fp32")
    theirs = torch.stack(losses).mean()
    torch.testing.assert_close(ours, theirs)
    gradients = (torch.autograd.grad(loss, model.parameters()) for loss in (ours, theirs))
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-7)


def test_an_embedding_does_not_depend_on_its_batch(model, frames, monkeypatch):
    together = model.embed(frames)
    alone = [model.embed(frames.take(np.array([n])))[0] for n in range(len(frames))]
    np.testing.assert_allclose(together, alone, atol=1e-6)
    monkeypatch.setattr(encoder, "FRAMES_AT_ONCE", 8)
    np.testing.assert_allclose(model.embed(frames), together, atol=1e-6)
    assert model.embed(frames.take(np.arange(0))).shape == (0, 6)


def test_a_checkpoint_with_one_altered_bit_is_refused(tmp_path):
    path = tmp_path / "model.pt"
    save_checkpoint(path, {"weights": torch.ones(10_000)})
    assert load_checkpoint(path)["weights"].sum() == 10_000
    altered = bytearray(path.read_bytes())
    altered[20_000] ^= 1
    path.write_bytes(altered)
    with pytest.raises(UserError, match="damaged"):
        load_checkpoint(path)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"format": 1, "code": print}, "not a checkpoint"),
        ({"format": 99}, "not in checkpoint format"),
    ],
)
def test_a_foreign_checkpoint_is_refused(tmp_path, contents, message):
    torch.save(contents, tmp_path / "model.pt")
    with pytest.raises(UserError, match=message):
        load_checkpoint(tmp_path / "model.pt")


def test_a_failed_write_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    save_checkpoint(tmp_path / "model.pt", {"step": 1})
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(UserError, match="No space left"):
        save_checkpoint(tmp_path / "model.pt", {"step": 2})
    assert [load_checkpoint(path)["step"] for path in tmp_path.iterdir()] == [1]
