import io
import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from secondear.cli.main import app
from secondear.core.errors import UserError

CASES = sorted(
    path.parent for path in (Path(__file__).parents[1] / "cases").glob("*/expected.json")
)


def test_the_cases_are_there():
    assert len(CASES) >= 15


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_export_gives_what_is_expected(case):
    expected = json.loads((case / "expected.json").read_text(encoding="utf-8"))
    result = CliRunner().invoke(app, ["corpus", "export", str(case)])
    if "refuse" in expected:
        assert isinstance(result.exception, UserError)
        assert all(part in str(result.exception) for part in expected["refuse"])
        assert result.stdout == ""
        return
    assert result.stdout.startswith("audio,speaker,tier,label,start,end\n"), result.exception
    table = pd.read_csv(io.StringIO(result.stdout), keep_default_na=False).round(4)
    for tier in ("word", "phone"):
        rows = table[table.tier == tier][["speaker", "label", "start", "end"]]
        assert sorted(rows.to_numpy().tolist()) == sorted(expected[f"{tier}s"])
