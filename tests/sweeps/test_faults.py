"""A full disk, damaged files, and an MLflow that is down or whose writer is killed."""

import resource
import shutil
import socket

import pandas as pd
import pytest

from secondear.analysis.display import Summary
from secondear.core.errors import UserError
from secondear.experiment import config, tracking
from secondear.experiment.board import posted_boards
from secondear.experiment.curves import Point
from secondear.experiment.publish import Child, Publisher
from secondear.experiment.run import run
from secondear.experiment.tracking import Heading
from tests.sweeps.commands import published
from tests.sweeps.toy import diary

pytestmark = pytest.mark.usefixtures("inline")


@pytest.fixture
def scores(files, monkeypatch):
    """Gives a function that runs the experiment, with no report."""
    empty = Summary(pd.DataFrame(), "")
    monkeypatch.setattr("secondear.experiment.run.write_report", lambda *_: empty)

    def scores(home, changes=None):
        outcome = run(config.load(files / "toy.yaml", overrides=changes), home / "out")
        return outcome.results["value"].tolist(), outcome.failed

    return scores


def test_any_damaged_file_of_the_store_is_made_again(scores, home):
    right = scores(home)
    for kind in sorted(home.glob(".secondear/*/")):
        for path in kind.glob("*/**/*.*"):
            if path.name != "step.json":
                path.write_bytes(path.read_bytes()[::-1])
    assert scores(home) == right
    assert len(diary(home, "step")) == 2 * 8


def test_a_full_disk_gives_a_message_and_later_the_right_result(scores, move_home):
    right = scores(move_home("roomy"))
    home = move_home("full")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in (1_000, 100_000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            with pytest.raises((UserError, OSError), match="File too large"):
                scores(home)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert scores(home) == right


def test_a_failed_run_is_shown_with_its_cause(scores, home):
    values, failed = scores(home, {"grid.fate": ["fails", "lives"]})
    assert len(values) == 1 and failed == {"fails · seed 1": "It was fated to fail."}
    [board] = posted_boards()
    assert [(entry.state, entry.cause[:6]) for entry in board.entries] == [
        ("failed", "It was"),
        ("done", ""),
    ]
    [parent], children = published("toy")
    assert parent.info.status == "FAILED"
    assert {child.info.status for child in children} == {"FAILED", "FINISHED"}


def test_work_ends_while_the_server_is_down_and_is_published_later(
    scores, home, monkeypatch, capsys
):
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))  # Ours, and never listening.
        patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("no_proxy", "127.0.0.1")
        first = scores(home)
    assert "run the same command again later" in capsys.readouterr().err
    assert scores(home) == first and len(diary(home, "step")) == 8
    _, [child] = published("toy")
    assert [child.data.metrics["development/average_precision"]] == first[0]


class Killed(BaseException):
    pass


def test_a_kill_after_any_write_to_mlflow_loses_and_repeats_nothing(home, monkeypatch):
    from mlflow import MlflowClient

    lives = [0]

    def mortal(write):
        def written(*arguments, **options):
            answer = write(*arguments, **options)
            lives[0] -= 1
            if lives[0] == 0:
                raise Killed
            return answer

        return written

    for name in ("create_run", "log_batch", "log_inputs", "log_artifacts", "set_terminated"):
        monkeypatch.setattr(MlflowClient, name, mortal(getattr(MlflowClient, name)))
    heading = Heading("run", {"a": 1, "b": {"c": "ɹ"}}, {}, [("corpus", "digest", "train")])
    points = [Point(step, {"loss": 1 / step}, 1, 1e9 + step) for step in (1, 2)]
    child = Child(
        "child", "FINISHED", lambda: heading, lambda: points, lay_out=lambda to: (to / "f").touch()
    )
    for writes in range(1, 12):
        name, lives[0] = f"after-{writes}", writes
        with pytest.raises(Killed):
            Publisher(name, "key", heading, lambda: [child]).close([], home, "FINISHED")
        Publisher(name, "key", heading, lambda: [child]).close([], home, "FINISHED")
        [parent], [run] = published(name)
        for each in (parent, run):
            assert (each.info.status, each.data.params) == ("FINISHED", {"a": "1", "b.c": "ɹ"})
            assert len(each.inputs.dataset_inputs) == 1
        client = MlflowClient(tracking.tracking_uri())
        assert len(client.get_metric_history(run.info.run_id, "loss")) == 2
        assert [artifact.path for artifact in client.list_artifacts(run.info.run_id)] == ["f"]


def test_a_database_whose_making_was_cut_short_is_never_used(files, home, monkeypatch):
    def killed(uri):
        (home / uri.removeprefix("sqlite:///")).write_text("half of the tables")
        raise Killed

    (home / "mlruns/mlflow.db").unlink()
    monkeypatch.setattr(tracking, "_client", killed)
    with pytest.raises(Killed):
        tracking.Tracker("toy")
    assert not (home / "mlruns/mlflow.db").exists()
    whole = files / "mlruns/mlflow.db"
    monkeypatch.setattr(
        tracking, "_client", lambda uri: shutil.copy(whole, uri[len("sqlite:///") :])
    )
    tracking._create_database()
    assert [path.name for path in home.glob("mlruns/*d*")] == ["mlflow.db"]
