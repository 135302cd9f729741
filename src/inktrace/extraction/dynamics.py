"""Summaries of velocity, acceleration, jerk, pressure and pen angles, on paper and in the air."""

from __future__ import annotations

import numpy as np
from numba import njit

from inktrace.extraction import summaries
from inktrace.extraction.definitions import FULL
from inktrace.extraction.definitions import Definition as D
from inktrace.kinematics import Motion
from inktrace.kinematics.motion import ALTITUDE, AX, AY, AZIMUTH, JX, JY, MIN_RUN_SAMPLES, PRESSURE, VX, VY, T
from inktrace.recording import Flags, Floats, Ints, Recording

_SERIES = (
    ("speed", "L/s", "Speed along the path"),
    ("x_speed", "L/s", "Horizontal speed"),
    ("y_speed", "L/s", "Vertical speed"),
    ("acceleration", "L/s²", "Magnitude of acceleration"),
    ("x_acceleration", "L/s²", "Magnitude of horizontal acceleration"),
    ("y_acceleration", "L/s²", "Magnitude of vertical acceleration"),
    ("jerk", "L/s³", "Magnitude of jerk"),
    ("x_jerk", "L/s³", "Magnitude of horizontal jerk"),
    ("y_jerk", "L/s³", "Magnitude of vertical jerk"),
    ("azimuth", "rad", "Pen azimuth, taken around its circular mean,"),
    ("altitude", "rad", "Pen altitude"),
    ("pressure", "P", "Pressure"),
    ("pressure_rate", "P/s", "Magnitude of the change in pressure over 40 ms"),
)
_AIR_SERIES = len(_SERIES) - 2
_RATE_SAMPLES = 4
_LONG_SAMPLES = 6000
DEFINITIONS = (
    *(D(f"on_paper_{name}", unit, f"{meaning} on paper", FULL) for name, unit, meaning in _SERIES),
    *(
        D(f"in_air_{name}", unit, f"{meaning} in the air", FULL)
        for name, unit, meaning in _SERIES[:_AIR_SERIES]
    ),
)


def compute(recording: Recording, motion: Motion) -> Floats:
    # The filtered signals change slowly, so every second sample says as much of a long recording.
    stride = 1 if motion.signals.shape[1] < _LONG_SAMPLES else 2
    each = (
        _series(motion.signals, motion.run_starts, motion.run_on_paper, state, stride)
        for state in (True, False)
    )
    return np.concatenate([summaries.full(series) for series in each])


@njit(cache=True, error_model="numpy")
def _series(signals: Floats, run_starts: Ints, on_paper: Flags, state: bool, stride: int) -> np.ndarray:
    """Single precision, which sorts twice as fast and is far finer than any tablet."""
    total = 0
    for run in range(len(on_paper)):
        length = run_starts[run + 1] - run_starts[run]
        total += (
            (length + stride - 1) // stride if on_paper[run] == state and length >= MIN_RUN_SAMPLES else 0
        )
    out = np.empty((len(_SERIES) if state else _AIR_SERIES, total), np.float32)
    at = 0
    for run in range(len(on_paper)):
        start, stop = run_starts[run], run_starts[run + 1]
        if on_paper[run] != state or stop - start < MIN_RUN_SAMPLES:
            continue
        for i in range(start, stop, stride):
            for order, (row_x, row_y) in enumerate(((VX, VY), (AX, AY), (JX, JY))):
                x, y = signals[row_x, i], signals[row_y, i]
                out[3 * order, at], out[3 * order + 1, at], out[3 * order + 2, at] = (
                    np.sqrt(x * x + y * y),
                    abs(x),
                    abs(y),
                )
            out[9, at], out[10, at] = signals[AZIMUTH, i], signals[ALTITUDE, i]
            if state:
                before, after = max(i - _RATE_SAMPLES, start), min(i + _RATE_SAMPLES, stop - 1)
                change = abs(signals[PRESSURE, after] - signals[PRESSURE, before])
                out[11, at], out[12, at] = (
                    signals[PRESSURE, i],
                    change / (signals[T, after] - signals[T, before]),
                )
            at += 1
    return out
