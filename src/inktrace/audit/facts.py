"""What the audit needs to know of one recording, small enough to keep for a whole cohort."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from inktrace.audit.fingerprints import Fingerprint, fingerprint
from inktrace.audit.profiles import Profile, profile
from inktrace.compute.kernels import kernel
from inktrace.kinematics.clock import clock_of
from inktrace.recording import Flags, Floats, QualityNote, Recording

_GRID_SAMPLES = 400
_MICRO = 1e6
_FEW_STEPS = 50


class Facts(NamedTuple):
    """A step is the grid that a channel's values lie on. A clipped share is of the on-paper samples."""

    interval_s: float
    start_clock_s: float
    duration_s: float
    longest_gap_s: float
    reach: float
    aspect: float
    position_step: float
    position_clipped: float
    pressure_peak: float
    pressure_step: float
    pressure_clipped: float
    empty: bool
    equipment: str
    quality: tuple[QualityNote, ...]
    fingerprint: Fingerprint
    profile: Profile


def facts_of(recording: Recording) -> Facts:
    clock, down = clock_of(recording), recording.pen_down
    x_low, x_high, x_clipped, x_step = _survey(recording.x, down, True)
    y_low, y_high, y_clipped, _ = _survey(recording.y, down, True)
    peak = clipped = step = np.nan
    if recording.pressure is not None:
        _, peak, clipped, step = _survey(recording.pressure, down, False)
    extras = [name for name in ("pressure", "azimuth", "altitude") if getattr(recording, name) is not None]
    longest_step, moves = _steps(clock.t, recording.x, recording.y)
    return Facts(
        clock.interval_s,
        np.nan if recording.start_clock_s is None else recording.start_clock_s,
        clock.t[-1],
        longest_step,
        max(abs(x_low), abs(x_high), abs(y_low), abs(y_high)),
        (x_high - x_low) / (y_high - y_low) if y_high > y_low else np.nan,
        x_step,
        max(x_clipped, y_clipped),
        peak,
        step,
        clipped,
        len(recording) < 3 or not moves,
        f"{recording.pointer} with {', '.join(extras) or 'position only'}",
        (*recording.quality, *clock.quality),
        fingerprint(recording),
        profile(recording, clock.t),
    )


@kernel("const f8[:], const b1[:], b1")
def _survey(values: Floats, down: Flags, both_ends: bool) -> tuple[float, float, float, float]:
    """On paper: the lowest and highest value, the share of samples stuck there, and the values' grid."""
    low, high, at_low, at_high, count, step, inverse = np.inf, -np.inf, 0, 0, 0, 0, 0.0
    for i in range(len(values)):
        if not down[i]:
            continue
        count += 1
        if values[i] < low:
            low, at_low = values[i], 0
        if values[i] > high:
            high, at_high = values[i], 0
        at_low += values[i] == low
        at_high += values[i] == high
        if count < _GRID_SAMPLES and step != 1 and high - low < 1e12:
            other = round((values[i] - low) * _MICRO)
            if round(other * inverse) * step == other:  # As most are, and a division of integers is slow.
                continue
            while other:
                step, other = other, step % other
            inverse = 1 / step
    if count == 0:
        return np.nan, np.nan, np.nan, np.nan
    stuck = at_high + (at_low if both_ends else 0) if high - low > _FEW_STEPS * step / _MICRO else 0
    return low, high, stuck / count, step / _MICRO if step else np.nan


@kernel("f8[:], const f8[:], const f8[:]")
def _steps(t: Floats, x: Floats, y: Floats) -> tuple[float, bool]:
    """The longest step in time, and whether the pen ever moves."""
    longest, moves = 0.0, False
    for i in range(1, len(t)):
        if t[i] - t[i - 1] > longest:
            longest = t[i] - t[i - 1]
        moves = moves or x[i] != x[0] or y[i] != y[0]
    return longest, moves
