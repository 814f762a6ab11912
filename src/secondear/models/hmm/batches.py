"""Work on many tokens, in batches of bounded size, by the code that suits their device."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from operator import add

import numpy as np
import scipy.linalg.cython_blas  # noqa: F401  (numba's BLAS, which must be loaded to be found)
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from secondear.models.hmm import kernels, paths
from secondear.models.hmm.states import Chains, States
from secondear.models.hmm.updates import Statistics

BATCH_FRAMES = 65_536
# The products are small. Shared among threads on a busy machine, they are a hundred times slower.
_one_blas_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")


def batches(lengths: np.ndarray, frames: int = BATCH_FRAMES) -> Iterator[slice]:
    """Runs of tokens that hold at most `frames` once padded, or else a single token."""
    start = 0
    while start < len(lengths):
        longest = np.maximum.accumulate(lengths[start : start + frames // lengths[start] + 1])
        count = max(1, int((longest * np.arange(1, len(longest) + 1) <= frames).sum()))
        yield slice(start, start + count)
        start += count


def emissions(states: States, frames: Tensor) -> Tensor:
    """(frames, states) log-likelihoods."""
    with _one_blas_thread():
        return (kernels if frames.is_cpu else paths).emissions(states, frames)


def accumulate(states: States, chains: Chains) -> Statistics:
    """The E step. Batches are summed in order, so the number of threads changes nothing."""
    parts = map(chains.part, batches(np.diff(chains.offsets)))
    step = partial((kernels if chains.frames.is_cpu else paths).accumulate, states)
    threads = torch.get_num_threads() if chains.frames.is_cpu else 1
    with _one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        return reduce(add, (pool.map if threads > 1 else map)(step, parts))
