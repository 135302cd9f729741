"""What is drawn of a recording: its points, which of them are joined, and each view's value at each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inktrace.errors import InktraceError
from inktrace.kinematics.clock import clock_of
from inktrace.kinematics.motion import MIN_RUN_SAMPLES, SPEED, T, motion_of
from inktrace.recording import Flags, Floats, Recording

VIEWS = ("raw", "pressure", "altitude", "velocity", "acceleration")
Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Track:
    """Positions count from the centre of the ink, and `extent` is the longer side of the box around it.

    `joined[i]` says whether the pen was followed from sample i to the next. `values` lacks a view whose
    channel was not recorded, and is NaN at a sample too isolated to have a derivative. Beside the paper's
    views it holds "speed": the low-passed velocity, which does not show the tablet's rate or resolution.
    """

    x: Singles
    y: Singles
    pen_down: Flags
    joined: Flags
    values: dict[str, Singles]
    extent: float
    altitude_name: str = "altitude"

    def has(self, view: str) -> bool:
        return view == "raw" or view in self.values

    def label(self, view: str) -> str:
        """The view's name for readers: some tablets record another angle in place of altitude."""
        return self.altitude_name if view == "altitude" else view


def track_of(recording: Recording) -> Track:
    down = recording.pen_down
    if not down.any():
        raise InktraceError(
            f"{recording.source}: has no on-paper points, so there is nothing to draw. "
            "Check its pen state and pressure columns, or remove it from the cohort."
        )
    joined = joined_steps(recording)
    seconds = np.where(joined, np.diff(clock_of(recording).t), np.nan)
    # The paper's equations 1 and 2: forward differences of the samples as they are.
    vx, vy = np.diff(recording.x) / seconds, np.diff(recording.y) / seconds
    ax, ay = np.diff(vx) / seconds[:-1], np.diff(vy) / seconds[:-1]
    values = {
        "pressure": recording.pressure,
        "altitude": recording.altitude,
        "velocity": _held_to_the_end(np.hypot(vx, vy), joined),
        "acceleration": _held_to_the_end(np.hypot(ax, ay), joined),
        "speed": smooth_speed(recording),
    }
    x, y = (
        (axis - (axis[down].min() + axis[down].max()) / 2).astype(np.float32)
        for axis in (recording.x, recording.y)
    )
    recorded = {view: series.astype(np.float32) for view, series in values.items() if series is not None}
    extent = float(max(np.ptp(x[down]), np.ptp(y[down])))
    return Track(x, y, down, joined, recorded, extent, recording.altitude_name)


def joined_steps(recording: Recording) -> Flags:
    """False across a gap, and beside the one or two rows with which some files only mark a pen lift."""
    clock, down = clock_of(recording), recording.pen_down
    lengths = np.diff(np.flatnonzero(np.r_[True, down[1:] != down[:-1], True]))
    followed = down | np.repeat(lengths >= MIN_RUN_SAMPLES, lengths)
    return (np.diff(clock.t) <= clock.gap_s) & followed[1:] & followed[:-1]


def smooth_speed(recording: Recording) -> Floats:
    """The speed that the features use, at the recording's own samples."""
    signals = motion_of(recording).signals
    return np.interp(clock_of(recording).t, signals[T], signals[SPEED])


def _held_to_the_end(differences: Floats, joined: Flags) -> Floats:
    """The last samples before a break have no forward difference, and keep the one before them."""
    values = np.full(len(joined) + 1, np.nan)
    values[: len(differences)] = differences
    for _ in range(2):
        ends = np.flatnonzero(np.isnan(values[1:]) & joined)
        values[ends + 1] = values[ends]
    return values
