import json
import sys

import numpy as np
import pandas as pd
import pytest

from secondear.cli.main import main
from secondear.tasks.feature_files import pooled, read_features


@pytest.fixture
def abx(tmp_path, monkeypatch, capsys):
    """Run the command on item lines and feature files: its JSON, or its message if it fails."""

    def run(lines, files, *options, header="#file onset offset #phone", name="test.item"):
        (tmp_path / name).write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")
        for file, values in files.items():
            (tmp_path / file).parent.mkdir(exist_ok=True)
            np.save(tmp_path / f"{file}.npy", values)
        given = [tmp_path / name, tmp_path, "--on", "#phone", "--json", *options]
        monkeypatch.setattr(sys, "argv", ["secondear", "abx", *map(str, given)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert bool(out) != bool(stop.value.code)
        return json.loads(out) if out else err

    return run


def single_frames(**categories):
    """Each value as one frame of the file `f`, and an item for it."""
    tokens = [(name, value) for name, values in categories.items() for value in values]
    lines = [f"f {n / 100} {(n + 1) / 100} {name}" for n, (name, _) in enumerate(tokens)]
    return lines, {"f": np.array([value for _, value in tokens], float).reshape(len(tokens), -1)}


EUCLIDEAN = "--distance", "euclidean"


def test_abx_no_triplets(abx):
    assert "No triplets" in abx(*single_frames(a=[0], b=[1]), *EUCLIDEAN)


def test_abx_tie(abx):
    found = abx(*single_frames(a=[0, 2], b=[4]), *EUCLIDEAN)
    assert found == {"error": 25, "cells": 1, "triplets": 2}


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
@pytest.mark.parametrize("pooling", ["dtw", "mean"])
def test_abx_nan(abx, value, pooling):
    message = abx(*single_frames(a=[0, 2], b=[value]), *EUCLIDEAN, "--pooling", pooling)
    assert "NaN" in message
    assert "f (line 4)" in message


def test_nan_outside_every_item_is_harmless(abx):
    lines, files = single_frames(a=[0, 2], unused=[np.nan], b=[4])
    assert abx([*lines[:2], lines[3]], files, *EUCLIDEAN)["error"] == 25


def test_abx_both_directions(abx, tmp_path):
    found = abx(*single_frames(a=[0, 2], b=[3, 7]), *EUCLIDEAN, "--cells", tmp_path / "cells.csv")
    assert found == {"error": 37.5, "cells": 2, "triplets": 8}
    cells = pd.read_csv(tmp_path / "cells.csv")
    assert cells.to_numpy().tolist() == [["a", "b", 25, 4], ["b", "a", 50, 4]]


def test_abx_frame_edges(abx, tmp_path):
    # B equals the A's except in frames 3 and 14, so losing both would give a tie.
    for edge in (3, 14):
        b = np.zeros((20, 1))
        b[edge] = 1
        lines = ["a 0 0.05 a", "a 0.05 0.1 a", "b 0.035 0.145 b"]
        assert abx(lines, {"a": np.zeros((20, 1)), "b": b}, *EUCLIDEAN)["error"] == 0
    np.save(tmp_path / "f.npy", np.arange(20)[:, None])
    items = pd.DataFrame({"file": ["f"], "onset": [0.035], "offset": [0.145]})
    assert read_features(items, tmp_path, 100, 0.005).data.ravel().tolist() == [*range(3, 15)]


def test_abx_empty_item(abx):
    lines, files = single_frames(a=[0, 2], b=[4])
    assert "no frames: f (line 5)" in abx([*lines, "f 0.016 0.024 b"], files, *EUCLIDEAN)


def test_abx_id_collision(abx):
    _, files = single_frames(all=[0, 1, 3, 10, 11, 13])
    labels = [f"{phone} {ids}" for ids in ("1 11", "11 1") for phone in "aab"]
    lines = [f"f 0.0{n} 0.0{n + 1} {label}" for n, label in enumerate(labels)]
    header = "#file onset offset #phone speaker context"
    found = abx(lines, files, *EUCLIDEAN, "--by", "speaker", "--by", "context", header=header)
    assert found == {"error": 0, "cells": 2, "triplets": 4}


def test_abx_distance_option(abx):
    given = single_frames(a=[(1, 0), (5, 0)], b=[(1, 1)])
    assert abx(*given, *EUCLIDEAN)["error"] == 50
    assert abx(*given)["error"] == abx(*given, "--distance", "cosine")["error"] == 0
    assert "'euclidean'" in abx(*given, "--distance", "euclid")


@pytest.mark.parametrize("shape", [(2,), (1, 2)])
def test_one_embedding_per_file(abx, shape):
    files = {"p": (1, 0), "sub/q.1": (5, 0), "r": (1, 1)}
    files = {name: np.reshape(vector, shape) for name, vector in files.items()}
    assert abx(["p 0 0.7 a", "q.1 0 0.6 a", "r 0.2 0.5 b"], files, *EUCLIDEAN)["error"] == 50
    lines = ["p,NA", "sub/q.1.npy,NA", "r,null"]
    assert abx(lines, files, header="file,phone", name="items.csv")["error"] == 0


def test_a_flat_file_that_is_cut_holds_units(abx):
    lines, _ = single_frames(a=[0, 0], b=[0])
    assert abx(lines, {"f": np.array([7, 7, 8])}, "--distance", "identical")["error"] == 0


def test_frequency(abx):
    lines, files = ["f 0 0.5 a", "f 0.5 1 a", "f 1 1.5 b"], {"f": np.array([[0], [2], [4]])}
    assert abx(lines, files, *EUCLIDEAN, "--frequency", 2)["error"] == 25
    assert "frequency is 100" in abx(lines, files, *EUCLIDEAN)
    assert "frequency" in abx(lines, files, "--frequency", 0)


def test_pooling_forgets_order(abx):
    lines = ["f 0 0.02 a", "f 0.02 0.04 a", "f 0.04 0.06 b"]
    files = {"f": np.array([[0], [1], [0], [1], [1], [0]])}
    assert abx(lines, files, *EUCLIDEAN)["error"] == 0
    assert abx(lines, files, *EUCLIDEAN, "--pooling", "mean")["error"] == 50
    middle = pooled(np.array([[0.0], [1], [0]]), np.array([0]), np.array([3]), "hamming")
    assert middle[0, 0] == pytest.approx(1 / 1.16)


def test_bootstrap(abx):
    lines = [f"f {n / 100} {(n + 1) / 100} {'ab'[n % 2]} {n // 6}" for n in range(36)]
    files = {"f": np.random.default_rng(0).normal(size=(36, 3))}
    header = "#file onset offset #phone speaker"
    found = abx(lines, files, "--across", "speaker", "--bootstrap", 200, header=header)
    assert found["interval"][0] < found["error"] < found["interval"][1]


def test_faulty_files_get_one_message(abx, tmp_path):
    lines, files = single_frames(a=[0, 2], b=[4])
    lines = [*lines, "g 0 0.01 b"]
    assert "g.npy" in abx(lines, files)
    assert "dimensions differ" in abx(lines, {"g": np.ones((3, 2))})
    assert "g.npy is not an array of numbers" in abx(lines, {"g": np.array([{}, {}])})
    assert "shape (1, 2, 3)" in abx(lines, {"g": np.ones((1, 2, 3))})
    for content in (b"", b"text", (tmp_path / "f.npy").read_bytes()[:-4]):
        (tmp_path / "g.npy").write_bytes(content)
        assert "g.npy is not an array" in abx(lines, {})
    assert "could be" in abx(["h 0 0.01 a"], {"one/h": np.ones(1), "two/h": np.ones(1)})
    assert "no column 'talker'" in abx(lines, {}, "--by", "talker")
    assert "given twice" in abx(lines, {}, "--by", "phone")
