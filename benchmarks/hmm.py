"""One iteration of EM, against hmmlearn, pomegranate and Kaldi.

    python benchmarks/hmm.py [POMEGRANATE_PYTHON [KALDI_BIN [TOKENS]]]

The model has 3 states of 10 Gaussians in 39 dimensions, and the tokens have 30 to 78 frames. Each
side runs in a child process on the same two cores, and must arrive at the same new means.

Kaldi trains by Viterbi, which is less work than Baum-Welch and gives nearly the same means. Its
time is that of two jobs side by side, and includes starting them and reading their features.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

CORES = 2
STATES, COMPONENTS, DIMENSIONS = SHAPE = 3, 10, 39
# The peers' last state has no exit, so ours has almost none.
STAY = np.array([0.94, 0.94, 1 - 1e-7])
TRANSITIONS = np.diag(STAY.round(6)) + np.diag(1 - STAY[:-1], 1)
Row = dict[str, Any]
Step = Callable[[], Any]  # One iteration from the starting model. It returns the new means.


def hmm_em(
    peer_python: Path | str | None = None,
    kaldi_bin: Path | str | None = None,
    tokens: int = 5000,
    repeats: int = 3,
) -> list[Row]:
    """A row for hmmlearn, and one for each of the other peers whose location is given."""
    job = {"tokens": tokens, "repeats": repeats, "kaldi": str(kaldi_bin)}
    peers = [("hmmlearn", sys.executable, 1e-3)]
    peers += [("pomegranate", peer_python, 1e-3)] if peer_python else []
    peers += [("Kaldi", sys.executable, 0.02)] if kaldi_bin else []
    ours, rows = _child(sys.executable, "ours", job), []
    for peer, python, agreement in peers:
        theirs = _child(python, peer, job)
        gap = np.abs(np.subtract(ours["means"], theirs["means"])).max()
        print(f"hmm_em: the means differ from {peer}'s by {gap:.1e} at most", file=sys.stderr)
        if not gap < agreement:
            raise AssertionError(f"hmm_em: the answers of {peer} differ.")
        rates = {"ours": ours["rate"], "theirs": theirs["rate"], "unit": "frames/s"}
        ratio = ours["rate"] / theirs["rate"]
        rows.append({"name": "hmm_em", "peer": peer, **rates, "ratio": ratio})
    return rows


def _child(python: Path | str, side: str, job: Row) -> Row:
    env = os.environ | {"OMP_NUM_THREADS": str(CORES), "CUDA_VISIBLE_DEVICES": ""}
    command = [str(python), "-P", __file__, "--child", side, json.dumps(job)]
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def _measure(side: str, tokens: int, repeats: int, kaldi: str) -> Row:
    """The fastest run of a side's fastest variant, after one run of each to warm up."""
    random = np.random.default_rng(0)
    true = 0.5 * (random.normal(size=(STATES, 1, DIMENSIONS)) + random.normal(size=SHAPE))
    spoken = []
    for durations in random.integers(10, 27, (tokens, STATES)):
        states = np.repeat(np.arange(STATES), durations)
        centres = true[states, random.integers(COMPONENTS, size=len(states))]
        spoken.append(random.normal(centres).astype(np.float32))
    # Every side starts from these means, equal weights and unit variances.
    means = random.normal(true, 0.2)
    with tempfile.TemporaryDirectory() as folder:
        sides = {"ours": _ours, "hmmlearn": _hmmlearn, "pomegranate": _pomegranate}
        if side == "Kaldi":
            variants = _kaldi(spoken, means, Path(kaldi).resolve(), Path(folder))
        else:
            variants = sides[side](spoken, means)
        seconds = []
        for step in variants:
            found = np.asarray(step())
            for _ in range(repeats):
                start = time.perf_counter()
                step()
                seconds.append(time.perf_counter() - start)
    return {"rate": sum(map(len, spoken)) / min(seconds), "means": found.tolist()}


def _ours(spoken: list[np.ndarray], means: np.ndarray) -> Iterable[Step]:
    import torch

    from secondear.core.sequences import Sequences
    from secondear.models.hmm.batches import accumulate
    from secondear.models.hmm.states import Chains, States
    from secondear.models.hmm.updates import maximum_likelihood

    frames, chain = Sequences.of(spoken), np.tile(np.arange(STATES), (len(spoken), 1))
    chains = Chains(torch.from_numpy(frames.data), frames.offsets, chain)
    weights, floor = np.full(SHAPE[:2], 1 / COMPONENTS), np.full(DIMENSIONS, 0.01)

    def step() -> Any:
        states = States(*map(torch.from_numpy, (weights, means, np.ones(SHAPE), STAY, floor)))
        return maximum_likelihood(states, accumulate(states, chains)).means

    yield step


