"""What managing runs costs, and what a second worker gains. Run it on an idle machine.

    python benchmarks/scaling.py [RUNS [TRIALS_A_WORKER]]

The first figure is the whole of `secondear run`, from an empty store and an empty MLflow database
to the report, divided by the number of runs. Their listener learns nothing, but each is still
scored, so the figure is an upper bound on scheduling and tracking.

The second is a search over the learning rate of a small CAE-RNN, unpruned so that every trial is
the same work. Each worker gets the same number of trials. The pace is given for the whole command,
and between the start of the first trial and the end of the last. The latter is the stricter: in the
former, two workers spread the command's own start-up over twice as many trials.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import optuna
import pandas as pd
from optuna.storages.journal import JournalFileBackend

LEVELS = 10
SPEECH = {
    "languages": ["en"],
    "test_language": "en",
    "synthesis": {
        "train": {"speakers": 2, "words": 40, "tokens_per_word": 6},
        "dev": {"speakers": 2, "words": 20, "tokens_per_word": 4},
    },
    "exposure": {"kind": "mixture", "ratio": "100", "tokens": 150},
    "pairs": {"count": 200},
    "tasks": {"development": {"kind": "same_different", "tokens": 40}},
    "machine": {"device": "cpu"},
}
CAE = {"kind": "cae", "layers": 1, "hidden": 96, "embedding": 32, "batch": 32, "pair_epochs": 24}


def secondear(home: Path, command: str, settings: dict, *options: str) -> float:
    """Seconds by the clock."""
    (home / f"{command}.yaml").write_text(json.dumps(settings))
    environment = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"}
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "secondear", command, f"{command}.yaml", "--out=out", *options],
        cwd=home,
        env=environment | {"SECONDEAR_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    if done.returncode or "warning: MLflow" in done.stderr:
        sys.exit(done.stderr)
    return time.perf_counter() - began


def overhead(home: Path, runs: int) -> None:
    grid = {"frames": list(range(2, 2 + LEVELS))}
    settings = SPEECH | {"listener": {"kind": "downsample"}, "grid": grid, "seeds": runs // LEVELS}
    for state in ("new", "cached"):
        seconds = secondear(home, "run", settings)
        runs = pd.read_csv(home / "out/results.csv")["model"].nunique()
        print(f"{runs:,} {state} runs: {seconds:.1f} s, {seconds / runs:.3f} s each", flush=True)


def pace(home: Path, workers: int, trials: int, cae: dict = CAE) -> tuple[float, float]:
    """Trials an hour, in the whole command and while trials were at work."""
    (home / "cae.yaml").write_text(json.dumps(SPEECH | {"listener": cae}))
    settings = {
        "experiment": "cae.yaml",
        "objective": "average_precision",
        "space": {"listener.learning_rate": {"low": 1e-4, "high": 3e-3, "log": True}},
        "pruning": {"checks": 0},
        # Other draws, so that no model is found in the store.
        "seed": workers,
        "trials": trials,
    }
    seconds = secondear(home, "search", settings, f"--set=machine.workers={workers}")
    journal = max(home.glob(".secondear/search/*/journal.log"), key=os.path.getmtime)
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(journal)))
    done = optuna.load_study(study_name="search", storage=storage).trials
    working = max(t.datetime_complete for t in done) - min(t.datetime_start for t in done)
    return 3600 * trials / seconds, 3600 * trials / working.total_seconds()


def main(runs: int = 1000, trials: int = 6) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        overhead(home, runs)
        pace(home, 1, 1, CAE | {"pair_epochs": 1})  # Compiles the kernels.
        one, two = (pace(home, workers, workers * trials) for workers in (1, 2))
    for name, first, second in zip(("whole command", "trials at work"), one, two, strict=True):
        print(
            f"{name}: {first:.0f} trials an hour with one worker, {second:.0f} with two, "
            f"{second / first:.2f}x"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
