"""How a drawing departs from the Archimedean spiral r = a + bθ fitted to it, centre included.

A drawing counts as a spiral by its shape alone. For any other, these features are missing.
"""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.extraction.definitions import Definition as D
from inktrace.kinematics import Motion
from inktrace.kinematics.motion import PRESSURE, SPEED, X, Y
from inktrace.recording import Floats, Ints, Recording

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
_STEP = 2 * np.pi / _STEPS_PER_TURN
_RUNNING_MEAN = np.full(11, 1 / 11)


def compute(recording: Recording, motion: Motion) -> Floats:
    signals, missing = motion.signals, np.full(len(DEFINITIONS), np.nan)
    stride = 1 + signals.shape[1] // _POINTS
    inked = (motion.links[::stride] > 0).nonzero()[0] * stride
    if len(inked) < 30:
        return missing
    kept, polar = np.empty(len(inked), np.int64), np.empty((2, len(inked)))
    coarse = inked[:: 1 + len(inked) // 300]
    centre_x, centre_y = _centre(signals[X][coarse], signals[Y][coarse], kept, polar)
    if centre_x != centre_x:
        return missing
    count = _polar(signals[X][inked], signals[Y][inked], centre_x, centre_y, kept, polar)
    radius, angle = polar[0, :count], polar[1, :count]
    if count < 30 or abs(angle[-1] - angle[0]) < 2 * np.pi * MIN_TURNS:
        return missing
    angle = (angle - angle[0]) * np.sign(angle[-1] - angle[0])
    swept, travel = angle[-1], np.abs(angle[1:] - angle[:-1]).sum()
    grid = np.arange(int(swept / _STEP), dtype=float) * _STEP
    after = np.maximum.accumulate(angle).searchsorted(grid, "right")
    radii, angles = radius[after - 1], angle[after - 1]
    even = radii + (radius[after] - radii) * (grid - angles) / (angle[after] - angles)
    a, b, correlation = _line(grid, even)
    if not abs(correlation) > _MIN_CORRELATION or abs(b) * swept < 0.4 * even.max():
        return missing
    spacing, inked = 2 * np.pi * abs(b), inked[kept[:count]]
    return np.array(
        [
            swept / (2 * np.pi),
            spacing,
            1 / spacing,
            *_of_residual(even - (a + b * grid), spacing),
            (travel - swept) / (2 * travel),
            _line(radius, signals[SPEED][inked])[2],
            _line(radius, signals[PRESSURE][inked])[2],
        ]
    )


def _of_residual(residual: Floats, spacing: float) -> tuple[float, ...]:
    b, deviation = spacing / (2 * np.pi), _root_mean_square(residual)
    rises, gaps = residual[1:] - residual[:-1], residual[_STEPS_PER_TURN:] - residual[:-_STEPS_PER_TURN]
    return (
        deviation,
        deviation / spacing,
        np.abs(residual).max() / spacing,
        _root_mean_square(gaps - gaps.sum() / len(gaps)) / spacing,
        _root_mean_square(rises[:-1]) / (_STEP * b),
        _root_mean_square(rises[1:] - rises[:-1]) / (_STEP**2 * b),
        _root_mean_square(residual[5:-5] - np.correlate(residual, _RUNNING_MEAN)) / spacing,
        np.count_nonzero(rises[1:] * rises[:-1] < 0) * _STEPS_PER_TURN / len(residual),
    )


def _root_mean_square(values: Floats) -> float:
    return ((values * values).sum() / len(values)) ** 0.5


@kernel("f8[:], f8[:], i8[:], f8[:,:]")
def _centre(x: Floats, y: Floats, kept: Ints, polar: Floats) -> tuple[float, float]:
    """Start at the inner end. An error in the centre shows as one wave of radius for each turn."""
    mean_x = mean_y = 0.0
    for i in range(len(x)):
        mean_x, mean_y = mean_x + x[i], mean_y + y[i]
    mean_x, mean_y = mean_x / len(x), mean_y / len(x)
    end = 0 if np.hypot(x[0] - mean_x, y[0] - mean_y) < np.hypot(x[-1] - mean_x, y[-1] - mean_y) else -1
    centre_x, centre_y = x[end], y[end]
    for _ in range(8):
        count = _polar(x, y, centre_x, centre_y, kept, polar)
        radius, angle = polar[0, :count], polar[1, :count]
        if count < 10 or abs(angle[-1] - angle[0]) < 2 * np.pi * MIN_TURNS * 0.8:
            return np.nan, np.nan
        a, b, _ = _line(angle, radius)
        cc = ss = cs = rc = rs = 0.0
        for k in range(count):
            cosine, sine = (x[kept[k]] - centre_x) / radius[k], (y[kept[k]] - centre_y) / radius[k]
            residual, swept = radius[k] - a - b * angle[k], abs(angle[k] - angle[max(k - 1, 0)])
            cc, ss, cs = cc + swept * cosine**2, ss + swept * sine**2, cs + swept * cosine * sine
            rc, rs = rc + swept * residual * cosine, rs + swept * residual * sine
        move_x, move_y = (rc * ss - rs * cs) / (cc * ss - cs**2), (rs * cc - rc * cs) / (cc * ss - cs**2)
        centre_x, centre_y = centre_x + move_x, centre_y + move_y
        if abs(move_x) + abs(move_y) < 1e-4 * abs(b):
            break
    return centre_x, centre_y


@kernel("f8[:], f8[:], f8, f8, i8[:], f8[:,:]")
def _polar(x: Floats, y: Floats, centre_x: float, centre_y: float, kept: Ints, polar: Floats) -> int:
    """Count the points outside the core, where the angle means something, and list them in `kept`.

    `polar` gets their radii and unwrapped angles.
    """
    largest, count = 0.0, 0
    for i in range(len(x)):
        largest = max(largest, (x[i] - centre_x) ** 2 + (y[i] - centre_y) ** 2)
    for i in range(len(x)):
        dx, dy = x[i] - centre_x, y[i] - centre_y
        if dx**2 + dy**2 > _CORE**2 * largest:
            theta = np.arctan2(dy, dx)
            if count:
                theta -= 2 * np.pi * np.floor((theta - polar[1, count - 1]) / (2 * np.pi) + 0.5)
            kept[count], polar[0, count], polar[1, count], count = i, np.sqrt(dx**2 + dy**2), theta, count + 1
    return count


@kernel("f8[:], f8[:]")
def _line(x: Floats, y: Floats) -> tuple[float, float, float]:
    """Intercept, slope and correlation."""
    mean_x = mean_y = xx = yy = xy = 0.0
    for i in range(len(x)):
        mean_x, mean_y = mean_x + x[i], mean_y + y[i]
    mean_x, mean_y = mean_x / len(x), mean_y / len(x)
    for i in range(len(x)):
        dx, dy = x[i] - mean_x, y[i] - mean_y
        xx, yy, xy = xx + dx**2, yy + dy**2, xy + dx * dy
    varies = yy > 1e-10 * len(y) * mean_y**2
    return mean_y - xy / xx * mean_x, xy / xx, xy / np.sqrt(xx * yy) if varies else np.nan