def _hmmlearn(spoken: list[np.ndarray], means: np.ndarray) -> Iterable[Step]:
    from hmmlearn.hmm import GMMHMM

    frames, lengths = np.concatenate(spoken), [len(token) for token in spoken]
    for implementation in ("log", "scaling"):
        model = GMMHMM(STATES, COMPONENTS, init_params="", implementation=implementation)
        # `fit` would run k-means on all the frames first, which is no part of an iteration.
        model._init(frames[:2000])

        def step(model: GMMHMM = model) -> Any:
            model.startprob_, model.transmat_ = np.eye(STATES)[0], TRANSITIONS.copy()
            model.weights_ = np.full(SHAPE[:2], 1 / COMPONENTS, np.float32)
            model.means_, model.covars_ = means.astype(np.float32), np.ones(SHAPE, np.float32)
            model._check()
            model._do_mstep(model._do_estep(frames, lengths)[0])
            return model.means_

        yield step


def _pomegranate(spoken: list[np.ndarray], means: np.ndarray) -> Iterable[Step]:
    import torch
    from pomegranate.distributions import Normal
    from pomegranate.gmm import GeneralMixtureModel
    from pomegranate.hmm import DenseHMM

    # It batches tokens of one length.
    groups = [
        torch.from_numpy(np.stack([token for token in spoken if len(token) == length]))
        for length in sorted(set(map(len, spoken)))
    ]

    def mixture(centres: torch.Tensor) -> GeneralMixtureModel:
        parts = [Normal(at, torch.ones_like(at), "diag", check_data=False) for at in centres]
        return GeneralMixtureModel(parts, check_data=False)

    def step() -> Any:
        states = [mixture(centres) for centres in torch.tensor(means, dtype=torch.float32)]
        edges = TRANSITIONS.astype(np.float32)
        model = DenseHMM(states, edges, [1.0, 0, 0], [0, 0, 1.0], check_data=False)
        for group in groups:
            model.summarize(group)
        model.from_summaries()
        return [[part.means.numpy() for part in state.distributions] for state in states]

    for threads in range(1, CORES + 1):
        torch.set_num_threads(threads)
        yield step


def _kaldi(
    spoken: list[np.ndarray], means: np.ndarray, tools: Path, folder: Path
) -> Iterable[Step]:
    def run(command: str) -> str:
        tool, *arguments = command.split()
        options: Row = {"cwd": folder, "capture_output": True, "text": True, "check": True}
        return subprocess.run([tools / tool, *arguments], **options).stdout

    def text(rows: np.ndarray) -> str:
        return "[ " + "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(rows)) + " ]"

    states = "".join(
        f"<State> {n} <PdfClass> {n} <Transition> {n} {stay} <Transition> {n + 1} {1 - stay} "
        "</State> "
        for n, stay in enumerate(STAY.clip(max=0.999))
    )
    (folder / "topo").write_text(
        f"<Topology> <TopologyEntry> <ForPhones> 1 </ForPhones> {states} <State> {STATES} </State> "
        "</TopologyEntry> </Topology>"
    )
    run(f"gmm-init-mono --binary=false topo {DIMENSIONS} flat.mdl tree")
    mixtures = "".join(
        f"<DiagGMM> <WEIGHTS> {text(np.full(COMPONENTS, 1 / COMPONENTS))} <MEANS_INVVARS> "
        f"{text(centres)} <INV_VARS> {text(np.ones_like(centres))} </DiagGMM>\n"
        for centres in means
    )
    head = (folder / "flat.mdl").read_text().partition("<DiagGMM>")[0]
    (folder / "text.mdl").write_text(head + mixtures)
    run("gmm-copy text.mdl start.mdl")
    (folder / "lexicon").write_text("0 1 1 1\n1\n")
    run("fstcompile lexicon L.fst")
    for job in range(CORES):
        own = {f"t{n:07}": spoken[n] for n in range(job, len(spoken), CORES)}
        with (folder / f"{job}.feats").open("wb") as file:
            for name, token in own.items():
                shape = struct.pack("<bibi", 4, len(token), 4, DIMENSIONS)
                file.write(name.encode() + b" \0BFM " + shape + token.tobytes())
        (folder / f"{job}.text").write_text("".join(f"{name} 1\n" for name in own))
        run(f"compile-train-graphs tree start.mdl L.fst ark,t:{job}.text ark:{job}.graphs")

    def accumulate(job: int) -> str:
        scales = "--transition-scale=1 --self-loop-scale=1 --acoustic-scale=1"
        heard = f"ark,s,cs:{job}.feats ark:{job}.ali"
        run(f"gmm-align-compiled {scales} --beam=60 start.mdl ark:{job}.graphs {heard}")
        run(f"gmm-acc-stats-ali start.mdl {heard} {job}.acc")
        return f"{job}.acc"

    def step() -> Any:
        with ThreadPoolExecutor(CORES) as pool:
            run(f"gmm-sum-accs all.acc {' '.join(pool.map(accumulate, range(CORES)))}")
        model = run("gmm-est --binary=false start.mdl all.acc -")
        scaled, precisions = (
            np.array([part.partition("]")[0].split()[1:] for part in model.split(tag)[1:]], float)
            for tag in ("<MEANS_INVVARS>", "<INV_VARS>")
        )
        return (scaled / precisions).reshape(SHAPE)

    yield step


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
        print(json.dumps(_measure(sys.argv[2], **json.loads(sys.argv[3]))))
    else:
        print(json.dumps(hmm_em(*sys.argv[1:3], *map(int, sys.argv[3:4])), indent=2))
