"""Smoothness on paper: how often each signal turns, jerk, and how speed follows curvature."""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import inner, kernel
from inktrace.extraction.definitions import Definition as D
from inktrace.kinematics import Motion
from inktrace.kinematics.motion import (
    ALTITUDE,
    AX,
    AY,
    AZIMUTH,
    JX,
    JY,
    MIN_RUN_SAMPLES,
    PRESSURE,
    SPEED,
    VX,
    VY,
    T,
    X,
    Y,
)
from inktrace.recording import Floats, Ints, Recording

_TURNING = {"x": X, "y": Y, "speed": SPEED, "pressure": PRESSURE, "azimuth": AZIMUTH, "altitude": ALTITUDE}
_ROWS = tuple(_TURNING.values())
# What counts as a turn: this much travel time at the mean speed, this share of the mean, or this angle.
_TRAVEL_S, _SHARE, _ANGLE_RAD = 0.005, 0.05, np.radians(1.5)
_STRIDE = 2

DEFINITIONS = (
    *(D(f"{name}_change_count", "count", f"Peaks and troughs of {name} on paper") for name in _TURNING),
    *(
        D(f"{name}_change_rate", "1/s", f"Peaks and troughs of {name}, over on-paper time")
        for name in _TURNING
    ),
    D("speed_variation", "ratio", "Standard deviation of on-paper speed over its mean"),
    D("pressure_variation", "ratio", "Standard deviation of on-paper pressure over its mean"),
    D("acceleration_to_speed", "1/s", "Root mean square acceleration on paper over mean speed"),
    D("jerk_to_speed", "1/s²", "Root mean square jerk on paper over mean speed"),
    D(
        "log_dimensionless_jerk",
        "ratio",
        "-ln(∫jerk² dt · duration³ / peak speed²) of a line, averaged over time",
    ),
    D(
        "power_law_exponent",
        "ratio",
        "Slope of log speed on log radius of curvature; 1/3 for fluent ellipses",
    ),
    D("power_law_fit", "ratio", "Correlation between log speed and log radius of curvature"),
    D("turning_rate", "rad/s", "Mean magnitude of the change in direction, weighted by speed"),
    D("speed_pressure_correlation", "ratio", "Correlation between speed and pressure on paper"),
)


def compute(recording: Recording, motion: Motion) -> Floats:
    starts, stops, out = motion.run_starts[:-1], motion.run_starts[1:], np.full(len(DEFINITIONS), np.nan)
    lines = motion.run_on_paper & (stops - starts >= MIN_RUN_SAMPLES)
    _fluency(motion.signals, starts[lines], stops[lines], out)
    return out


@inner
def _turns(values: Floats, depth: float) -> int:
    count, trend, extreme = 0, 0.0, values[0]
    for i in range(1, len(values), _STRIDE):
        change = values[i] - extreme
        if change * trend > 0:
            extreme = values[i]
        elif abs(change) > depth:
            count += trend != 0
            trend, extreme = change, values[i]
    return count


@kernel("f8[:,:], i8[:], i8[:], f8[:]")
def _fluency(signals: Floats, starts: Ints, stops: Ints, out: Floats) -> None:
    n = v = vv = p = pp = vp = aa = jerks = time = smoothness = smooth_time = 0.0
    for line in range(len(starts)):
        start, stop = starts[line], stops[line]
        speeds, pressures = signals[SPEED, start:], signals[PRESSURE, start:]
        ax, ay, jx, jy = signals[AX, start:], signals[AY, start:], signals[JX, start:], signals[JY, start:]
        peak = jj = 0.0
        last = stop - start - 1
        for i in range(last + 1):
            speed, pressure = speeds[i], pressures[i]
            v, vv, vp, peak = v + speed, vv + speed**2, vp + speed * pressure, max(peak, speed)
            p, pp = p + pressure, pp + pressure**2
            aa, jj = aa + (ax[i] ** 2 + ay[i] ** 2), jj + (jx[i] ** 2 + jy[i] ** 2)
        duration = signals[T, stop - 1] - signals[T, start]
        n, jerks, time = n + last + 1, jerks + jj, time + duration
        if peak > 1e-9 and duration >= 0.1:
            jerk = (jj - (jx[0] ** 2 + jy[0] ** 2 + jx[last] ** 2 + jy[last] ** 2) / 2) / last * duration
            smoothness -= duration * np.log(jerk * duration**3 / peak**2 + 1e-9)
            smooth_time += duration
    speed, pressure = v / n, p / n
    if not speed > 1e-9:
        return
    depths = (_TRAVEL_S * speed, _TRAVEL_S * speed, _SHARE * speed, _SHARE * pressure, _ANGLE_RAD, _ANGLE_RAD)
    for k, row in enumerate(_ROWS):
        if not np.isnan(signals[row, 0]):
            turns = 0
            for line in range(len(starts)):
                turns += _turns(signals[row, starts[line] : stops[line]], depths[k])
            out[k], out[len(_ROWS) + k] = turns, turns / time
    speed_sd, pressure_sd = np.sqrt(abs(vv / n - speed**2)), np.sqrt(abs(pp / n - pressure**2))
    out[12], out[13] = speed_sd / speed, pressure_sd / pressure
    out[14], out[15], out[16] = np.sqrt(aa / n) / speed, np.sqrt(jerks / n) / speed, smoothness / smooth_time
    out[17], out[18], out[19] = _curvature(signals, starts, stops, speed)
    if out[12] > 1e-5 and out[13] > 1e-5:
        out[20] = (vp / n - speed * pressure) / (speed_sd * pressure_sd)


@inner
def _curvature(signals: Floats, starts: Ints, stops: Ints, mean_speed: float) -> tuple[float, float, float]:
    """Stops and straight stretches, where curvature is all noise, stay out of the power law."""
    n = r = v = rr = vv = rv = turning = weight = 0.0
    for line in range(len(starts)):
        for i in range(starts[line], stops[line], 2 * _STRIDE):
            speed = signals[SPEED, i]
            if speed < 0.1 * mean_speed:
                continue
            turn_rate = abs(signals[VX, i] * signals[AY, i] - signals[VY, i] * signals[AX, i]) / speed**2
            turning, weight = turning + turn_rate * speed, weight + speed
            if turn_rate > 0.1:
                log_v = np.log(speed / mean_speed)
                log_r = log_v - np.log(turn_rate)
                n, r, v, rr, vv, rv = (
                    n + 1,
                    r + log_r,
                    v + log_v,
                    rr + log_r**2,
                    vv + log_v**2,
                    rv + log_r * log_v,
                )
    var_r, var_v, covariance = rr / n - (r / n) ** 2, vv / n - (v / n) ** 2, rv / n - r * v / n**2
    if n < 5 or var_r < 1e-4 or var_v < 1e-10:
        return np.nan, np.nan, turning / weight
    return covariance / var_r, covariance / np.sqrt(var_r * var_v), turning / weight
