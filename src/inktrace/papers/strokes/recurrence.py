"""The stroke paper's network, and its recurrence, in which padding changes nothing.

`cells` says why that of the RNN and the GRU is hand-written for the CPU.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.utils.rnn import PackedSequence

from inktrace.papers.strokes import cells

CELLS = {"RNN_TANH": cells.TANH, "RNN_RELU": cells.RELU, "GRU": cells.GRU}
# oneDNN compiles a bfloat16 product for each new shape, so row counts are rounded up to few values.
_STEP_ROWS, _BATCH_ROWS = 8, 128


class RecurrentNetwork(nn.Module):
    """Strokes and their task's embedding, read in both directions; then the person; then one logit."""

    def __init__(
        self, cell: str, activation: str, features: int, tasks: int, embedding: int, personal: int,
        hidden: int, dropout: float,
    ) -> None:  # fmt: skip
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(tasks, embedding))
        layer = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}[cell]
        options = {"nonlinearity": activation} if cell == "rnn" else {}
        self.recurrence = layer(features + embedding, hidden, bidirectional=True, **options)
        self.summary = nn.Sequential(nn.LayerNorm(2 * hidden), nn.Dropout(dropout))
        self.head = nn.Sequential(
            nn.Linear(2 * hidden + personal, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, 1)
        )

    def forward(self, strokes: Tensor, lengths: Tensor, tasks: Tensor, personal: Tensor) -> Tensor:
        """`strokes` are packed by time step, and the windows come longest first."""
        on_cpu = fused_states if self.recurrence.mode in CELLS else padded_states
        final = on_cpu if strokes.device.type == "cpu" else packed_states
        states = final(self.recurrence, strokes, lengths.cpu().numpy(), self.embedding[tasks])
        return self.classify(states, personal)

    def classify(self, states: Tensor, personal: Tensor) -> Tensor:
        return self.head(torch.cat([self.summary(states), personal], dim=1)).squeeze(1)


def packed_states(layer: nn.RNNBase, strokes: Tensor, lengths: cells.Array, context: Tensor) -> Tensor:
    """Both directions' final states from PyTorch's own layer: the GPU's path."""
    step, window = _packing(lengths)
    joined = torch.cat([strokes, context[torch.from_numpy(window).to(context.device)]], dim=1)
    final = layer(PackedSequence(joined, torch.from_numpy(np.bincount(step))))[1]
    return torch.cat(tuple(final[0] if isinstance(final, tuple) else final), dim=1)


