"""The kernels against nn.GRU's autograd in double precision, one sequence at a time."""

import copy
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from numba import njit

from secondear.models import lanes
from secondear.models.gru import run_kernels, run_stock
from secondear.models.packing import Packing

TOLERANCE = {"fp32": 1e-5, "bf16": 0.03}
# Inputs, hidden units, layers, sequences and the longest: tiles of every width, sizes that need
# padding, a lone frame, more rows than a block, and more than one deferred product.
SHAPES = [(13, 16, 1, 1, 1), (13, 80, 2, 9, 12), (32, 48, 3, 7, 5), (5, 21, 2, 131, 14)]


def error(ours, theirs):
    return ((ours - theirs).norm() / theirs.norm().clamp(min=1e-30)).item()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("run", [run_kernels, run_stock])
def test_states_and_gradients_are_those_of_torch(run, precision, constant, shape):
    width, hidden, layers, count, longest = shape
    torch.manual_seed(hidden)
    lengths = np.random.default_rng(hidden).integers(1, longest + 1, count)
    packing, offsets = Packing.of(lengths), lengths.cumsum() - lengths
    gru = torch.nn.GRU(width, hidden, layers)
    inputs = torch.randn(count if constant else lengths.sum(), width, requires_grad=True)
    pull = torch.randn(lengths.sum(), hidden)

    packed = inputs if constant else inputs[packing.sources(offsets)]
    states = run(gru, packed, packing, precision, constant)
    states = states[packing.rows(np.arange(count), lengths)]
    ours = [states, *torch.autograd.grad((states * pull).sum(), [inputs, *gru.parameters()])]

    exact = copy.deepcopy(gru).double()
    whole = inputs.repeat_interleave(torch.from_numpy(lengths), 0) if constant else inputs
    padded = torch.nn.utils.rnn.pad_sequence(whole.double().split(lengths.tolist()))
    states = torch.cat(torch.nn.utils.rnn.unpad_sequence(exact(padded)[0], torch.tensor(lengths)))
    theirs = [states, *torch.autograd.grad((states * pull).sum(), [inputs, *exact.parameters()])]
    assert max(map(error, ours, theirs)) < TOLERANCE[precision]


def test_inputs_of_another_shape_never_reach_the_kernels():
    with pytest.raises(ValueError, match=r"\(5, 13\), not \(5, 12\)"):
        run_kernels(
            torch.nn.GRU(13, 16), torch.ones(5, 12), Packing.of(np.array([5])), "fp32", False
        )


def test_the_sigmoid_holds_to_the_extremes_and_passes_nan_on():
    @njit
    def apply(values):
        for row in range(len(values)):
            lanes.store(values, row, 0, lanes.sigmoid(lanes.load(values, row, 0)))

    values = np.float32([*np.linspace(-100, 100, 15995), -3e38, 3e38, -np.inf, np.inf, np.nan])
    expected = torch.from_numpy(values).double().sigmoid()
    apply(values.reshape(-1, lanes.LANES))
    np.testing.assert_allclose(values, expected, rtol=0, atol=2e-7)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="compiles for x86")
def test_products_need_no_special_instructions(tmp_path):
    code = """
import numpy as np
from secondear.models.products import multiply
random = np.random.default_rng(0)
left, right = (np.float32(random.integers(-9, 9, shape)) for shape in [(7, 6), (32, 6)])
def bf16(values):
    return np.uint16(values.view(np.uint32) >> 16).view(np.uint32)
for words in (np.asarray, bf16):
    panels = words(right).reshape(2, 16, -1).transpose(0, 2, 1).copy()
    out = np.ones((7, 32), np.float32)
    multiply(out, out, words(left), panels)
    assert (out == 1 + left @ right.T).all()
"""
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=os.environ | plain, check=True)


def test_a_cached_kernel_is_compiled_again_after_an_edit_of_what_it_uses(tmp_path):
    shutil.copy(lanes.__file__, tmp_path)
    Path(tmp_path, "user.py").write_text(
        "import lanes, products\n"
        "@lanes.kernel()\n"
        "def rows(): return products.ROWS\n"
        "print(rows(), sum(rows.stats.cache_hits.values()))"
    )

    def rows_and_hits(rows):
        Path(tmp_path, "products.py").write_text(f"ROWS = {rows}")
        command = [sys.executable, "-B", "user.py"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert [rows_and_hits(rows) for rows in (4, 4, 8)] == [["4", "0"], ["4", "1"], ["8", "0"]]
