"""Features of the raw time series from fixed random convolution kernels, with no segmentation.

The kernels are MiniRocket's: nine weights, three of 2 and six of -1, at several dilations. MiniRocket
takes its thresholds from training series. Here each output is pooled against its own size instead, which
keeps this a pure function of one recording of any length.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np
from numba import njit

from inktrace.kinematics import motion_of
from inktrace.kinematics.motion import ALTITUDE, PRESSURE, SPEED, VX, VY, Flags, T
from inktrace.recording import Floats, Recording

RATE_HZ = 50.0
LONGEST_GAP_S = 2.0
CHANNELS = ("speed", "x_velocity", "y_velocity", "pressure", "altitude", "pen_down")
DILATIONS = (1, 2, 4, 8, 16, 32)
POOLS = ("on_paper", "in_air", "positive", "peaked")
_PER_DILATION = 14
_ROWS = (SPEED, VX, VY, PRESSURE, ALTITUDE)


def _kernels() -> np.ndarray:
    """Rows of (channel, dilation, three positions). A stride coprime to 84 deals out the position sets."""
    positions = list(combinations(range(9), 3))
    pairs = [(c, d) for c in range(len(CHANNELS)) for d in DILATIONS for _ in range(_PER_DILATION)]
    return np.array([(*pair, *positions[number * 37 % len(positions)]) for number, pair in enumerate(pairs)])


_KERNELS = _kernels()
NAMES = tuple(f"{CHANNELS[c]}_{d}_{i}{j}{k}_{pool}" for c, d, i, j, k in _KERNELS for pool in POOLS)


def convolution_values(recording: Recording) -> np.ndarray:
    """For each kernel: its output's mean magnitude on paper and in the air, time above zero, and peakedness."""
    motion = motion_of(recording)
    return _pooled(_series(motion.signals, motion.on_paper), _KERNELS)


@njit(cache=True)
def _series(signals: Floats, on_paper: Flags) -> np.ndarray:
    """The channels at 50 Hz. Out of range, for at most two seconds, the pen rests in the air."""
    t = signals[T]
    bins, time = np.zeros(len(t), np.int64), 0.0
    for i in range(1, len(t)):
        time += min(t[i] - t[i - 1], LONGEST_GAP_S)
        bins[i] = int(time * RATE_HZ + 1e-4)
    series, counts = np.zeros((len(CHANNELS), bins[-1] + 1), np.float32), np.zeros(bins[-1] + 1, np.float32)
    for i, at in enumerate(bins):
        counts[at] += 1
        series[len(_ROWS), at] += on_paper[i]
        for channel, row in enumerate(_ROWS):
            series[channel, at] += signals[row, i]
    for at, count in enumerate(counts):
        for channel in range(len(CHANNELS)):
            series[channel, at] /= max(count, 1)
        if count == 0:
            series[4, at] = series[4, at - 1]
    return series


@njit(cache=True, fastmath={"reassoc", "contract"})
def _pooled(series: np.ndarray, kernels: np.ndarray) -> np.ndarray:
    out = np.full((len(kernels), len(POOLS)), np.nan, np.float32)
    window = np.empty(series.shape[1], np.float32)
    for number, (channel, dilation, first, second, third) in enumerate(kernels):
        values, length = series[channel], series.shape[1] - 8 * dilation
        if length < 8 or np.isnan(values[0]):
            continue
        if number % _PER_DILATION == 0:
            window[:] = 0
            for tap in range(9):
                shifted = values[tap * dilation :]
                for i in range(length):
                    window[i] += shifted[i]
        a, b, c = values[first * dilation :], values[second * dilation :], values[third * dilation :]
        pen = series[len(_ROWS), 4 * dilation :]
        size = square = positive = on_paper = paper_time = np.float32(0)
        for i in range(length):
            output = np.float32(3) * (a[i] + b[i] + c[i]) - window[i]
            # An output within rounding of zero, as on a flat stretch, is zero.
            output = output if abs(output) > np.float32(1e-5) * abs(window[i]) else np.float32(0)
            size, square, positive = (
                size + abs(output),
                square + output * output,
                positive + np.float32(output > 0),
            )
            on_paper, paper_time = on_paper + abs(output) * pen[i], paper_time + pen[i]
        out[number, 2] = positive / RATE_HZ
        if paper_time >= 8:
            out[number, 0] = on_paper / paper_time
        if length - paper_time >= 8:
            out[number, 1] = (size - on_paper) / (length - paper_time)
        if size > 0:
            out[number, 3] = np.sqrt(square * length) / size
    return out.ravel()
