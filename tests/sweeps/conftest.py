import shutil

import pytest

from secondear.experiment import tracking
from secondear.experiment.machine import Machine
from secondear.experiment.workers import Pool
from tests.sweeps import toy


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    toy.lay_out(folder)
    # Making MLflow's tables takes seconds, so each test gets a copy.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECONDEAR_HOME", str(folder))
        with tracking.turn():
            tracking._create_database()
    return folder


@pytest.fixture
def move_home(files, tmp_path, monkeypatch):
    """Gives a function that starts afresh in another SECONDEAR_HOME."""
    monkeypatch.syspath_prepend(files)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)

    def move(name):
        shutil.copytree(files / "mlruns", tmp_path / name / "mlruns")
        monkeypatch.setenv("SECONDEAR_HOME", str(tmp_path / name))
        return tmp_path / name

    return move


@pytest.fixture
def home(move_home):
    return move_home("home")


@pytest.fixture
def inline(monkeypatch):
    """Jobs are done in the test's own process, and no figure is drawn."""
    monkeypatch.setattr(Machine, "pool", lambda _: Pool())
    monkeypatch.setattr("secondear.analysis.drawing.Picture.save", lambda *_: b"<svg/>")
