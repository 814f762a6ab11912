import numpy as np
import pandas as pd
import pytest

from secondear.core.errors import UserError
from secondear.core.percepts import Percepts
from secondear.tasks.listed import answer_trials, read_trials

TOKENS = pd.DataFrame(
    {
        "id": ["t0", "t1", "t2", "t3"],
        "audio": ["/s/f/ra.wav", "/s/f/la.wav", "/s/m/ra.wav", "/s/m/lã.wav"],
    }
)
PERCEPTS = Percepts(np.array([[0], [4], [1], [2]]))


def answer(tmp_path, *lines):
    (tmp_path / "trials.csv").write_text("\n".join(lines), encoding="utf-8")
    return answer_trials(read_trials(tmp_path / "trials.csv"), TOKENS, PERCEPTS, "euclidean")


def test_delta_follows_the_correct_answer(tmp_path):
    found = answer(
        tmp_path,
        "A,B,X,Correct answer,listener,correct",
        "f/ra.wav,la.wav,m\\ra,A,007,1",
        "la,t0,../m/ra.wav,b,NA,0",
        "t0,t1,t2,t1,x,1",
        "t0,t1,lã,a,x,1",
    )
    assert found["delta"].tolist() == [2, 2, -2, 0]
    assert found["model_correct"].tolist() == [1, 1, 0, 0.5]
    assert found["model_answer"].tolist() == ["a", "b", "a", "tie"]
    assert found["listener"].tolist() == ["007", "NA", "x", "x"]
    assert found["correct"].tolist() == ["1", "0", "1", "1"]


def test_a_is_right_unless_the_table_may_say_otherwise(tmp_path):
    assert answer(tmp_path, "a,b,x", "t1,t0,t2")["delta"].tolist() == [-2]
    with pytest.raises(UserError, match="'target' holds a and b"):
        answer(tmp_path, "a,b,x,target", "t0,t1,t2,A", "t1,t0,t2,B")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a,b,x", "t0,t1,t2", "t0,t1,ra.wav"], r"3: 'ra.wav' match several"),
        (["a,b,x", "t0,t1,ba.wav"], r"2: 'ba.wav' match no"),
        (["a,b,x", "t0,,t2"], "match no"),
        (["a,b,x,correct_answer", "t0,t1,t2,1"], "must be a, b"),
        (["a,b,x,delta", "t0,t1,t2,1"], "overwrite delta"),
    ],
)
def test_faults_are_named(tmp_path, lines, message):
    with pytest.raises(UserError, match=message):
        answer(tmp_path, *lines)
