import numpy as np
import pandas as pd
import pytest

from secondear.core.errors import UserError
from secondear.listeners.downsample import DownsampleListener
from tests.listeners.toy_words import context


def perceive(folder, **lengths):
    frames = {id: np.arange(n)[:, None] * [1.0, -1.0] for id, n in lengths.items()}
    tokens = pd.DataFrame({"id": list(frames)})
    return DownsampleListener().perceive(tokens, context(folder, frames=frames), 0).array


def test_it_takes_ten_frames_from_first_to_last(tmp_path):
    vectors = perceive(tmp_path, long=28, single=1, short=2).reshape(3, 10, 2)
    assert vectors[..., 0].tolist() == [list(range(0, 28, 3)), [0] * 10, [0] * 5 + [1] * 5]
    assert (vectors[..., 1] == -vectors[..., 0]).all()


def test_a_token_without_frames_is_named(tmp_path):
    with pytest.raises(UserError, match="too short to have a frame: blip"):
        perceive(tmp_path, word=5, blip=0)
