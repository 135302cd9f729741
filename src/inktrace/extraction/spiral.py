"""How a drawing departs from the Archimedean spiral r = a + bθ fitted to it, centre included.

A drawing counts as a spiral by its shape alone. For any other, these features are missing.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inktrace.extraction.definitions import Definition as D
from inktrace.kinematics import Motion
from inktrace.kinematics.motion import PRESSURE, SPEED, X, Y
from inktrace.recording import Floats, Recording

MIN_TURNS = 1.5
_MIN_CORRELATION = 0.8
_POINTS = 1500
_STEPS_PER_TURN = 90
_CORE = 0.1

DEFINITIONS = (
    D("spiral_turns", "count", "Turns outside the innermost tenth of the radius"),
    D("spiral_spacing", "L", "Distance between the fitted spiral's turns, 2πb"),
    D("spiral_tightness", "1/L", "Turns for each unit of radius"),
    D("spiral_deviation", "L", "Root mean square radial distance from the fitted spiral"),
    D("spiral_relative_deviation", "ratio", "That, over the spacing"),
    D(
        "spiral_largest_deviation",
        "ratio",
        "Largest radial distance from the fitted spiral, over the spacing",
    ),
    D("spiral_spacing_variation", "ratio", "Standard deviation of the gap between turns, over the spacing"),
    D("spiral_radial_roughness", "ratio", "Root mean square of dr/dθ - b, over b, in steps of 4°"),
    D("spiral_second_order_roughness", "1/rad", "Root mean square of d²r/dθ², over b"),
    D(
        "spiral_wobble",
        "ratio",
        "Root mean square of the deviation less its running mean over 44°, over the spacing",
    ),
    D("spiral_wobble_rate", "count", "Sign changes of dr/dθ - b in a turn"),
    D("spiral_backtrack_share", "ratio", "Share of the turning that goes the wrong way"),
    D("spiral_speed_radius_correlation", "ratio", "Correlation between speed and radius"),
    D("spiral_pressure_radius_correlation", "ratio", "Correlation between pressure and radius"),
)
_COUNT = len(DEFINITIONS)


def compute(recording: Recording, motion: Motion) -> Floats:
    return _spiral(motion.signals, motion.links)


@njit(cache=True)
def _polar(x: Floats, y: Floats, centre_x: float, centre_y: float) -> tuple[np.ndarray, Floats, Floats]:
    """The points outside the core, where the angle means something, with radius and unwrapped angle."""
    largest = 0.0
    for i in range(len(x)):
        largest = max(largest, (x[i] - centre_x) ** 2 + (y[i] - centre_y) ** 2)
    kept, radius, angle, count = np.empty(len(x), np.int64), np.empty(len(x)), np.empty(len(x)), 0
    for i in range(len(x)):
        dx, dy = x[i] - centre_x, y[i] - centre_y
        if dx**2 + dy**2 > _CORE**2 * largest:
            theta = np.arctan2(dy, dx)
            if count:
                theta -= 2 * np.pi * np.floor((theta - angle[count - 1]) / (2 * np.pi) + 0.5)
            kept[count], radius[count], angle[count], count = i, np.sqrt(dx**2 + dy**2), theta, count + 1
    return kept[:count], radius[:count], angle[:count]


@njit(cache=True, error_model="numpy")
def _line(x: Floats, y: Floats) -> tuple[float, float, float]:
    """Intercept, slope and correlation."""
    mean_x, mean_y, xx, yy, xy = x.mean(), y.mean(), 0.0, 0.0, 0.0
    for i in range(len(x)):
        xx, yy, xy = (
            xx + (x[i] - mean_x) ** 2,
            yy + (y[i] - mean_y) ** 2,
            xy + (x[i] - mean_x) * (y[i] - mean_y),
        )
    varies = yy > 1e-10 * len(y) * mean_y**2
    return mean_y - xy / xx * mean_x, xy / xx, xy / np.sqrt(xx * yy) if varies else np.nan


@njit(cache=True, error_model="numpy")
def _centre(x: Floats, y: Floats) -> tuple[float, float]:
    """Start at the inner end. An error in the centre shows as one wave of radius for each turn."""
    mean_x, mean_y = x.mean(), y.mean()
    end = 0 if np.hypot(x[0] - mean_x, y[0] - mean_y) < np.hypot(x[-1] - mean_x, y[-1] - mean_y) else -1
    centre_x, centre_y = x[end], y[end]
    for _ in range(8):
        kept, radius, angle = _polar(x, y, centre_x, centre_y)
        if len(kept) < 10 or abs(angle[-1] - angle[0]) < 2 * np.pi * MIN_TURNS * 0.8:
            return np.nan, np.nan
        a, b, _ = _line(angle, radius)
        cc = ss = cs = rc = rs = 0.0
        for k, i in enumerate(kept):
            cosine, sine = (x[i] - centre_x) / radius[k], (y[i] - centre_y) / radius[k]
            residual, swept = radius[k] - a - b * angle[k], abs(angle[k] - angle[max(k - 1, 0)])
            cc, ss, cs = cc + swept * cosine**2, ss + swept * sine**2, cs + swept * cosine * sine
            rc, rs = rc + swept * residual * cosine, rs + swept * residual * sine
        move_x, move_y = (rc * ss - rs * cs) / (cc * ss - cs**2), (rs * cc - rc * cs) / (cc * ss - cs**2)
        centre_x, centre_y = centre_x + move_x, centre_y + move_y
        if abs(move_x) + abs(move_y) < 1e-4 * abs(b):
            break
    return centre_x, centre_y


@njit(cache=True, error_model="numpy")
def _spiral(signals: Floats, links: NDArray[np.int8]) -> Floats:
    out = np.full(_COUNT, np.nan)
    stride = 1 + len(links) // _POINTS
    points, count = np.empty((4, len(links) // stride + 1)), 0
    for i in range(0, len(links), stride):
        if links[i] > 0:
            for k, row in enumerate((X, Y, SPEED, PRESSURE)):
                points[k, count] = signals[row, i]
            count += 1
    if count < 30:
        return out
    coarse = 1 + count // 300
    centre_x, centre_y = _centre(points[0, :count:coarse].copy(), points[1, :count:coarse].copy())
    kept, radius, angle = _polar(points[0, :count], points[1, :count], centre_x, centre_y)
    if len(kept) < 30 or abs(angle[-1] - angle[0]) < 2 * np.pi * MIN_TURNS:
        return out
    direction, origin, travel = np.sign(angle[-1] - angle[0]), angle[0], 0.0
    for k in range(len(angle)):
        angle[k] = (angle[k] - origin) * direction
        travel += abs(angle[k] - angle[max(k - 1, 0)])
    step = 2 * np.pi / _STEPS_PER_TURN
    grid, even = np.empty(int(angle[-1] / step)), np.empty(int(angle[-1] / step))
    k = 0
    for i in range(len(grid)):
        grid[i] = i * step
        while angle[k + 1] <= grid[i]:
            k += 1
        even[i] = radius[k] + (radius[k + 1] - radius[k]) * (grid[i] - angle[k]) / (angle[k + 1] - angle[k])
    a, b, correlation = _line(grid, even)
    if not abs(correlation) > _MIN_CORRELATION or abs(b) * angle[-1] < 0.4 * even.max():
        return out
    for i in range(len(even)):
        even[i] -= a + b * grid[i]
    spacing = 2 * np.pi * abs(b)
    out[0], out[1], out[2] = angle[-1] / (2 * np.pi), spacing, 1 / spacing
    _describe_residual(even, spacing, out)
    out[11] = (travel - angle[-1]) / (2 * travel)
    out[12], out[13] = _line(radius, points[2][kept])[2], _line(radius, points[3][kept])[2]
    return out


@njit(cache=True, error_model="numpy")
def _describe_residual(residual: Floats, spacing: float, out: Floats) -> None:
    n, step = len(residual), 2 * np.pi / _STEPS_PER_TURN
    squares = largest = first = second = wobble = changes = 0.0
    gaps = np.empty(n - _STEPS_PER_TURN)
    for i in range(n):
        squares, largest = squares + residual[i] ** 2, max(largest, abs(residual[i]))
        if 0 < i < n - 1:
            rise, next_rise = residual[i] - residual[i - 1], residual[i + 1] - residual[i]
            first, second = first + rise**2, second + (next_rise - rise) ** 2
            changes += rise * next_rise < 0
        if 5 <= i < n - 5:
            wobble += (residual[i] - residual[i - 5 : i + 6].mean()) ** 2
        if i < len(gaps):
            gaps[i] = residual[i + _STEPS_PER_TURN] - residual[i]
    b = spacing / (2 * np.pi)
    out[3] = np.sqrt(squares / n)
    out[4], out[5], out[6] = out[3] / spacing, largest / spacing, gaps.std() / spacing
    out[7], out[8] = np.sqrt(first / (n - 2)) / (step * b), np.sqrt(second / (n - 2)) / (step**2 * b)
    out[9], out[10] = np.sqrt(wobble / (n - 10)) / spacing, changes * _STEPS_PER_TURN / n
