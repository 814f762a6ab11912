"""A listener from another package, found as an installed one is."""

import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import secondear
from secondear.experiment import schema
from secondear.experiment.machine import Machine
from secondear.experiment.workers import Pool
from tests.experiment.tones import write_corpus

ROOT = Path(__file__).parents[1]
FILES = [ROOT / "examples/lda/lda_listener.py", ROOT / "examples/lda/pyproject.toml"]
EXPERIMENT = """
languages: [en]
test_language: en
train: {en: corpus}
exposure: {kind: mixture, ratio: "100", tokens: 190}
pairs: {count: 600}
listener: {kind: lda}
baselines: {plain: {kind: downsample}}
tasks:
  words: {kind: same_different, source: test}
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The example's module, beside the metadata that pip would write."""
    project = tomllib.loads(FILES[1].read_text())["project"]
    metadata = tmp_path / "site/lda_listener-0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0\n")
    [(group, points)] = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{kind} = {target}" for kind, target in points.items())]
    (metadata / "entry_points.txt").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(metadata.parent)
    monkeypatch.chdir(tmp_path)
    for name in ("SECONDEAR_HOME", "MLFLOW_TRACKING_URI"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(Machine, "pool", lambda _: Pool())
    monkeypatch.setattr("secondear.analysis.drawing.Picture.save", lambda *_: b"<svg/>")
    yield Path(shutil.copy(FILES[0], metadata.parent))
    forget()


def forget():
    """As a new command would."""
    sys.modules.pop("lda_listener", None)
    schema._class_of.cache_clear()


def test_the_manual_shows_the_example_in_full_and_it_is_short():
    manual, texts = (ROOT / "docs/listeners.md").read_text(), [file.read_text() for file in FILES]
    assert all(f"\n{text}```" in manual for text in texts)
    assert len("".join(texts).splitlines()) < 40


def test_it_learns_in_an_experiment_and_again_once_its_code_is_edited(installed, tmp_path):
    write_corpus(tmp_path / "corpus", [f"s{n}" for n in range(8)])
    (tmp_path / "mine.yaml").write_text(EXPERIMENT)

    def run():
        outcome = secondear.run("mine.yaml")
        scores = outcome.results.query("task == 'words'").set_index("listener")["value"]
        width = secondear.embed("mine seed 1", "corpus").filter(regex=r"^d\d").shape[1]
        return scores, width, len(list(tmp_path.glob(".secondear/train/*/model/0.npz")))

    scores, *made = run()
    assert scores["lda"] > scores["plain"] and made == [30, 1]
    installed.write_text(installed.read_text().replace("-30:", "-2:"))
    forget()
    assert run()[1:] == (2, 2)
