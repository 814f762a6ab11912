import json
import os
import shutil
import threading
import time

import numpy as np
import pandas as pd
import pytest

from secondear.core.errors import UserError
from secondear.core.keys import generator, key_of
from secondear.core.store import Step


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SECONDEAR_HOME", str(tmp_path / "home"))


def counting(calls, identity="a"):
    def make(folder):
        calls.append(1)
        time.sleep(0.05)
        (folder / "data").write_text("right")

    return Step.of("kind", identity, make)


def test_a_step_is_done_once_however_many_ask():
    calls = []
    threads = [threading.Thread(target=counting(calls).result) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(calls) == 1
    counting(calls, "b").result()
    assert len(calls) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "data").write_text("wrong"),
        lambda folder: (folder / "data").write_text(""),
        lambda folder: (folder / "data").unlink(),
        lambda folder: (folder / "step.json").write_text('{"form'),
    ],
)
def test_a_damaged_step_is_done_again(damage):
    step = counting([])
    folder = step.result()
    time.sleep(0.02)
    damage(folder)
    assert (step.result() / "data").read_text() == "right"


def test_a_copied_store_is_still_done(tmp_path, monkeypatch):
    calls = []
    os.utime(counting(calls).result() / "data", (1, 1))
    shutil.copytree(tmp_path / "home", tmp_path / "elsewhere")
    monkeypatch.setenv("SECONDEAR_HOME", str(tmp_path / "elsewhere"))
    assert counting(calls).result().is_relative_to(tmp_path / "elsewhere")
    assert len(calls) == 1


def test_a_later_format_is_refused_and_left_alone():
    step = counting([])
    (step.result() / "step.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="later secondear"):
        step.result()
    assert (step.folder / "data").exists()


@pytest.mark.parametrize("resumable", [True, False])
def test_only_a_resumable_step_finds_what_a_failure_left(resumable):
    def fail(folder):
        (folder / "half").touch()
        assert step.state == "running"
        raise UserError("no room")

    step = Step.of("kind", 1, fail, resumable)
    assert step.state == "waiting"
    with pytest.raises(UserError):
        step.result()
    assert (step.state, step.failure) == ("failed", "no room")
    folder = Step.of("kind", 1, lambda _: None, resumable).result()
    assert (folder / "half").exists() == resumable
    assert (step.state, step.failure) == ("done", None)


def test_keys_follow_content_alone():
    table = pd.DataFrame({"a": ["x", "y"], "b": [1.0, 2.0]})
    assert key_of(table, {"p": 1, "q": 2}) == key_of(table.set_axis([7, 8]), {"q": 2, "p": 1})
    others = [
        table,
        table.iloc[::-1],
        table.assign(b=[1.0, 2.5]),
        table.set_axis(["a", "c"], axis=1),
    ]
    assert len({key_of(other) for other in others}) == 4
    assert key_of(np.arange(3)) != key_of(np.arange(4))
    assert generator("a", 1).random() == generator("a", 1).random() != generator("a", 2).random()
