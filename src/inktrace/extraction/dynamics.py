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
DEFINITIONS = (
    *(D(f"on_paper_{name}", unit, f"{meaning} on paper", FULL) for name, unit, meaning in _SERIES),
    *(
        D(f"in_air_{name}", unit, f"{meaning} in the air", FULL)
        for name, unit, meaning in _SERIES[:_AIR_SERIES]
    ),
)


def compute(recording: Recording, motion: Motion) -> Floats:
    states = [
        _series(motion.signals, motion.run_starts, motion.run_on_paper, state) for state in (True, False)
    ]
    return np.concatenate([summaries.full(series) for series in states])


@njit(cache=True, error_model="numpy")
def _series(signals: Floats, run_starts: Ints, on_paper: Flags, state: bool) -> np.ndarray:
    """Single precision, which sorts twice as fast and is far finer than any tablet."""
    total = 0
    for run in range(len(on_paper)):
        count = run_starts[run + 1] - run_starts[run]
        total += count if on_paper[run] == state and count >= MIN_RUN_SAMPLES else 0
    out = np.empty((len(_SERIES) if state else _AIR_SERIES, total), np.float32)
    at = 0
    for run in range(len(on_paper)):
        start, count = run_starts[run], run_starts[run + 1] - run_starts[run]
        if on_paper[run] != state or count < MIN_RUN_SAMPLES:
            continue
        for order, (row_x, row_y) in enumerate(((VX, VY), (AX, AY), (JX, JY))):
            x, y = signals[row_x, start:], signals[row_y, start:]
            both, along_x, along_y = out[3 * order, at:], out[3 * order + 1, at:], out[3 * order + 2, at:]
            for i in range(count):
                both[i], along_x[i], along_y[i] = np.sqrt(x[i] ** 2 + y[i] ** 2), abs(x[i]), abs(y[i])
        for offset, row in enumerate((AZIMUTH, ALTITUDE, PRESSURE)):
            if 9 + offset < len(out):
                source, target = signals[row, start:], out[9 + offset, at:]
                for i in range(count):
                    target[i] = source[i]
        if state:
            pressure, t, rate = signals[PRESSURE, start:], signals[T, start:], out[12, at:]
            for i in range(count):
                before, after = max(i - _RATE_SAMPLES, 0), min(i + _RATE_SAMPLES, count - 1)
                rate[i] = abs(pressure[after] - pressure[before]) / (t[after] - t[before])
        at += count
    return out
