"""Every notebook runs at its smallest size, and says what its numbers rest on."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import mlflow
import pandas as pd
import pytest
from matplotlib.text import Text

from secondear.experiment.machine import Machine
from secondear.experiment.workers import Pool
from tests.experiment.tones import write_corpus

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    """One store. Jobs are done in this process, and the reports' own figures are not drawn."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("notebooks"))
        patch.delenv("SECONDEAR_HOME", raising=False)
        # A notebook sets this for the whole process.
        patch.setenv("MLFLOW_TRACKING_URI", "")
        patch.setattr(Machine, "pool", lambda _: Pool())
        patch.setattr("secondear.analysis.drawing.Picture.save", lambda *_: b"<svg/>")
        plt.switch_backend("agg")
        yield
        mlflow.set_tracking_uri(None)


def code_of(path):
    return [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]


def execute(name, **switches):
    """The names that it leaves, and the text of its figure. `switches` change its first cell."""
    names = {}
    for number, cell in enumerate(code_of(NOTEBOOKS / f"{name}.ipynb")):
        exec(compile("".join(cell["source"]), f"{name}, code cell {number}", "exec"), names)
        names |= switches
    names["figure"].savefig(f"{name}{'-own' * bool(switches)}.png")
    plt.close(names["figure"])
    return names, " ".join(text.get_text() for text in names["figure"].findobj(Text))


def test_they_are_stored_without_outputs_and_begin_with_their_size():
    paths = sorted(NOTEBOOKS.glob("*.ipynb"))
    assert len(paths) == 4
    for cells in map(code_of, paths):
        assert cells[0]["source"][0].startswith('PROFILE = "smoke"')
        assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)


def test_runs_are_read_back_from_mlflow():
    names, text = execute("compare-runs")
    target = names["outcome"].results.query("task == 'target' and listener == 'cae'")
    assert names["errors"].iloc[:, 0].tolist() == pytest.approx(target["value"].tolist())
    assert len(names["axes"].lines) == 2 and "Synthetic speech" in text


def test_embeddings_are_explored():
    names, text = execute("explore-embeddings")
    assert [len(axes.collections) for axes in names["panels"]] == [4, 4, 4]
    assert (names["errors"]["words, across speakers"] < 50).all() and "Synthetic speech" in text
    assert names["neighbours"].shape == (8, 3)


def test_simulated_answers_are_labelled_and_are_nearest_their_model():
    names, text = execute("own-listeners")
    # Two sessions cannot tell every strategy apart.
    gaps = names["gaps"]["training trials", "rms"]
    assert gaps[names["SIMULATED_FROM"]] == gaps.min() < 2 and gaps.max() > 5
    assert "simulated from" in text and "Listeners" not in text and "synthetic" in text
    assert not list(names["outcome"].report.parent.glob("fit-*.csv"))

    # Given as a user's file, they reach the report, whose tables are the notebook's.
    own, text = execute("own-listeners", ANSWERS=names["answers"])
    assert "simulated" not in text
    for name in ("curves", "correlations", "confusions", "best"):
        reported = pd.read_csv(own["outcome"].report.with_name(f"fit-{name}.csv"))
        assert sorted(reported["estimate"]) == pytest.approx(sorted(own["fit"][name]["estimate"]))


def test_a_new_language_pair_runs_on_a_stand_in_or_on_corpora():
    names, text = execute("own-languages")
    assert "Synthetic stand-in" in text and "Target: i-ɪ" in text
    assert set(names["outcome"].results["ratio"].dropna()) == {"100:0", "0:100"}

    speakers = {"es": ["a", "b", "c"], "en": ["d", "e", "f", "g", "h"]}
    train = {
        language: write_corpus(Path(language), own, seed=len(own))
        for language, own in speakers.items()
    }
    names, text = execute("own-languages", TRAIN=train, TARGET=[["ɹ", "l"]], CONTROL=[["p", "t"]])
    assert "Synthetic" not in text and set(names["outcome"].tables["corpora"]["corpus"]) == {*train}
