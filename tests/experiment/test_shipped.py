"""Every shipped experiment runs from its YAML to its report, on synthetic speech."""

import pandas as pd
import pytest

import secondear
from secondear.experiment.copying import built_ins

# Two conditions prove as much as five.
ENDS = {"grid.ratio": ["100:0", "50:50"]}
EXPECTED = {
    "sim1": (ENDS, {"target", "control", "development"}, ["figure-2"]),
    "sim2": (ENDS, {"target", "control", "development"}, ["figure-3"]),
    "sim3": (ENDS, {"target", "target_phonemic", "probe", "probe_unseen"}, ["figure-5"]),
    "consonants": ({}, {"identification", "training"}, [f"figure-{n}" for n in range(1, 8)]),
    "consonants-natural": ({"grid.strategy": "PAR-ADAPT"}, {"identification", "training"}, []),
    "compare": ({}, {"identification", "training", "abx_before", "abx_after"}, []),
    "contrast-map": ({}, {"words", "phones"}, []),
    "first-language-weight": ({"grid.strategy": "PAR-ADAPT"}, {"identification"}, []),
    "history": ({"grid.onset": {"early": None}}, {"target", "target_final"}, []),
    "training-design": ({"grid.strategy": "ADAPT"}, {"identification"}, []),
    "noise": (ENDS, {"target", "control"}, []),
}


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECONDEAR_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.mark.parametrize("name", sorted(built_ins()))
def test_it_runs_and_says_that_its_speech_is_synthetic(name, tmp_path):
    settings, tasks, figures = EXPECTED[name]
    outcome = secondear.run(name, "smoke", settings=settings | {"machine.workers": 1}, out=tmp_path)
    results = pd.read_csv(tmp_path / "results.csv")
    assert tasks <= set(results["task"]) and results["value"].between(0, 100).all()
    assert all(pd.read_csv(table)["synthetic"].all() for table in tmp_path.glob("*.csv"))
    page = outcome.report.read_text(encoding="utf-8")
    assert "not a replication" in page and "<audio" in page
    for figure in figures:
        assert list(tmp_path.glob(f"figures/{figure}*.png"))
    if name.startswith("consonants"):
        tested = results[results["task"] == "identification"].pivot(
            index="strategy", columns="session", values="value"
        )
        assert list(tested) == [0, 1, 2] and tested[0].nunique() == 1
        assert (tested[2] > tested[0]).all()
