"""CAE-RNN training at the paper's size, against the same model in stock PyTorch.

Every contender takes the same pairs through the forward pass, the backward pass and Adam. Run it
on an idle machine: `python benchmarks/cae.py [CORPUS]`. Word durations are CORPUS's, or without
one are drawn around 0.38 s. The frames are noise, which costs what speech does.
"""

import json
import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Barrier
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn.utils.rnn import pad_sequence

from secondear.core.sequences import Sequences
from secondear.listeners.cae import CaeListener
from secondear.models.cae import Batch, CaeRnn
from secondear.models.encoder import Spans
from secondear.models.hardware import Precision, best_precision, tune_allocator

CORES = 2
FEATURES = 13
PRECISION = best_precision("cpu")
PAPER = CaeListener()


@dataclass(frozen=True)
class Work:
    """`batches` is (batches, batch, 2): the input and target tokens of each pair, short to long."""

    settings: CaeListener
    frames: Sequences
    batches: np.ndarray

    def model(self) -> CaeRnn:
        torch.manual_seed(0)
        return CaeRnn(FEATURES, self.settings.layers, self.settings.hidden, self.settings.embedding)

    def in_three_buckets(self) -> np.ndarray:
        """The same pairs, shuffled within each third of the lengths."""
        buckets = self.batches.reshape(3, -1, 2)
        return np.random.default_rng(0).permutation(buckets, axis=1).reshape(self.batches.shape)


def make_work(settings: CaeListener, batches: int, corpus: Path | None = None) -> Work:
    """Evenly spaced batches from a sorted epoch of 100,000 pairs, so as alike within as those."""
    random = np.random.default_rng(0)
    if corpus is None:
        words = np.arange(1250).repeat(8)
        seconds = random.lognormal(np.log(0.36), 0.3, 1250)[words]
        seconds *= random.lognormal(0, 0.15, len(words))
    else:
        from secondear.corpus.read import read_corpus

        tokens = read_corpus(corpus).query("tier == 'word'").sort_values("label")
        tokens = tokens[tokens["label"].duplicated(keep=False)]
        words, seconds = tokens["label"].factorize()[0], (tokens["end"] - tokens["start"]).values
    lengths = (100 * seconds).round().astype(int).clip(1, settings.max_frames)
    frames = Sequences.of(random.standard_normal((n, FEATURES), np.float32) for n in lengths)
    inputs = random.integers(len(words), size=100_000 // settings.batch * settings.batch)
    targets = random.integers(*(words.searchsorted(words[inputs], s) for s in ("left", "right")))
    pairs = np.stack([inputs, targets], 1)
    epoch = pairs[lengths[pairs].max(1).argsort(kind="stable")].reshape(-1, settings.batch, 2)
    return Work(settings, frames, epoch[(2 * np.arange(batches) + 1) * len(epoch) // (2 * batches)])


def stock_loss(model: CaeRnn, frames: Sequences, pairs: np.ndarray, precision: Precision) -> Tensor:
    """By nn.GRU over padded batches, which on a processor is faster than over packed ones."""
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32

    def run(gru: torch.nn.GRU, inputs: Tensor) -> Tensor:
        weights = {name: weight.to(dtype) for name, weight in gru.named_parameters()}
        return functional_call(gru, weights, inputs.to(dtype))[0]

    heard, wanted = (pad_sequence([torch.from_numpy(frames[n]) for n in side]) for side in pairs.T)
    heard_lengths, lengths = torch.from_numpy(frames.lengths[pairs.T])
    last = run(model.encoder, heard)[heard_lengths - 1, torch.arange(len(pairs))].float()
    cues = model.from_embedding(model.to_embedding(last)).to(dtype).expand(len(wanted), -1, -1)
    errors = (model.to_frames(run(model.decoder, cues).float()) - wanted).square().mean(2)
    return ((errors * (torch.arange(len(wanted))[:, None] < lengths)).sum(0) / lengths).mean()


def our_loss(model: CaeRnn, frames: Sequences, pairs: np.ndarray, precision: Precision) -> Tensor:
    inputs, targets = (Spans.of(frames, side) for side in pairs.T)
    batch = Batch(inputs, targets, np.arange(len(pairs)))
    return model.loss(torch.from_numpy(frames.data), batch, precision)


@dataclass(frozen=True)
class Contender:
    name: str
    loss: Callable[[CaeRnn, Sequences, np.ndarray, Precision], Tensor]
    # With sorted batches, the best precision, a tuned allocator and fused Adam.
    tuned: bool = True

    @property
    def precision(self) -> Precision:
        return PRECISION if self.tuned else "fp32"


PLAIN = Contender("plain recipe (nn.GRU, fp32, 3 buckets)", stock_loss, tuned=False)
STOCK = Contender(f"best stock (nn.GRU, sorted, {PRECISION}, tuned malloc)", stock_loss)
OURS = Contender("secondear", our_loss)


def train_seconds(contender: Contender, work: Work, threads: int, start: Barrier) -> float:
    torch.set_num_threads(threads)
    if contender.tuned:
        tune_allocator()
    model = work.model()
    adam = torch.optim.Adam(model.parameters(), fused=contender.tuned)

    def train(batches: np.ndarray) -> None:
        for pairs in batches:
            adam.zero_grad()
            contender.loss(model, work.frames, pairs, contender.precision).backward()
            adam.step()

    train(work.batches[-1:] if contender.tuned else work.batches[:1])  # To warm up.
    start.wait(timeout=600)
    began = time.perf_counter()
    train(work.batches if contender.tuned else work.in_three_buckets())
    return time.perf_counter() - began


def pairs_per_second(contender: Contender, work: Work, processes: int) -> float:
    """The total over CORES cores, shared among so many runs side by side."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "torch._dynamo"])  # Adam imports the latter.
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        job = (train_seconds, contender, work, CORES // processes, manager.Barrier(processes))
        runs = [pool.submit(*job) for _ in range(processes)]
        return sum(work.batches[..., 0].size / run.result() for run in runs)


def check_gradients(work: Work) -> None:
    """Every parameter's gradient must be the plain recipe's, to within the precision."""
    model, pairs = work.model(), work.batches[len(work.batches) // 2, :48]
    exact, *others = (
        torch.autograd.grad(
            each.loss(model, work.frames, pairs, each.precision), model.parameters()
        )
        for each in (PLAIN, STOCK, OURS)
    )
    for contender, gradients in zip((STOCK, OURS), others, strict=True):
        error = max((a - b).norm() / b.norm() for a, b in zip(gradients, exact, strict=True))
        if not error < (0.05 if PRECISION == "bf16" else 1e-4):
            raise AssertionError(f"The gradients of {contender.name} are off by {error:.2%}.")


def cae_step(
    settings: CaeListener = PAPER, batches: int = 6, corpus: Path | None = None
) -> list[dict[str, Any]]:
    """A row for each peer, at its best of threads or processes. `batches` is a multiple of 3."""
    work = make_work(settings, batches, corpus)
    check_gradients(work)
    ours = pairs_per_second(OURS, work, CORES)
    rows = []
    for peer in (PLAIN, STOCK):
        theirs = max(pairs_per_second(peer, work, processes) for processes in (1, CORES))
        figures = {"ours": ours, "theirs": theirs, "unit": "pairs/s", "ratio": ours / theirs}
        rows.append({"name": "cae_step", "peer": peer.name, **figures})
    return rows


if __name__ == "__main__":
    print(json.dumps(cae_step(corpus=Path(sys.argv[1]) if sys.argv[1:] else None), indent=2))
