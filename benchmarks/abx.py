"""ABX scoring against fastabx, which needs an environment of its own with Python 3.12.

    python benchmarks/abx.py FASTABX_PYTHON [SPEECH_FOLDER]

Each side runs in a child process on the same two cores. What is timed starts from features in
memory, and covers building the cells, scoring them and averaging in ZeroSpeech's order.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

CORES = 2
AGREEMENT = 0.01  # Points of error.
CONTEXT = ["prev-phone", "next-phone"]
Row = dict[str, Any]


def abx_vectors(peer_python: Path | str, repeats: int = 3) -> list[Row]:
    """60,000 embeddings of 130 dimensions: 30 categories from each of 160 speakers."""
    rng = np.random.default_rng(0)
    category, speaker = rng.integers(30, size=60_000), rng.integers(160, size=60_000)
    vectors = 0.3 * rng.normal(size=(30, 130))[category] + rng.normal(size=(60_000, 130))
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "vectors.npy"), vectors.astype(np.float32))
        np.savez(Path(folder, "labels.npz"), **{"#phone": category, "speaker": speaker})
        job = {"folder": folder, "by": ["speaker"], "across": [], "repeats": repeats}
        return [_compare("abx_vectors", "within speakers", job, peer_python)]


def abx_dtw(speech_folder: Path | str, peer_python: Path | str, repeats: int = 3) -> list[Row]:
    """The MFCCs of a corpus's phones: in many small cells, two ways, and in a few large ones."""
    with tempfile.TemporaryDirectory() as folder:
        items = write_mfccs(Path(speech_folder), Path(folder))
        designs = {
            "within speakers": (items, [*CONTEXT, "speaker"], []),
            "across speakers": (items, CONTEXT, ["speaker"]),
            "any context": (items.groupby("speaker").head(120), ["speaker"], []),
        }
        rows = []
        for design, (own, by, across) in designs.items():
            own.to_csv(Path(folder, "phones.item"), sep=" ", index=False, float_format="%.4f")
            job = {"folder": folder, "by": by, "across": across, "repeats": repeats}
            rows.append(_compare("abx_dtw", design, job, peer_python))
        return rows


def write_mfccs(corpus: Path, folder: Path) -> Any:
    """Save each recording's standardised MFCCs, and return its phones as ZeroSpeech items."""
    from secondear.corpus.read import read_corpus
    from secondear.features.front_ends import KaldiMfcc

    phones = read_corpus(corpus).query("tier == 'phone' and end - start >= 0.02")
    number, recordings = phones["audio"].factorize()
    seconds = np.zeros(len(recordings))
    for n, audio in enumerate(recordings):
        frames = KaldiMfcc().of_file(audio)
        np.save(folder / f"r{n}.npy", (frames - frames.mean(0)) / frames.std(0))
        seconds[n] = len(frames) / 100
    items = phones.assign(file=[f"r{n}" for n in number], next=phones["next"].replace("#", "sil"))
    items["previous"] = items["previous"].replace("#", "sil")
    names = {"file": "#file", "start": "onset", "end": "offset", "label": "#phone"}
    names |= {"previous": CONTEXT[0], "next": CONTEXT[1], "speaker": "speaker"}
    # fastabx refuses an item that ends after the last frame.
    return items.loc[items["end"] <= seconds[number], list(names)].rename(columns=names)


def _compare(name: str, design: str, job: Row, peer_python: Path | str) -> Row:
    ours, theirs = _child(sys.executable, "ours", job), _child(peer_python, "fastabx", job)
    print(f"{name}, {design}\n  ours    {ours}\n  fastabx {theirs}", file=sys.stderr)
    if abs(ours["error"] - theirs["error"]) > AGREEMENT or ours["counts"] != theirs["counts"]:
        raise AssertionError(f"{name}, {design}: the answers differ.")
    times = {"ours": ours["seconds"], "theirs": theirs["seconds"], "unit": "s"}
    ratio = theirs["seconds"] / ours["seconds"]
    return {"name": name, "peer": f"fastabx, {design}", **times, "ratio": ratio}


def _child(python: Path | str, side: str, job: Row) -> Row:
    threads = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")
    env = os.environ | dict.fromkeys(threads, str(CORES)) | {"CUDA_VISIBLE_DEVICES": ""}
    command = [str(python), "-P", __file__, "--child", side, json.dumps(job)]
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def _timed(work: Callable[[], Row], repeats: int) -> Row:
    """The fastest of `repeats` runs, after one to warm up."""
    runs = []
    for _ in range(repeats + 1):
        start, cpu = time.perf_counter(), time.process_time()
        answer = work()
        answer |= {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}
        runs.append(answer)
    return min(runs[1:], key=lambda run: run["seconds"])


def _ours(folder: Path, by: list[str], across: list[str], repeats: int) -> Row:
    import pandas as pd

    from secondear.core.sequences import Sequences
    from secondear.corpus.items import read_items
    from secondear.tasks.feature_files import read_features
    from secondear.tasks.own_features import score_abx

    if (folder / "vectors.npy").exists():
        items = pd.DataFrame(dict(np.load(folder / "labels.npz")))
        features = np.load(folder / "vectors.npy")
    else:
        items = read_items(folder / "phones.item")
        features = Sequences.gather(*read_features(items, folder, 100, 0.005)[:3])

    def work() -> Row:
        found = score_abx(items, features, "#phone", by, across, order="contexts-first")
        return {"error": found.error, "counts": [len(found.cells), found.triplets]}

    return _timed(work, repeats)


def _fastabx(folder: Path, by: list[str], across: list[str], repeats: int) -> Row:
    import torch
    from fastabx import Dataset, Score, Task

    if (folder / "vectors.npy").exists():
        labels = dict(np.load(folder / "labels.npz"))
        data = Dataset.from_numpy(np.load(folder / "vectors.npy"), labels)
    else:
        data = Dataset.from_item(
            folder / "phones.item",
            folder,
            100,
            feature_maker=lambda path: torch.from_numpy(np.load(path)),
            extension=".npy",
            progress=False,
        )
    levels = [tuple(CONTEXT), "speaker"] if CONTEXT[0] in by else ["speaker"]

    def work() -> Row:
        score = Score(Task(data, on="#phone", by=by, across=across), "angular", progress=False)
        counts = [len(score.cells), score.cells["size"].sum()]
        return {"error": 100 * score.collapse(levels=levels), "counts": counts}

    # It prepares cells in a second thread, so one torch thread is sometimes its better setting.
    runs = []
    for threads in (CORES, 1):
        torch.set_num_threads(threads)
        runs.append(_timed(work, repeats))
    return min(runs, key=lambda run: run["seconds"])


def main(arguments: list[str]) -> None:
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] == "--child":
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
        job = json.loads(arguments[2])
        side = _ours if arguments[1] == "ours" else _fastabx
        print(json.dumps(side(Path(job.pop("folder")), **job)))
        return
    peer, *speech = arguments
    rows = abx_vectors(peer) + (abx_dtw(speech[0], peer) if speech else [])
    print(json.dumps(rows, indent=2))


if __name__ == "__main__":
    main(sys.argv[1:])
