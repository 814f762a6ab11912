"""One GRU layer's passes through time, over packed rows. The equations are nn.GRU's:

    r = sigmoid(x_r + h_r)    z = sigmoid(x_z + h_z)    n = tanh(x_n + r h_n)    h' = n + z (h - n)

where x_* come from the input and h_* from the state. `gates` has a row per packed row, of four
blocks: n, r, z, h_n. The backward pass overwrites each with the gradient before its activation.
The first three blocks are then the gradient of x_*, and the last three that of h_*.

Arrays are float32 and contiguous, and their widths are multiples of LANES. States and sums stay
in fp32; only `gates` and the operands of products have the precision of `like`.
"""

import numpy as np

from secondear.models.lanes import LANES, kernel, load, sigmoid, store, zeros
from secondear.models.products import add_transposed, empty, multiply, pack, pack_transposed

# The weight gradients wait until there are this many rows to take in one product.
_DEFERRED_ROWS = 512


@kernel()
def forward(
    inputs: np.ndarray,
    drive: np.ndarray,
    input_weights: np.ndarray,
    state_bias: np.ndarray,
    state_weights: np.ndarray,
    sizes: np.ndarray,
    like: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The states and the gates, given weights of shape (3 x hidden, inputs or hidden).

    `drive` is added to x_*. It is one row, a bias, or has a row for each sequence.
    """
    width, hidden = input_weights.shape[1], state_weights.shape[1]
    input_panels = pack_transposed(input_weights, like)
    state_panels = pack_transposed(state_weights, like)
    states, gates = empty(len(inputs), hidden, inputs), empty(len(inputs), 4 * hidden, like)
    x, from_input = empty(sizes[0], width, like), empty(sizes[0], 3 * hidden, inputs)
    h, from_state = _zeros(sizes[0], hidden, like), empty(sizes[0], 3 * hidden, inputs)
    start = before = 0
    for size in sizes:
        for row in range(size):
            for unit in range(0, width, LANES):
                store(x, row, unit, load(inputs, start + row, unit))
        multiply(from_input[:size], drive, x, input_panels)
        multiply(from_state[:size], state_bias, h, state_panels)
        for row in range(size):
            for unit in range(0, hidden, LANES):
                second, third = unit + hidden, unit + 2 * hidden
                r = sigmoid(load(from_input, row, unit) + load(from_state, row, unit))
                z = sigmoid(load(from_input, row, second) + load(from_state, row, second))
                h_n = load(from_state, row, third)
                n = 2.0 * sigmoid(2.0 * (load(from_input, row, third) + r * h_n)) - 1.0
                old = load(states, before + row, unit) if start else zeros()
                new = n + z * (old - n)
                store(h, row, unit, new)
                store(states, start + row, unit, new)
                for block, gate in enumerate((n, r, z, h_n)):
                    store(gates, start + row, unit + block * hidden, gate)
        before, start = start, start + size
    return states, gates


@kernel()
def backward(
    d_states: np.ndarray,
    states: np.ndarray,
    gates: np.ndarray,
    inputs: np.ndarray,
    drives: int,
    input_weights: np.ndarray,
    state_weights: np.ndarray,
    sizes: np.ndarray,
    earlier: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """The gradients of the first five arguments of `forward`.

    `drives` is the number of rows that `drive` had. `earlier` is the packed row one step before
    each, or negative.
    """
    width, hidden = inputs.shape[1], states.shape[1]
    # torch orders the weights r, z, n.
    input_panels = pack(input_weights, np.arange(2 * hidden, 5 * hidden) % (3 * hidden), gates)
    state_panels = pack(state_weights, np.arange(3 * hidden), gates)
    d_inputs, nothing = empty(len(inputs), width, inputs), _zeros(1, width, inputs)
    d_input_weights = _zeros(3 * hidden, width, inputs)
    d_state_weights = _zeros(3 * hidden, hidden, inputs)
    sums = _zeros(drives, 4 * hidden, inputs)
    carry = _zeros(sizes[0], hidden, inputs)  # What reaches a state from the next step.
    start = end = len(states)
    for size in sizes[::-1]:
        start -= size
        for row in range(size):
            at, total = start + row, min(row, drives - 1)
            for unit in range(0, hidden, LANES):
                n, r = load(gates, at, unit), load(gates, at, unit + hidden)
                z, h_n = load(gates, at, unit + 2 * hidden), load(gates, at, unit + 3 * hidden)
                old = load(states, earlier[at], unit) if start else zeros()
                d_new = load(carry, row, unit) + load(d_states, at, unit)
                d_old = d_new * z
                d_n = (d_new - d_old) * (1.0 - n * n)
                d_h_n = d_n * r
                d_r = d_h_n * h_n * (1.0 - r)
                d_z = d_old * (old - n) * (1.0 - z)
                store(carry, row, unit, d_old)
                for block, gradient in enumerate((d_n, d_r, d_z, d_h_n)):
                    column = unit + block * hidden
                    store(gates, at, column, gradient)
                    store(sums, total, column, load(sums, total, column) + gradient)
        if start:
            multiply(carry[:size], carry, gates[start:, gates.shape[1] // 4 :], state_panels)
        if end - start >= _DEFERRED_ROWS or not start:
            rows, panels = np.arange(start, end), hidden // LANES
            multiply(d_inputs[start:end], nothing, gates[start:], input_panels)
            d_gates, heard = pack(gates, rows, gates), pack(inputs, rows, gates)
            add_transposed(d_input_weights, d_gates[panels:-panels], heard)
            add_transposed(d_input_weights[2 * hidden :], d_gates[:panels], heard)
            add_transposed(
                d_state_weights, d_gates[panels:], pack(states, earlier[start:end], gates)
            )
            end = start
    d_drive = np.hstack((sums[:, hidden:-hidden], sums[:, :hidden]))
    return d_inputs, d_drive, d_input_weights, sums[:, hidden:].sum(0), d_state_weights


@kernel()
def _zeros(rows: int, columns: int, like: np.ndarray) -> np.ndarray:
    array = empty(rows, columns, like)
    array.fill(0)
    return array
