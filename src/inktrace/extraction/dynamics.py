"""Summaries of velocity, acceleration, jerk, pressure and pen angles, on paper and in the air."""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import kernel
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
    # Single precision sorts twice as fast, and is far finer than any tablet.
    room, found = np.empty(len(_SERIES) * motion.signals.shape[1], np.float32), []
    for state, rows in ((True, len(_SERIES)), (False, _AIR_SERIES)):
        total = _series(motion.signals, motion.run_starts, motion.run_on_paper, state, stride, room)
        found.append(summaries.full(room[: rows * total].reshape(rows, total)))
    return np.concatenate(found)


@kernel("f8[:,:], i8[:], b1[:], b1, i8, f4[:]")
def _series(
    signals: Floats, run_starts: Ints, on_paper: Flags, state: bool, stride: int, out: np.ndarray
) -> int:
    """Write the series of one pen state one after another, and return their length."""
    total = at = 0
    for run in range(len(on_paper)):
        length = run_starts[run + 1] - run_starts[run]
        if on_paper[run] == state and length >= MIN_RUN_SAMPLES:
            total += (length + stride - 1) // stride
    for run in range(len(on_paper)):
        start, stop = run_starts[run], run_starts[run + 1]
        if on_paper[run] != state or stop - start < MIN_RUN_SAMPLES:
            continue
        for i in range(start, stop, stride):
            for order, (row_x, row_y) in enumerate(((VX, VY), (AX, AY), (JX, JY))):
                x, y, first = signals[row_x, i], signals[row_y, i], 3 * order * total + at
                out[first], out[first + total], out[first + 2 * total] = (
                    np.sqrt(x * x + y * y),
                    abs(x),
                    abs(y),
                )
            out[9 * total + at], out[10 * total + at] = signals[AZIMUTH, i], signals[ALTITUDE, i]
            if state:
                before, after = max(i - _RATE_SAMPLES, start), min(i + _RATE_SAMPLES, stop - 1)
                change = abs(signals[PRESSURE, after] - signals[PRESSURE, before])
                out[11 * total + at] = signals[PRESSURE, i]
                out[12 * total + at] = change / (signals[T, after] - signals[T, before])
            at += 1
    return total
