"""A recording on an even 200 Hz grid, filtered and differentiated, run by run."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from inktrace.compute.kernels import kernel
from inktrace.kinematics.clock import clock_of
from inktrace.kinematics.smoothing import RATE_HZ, differentiate
from inktrace.recording import Flags, Floats, Ints, QualityNote, Recording

T, RAW_X, RAW_Y, PRESSURE, AZIMUTH, ALTITUDE, X, VX, AX, JX, Y, VY, AY, JY, SPEED = range(15)
"""The rows of `Motion.signals`. Positions count from the lower left corner of the ink."""

MIN_RUN_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Motion:
    """A run is a stretch of one pen state without a gap; nothing is filtered across its ends.

    Run k holds the samples from `run_starts[k]` up to `run_starts[k + 1]`. The time between two runs
    counts as in-air. A channel that was not recorded is NaN.
    """

    signals: Floats
    run_starts: Ints
    run_on_paper: Flags
    quality: tuple[QualityNote, ...]

    @property
    def on_paper(self) -> Flags:
        return np.repeat(self.run_on_paper, self.run_starts[1:] - self.run_starts[:-1])

    @cached_property
    def links(self) -> NDArray[np.int8]:
        """What lies between each sample and the next: 1 on paper, 0 in the air, -1 the end of a run."""
        links = self.on_paper.view(np.int8)
        links[self.run_starts[1:] - 1] = -1
        return links


@lru_cache(maxsize=1)
def motion_of(recording: Recording) -> Motion:
    """Repair a recording's clock, resample and filter it, and take its derivatives.

    The last one is remembered, since features, strokes and the audit all ask for it in turn.

    Parameters
    ----------
    recording : Recording
        One task's samples, as `read` gives them.

    Returns
    -------
    Motion
        Its `signals`, and in `quality` each fault that was met and mended.
    """
    clock = clock_of(recording)
    starts, on_paper = np.empty((2, len(recording) + 1), np.int64), np.empty(len(recording), bool)
    runs, brief, lifts, still, corner_x, corner_y = _runs(
        clock.t, recording.x, recording.y, recording.pen_down, clock.gap_s, starts, on_paper
    )
    if corner_x == np.inf:
        corner_x, corner_y = recording.x.min(), recording.y.min()
    run_starts, on_paper = starts[1, : runs + 1].copy(), on_paper[:runs].copy()
    size = run_starts[-1]
    signals, left, share = np.empty((SPEED + 1, size)), np.empty(size, np.uint32), np.empty(size)
    _grid(clock.t, starts[0], run_starts, signals[T], left, share)
    _interpolate(recording.x, corner_x, left, share, signals[RAW_X])
    _interpolate(recording.y, corner_y, left, share, signals[RAW_Y])
    for row, values in (
        (PRESSURE, recording.pressure),
        (AZIMUTH, recording.azimuth),
        (ALTITUDE, recording.altitude),
    ):
        if values is None:
            signals[row] = np.nan
        else:
            _interpolate(values if row == PRESSURE else _around_mean(values), 0.0, left, share, signals[row])
    differentiate(signals[RAW_X], signals[T], run_starts, signals[X : JX + 1])
    differentiate(signals[RAW_Y], signals[T], run_starts, signals[Y : JY + 1])
    _magnitude(signals[VX], signals[VY], signals[SPEED])
    notes = (
        QualityNote(
            "brief-contact", brief, "the pen touched for one or two samples, too few to give a speed"
        ),
        QualityNote("lift-row", lifts, "one or two rows stand for a pen lift, and give no in-air movement"),
        QualityNote("still-points", still, "consecutive points were identical, and count as rest"),
        QualityNote(
            "no-air", int(on_paper.all()), "no in-air movement was recorded, so its features are missing"
        ),
    )
    quality = (*recording.quality, *clock.quality, *(note for note in notes if note.count))
    return Motion(signals, run_starts, on_paper, quality)


@kernel("f8[:], const f8[:], const f8[:], const b1[:], f8, i8[:,:], b1[:]")
def _runs(
    t: Floats, x: Floats, y: Floats, pen_down: Flags, gap_s: float, starts: Ints, on_paper: Flags
) -> tuple[int, int, int, int, float, float]:
    """Fill `starts` with each run's first sample and first grid point. The last two are the ink's corner."""
    starts[0, 0] = starts[1, 0] = start = runs = brief = lifts = still = 0
    low_x = low_y = np.inf
    for last in range(len(t)):
        down, stop = pen_down[last], last + 1
        if down:
            low_x, low_y = min(low_x, x[last]), min(low_y, y[last])
        if stop < len(t) and pen_down[stop] == down and t[stop] - t[last] <= gap_s:
            still += (x[stop] == x[last]) & (y[stop] == y[last])
            continue
        steps = max(int((t[last] - t[start]) * RATE_HZ + 0.500001), MIN_RUN_SAMPLES - 1)
        if stop - start < MIN_RUN_SAMPLES:
            brief += down
            lifts += not down
            steps = last - start
        on_paper[runs] = down
        runs += 1
        starts[0, runs] = start = stop
        starts[1, runs] = starts[1, runs - 1] + steps + 1
    return runs, brief, lifts, still, low_x, low_y


@kernel("f8[:], i8[:], i8[:], f8[:], u4[:], f8[:]")
def _grid(
    t: Floats, sample_starts: Ints, run_starts: Ints, times: Floats, left: NDArray[np.uint32], share: Floats
) -> None:
    """Each run gets its own grid, from its first sample exactly to its last."""
    for run in range(len(run_starts) - 1):
        sample, last = sample_starts[run], sample_starts[run + 1] - 1
        start, stop = run_starts[run], run_starts[run + 1]
        origin, step = t[sample], (t[last] - t[sample]) / max(stop - start - 1, 1)
        for i in range(start, stop - 1):
            times[i] = origin + (i - start) * step
            while t[sample + 1] < times[i]:
                sample += 1
            left[i], share[i] = sample, (times[i] - t[sample]) / (t[sample + 1] - t[sample])
        left[stop - 1], share[stop - 1], times[stop - 1] = last, 0.0, t[last]


@kernel("const f8[:], f8, u4[:], f8[:], f8[:]")
def _interpolate(values: Floats, origin: float, left: NDArray[np.uint32], share: Floats, out: Floats) -> None:
    last = np.uint32(len(values) - 1)
    for i in range(len(out)):
        here = values[left[i]]
        out[i] = here - origin + share[i] * (values[min(left[i] + np.uint32(1), last)] - here)


@kernel("f8[:], f8[:], f8[:]", fastmath=True)
def _magnitude(x: Floats, y: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = np.sqrt(x[i] ** 2 + y[i] ** 2)


def _around_mean(angles: Floats) -> Floats:
    """Angles moved by whole turns to lie around their circular mean, so that 359 and 1 degrees are close."""
    moved = np.empty(len(angles))
    _move_to_mean(angles, moved)
    moved.flags.writeable = False  # As the other channels are, or `_interpolate` would be compiled twice.
    return moved


@kernel("const f8[:], f8[:]", fastmath=True)
def _move_to_mean(angles: Floats, moved: Floats) -> None:
    sine = cosine = 0.0
    for i in range(0, len(angles), 1 + len(angles) // 128):
        sine += np.sin(angles[i])
        cosine += np.cos(angles[i])
    mean = np.arctan2(sine, cosine)
    mean += 2 * np.pi * (mean < 0)
    for i in range(len(angles)):
        moved[i] = angles[i] - 2 * np.pi * np.floor((angles[i] - mean) / (2 * np.pi) + 0.5)
