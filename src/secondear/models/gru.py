"""An nn.GRU run over packed sequences."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from secondear.models.hardware import Precision
from secondear.models.packing import Packing


def run_gru(
    gru: nn.GRU, inputs: Tensor, packing: Packing, precision: Precision, constant: bool = False
) -> Tensor:
    """The top layer's states, (packed rows, hidden) in fp32, starting from zeros.

    `inputs` has a row per packed row or, if `constant`, a row per sequence that it gets at
    every step.
    """
    if constant:
        inputs = inputs[packing.sequences()]
    with torch.autocast(inputs.device.type, torch.bfloat16, enabled=precision == "bf16"):
        states, _ = gru(PackedSequence(inputs, torch.from_numpy(packing.sizes)))
    return states.data.float()