def padded_states(layer: nn.RNNBase, strokes: Tensor, lengths: cells.Array, context: Tensor) -> Tensor:
    """The same states, from PyTorch's LSTM on padded windows: on the CPU only those get its fused kernel.

    Each direction runs on its own and is read at the window's last stroke, before the padding.
    """
    step, window = _packing(lengths)
    one_way, states = nn.LSTM(layer.input_size, layer.hidden_size, device="meta"), []
    uneven = lengths[len(lengths) // 2] < lengths[0]  # The shorter half then needs fewer steps.
    groups = np.array_split(np.arange(len(lengths)), 1 + uneven)
    for steps, weights in zip((step, lengths[window] - 1 - step), layer.all_weights, strict=True):
        padded = strokes.new_zeros((lengths[0], len(lengths), strokes.shape[1]))
        padded[steps, window] = strokes
        named: dict[str, Tensor] = dict(zip(one_way.state_dict(), weights, strict=True))
        finals = []
        for group in groups:
            part = padded[: lengths[group[0]], group[0] : group[-1] + 1]
            joined = torch.cat([part, context[group].expand(len(part), -1, -1)], dim=2)
            finals.append(functional_call(one_way, named, joined)[0][lengths[group] - 1, group - group[0]])
        states.append(torch.cat(finals))
    return torch.cat(states, dim=1).float()


def fused_states(layer: nn.RNNBase, strokes: Tensor, lengths: cells.Array, context: Tensor) -> Tensor:
    """The same states, by `cells`. The context is projected once a window, not once a stroke."""
    step, window = _packing(lengths)
    counts = np.bincount(step)
    mirrored = (np.cumsum(counts) - counts)[lengths[window] - 1 - step] + window
    kind = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
    width, split = strokes.shape[1], 2 * layer.hidden_size
    inputs = strokes.new_zeros((2, _round_up(len(strokes) + _STEP_ROWS, _BATCH_ROWS), width), dtype=kind)
    inputs[0, : len(strokes)] = strokes
    inputs[1, : len(strokes)] = inputs[0].index_select(0, torch.from_numpy(mirrored))
    with torch.autocast("cpu", enabled=False):
        from_input, from_hidden, *biases = map(torch.stack, zip(*layer.all_weights, strict=True))
        from_strokes, from_context = from_input.split([width, context.shape[1]], dim=2)
        input_bias, hidden_bias = (bias[:, None] for bias in biases)
        constant = context.expand(2, -1, -1), from_context.mT
        if layer.mode == "GRU":  # Its candidate's recurrent bias lies inside the reset gate.
            bias = torch.baddbmm(input_bias, *constant)
            parts = [bias[..., :split] + hidden_bias[..., :split], bias[..., split:]]
            bias = torch.cat([*parts, hidden_bias[..., split:].expand(-1, len(context), -1)], dim=2)
        else:
            bias = torch.baddbmm(input_bias + hidden_bias, *constant)
        states = _Recurrence.apply(
            from_strokes, from_hidden, bias, inputs, counts.tolist(), CELLS[layer.mode]
        )
    return torch.cat(tuple(states), dim=1)


class _Recurrence(torch.autograd.Function):
    """The final hidden states. The backward pass overwrites what the forward pass kept.

    The two directions take each step together, because a product this small costs little but its call.
    """

    @staticmethod
    def forward(
        ctx: Any, from_input: Tensor, from_hidden: Tensor, bias: Tensor, inputs: Tensor,
        counts: list[int], cell: int,
    ) -> Tensor:  # fmt: skip
        units, weights = from_hidden.shape[2], from_hidden.to(inputs.dtype)
        gates = inputs @ from_input.to(inputs.dtype).mT
        previous = inputs.new_zeros((2, inputs.shape[1], units))
        kept = torch.empty((2, inputs.shape[1] if cell == cells.GRU else 0, units)).numpy()
        state = np.zeros((2, counts[0], units), np.float32)
        gate_values = _by_gate(gates, units)
        others = _by_gate(bias.detach(), units), _array(previous), kept, state
        transposed, row, rows = weights.mT, 0, 0
        for count, onward in zip(counts, [*counts[1:], 0], strict=True):
            if rows != (rows := _round_up(count, _STEP_ROWS)):
                out = inputs.new_zeros((2, rows, weights.shape[1]))
                product = _by_gate(out, units)
            if row:
                torch.bmm(previous.narrow(1, row, rows), transposed, out=out)
            cells.forward(cell, row, count, onward, gate_values, product, *others)
            row += count
        ctx.kept = (inputs, weights, gates, previous, kept, counts, cell, bias.shape)
        return torch.from_numpy(state)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weights, gates, previous, kept, counts, cell, bias_shape = ctx.kept
        del ctx.kept
        units, row = weights.shape[2], sum(counts)
        recurrent = gates
        if cell == cells.GRU:
            recurrent = torch.empty_like(gates)
            recurrent[:, row:] = 0
        bias, state = torch.zeros(bias_shape), gradients[0].numpy().copy()
        gate_values, returned = _by_gate(gates, units), _array(previous)  # Nothing returns to the last step.
        others = _by_gate(bias, units), _array(previous), kept, state, _by_gate(recurrent, units)
        onward = rows = 0
        for count in reversed(counts):
            row -= count
            cells.backward(cell, row, count, onward, gate_values, returned, *others)
            if rows != (rows := _round_up(count, _STEP_ROWS)):
                out = inputs.new_empty((2, rows, units))
                returned = _array(out)
            if row:
                torch.bmm(recurrent.narrow(1, row, rows), weights, out=out)
            onward = count
        return (gates.mT @ inputs).float(), (recurrent.mT @ previous).float(), bias, None, None, None


def _packing(lengths: cells.Array) -> tuple[cells.Array, ...]:
    """The time step and the window of each packed stroke."""
    return np.nonzero(np.arange(lengths[0])[:, None] < lengths)


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _array(tensor: Tensor) -> cells.Array:
    return (tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def _by_gate(tensor: Tensor, units: int) -> cells.Array:
    return _array(tensor).reshape(*tensor.shape[:2], -1, units)
