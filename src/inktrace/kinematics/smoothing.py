"""A zero-phase 10 Hz low-pass, and derivatives, for one evenly sampled run.

Mirroring a run at its ends, as `filtfilt` does, reverses the acceleration there and so invents a spike
of jerk. Here a polynomial is fitted to each end and continued, and only what it leaves is mirrored.
"""

from __future__ import annotations

import numpy as np
from numpy.polynomial import polynomial

from inktrace.compute.kernels import kernel
from inktrace.recording import Floats, Ints

RATE_HZ = 200.0
CUTOFF_HZ = 10.0
HALF_TAPS = 40
STENCIL = 2
PAD = HALF_TAPS + STENCIL
_END_DEGREE = 5


def _taps() -> Floats:
    offsets = np.arange(-HALF_TAPS, HALF_TAPS + 1)
    taps = np.sinc(2 * CUTOFF_HZ / RATE_HZ * offsets) * np.kaiser(len(offsets), 8.0)
    return taps / taps.sum()


def _continuation() -> Floats:
    """Column k gives the sample k + 1 steps before a run from the run's first PAD + 1 samples."""
    basis = polynomial.polyvander(np.arange(PAD + 1) / PAD, _END_DEGREE)
    even_part = basis[:, ::2] @ np.linalg.pinv(basis)[::2]
    return np.ascontiguousarray((2 * even_part - np.eye(PAD + 1))[1:].T)


def _short_fits() -> Floats:
    """For a run too short to filter: a polynomial with one more degree for each 0.05 s."""
    fits = np.zeros((PAD + 1, PAD, PAD + 2 * STENCIL))
    for length in range(2, PAD + 1):
        basis = polynomial.polyvander(
            (np.arange(-STENCIL, length + STENCIL) / length) - 0.5, 1 + length // 10
        )
        fits[length, :length, : len(basis)] = (basis @ np.linalg.pinv(basis[STENCIL:-STENCIL])).T
    return fits


_DESIGN = (_taps(), _continuation(), _short_fits())


def differentiate(raw: Floats, t: Floats, run_starts: Ints, out: Floats) -> None:
    """Fill `out` with position, velocity, acceleration and jerk. A run of one sample does not move."""
    padded, smooth = np.empty((2, len(raw) + 2 * PAD))
    _differentiate(raw, t, run_starts, *_DESIGN, padded, smooth, out)


@kernel("f8[:], f8[:], i8[:], f8[:], f8[:,:], f8[:,:,:], f8[:], f8[:], f8[:,:]")
def _differentiate(
    raw: Floats,
    t: Floats,
    run_starts: Ints,
    taps: Floats,
    continuation: Floats,
    short_fits: Floats,
    padded: Floats,
    s: Floats,
    out: Floats,
) -> None:
    """`s` is each filtered run less its first raw value, with STENCIL more samples at each end."""
    for run in range(len(run_starts) - 1):
        start, length = run_starts[run], run_starts[run + 1] - run_starts[run]
        values, origin, smoothed = raw[start:], raw[start], length + 2 * STENCIL
        for i in range(length):
            padded[PAD + i] = values[i] - origin
        for k in range(2 * PAD):
            s[k] = 0.0
        if length <= PAD:
            for j in range(length):
                value = padded[PAD + j]
                for i in range(smoothed):
                    s[i] += short_fits[length, j, i] * value
        else:
            for j in range(PAD + 1):
                first, last = padded[PAD + j], padded[PAD + length - 1 - j]
                for k in range(PAD):
                    weight = continuation[j, k]
                    s[k], s[PAD + k] = s[k] + weight * first, s[PAD + k] + weight * last
            for k in range(PAD):
                padded[PAD - 1 - k], padded[PAD + length + k] = s[k], s[PAD + k]
            for i in range(smoothed):
                s[i] = taps[HALF_TAPS] * padded[HALF_TAPS + i]
            # Four pairs of taps in each pass, since a pass costs memory traffic more than arithmetic.
            for k in range(0, HALF_TAPS, 4):
                a, b, c, d = taps[k], taps[k + 1], taps[k + 2], taps[k + 3]
                early, late = padded[k:], padded[2 * HALF_TAPS - k - 3 :]
                for i in range(smoothed):
                    outer = a * (early[i] + late[i + 3]) + b * (early[i + 1] + late[i + 2])
                    s[i] += outer + c * (early[i + 2] + late[i + 1]) + d * (early[i + 3] + late[i])
        rate = (length - 1) / (t[start + length - 1] - t[start]) if length > 1 else 0.0
        position, velocity, acceleration, jerk = (
            out[0, start:],
            out[1, start:],
            out[2, start:],
            out[3, start:],
        )
        for i in range(length):
            position[i] = s[i + 2] + origin
            velocity[i] = (s[i + 3] - s[i + 1]) * (rate / 2)
        for i in range(length):
            acceleration[i] = (s[i + 3] - 2 * s[i + 2] + s[i + 1]) * rate**2
            jerk[i] = (s[i + 4] - 2 * s[i + 3] + 2 * s[i + 1] - s[i]) * (rate**3 / 2)
