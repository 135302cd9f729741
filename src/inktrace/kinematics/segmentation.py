"""Cutting a motion into strokes, in three ways."""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import inner, kernel
from inktrace.errors import UsageError
from inktrace.kinematics.motion import SPEED, VY, Motion, T
from inktrace.recording import Flags, Floats, Ints

SEGMENTATIONS = ("velocity", "speed", "pen")
MIN_STROKE_S = 0.04
_REVERSAL = 0.01
_DIP = 0.05


def stroke_bounds(motion: Motion, segmentation: str = "velocity") -> Floats:
    """Where strokes start and end, as fractional sample positions from the first sample to the last.

    Strokes end at every pen-down and pen-up. `velocity` also cuts where the vertical velocity changes
    sign and `speed` at minima of speed. A piece shorter than 0.04 s joins a neighbour.
    """
    if segmentation not in SEGMENTATIONS:
        raise UsageError(
            f"There is no segmentation '{segmentation}'. Choose from: {', '.join(SEGMENTATIONS)}."
        )
    rule, size = SEGMENTATIONS.index(segmentation), motion.signals.shape[1]
    bounds, cuts = np.empty(size + 2), np.empty(size)
    return bounds[
        : _bounds(motion.signals, motion.run_starts, motion.run_on_paper, rule, cuts, bounds)
    ].copy()


@kernel("f8[:,:], i8[:], b1[:], i8, f8[:], f8[:]")
def _bounds(
    signals: Floats, run_starts: Ints, on_paper: Flags, rule: int, cuts: Floats, bounds: Floats
) -> int:
    t, bounds[0] = signals[T], 0.0
    count, last_time = 1, 0.0
    for run in range(len(on_paper)):
        start, last = run_starts[run], run_starts[run + 1] - 1
        if on_paper[run] and t[start] - last_time >= MIN_STROKE_S:
            bounds[count], last_time = start, t[start]
            count += 1
        found = 0
        if rule < 2 and last > start:
            speed = signals[SPEED, start : last + 1]
            total = 0.0
            for i in range(len(speed)):
                total += speed[i]
            mean = total / len(speed)
            if rule == 0:
                found = _reversals(signals[VY, start : last + 1], _REVERSAL * mean + 1e-9, cuts)
            else:
                found = _minima(speed, _DIP * mean + 1e-9, cuts)
        for k in range(found):
            cut = cuts[k]
            time = t[start] + cut * (t[last] - t[start]) / (last - start)
            if time - max(last_time, t[start]) >= MIN_STROKE_S and t[last] - time >= MIN_STROKE_S:
                bounds[count], last_time = start + cut, time
                count += 1
        if on_paper[run] and t[last] - last_time >= MIN_STROKE_S:
            bounds[count], last_time = last, t[last]
            count += 1
    if count > 1 and t[-1] - last_time < MIN_STROKE_S:
        count -= 1
    bounds[count] = len(t) - 1
    return count + 1


@inner
def _reversals(velocity: Floats, threshold: float, cuts: Floats) -> int:
    """Zero crossings between movements that exceed the threshold in opposite directions."""
    count, direction, crossing = 0, 0.0, 0.0
    for i in range(1, len(velocity)):
        before, now = velocity[i - 1], velocity[i]
        if before * direction > 0 and now * direction <= 0:
            crossing = i - 1 + before / (before - now)
        if abs(now) > threshold and now * direction <= 0:
            if direction != 0:
                cuts[count] = crossing
                count += 1
            direction = np.sign(now)
    return count


@inner
def _minima(speed: Floats, depth: float, cuts: Floats) -> int:
    """Minima that lie at least `depth` below the peaks on both sides, placed between samples."""
    count, extreme, falling = 0, 0, False
    for i in range(1, len(speed)):
        if (speed[i] < speed[extreme]) == falling:
            extreme = i
        elif abs(speed[i] - speed[extreme]) > depth:
            if falling:
                before, at, after = speed[extreme - 1] ** 2, speed[extreme] ** 2, speed[extreme + 1] ** 2
                cuts[count] = extreme + 0.5 * (before - after) / max(before - 2 * at + after, 1e-300)
                count += 1
            extreme, falling = i, not falling
    return count
