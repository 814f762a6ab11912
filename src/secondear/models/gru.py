"""An nn.GRU run over packed sequences: by cuDNN on a GPU, and by our kernels on a processor."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from secondear.models import gru_steps
from secondear.models.hardware import Precision
from secondear.models.lanes import LANES
from secondear.models.packing import Packing

# The kernels take their precision from the type of an array.
_LIKE = {"bf16": np.empty((0, 0), np.uint32), "fp32": np.empty((0, 0), np.float32)}


def run_gru(
    gru: nn.GRU, inputs: Tensor, packing: Packing, precision: Precision, constant: bool = False
) -> Tensor:
    """The top layer's states, (packed rows, hidden) in fp32, starting from zeros.

    `inputs` has a row per packed row or, if `constant`, a row per sequence, which the sequence
    gets at every step.
    """
    run = run_kernels if inputs.is_cpu else run_stock
    return run(gru, inputs, packing, precision, constant)


def run_stock(
    gru: nn.GRU, inputs: Tensor, packing: Packing, precision: Precision, constant: bool
) -> Tensor:
    """`run_gru` by torch."""
    # Not autocast, which can put cuDNN's GRU in fp16, where these gradients underflow.
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    weights = [weight.to(dtype) for weight in gru.parameters()]
    inputs = (inputs[packing.sequences()] if constant else inputs).to(dtype)
    first = inputs.new_zeros(gru.num_layers, len(packing.lengths), gru.hidden_size)
    sizes, learning = torch.from_numpy(packing.sizes), torch.is_grad_enabled()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "RNN module weights are not part")
        states, _ = torch.gru(
            inputs, sizes, first, weights, True, gru.num_layers, 0, learning, False
        )
    return states.float()


def run_kernels(
    gru: nn.GRU, inputs: Tensor, packing: Packing, precision: Precision, constant: bool
) -> Tensor:
    """`run_gru` on one core, with the weight gradients deferred and the gates fused."""
    shape = (len(packing.lengths) if constant else int(packing.sizes.sum()), gru.input_size)
    if inputs.shape != shape:  # The kernels would read out of bounds.
        raise ValueError(f"The GRU needs inputs of shape {shape}, not {tuple(inputs.shape)}.")
    inputs = _pad(inputs, (1,))
    layers: Any = gru.all_weights
    for number, layer in enumerate(layers):
        input_weights, state_weights, drive, state_bias = map(_pad_gates, layer)
        if constant and number == 0:
            # Projected once, it drives the layer as a bias would, and leaves it no inputs.
            drive = functional.linear(inputs[packing.order], input_weights, drive)
            inputs = drive.new_empty(packing.sizes.sum(), 0)
            input_weights = drive.new_empty(len(state_bias), 0)
        inputs = _Layer.apply(
            packing, precision, inputs, drive, input_weights, state_bias, state_weights
        )
    return inputs if inputs.shape[1] == gru.hidden_size else inputs[:, : gru.hidden_size]


class _Layer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, packing: Packing, precision: Precision, *tensors: Tensor) -> Tensor:
        inputs, drive, input_weights, _, state_weights = tensors
        states, ctx.gates = gru_steps.forward(
            *map(_array, tensors), packing.sizes, _LIKE[precision]
        )
        result = torch.from_numpy(states)
        ctx.save_for_backward(result, inputs, input_weights, state_weights)
        ctx.packing, ctx.drives = packing, drive.shape[:-1]
        return result

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor | None, ...]:
        states, inputs, input_weights, state_weights = map(_array, ctx.saved_tensors)
        d_inputs, d_drive, *others = gru_steps.backward(
            _array(given[0]),
            states,
            vars(ctx).pop("gates"),  # Once overwritten, they cannot serve a second pass.
            inputs,
            ctx.drives.numel(),
            input_weights,
            state_weights,
            ctx.packing.sizes,
            ctx.packing.earlier,
        )
        gradients = (d_inputs, d_drive.reshape(*ctx.drives, -1), *others)
        return None, None, *map(torch.from_numpy, gradients)


def _pad(values: Tensor, axes: tuple[int, ...]) -> Tensor:
    """With zeros up to a whole number of lanes. A unit that has no weights stays at zero."""
    pads = [-length % LANES * (axis in axes) for axis, length in enumerate(values.shape)]
    return (
        functional.pad(values, [n for pad in pads[::-1] for n in (0, pad)]) if any(pads) else values
    )


def _pad_gates(values: Tensor) -> Tensor:
    if not any(length % LANES for length in values.shape):
        return values
    return _pad(values.unflatten(0, (3, -1)), (1, 2)).flatten(0, 1)


def _array(values: Tensor) -> np.ndarray:
    """As rows, of which a bias has one."""
    array = np.ascontiguousarray(values.numpy(force=True))
    return array if array.ndim == 2 else array[None]
