"""What recordings show of the device that made them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.kinematics.clock import clock_of
from inktrace.recording import Flags, Floats, LengthUnit, Recording

RATE_FACTOR = 1.4
"""Rates that differ by less count as one. Every trace is resampled and filtered at 10 Hz in any case."""
STEP_FACTOR = 1.5
PRESSURE_SCALE_FACTOR = 8
_FINE_MM, _FINE_SHARE = 0.04, 1 / 2000
_SURVEYED = 512
_FEWEST_GAPS = 6


class Capture(NamedTuple):
    """One recording's evidence. A step is the grid that values lie on, and 0 where none shows.

    `size` is the root mean square distance of the ink from its centre, and `lifts` counts the pen's returns
    to the paper: without one, a lack of hover says little.
    """

    pen: bool
    written: bool
    rate_hz: float
    peak_pressure: float
    angles: bool
    hover: bool
    lifts: int
    position_step: float
    pressure_step: float
    size: float
    least_pressure: float


def capture_of(recording: Recording) -> Capture:
    clock, down, pressure = clock_of(recording), recording.pen_down, recording.pressure
    moves, hover, lifts, size = _survey(clock.t, recording.x, recording.y, down, clock.gap_s)
    least, peak = (np.nan, np.nan) if pressure is None else _positive_range(pressure)
    return Capture(
        recording.pointer == "pen",
        len(recording) > 2 and moves,
        1 / clock.interval_s,
        peak,
        recording.altitude is not None,
        hover,
        lifts,
        _step(recording.x, down) or _step(recording.y, down),
        np.nan if pressure is None else _step(pressure, down),
        size,
        least,
    )


def finest_that_matters(length_unit: LengthUnit, size: float) -> float:
    """The grid below which rounding is lost in the filter, for ink of this size."""
    return _FINE_MM if length_unit == "mm" else _FINE_SHARE * size


def differ(one: float, other: float, factor: float) -> bool:
    return one > factor * other or other > factor * one


@kernel("f8[:], const f8[:], const f8[:], const b1[:], f8")
def _survey(t: Floats, x: Floats, y: Floats, down: Flags, gap_s: float) -> tuple[bool, bool, int, float]:
    moves = hover = False
    lifted = lifts = inked = 0
    sum_x = sum_y = squares = 0.0
    for i in range(len(x)):
        right, up = x[i] - x[0], y[i] - y[0]
        moves |= right != 0 or up != 0
        if down[i]:
            lifts += inked > 0 and (lifted > 0 or t[i] - t[i - 1] > gap_s)
            lifted, inked = 0, inked + 1
            sum_x, sum_y, squares = sum_x + right, sum_y + up, squares + right * right + up * up
        else:
            lifted += 1
            hover |= lifted >= 3
    variance = (squares - (sum_x**2 + sum_y**2) / inked) / inked if inked else 0.0
    return moves, hover, lifts, np.sqrt(variance) if variance > 0 else np.nan


@kernel("const f8[:]")
def _positive_range(values: Floats) -> tuple[float, float]:
    """The smallest positive value, and the largest of all."""
    least, peak = np.inf, -np.inf
    for value in values:
        least, peak = value if 0 < value < least else least, value if value > peak else peak
    return least if least < np.inf else np.nan, peak


def _step(values: Floats, down: Flags) -> float:
    """The gap between neighbouring values, if the small gaps are all about multiples of the smallest.

    About, because pixels that were turned into millimetres or device units have been rounded again.
    """
    chosen = np.empty(_SURVEYED)
    chosen = chosen[: _first_changes(values, down, chosen)]
    chosen.sort()
    return _common_gap(chosen)


@kernel("const f8[:], const b1[:], f8[:]")
def _first_changes(values: Floats, down: Flags, chosen: Floats) -> int:
    count, before = 0, np.nan
    for i in range(len(values)):
        if down[i]:
            chosen[count] = values[i]
            count, before = count + (values[i] != before), values[i]
            if count == len(chosen):
                break
    return count


@kernel("f8[:]")
def _common_gap(values: Floats) -> float:
    """`values` are sorted, and get overwritten by their gaps."""
    gaps, least = 0, np.inf
    for i in range(1, len(values)):
        values[gaps] = gap = values[i] - values[i - 1]
        gaps, least = gaps + (gap > 1e-9), min(least, gap if gap > 1e-9 else np.inf)
    total = singles = small = on_grid = 0.0
    for i in range(gaps):
        total, singles = total + values[i] * (values[i] < 1.5 * least), singles + (values[i] < 1.5 * least)
    step = total / singles
    for i in range(gaps):
        counts, multiple = values[i] < 3.5 * least, values[i] / step
        small, on_grid = small + counts, on_grid + (counts & (abs(multiple - np.rint(multiple)) < 0.2))
    return step if small >= _FEWEST_GAPS and on_grid / small > 0.9 else 0.0
