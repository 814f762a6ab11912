"""How scores, folders, views and descriptions are named for MLflow."""

import json
from types import SimpleNamespace

import pandas as pd

from secondear.analysis.display import Summary
from secondear.experiment import showing, views


def test_a_stage_is_a_step_and_other_factors_join_the_name(monkeypatch):
    rows = [
        ("one", 0, "quiet", 10.0),
        ("two", 0, "quiet", 20.0),
        ("one", 1, "quiet", 5.0),
        ("one", 1, "-5/50%", 40.0),
        ("one", None, None, 7.0),
    ]
    table = pd.DataFrame(rows, columns=["test_sample", "stage", "snr", "value"])
    table = table.assign(task="target", metric="abx_error", n=1, listener="cae")
    monkeypatch.setattr(showing, "scores", lambda run: table)
    points = showing._score_points(SimpleNamespace(labels={"listener": "cae"}), 0)
    assert [(point.step, point.metrics) for point in points] == [
        (0, {"target/abx_error/snr quiet": 15}),
        (1, {"target/abx_error/snr quiet": 5}),
        (1, {"target/abx_error/snr -5_u002F50_u0025": 40}),
        (0, {"target/abx_error": 7}),
    ]


def test_each_level_of_noise_has_its_own_folder(tmp_path):
    def scoring(snr):
        (tmp_path / snr / "last").mkdir(parents=True)
        (tmp_path / snr / "last/vectors.npy").write_text(snr)
        step, sittings = SimpleNamespace(folder=tmp_path / snr), [SimpleNamespace(name="last")]
        about = {"task": "target", "sample": "en", "labels": {"snr": snr}}
        return SimpleNamespace(**about, sittings=sittings, percepts=step, responses=step)

    empty = SimpleNamespace(folder=tmp_path / "empty")
    scorings = [scoring("quiet"), scoring("10")]
    run = SimpleNamespace(learner=SimpleNamespace(train=empty), card=empty, scorings=scorings)
    showing._lay_out(run, lambda sitting: b"", tmp_path / "out")
    for snr in ("quiet", "10"):
        assert (tmp_path / f"out/tasks/target/en/snr {snr}/vectors.npy").read_text() == snr


def saved(conditions):
    view = views.View(["ratio"], {"target/abx_error": False}, True, conditions)
    return views.saved_view(view, "name", "key", 0)


def test_conditions_differ_in_colour_and_their_names_stay_text():
    both = [saved(["a", "b"]), saved(["c", "</script>", "a"])]
    colours = views._colours(both)
    assert len({colours[f"tag.condition.{name}"] for name in ("c", "</script>", "a")}) == 3
    assert views.first_visit("#/", both).count("</script>") == 1


def test_what_is_too_long_for_mlflow_is_left_out_whole():
    assert "groupBy" in json.loads(json.loads(saved(["a"]))["state"])
    assert "groupBy" not in json.loads(json.loads(saved(["a" * 20_000]))["state"])
    wide = Summary(pd.DataFrame([["1.0 ± 0.1"] * 1000]), "")
    note = views.parent_note("1", "id", ["Title"], ["report.html", "figures/a.svg"], wide, "")
    assert "<pre>" not in note and "report.html" in note and "<img" in note


def test_the_main_table_keeps_its_own_caption():
    summary = Summary(pd.DataFrame({"gap": ["1 [0, 2]"]}), "With <95%> intervals.")
    note = views.parent_note("1", "id", ["Title"], [], summary, "")
    assert "</pre><p>With &lt;95%&gt; intervals.</p>" in note and "SE" not in note
