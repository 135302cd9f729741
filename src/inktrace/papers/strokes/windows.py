"""Windows over sequences. A window is a start and a length; its values are gathered for each batch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inktrace.compute.kernels import inner, kernel
from inktrace.methods.networks.scaling import FARTHEST, Singles
from inktrace.methods.segments import evenly
from inktrace.recording import Ints


@dataclass(frozen=True)
class Windows:
    """Window k of a sequence starts k strides in, and the last one ends with the sequence.

    So no stroke is left out, and a sequence shorter than `size` is one short window.
    """

    lengths: Ints
    size: int
    stride: int

    @property
    def counts(self) -> Ints:
        return 1 - np.minimum(self.size - self.lengths, 0) // self.stride

    def spans(self, sequences: Ints, numbers: Ints) -> tuple[Ints, Ints]:
        """The first rows and the lengths of some windows, with the sequences laid end to end."""
        lengths = np.minimum(self.lengths[sequences], self.size)
        origins = (np.cumsum(self.lengths) - self.lengths)[sequences]
        return origins + np.minimum(numbers * self.stride, self.lengths[sequences] - lengths), lengths

    def spread(self, most: int) -> tuple[Ints, Ints]:
        """Each sequence's windows, or `most` of them at even steps, or as many as it takes to cover it."""
        counts = self.counts
        covering = 1 - (1 - counts) // max(self.size // self.stride, 1)
        return evenly(counts, np.minimum(counts, np.maximum(most, covering)))


@kernel(allocates=True)
def gather(values: Singles, starts: Ints, lengths: Ints, standardise: bool) -> Singles:
    """Windows, longest first, packed by time step. Missing values take no part in a window's mean and
    standard deviation, and become zero; so does a feature that is constant in the window."""
    width = values.shape[1]
    rows = np.zeros(lengths[0] + 1, np.int64)
    for length in lengths:
        rows[1 : length + 1] += 1
    rows = np.cumsum(rows)
    packed = np.empty((rows[-1], width), np.float32)
    mean, gain = np.zeros(width), np.ones(width)
    for window in range(len(starts)):
        block = values[starts[window] : starts[window] + lengths[window]]
        if standardise:
            _moments(block, mean, gain)
        for step in range(len(block)):
            row = np.uint64(rows[step] + window)
            for j in range(width):
                value = (block[step, j] - mean[j]) * gain[j]
                packed[row, j] = min(max(value, -FARTHEST), FARTHEST) if value == value else 0.0
    return packed


@inner
def _moments(block: Singles, mean: NDArray[np.float64], gain: NDArray[np.float64]) -> None:
    width = block.shape[1]
    known, total, squares = np.zeros(width), np.zeros(width), np.zeros(width)
    for step in range(len(block)):
        for j in range(width):
            value = block[step, j]
            known[j] += value == value
            total[j] += value if value == value else 0.0
    for j in range(width):
        mean[j] = total[j] / known[j]
    for step in range(len(block)):
        for j in range(width):
            offset = block[step, j] - mean[j]
            squares[j] += offset * offset if offset == offset else 0.0
    for j in range(width):
        deviation = np.sqrt(squares[j] / known[j])
        gain[j] = 1 / deviation if deviation > 1e-6 * (1 + abs(mean[j])) else 0.0
