"""A recording cut down to what a page needs to draw it and to replay it in real time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.images.tracks import joined_steps
from inktrace.kinematics.clock import clock_of
from inktrace.recording import Flags, Floats, Recording

EXTENT = 8192
"""The longer side of the box around the ink, whose centre is at twice this."""
TOLERANCE = EXTENT / 700
FLAG = 0x8000
MOST_POINTS = 6000
_IN_AIR = 4


class Replay(NamedTuple):
    """The ink's size in the recording's unit, and three little-endian 16-bit numbers for each point kept.

    They are x, plus `FLAG` on paper; y, plus `FLAG` where the pen was followed from the point before; and
    the time, from 0 to 65,535. Moving evenly between the points stays within `TOLERANCE` of the ink at every
    moment, so hesitations and tremor are kept.
    """

    width: float
    height: float
    points: bytes


def replay_of(recording: Recording) -> Replay:
    """Where no ink is, the in-air movement takes its place."""
    t, down = clock_of(recording).t, recording.pen_down
    framed = down if down.any() else ~down
    ends = [(axis[framed].min(), axis[framed].max()) for axis in (recording.x, recording.y)]
    width, height = (float(high - low) for low, high in ends)
    scale = EXTENT / (max(width, height) or 1)
    x, y = (
        np.clip((axis - (low + high) / 2) * scale + 2 * EXTENT, 0, FLAG - 1)
        for axis, (low, high) in zip((recording.x, recording.y), ends, strict=True)
    )
    joined, tolerance = np.r_[False, joined_steps(recording)], TOLERANCE
    while (
        len(kept := _simplified(t, x, y, down, joined, tolerance)) > MOST_POINTS and tolerance < EXTENT / 50
    ):
        tolerance *= 2
    columns = x[kept] + FLAG * down[kept], y[kept] + FLAG * joined[kept], t[kept] * 0xFFFF / (t[-1] or 1)
    return Replay(width, height, np.column_stack(columns).round().astype("<u2").tobytes())


@kernel(allocates=True)
def _simplified(t: Floats, x: Floats, y: Floats, down: Flags, joined: Flags, tolerance: float) -> np.ndarray:
    """Douglas and Peucker's algorithm, with distances at equal times. Each line keeps its ends."""
    count = len(t)
    keep = np.zeros(count, np.bool_)
    keep[0] = keep[-1] = True
    for i in range(1, count):
        # The stretches are kept short, as the algorithm's worst case is quadratic.
        if down[i] != down[i - 1] or not joined[i] or i % 512 == 0:
            keep[i - 1] = keep[i] = True
    start = 0
    while start < count - 1:
        end = start + 1
        while not keep[end]:
            end += 1
        worst, farthest = (tolerance if down[start] else _IN_AIR * tolerance) ** 2, 0
        span = max(t[end] - t[start], 1e-9)
        vx, vy = (x[end] - x[start]) / span, (y[end] - y[start]) / span
        for i in range(start + 1, end):
            passed = t[i] - t[start]
            error = (x[start] + vx * passed - x[i]) ** 2 + (y[start] + vy * passed - y[i]) ** 2
            if error > worst:
                worst, farthest = error, i
        if farthest:
            keep[farthest] = True
        else:
            start = end
    return np.flatnonzero(keep)
