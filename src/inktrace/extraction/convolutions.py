"""Features of the raw time series from fixed random convolution kernels, with no segmentation.

The kernels are MiniRocket's: nine weights, three of 2 and six of -1, at several dilations. MiniRocket
takes its thresholds from training series. Here each output is pooled against its own size instead, which
keeps this a pure function of one recording of any length.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.kinematics import motion_of
from inktrace.kinematics.motion import ALTITUDE, AX, AY, PRESSURE, SPEED, VX, VY, T, X, Y
from inktrace.recording import Flags, Floats, Ints, Recording

RATE_HZ = 50.0
LONGEST_GAP_S = 2.0
CHANNELS = (
    "pen_down",
    "speed",
    "heading_x",
    "heading_y",
    "turning",
    "pressure",
    "log_speed",
    "radius",
    "altitude",
)
DILATIONS = (1, 2, 4, 8, 16, 32)
POOLS = ("on_paper", "in_air", "positive_share", "positive_time", "crossings", "skew")
_PER_DILATION = 4
_FIRST_HELD = CHANNELS.index("log_speed")
_LEAST_SAMPLES = 8


def _kernels() -> np.ndarray:
    """Rows of (channel, dilation, three positions). A stride coprime to 84 deals out the position sets."""
    positions = list(combinations(range(9), 3))
    pairs = [(c, d) for c in range(len(CHANNELS)) for d in DILATIONS for _ in range(_PER_DILATION)]
    return np.array([(*pair, *positions[number * 37 % len(positions)]) for number, pair in enumerate(pairs)])


_KERNELS = _kernels()
NAMES = tuple(f"{CHANNELS[c]}_{d}_{i}{j}{k}_{pool}" for c, d, i, j, k in _KERNELS for pool in POOLS)


def convolution_values(recording: Recording) -> np.ndarray:
    """For each kernel's output: its mean root magnitude on paper and in the air, its share and its time
    above zero, its rate of zero crossings, and the balance of its power above and below zero."""
    motion = motion_of(recording)
    out = np.full((len(_KERNELS), len(POOLS)), np.nan, np.float32)
    series = _series(motion.signals, motion.on_paper)
    window, output = np.empty((2, series.shape[1]), np.float32)
    _pool(series, _KERNELS, window, output, out)
    return out.ravel()


def _series(signals: Floats, on_paper: Flags) -> np.ndarray:
    """The channels at 50 Hz. Out of range, for at most two seconds, the pen rests where it was in the air."""
    bins = np.zeros(len(on_paper), np.int64)
    bins[1:] = np.minimum(signals[T, 1:] - signals[T, :-1], LONGEST_GAP_S).cumsum() * RATE_HZ + 1e-4
    series = np.zeros((len(CHANNELS), bins[-1] + 1))
    _average(signals, on_paper, on_paper if on_paper.any() else ~on_paper, bins, np.bincount(bins), series)
    return series.astype(np.float32)


@kernel()
def _average(
    signals: Floats, on_paper: Flags, inked: Flags, bins: Ints, counts: Ints, series: Floats
) -> None:
    sum_x = sum_y = sum_speed = ink = 0.0
    for i in range(len(bins)):
        sum_speed += signals[SPEED, i]
        if inked[i]:
            sum_x, sum_y, ink = sum_x + signals[X, i], sum_y + signals[Y, i], ink + 1
    centre_x, centre_y, slow = sum_x / ink, sum_y / ink, 0.1 * (sum_speed / len(bins)) + 1e-9
    for i, at in enumerate(bins):
        speed, vx, vy = signals[SPEED, i], signals[VX, i], signals[VY, i]
        turning = (vx * signals[AY, i] - vy * signals[AX, i]) / (speed**2 + slow**2)
        radius = np.sqrt((signals[X, i] - centre_x) ** 2 + (signals[Y, i] - centre_y) ** 2)
        heading_x, heading_y, log_speed = vx / (speed + slow), vy / (speed + slow), np.log(speed + slow)
        pen, pressure, altitude = 1.0 * on_paper[i], signals[PRESSURE, i], signals[ALTITUDE, i]
        for channel, value in enumerate(
            (pen, speed, heading_x, heading_y, turning, pressure, log_speed, radius, altitude)
        ):
            series[channel, at] += value
    for channel, values in enumerate(series):
        for step, count in enumerate(counts):
            if count:
                values[step] /= count
            elif channel >= _FIRST_HELD:
                values[step] = values[step - 1]


@kernel(fastmath={"reassoc", "contract"})
def _pool(series: np.ndarray, kernels: Ints, window: np.ndarray, output: np.ndarray, out: np.ndarray) -> None:
    zero = np.float32(0)
    for number, (channel, dilation, first, second, third) in enumerate(kernels):
        values, length = series[channel], series.shape[1] - 8 * dilation
        if length < _LEAST_SAMPLES or np.isnan(values[0]):
            continue
        if number % _PER_DILATION == 0:
            for i in range(length):
                window[i] = zero
            for tap in range(9):
                shifted = values[tap * dilation :]
                for i in range(length):
                    window[i] += shifted[i]
        a, b, c = values[first * dilation :], values[second * dilation :], values[third * dilation :]
        for i in range(length):
            value = np.float32(3) * (a[i] + b[i] + c[i]) - window[i]
            # An output within rounding of zero, as on a flat stretch, is zero.
            output[i] = value if abs(value) > np.float32(1e-5) * abs(window[i]) else zero
        pen = series[0, 4 * dilation :]
        size = on_paper = paper_time = positive = crossings = power = signed = zero
        for i in range(length):
            value, root = output[i], np.sqrt(abs(output[i]))
            size, on_paper, paper_time = size + root, on_paper + root * pen[i], paper_time + pen[i]
            positive, power, signed = (
                positive + np.float32(value > 0),
                power + value * value,
                signed + value * abs(value),
            )
        for i in range(length - 1):
            crossings += np.float32((output[i] > 0) != (output[i + 1] > 0))
        row = out[number]
        row[0] = on_paper / paper_time if paper_time >= _LEAST_SAMPLES else np.nan
        row[1] = (
            (size - on_paper) / (length - paper_time) if length - paper_time >= _LEAST_SAMPLES else np.nan
        )
        row[2], row[3], row[4] = positive / length, positive / RATE_HZ, crossings / length
        row[5] = signed / power if power > 0 else np.nan
