"""A recording in a few hundred numbers that survive thinning, resampling and a little noise."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from inktrace.compute.kernels import kernel
from inktrace.recording import Flags, Floats, Recording

Profile = NDArray[np.float32]
"""`[channel, bin]`: x and y by sample number; x, y, pressure, azimuth, altitude and pen state by time."""

BINS = 32
_PER_BIN = 8
_POINTS = np.linspace(0, 1, _PER_BIN * BINS)
_FLATTEST = 0.25
_NOISE = 0.1


def profile(recording: Recording, t: Floats) -> Profile:
    """Each channel's mean in equal stretches of the recording, whose repaired times are `t`."""
    out = np.empty((8, BINS), np.float32)
    optional = recording.pressure, recording.azimuth, recording.altitude
    pressure, azimuth, altitude = [recording.x if channel is None else channel for channel in optional]
    _bin_means(t, recording.x, recording.y, pressure, azimuth, altitude, recording.pen_down, out)
    for row, channel in enumerate(optional, 4):
        if channel is None:
            out[row] = np.nan
    return out


@kernel("f8[:], const f8[:], const f8[:], const f8[:], const f8[:], const f8[:], const b1[:], f4[:,:]")
def _bin_means(
    t: Floats,
    x: Floats,
    y: Floats,
    pressure: Floats,
    azimuth: Floats,
    altitude: Floats,
    down: Flags,
    out: Profile,
) -> None:
    after, last = 0, len(t) - 1
    for stretch in range(BINS):
        x_counted = y_counted = x_timed = y_timed = pressed = turned = raised = inked = 0.0
        for k in range(_PER_BIN * stretch, _PER_BIN * (stretch + 1)):
            number, time = round(_POINTS[k] * last), _POINTS[k] * t[last]
            while after < last and t[after] < time:
                after += 1
            before = max(after - 1, 0)
            share = (time - t[before]) / max(t[after] - t[before], 1e-9)
            x_counted, y_counted = x_counted + (x[number] - x[0]), y_counted + (y[number] - y[0])
            x_timed += x[before] + share * (x[after] - x[before]) - x[0]
            y_timed += y[before] + share * (y[after] - y[before]) - y[0]
            pressed, turned = pressed + pressure[after], turned + azimuth[after]
            raised, inked = raised + altitude[after], inked + down[after]
        for row, total in enumerate((x_counted, y_counted, x_timed, y_timed, pressed, turned, raised, inked)):
            out[row, stretch] = total / _PER_BIN


def shapes(profiles: Profile) -> Floats:
    """`[way, record, value]`: the path by sample number and by time, whatever its place and size."""
    paths = profiles[:, :4].astype(float).reshape(-1, 2, 2, BINS)
    paths -= paths.mean(axis=3, keepdims=True)
    spread = paths.std(axis=3, keepdims=True)
    paths /= np.maximum(spread, _FLATTEST * spread.max(axis=2, keepdims=True) + 1e-12)
    return paths.reshape(-1, 2, 2 * BINS).transpose(1, 0, 2)


def whitener(paths: Floats) -> Floats:
    """Weights under which a path's fine detail counts as much as its overall pace, down to the noise."""
    centred = paths - paths.mean(axis=0)
    spread, axes = np.linalg.eigh(centred.T @ centred / len(paths))
    return (axes / np.sqrt(spread + _NOISE**2)) @ axes.T


def habits(profiles: Profile, durations: Floats) -> Floats:
    """`[record, value]`: what one writer repeats: pace, size, pressure, grip and the path's course."""
    timed = profiles[:, 2:].astype(float)
    steps = np.hypot(*np.diff(timed[:, :2]).transpose(1, 0, 2))
    sizes = np.column_stack([durations, timed[:, :2].std(axis=2), steps.mean(axis=1), steps.std(axis=1)])
    grip = timed[:, 2:].reshape(len(timed), 4, 2, -1).mean(axis=3).reshape(len(timed), -1)
    course = shapes(profiles)[1].reshape(len(timed), 2, 4, -1).mean(axis=3).reshape(len(timed), -1)
    return np.hstack([np.log(sizes + 1e-9), grip, timed[:, 2:5].std(axis=2), course])
