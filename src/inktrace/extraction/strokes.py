"""The 31 features of each stroke that the stroke paper uses."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from inktrace.compute.kernels import inner, kernel
from inktrace.extraction.definitions import Definition as D
from inktrace.kinematics import Motion, motion_of, stroke_bounds
from inktrace.kinematics.motion import AX, AY, JX, JY, PRESSURE, SPEED, VX, VY, T, X, Y
from inktrace.recording import Floats, Recording

DEFINITIONS = (
    D("segment", "count", "The stroke's number in the recording, from 1"),
    D("start_time", "s", "When the stroke starts, from the start of the recording"),
    D("duration", "s", "How long the stroke lasts"),
    D("start_vertical_position", "L", "Height of its first point above the lowest ink"),
    D("vertical_size", "L", "Range of y"),
    D("peak_vertical_velocity", "L/s", "Largest vertical speed"),
    D("peak_vertical_acceleration", "L/s²", "Largest magnitude of vertical acceleration"),
    D("start_horizontal_position", "L", "Distance of its first point from the leftmost ink"),
    D("horizontal_size", "L", "Range of x"),
    D("straightness_error", "ratio", "Spread of the points across their best line, over the chord"),
    D("slant", "rad", "Direction from its first point to its last, anticlockwise from the right"),
    D("loop_surface", "L²", "Area of the loop that it closes with the stroke before; 0 without one"),
    D("relative_initial_slant", "rad", "Direction over the first 80 ms, less the slant"),
    D(
        "relative_time_to_peak_vertical_velocity",
        "ratio",
        "Time to the largest vertical speed, over duration",
    ),
    D("relative_pen_down_duration", "ratio", "Share of its duration spent on paper"),
    D("relative_duration_of_primary", "ratio", "Share of its duration before the secondary submovement"),
    D("relative_size_of_primary", "ratio", "Share of its vertical travel before the secondary submovement"),
    D("frequency_of_secondary", "0 or 1", "Whether it speeds up vertically again after its peak"),
    D("absolute_size", "L", "Diagonal of its bounding box"),
    D("average_absolute_velocity", "L/s", "Mean speed along the path"),
    D("road_length", "L", "Path length"),
    D("absolute_y_jerk", "L/s³", "Root mean square of vertical jerk"),
    D("normalized_y_jerk", "ratio", "sqrt(0.5 ∫jerk² dt · duration⁵ / length²), vertical only"),
    D("average_normalized_y_jerk", "ratio", "Mean of that over the recording's strokes"),
    D("absolute_jerk", "L/s³", "Root mean square of jerk"),
    D("normalized_jerk", "ratio", "sqrt(0.5 ∫jerk² dt · duration⁵ / length²)"),
    D("average_normalized_jerk", "ratio", "Mean of that over the recording's strokes"),
    D("peak_acceleration_points", "count", "Peaks and troughs of acceleration along the path"),
    D("average_pen_pressure", "P", "Mean pressure"),
    D("stroke_count", "count", "Strokes in the recording"),
    D("on_paper", "0 or 1", "Whether most of it is on paper"),
)
NAMES = tuple(definition.name for definition in DEFINITIONS)
(
    SEGMENT, START_TIME, DURATION, START_Y, HEIGHT, PEAK_VY, PEAK_AY, START_X, WIDTH, STRAIGHTNESS, SLANT,
    LOOP, INITIAL_SLANT, TIME_TO_PEAK, PEN_SHARE, PRIMARY_TIME, PRIMARY_SIZE, SECONDARY, SIZE, MEAN_SPEED,
    LENGTH, Y_JERK, NORMAL_Y_JERK, MEAN_NORMAL_Y_JERK, JERK, NORMAL_JERK, MEAN_NORMAL_JERK, PEAKS,
    MEAN_PRESSURE, COUNT, ON_PAPER,
) = range(len(NAMES))  # fmt: skip

_INITIAL_S = 0.08
_LOOP_POINTS = 16
_STILL = 1e-9


def stroke_values(recording: Recording, segmentation: str = "velocity") -> Floats:
    """One row for each stroke, in the order of `STROKE_FEATURES`. One across a gap has no kinematics."""
    return strokes_of(motion_of(recording), segmentation, recording.lifts_timed)


@lru_cache(maxsize=1)
def strokes_of(motion: Motion, segmentation: str, lifts_timed: bool) -> Floats:
    bounds = stroke_bounds(motion, segmentation)
    values = np.full((len(bounds) - 1, len(NAMES)), np.nan)
    _strokes(motion.signals, motion.links, bounds, np.empty((2, 2 * _LOOP_POINTS + 1)), values)
    if not lifts_timed:
        values[values[:, ON_PAPER] == 0, DURATION] = np.nan
    values.flags.writeable = False
    return values


@inner
def _at(signals: Floats, row: int, position: float) -> float:
    low = int(position)
    high = min(low + 1, signals.shape[1] - 1)
    return signals[row, low] + (position - low) * (signals[row, high] - signals[row, low])


@kernel("f8[:,:], i1[:], f8[:], f8[:,:], f8[:,:]")
def _strokes(signals: Floats, links: NDArray[np.int8], bounds: Floats, loop: Floats, out: Floats) -> None:
    count, loop_x, loop_y = len(out), loop[0], loop[1]
    for stroke in range(count):
        row, start, end = out[stroke], bounds[stroke], bounds[stroke + 1]
        row[SEGMENT], row[COUNT] = stroke + 1, count
        row[START_TIME] = _at(signals, T, start)
        row[DURATION] = _at(signals, T, end) - row[START_TIME]
        _shape(signals, start, end, row)
        if _movement(signals, links, start, end, row):
            _submovements(signals, links, start, end, row)
            row[LOOP] = 0.0
            if stroke and out[stroke - 1, ON_PAPER] == row[ON_PAPER]:
                row[LOOP] = _loop_area(signals, bounds[stroke - 1], start, end, loop_x, loop_y)
    for each, mean in ((NORMAL_JERK, MEAN_NORMAL_JERK), (NORMAL_Y_JERK, MEAN_NORMAL_Y_JERK)):
        total = known = 0.0
        for stroke in range(count):
            if not np.isnan(out[stroke, each]):
                total += out[stroke, each]
                known += 1
        for stroke in range(count):
            out[stroke, mean] = total / known


@inner
def _shape(signals: Floats, start: float, end: float, row: Floats) -> None:
    x0, y0 = _at(signals, X, start), _at(signals, Y, start)
    chord_x, chord_y = _at(signals, X, end) - x0, _at(signals, Y, end) - y0
    left, right, bottom, top = min(0.0, chord_x), max(0.0, chord_x), min(0.0, chord_y), max(0.0, chord_y)
    n, sx, sy, sxx, syy, sxy = 2, chord_x, chord_y, chord_x**2, chord_y**2, chord_x * chord_y
    xs, ys = signals[X, int(start) + 1 : int(np.ceil(end))], signals[Y, int(start) + 1 : int(np.ceil(end))]
    for i in range(len(xs)):
        x, y = xs[i] - x0, ys[i] - y0
        left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
        n, sx, sy, sxx, syy, sxy = n + 1, sx + x, sy + y, sxx + x * x, syy + y * y, sxy + x * y
    row[START_X], row[START_Y], row[WIDTH], row[HEIGHT] = x0, y0, right - left, top - bottom
    row[SIZE] = np.sqrt(row[WIDTH] ** 2 + row[HEIGHT] ** 2)
    chord = np.sqrt(chord_x**2 + chord_y**2)
    if chord <= _STILL:
        return
    row[SLANT] = np.arctan2(chord_y, chord_x)
    if n > 3:
        vx, vy, cxy = sxx / n - (sx / n) ** 2, syy / n - (sy / n) ** 2, sxy / n - sx * sy / n**2
        row[STRAIGHTNESS] = np.sqrt(max((vx + vy) / 2 - np.sqrt(((vx - vy) / 2) ** 2 + cxy**2), 0.0)) / chord
        early = start + (end - start) * min(1.0, _INITIAL_S / row[DURATION])
        x, y = _at(signals, X, early) - x0, _at(signals, Y, early) - y0
        row[INITIAL_SLANT] = np.arctan2(chord_x * y - chord_y * x, chord_x * x + chord_y * y)


@inner
def _movement(signals: Floats, links: NDArray[np.int8], start: float, end: float, row: Floats) -> bool:
    """Integrals over the links between samples of one run, so that none bridges a gap."""
    first, stop = int(start), int(np.ceil(end))
    t, speed, vy = signals[T, first:], signals[SPEED, first:], signals[VY, first:]
    jx, jy, pressure, kind = (
        signals[JX, first:],
        signals[JY, first:],
        signals[PRESSURE, first:],
        links[first:],
    )
    time = on_paper = length = y_length = x_jerk = y_jerk = pressed = 0.0
    for i in range(stop - first):
        step = (t[i + 1] - t[i]) * (min(end - first, i + 1.0) - max(start - first, i)) * (kind[i] >= 0)
        time += step
        on_paper += step * (kind[i] > 0)
        length += step * (speed[i] + speed[i + 1]) / 2
        y_length += step * abs(vy[i] + vy[i + 1]) / 2
        x_jerk += step * (jx[i] ** 2 + jx[i + 1] ** 2) / 2
        y_jerk += step * (jy[i] ** 2 + jy[i + 1] ** 2) / 2
        pressed += step * (pressure[i] + pressure[i + 1]) / 2
    row[PEN_SHARE] = min(on_paper / row[DURATION], 1.0) if row[DURATION] > 0 else 0.0
    row[ON_PAPER] = row[PEN_SHARE] > 0.5
    if time == 0:
        return False
    row[LENGTH], row[MEAN_SPEED], row[MEAN_PRESSURE] = length, length / time, pressed / time
    row[JERK], row[Y_JERK] = np.sqrt((x_jerk + y_jerk) / time), np.sqrt(y_jerk / time)
    if length > _STILL:
        row[NORMAL_JERK] = np.sqrt(0.5 * (x_jerk + y_jerk) * time**5) / length
    if y_length > _STILL:
        row[NORMAL_Y_JERK] = np.sqrt(0.5 * y_jerk * time**5) / y_length
    return True


@inner
def _submovements(signals: Floats, links: NDArray[np.int8], start: float, end: float, row: Floats) -> None:
    first, stop = int(np.ceil(start)), int(end) + 1
    t, y, speed = signals[T, first:stop], signals[Y, first:stop], signals[SPEED, first:stop]
    vx, vy, ax, ay = (
        signals[VX, first:stop],
        signals[VY, first:stop],
        signals[AX, first:stop],
        signals[AY, first:stop],
    )
    peak, peak_vy, peak_ay = 0, abs(vy[0]), max(abs(_at(signals, AY, start)), abs(_at(signals, AY, end)))
    for i in range(len(t)):
        peak = i if abs(vy[i]) > peak_vy else peak
        peak_vy, peak_ay = max(peak_vy, abs(vy[i])), max(peak_ay, abs(ay[i]))
    row[PEAK_VY], row[PEAK_AY] = peak_vy, peak_ay
    peak_time = t[peak]
    if 0 < peak < len(t) - 1 and links[first + peak - 1] >= 0 and links[first + peak] >= 0:
        bend = vy[peak - 1] - 2 * vy[peak] + vy[peak + 1]
        peak_time += (t[peak + 1] - t[peak]) * (vy[peak - 1] - vy[peak + 1]) / (2 * bend) if bend else 0.0
    row[TIME_TO_PEAK] = (peak_time - row[START_TIME]) / row[DURATION]
    # Swings under a hundredth of the stroke's own scale of acceleration are rounding, not movement.
    noise = 0.01 * row[MEAN_SPEED] / row[DURATION] + _STILL
    row[PRIMARY_TIME], row[PRIMARY_SIZE], row[SECONDARY] = 1.0, 1.0, 0.0
    direction, slowing, before, travel = np.sign(vy[peak]), False, 0.0, 0.0
    for i in range(1, len(t)):
        travel += abs(y[i] - y[i - 1])
        if i > peak and row[SECONDARY] == 0:
            slowing |= ay[i] * direction < -noise
            if slowing and ay[i] * direction > noise and i < len(t) - 2:
                row[PRIMARY_TIME], row[SECONDARY], before = (
                    (t[i] - row[START_TIME]) / row[DURATION],
                    1.0,
                    travel,
                )
    if row[SECONDARY] and travel > 0:
        row[PRIMARY_SIZE] = before / travel
    peaks, trend, extreme = 0, 0.0, np.nan
    for i in range(1, len(t) - 1):
        along = (ax[i] * vx[i] + ay[i] * vy[i]) / (speed[i] + _STILL)
        if i == 1 or (along - extreme) * trend > 0:
            extreme = along
        elif abs(along - extreme) > 10 * noise:
            peaks += trend != 0
            trend, extreme = np.sign(along - extreme), along
    row[PEAKS] = peaks


@inner
def _loop_area(signals: Floats, start: float, turn: float, end: float, x: Floats, y: Floats) -> float:
    """The area between the turning point and the nearest place where the two strokes cross."""
    n, left, right = _LOOP_POINTS, np.inf, -np.inf
    for k in range(2 * n + 1):
        position = start + (turn - start) * k / n if k < n else turn + (end - turn) * (k - n) / n
        x[k], y[k] = _at(signals, X, position), _at(signals, Y, position)
        if k <= n:
            left, right = min(left, x[k] - _STILL), max(right, x[k] + _STILL)
    for j in range(n, 2 * n):
        if (min(x[j], x[j + 1]) > right) | (max(x[j], x[j + 1]) < left):
            continue
        ex, ey = x[j + 1] - x[j], y[j + 1] - y[j]
        last = min(n - 1, j - 2)
        side = (x[j] - x[last + 1]) * ey - (y[j] - y[last + 1]) * ex
        for i in range(last, -1, -1):
            gx, gy = x[j] - x[i], y[j] - y[i]
            next_side, side = side, gx * ey - gy * ex
            if side * next_side > 0 or abs(side - next_side) <= _STILL**2:
                continue
            dx, dy = x[i + 1] - x[i], y[i + 1] - y[i]
            along, onward = side / (side - next_side), (gx * dy - gy * dx) / (side - next_side)
            if 0 <= onward <= 1:
                first, second = (
                    start + (turn - start) * (i + along) / n,
                    turn + (end - turn) * (j - n + onward) / n,
                )
                return _fan_area(signals, x[i] + along * dx, y[i] + along * dy, first, second)
    return 0.0


@inner
def _fan_area(signals: Floats, x0: float, y0: float, start: float, end: float) -> float:
    x, y = signals[X], signals[Y]
    twice = 0.0
    for i in range(int(start) + 1, int(end)):
        twice += (x[i] - x0) * (y[i + 1] - y0) - (x[i + 1] - x0) * (y[i] - y0)
    return abs(twice) / 2
