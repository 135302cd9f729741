"""One time step of the RNN and the GRU, forward and backward, as a single pass over memory.

PyTorch does the matrix products. These kernels do everything between them, which PyTorch would spread
over a dozen small operations a step. The equations and the order of the gates are PyTorch's.

They are hand-written because `evaluate` on short tasks, as in the paper, is over twice as fast with them as
with `torch.nn.RNN` and `torch.nn.GRU` (docs/performance.md). The LSTM is PyTorch's, which has a fused kernel.

Arrays of int16 hold bfloat16 numbers. Strokes are packed by time step: the `count` windows that are
still running occupy the rows from `row` on, and the first `onward` of them have another step. Each array has
the two directions as its first axis, and then:

    gates     [stroke, gate, unit]  the input's projection; then the activations; then their gradients
    product   [window, gate, unit]  the recurrent projection of this step
    bias      [window, gate, unit]  all that is constant along a window
    previous  [stroke, unit]        the hidden state that each stroke starts from
    kept      [stroke, unit]        the GRU's recurrent projection for its candidate
    state     [window, unit]        the hidden state; backward, its gradient
    returned  [window, unit]        the gradient that came back through the next step's projection
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload
from numpy.typing import NDArray

from inktrace.compute.kernels import kernel

Array = NDArray[Any]
F = np.float32
TANH, RELU, GRU = range(3)
_ZERO, _HALF, _ONE = F(0), F(0.5), F(1)


def _load(value: Any) -> Any:
    """A stored number as float32. Compiled code only."""


def _stored(value: Any, array: Array) -> Any:
    """A float32 as this array stores it. Compiled code only."""


@overload(_load, strict=False)
def _compile_load(value: Any) -> Any:
    if isinstance(value, types.Integer):
        return lambda value: np.int32(value << 16).view(np.float32)
    return lambda value: value


@overload(_stored, strict=False)
def _compile_stored(value: Any, array: Any) -> Any:
    if isinstance(array.dtype, types.Integer):
        return lambda value, array: np.int16(np.int32(np.float32(value).view(np.int32) + 0x8000) >> 16)
    return lambda value, array: value


@njit(inline="always", fastmath=True, error_model="numpy")
def tanh(x: Any) -> Any:
    """Lambert's continued fraction, cut after 11 terms: within 2e-6 of tanh, and it vectorises."""
    x = min(max(x, F(-7.5)), F(7.5))
    s = x * x
    above = ((((s + F(2145)) * s + F(675675)) * s + F(64324260)) * s + F(1964187225)) * s
    below = ((((F(66) * s + F(45045)) * s + F(7567560)) * s + F(413513100)) * s + F(6547290750)) * s
    return x * (above + F(13749310575)) / (below + F(13749310575))


# Loops are kept short and touch few arrays, because LLVM vectorises only such loops.
@kernel(allocates=True, fastmath=True)
def forward(
    cell: int, row: int, count: int, onward: int,
    gates: Array, product: Array, bias: Array, previous: Array, kept: Array, state: Array,
) -> None:  # fmt: skip
    units = state.shape[2]
    new = np.empty(units, F)
    for d, i in np.ndindex(2, count):
        r = np.uint64(row + i)
        if cell != GRU:
            for j in range(units):
                total = _load(gates[d, r, 0, j]) + _load(product[d, i, 0, j]) + bias[d, i, 0, j]
                state[d, i, j] = hidden = max(total, _ZERO) if cell == RELU else tanh(total)
                gates[d, r, 0, j] = _stored(hidden, gates)
        else:
            for k in range(2):
                for j in range(units):
                    total = _load(gates[d, r, k, j]) + _load(product[d, i, k, j]) + bias[d, i, k, j]
                    gates[d, r, k, j] = _stored(_HALF + _HALF * tanh(_HALF * total), gates)  # The sigmoid.
            for j in range(units):
                kept[d, r, j] = _load(product[d, i, 2, j]) + bias[d, i, 3, j]
            for j in range(units):
                total = _load(gates[d, r, 2, j]) + bias[d, i, 2, j]
                new[j] = tanh(total + _load(gates[d, r, 0, j]) * kept[d, r, j])
            for j in range(units):
                state[d, i, j] = new[j] + _load(gates[d, r, 1, j]) * (state[d, i, j] - new[j])
            for j in range(units):
                gates[d, r, 2, j] = _stored(new[j], gates)
        if i < onward:
            following = np.uint64(row + count + i)
            for j in range(units):
                previous[d, following, j] = _stored(state[d, i, j], previous)


@kernel(allocates=True, fastmath=True)
def backward(
    cell: int, row: int, count: int, onward: int,
    gates: Array, returned: Array, bias: Array, previous: Array, kept: Array, state: Array, recurrent: Array,
) -> None:  # fmt: skip
    """Adds to the gradient of `bias`, and gives the GRU's recurrent projection its own, in `recurrent`."""
    units = state.shape[2]
    slope = np.empty((4, units), F)
    for d, i in np.ndindex(2, count):
        r = np.uint64(row + i)
        if i < onward:
            direct = _ONE if cell == GRU else _ZERO
            for j in range(units):
                state[d, i, j] = direct * state[d, i, j] + _load(returned[d, i, j])
        if cell != GRU:
            for j in range(units):
                hidden = _load(gates[d, r, 0, j])
                slope[0, j] = state[d, i, j] * (F(hidden > 0) if cell == RELU else _ONE - hidden * hidden)
        else:
            for j in range(units):
                reset, update = _load(gates[d, r, 0, j]), _load(gates[d, r, 1, j])
                new, taken = _load(gates[d, r, 2, j]), state[d, i, j] * (_ONE - update)
                slope[1, j] = taken * update * (_load(previous[d, r, j]) - new)
                slope[2, j] = through = taken * (_ONE - new * new)
                slope[3, j] = through * reset
                slope[0, j] = through * reset * (_ONE - reset) * kept[d, r, j]
            for j in range(units):
                state[d, i, j] *= _load(gates[d, r, 1, j])
            for k in range(3):
                source = 3 if k == 2 else k
                for j in range(units):
                    recurrent[d, r, k, j] = _stored(slope[source, j], recurrent)
        for k in range(bias.shape[2]):
            for j in range(units):
                bias[d, i, k, j] += slope[k, j]
        for k in range(gates.shape[2]):
            for j in range(units):
                gates[d, r, k, j] = _stored(slope[k, j], gates)
