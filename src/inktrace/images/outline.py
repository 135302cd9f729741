"""The outline of a drawing: where its ink goes, whatever the tablet, the position, the size and the pace."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from inktrace.compute.kernels import inner, kernel
from inktrace.kinematics.clock import clock_of
from inktrace.recording import Flags, Floats, Recording

POINTS = 64
STEP = 0.3
"""In standard deviations of the ink. Tremor and letters that are smaller than this leave no mark."""
FLATTEST = 0.12
_MOST_STEPS = 4096


class Outline(NamedTuple):
    """`path` has `POINTS` evenly spaced rows of x and y, each in its own standard deviations from the centre.

    It is None where nothing was drawn. `length` is in the same units, `aspect` is width over height,
    `size_mm` is NaN in device units, and `ink_s` is the time on paper.
    """

    path: Floats | None
    length: float
    aspect: float
    size_mm: float
    ink_s: float


def outline_of(recording: Recording) -> Outline:
    """The outline of a recording's ink. In-air movement and pressure play no part."""
    clock = clock_of(recording)
    steps = np.empty((_MOST_STEPS, 2))
    count, wide, high, ink_s = _walk(
        recording.x, recording.y, recording.pen_down, clock.t, clock.gap_s, steps
    )
    if count < 3:
        return Outline(None, np.nan, np.nan, np.nan, ink_s)
    size = np.hypot(wide, high) if recording.length_unit == "mm" else np.nan
    return Outline(standardised(steps[:count]), STEP * count, wide / high, size, ink_s)


def standardised(points: Floats) -> Floats:
    """Evenly spaced points as `POINTS` of them, centred, and with each axis scaled by its spread."""
    path = np.empty((POINTS, 2))
    _standardise(np.ascontiguousarray(points), path)
    return path


@kernel("f8[:,:], f8[:,:]")
def _standardise(points: Floats, path: Floats) -> None:
    mean_x = mean_y = xx = yy = 0.0
    for k in range(POINTS):
        at = k * ((len(points) - 1) / (POINTS - 1))
        i = min(int(at), len(points) - 2)
        for axis in range(2):
            path[k, axis] = points[i, axis] + (at - i) * (points[i + 1, axis] - points[i, axis])
        mean_x, mean_y = mean_x + path[k, 0] / POINTS, mean_y + path[k, 1] / POINTS
    for k in range(POINTS):
        xx, yy = xx + (path[k, 0] - mean_x) ** 2, yy + (path[k, 1] - mean_y) ** 2
    wide, high = _spreads(xx / POINTS, yy / POINTS)
    for k in range(POINTS):
        path[k, 0], path[k, 1] = (
            (path[k, 0] - mean_x) / max(wide, 1e-12),
            (path[k, 1] - mean_y) / max(high, 1e-12),
        )


@inner
def _spreads(x_variance: float, y_variance: float) -> tuple[float, float]:
    """The wobble of a straight line is not blown up to the size of the line."""
    least = FLATTEST**2 * (max(x_variance, 0.0) + max(y_variance, 0.0))
    return np.sqrt(max(x_variance, least)), np.sqrt(max(y_variance, least))


@kernel("const f8[:], const f8[:], const b1[:], f8[:], f8, f8[:,:]")
def _walk(
    x: Floats, y: Floats, down: Flags, t: Floats, gap_s: float, steps: Floats
) -> tuple[int, float, float, float]:
    """Step along the ink with dividers, as a coastline is measured. The count, the spreads and the time."""
    total = sx = sy = sxx = syy = ink_s = 0.0
    first = 0
    while first < len(x) and not down[first]:
        first += 1
    for i in range(1, len(x)):
        if down[i] and down[i - 1] and t[i] - t[i - 1] <= gap_s:
            dx, dy = x[i] - x[i - 1], y[i] - y[i - 1]
            u, v, weight = x[i] - x[first] - dx / 2, y[i] - y[first] - dy / 2, np.sqrt(dx * dx + dy * dy)
            total, ink_s = total + weight, ink_s + t[i] - t[i - 1]
            sx, sxx = sx + weight * u, sxx + weight * (u * u + dx * dx / 12)
            sy, syy = sy + weight * v, syy + weight * (v * v + dy * dy / 12)
    wide, high = _spreads(sxx / total - (sx / total) ** 2, syy / total - (sy / total) ** 2)
    if not (total > 0 and wide > 0 and high > 0):
        return 0, np.nan, np.nan, ink_s
    count, at_u, at_v = 0, 0.0, 0.0
    placed = pending = False
    for i in range(first, len(x)):
        if not down[i]:
            continue
        u, v = (x[i] - x[first]) / wide, (y[i] - y[first]) / high
        squared = (u - at_u) ** 2 + (v - at_v) ** 2
        lifted = i == first or not down[i - 1] or t[i] - t[i - 1] > gap_s
        if not placed or (lifted and squared > (2 * STEP) ** 2):
            # A new line counts only once it has gone somewhere, so that a stray dot does not.
            at_u, at_v, placed, pending = u, v, True, True
            continue
        while squared >= STEP**2 and count < _MOST_STEPS - 1:
            if pending:
                steps[count, 0], steps[count, 1], count, pending = at_u, at_v, count + 1, False
            share = STEP / np.sqrt(squared)
            at_u, at_v = at_u + share * (u - at_u), at_v + share * (v - at_v)
            steps[count, 0], steps[count, 1], count = at_u, at_v, count + 1
            squared = (u - at_u) ** 2 + (v - at_v) ** 2
    return count, wide, high, ink_s
