import json

import pytest

from secondear.cli.stats import stats
from secondear.core.errors import UserError


@pytest.fixture
def path(tmp_path):
    scores = ["1,0", "4", "6", "9", "2", "7", "8", "13"]
    lines = [f"t;{y};{'ab'[n // 4]};{n % 4}" for n, y in enumerate(scores)]
    path = tmp_path / "scores.csv"
    path.write_text("\n".join(["task;y;c;s", *lines, "t;NA;a;1", "other;99;a;1"]))
    return path


def test_json(path, capsys):
    stats(path, "y ~ c + (1|s)", as_json=True, pairwise=["c"], where=["task=t"])
    out, err = capsys.readouterr()
    found = json.loads(out)
    assert found["anova"]["c"] == pytest.approx(
        {"F": 15, "num_df": 1, "den_df": 3, "p": 0.030466}, 1e-4
    )
    assert (found["singular"], found["n"], found["dropped"]) == (False, 8, 1)
    assert found["pairwise"][0]["estimate"] == pytest.approx(-2.5)
    assert "Dropped 1 row(s) with a missing value: 10." in err


def test_text(path, capsys):
    stats(path, "y ~ c + (1|s)", where=["task=t"])
    assert "0.030466" in capsys.readouterr().out


def test_an_unknown_column_is_named(path):
    with pytest.raises(UserError, match="subject"):
        stats(path, "y ~ c + (1|subject)")
