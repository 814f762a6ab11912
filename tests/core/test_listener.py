import numpy as np
import pandas as pd
import pytest

from secondear.core.errors import UserError
from secondear.core.listener import percepts_of
from secondear.core.percepts import Percepts
from secondear.listeners.downsample import DownsampleListener


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (Percepts(np.ones((3, 4))), "each of 2 tokens.*gave vectors for 3"),
        (Percepts(np.ones((2, 2)), ("p", "t")), "of vectors.*gave scores for 2"),
        (Percepts(np.ones(2)), "two axes"),
        (np.ones((2, 4)), "should give Percepts"),
        (Percepts(np.array([[1.0], [np.nan]])), "not finite: b"),
    ],
)
def test_a_listener_is_held_to_what_it_declares(given, message):
    class Careless(DownsampleListener):
        def perceive(self, tokens, context, stage):
            return given

    with pytest.raises(UserError, match=message):
        percepts_of(Careless(), pd.DataFrame({"id": ["a", "b"]}), None, 0)
