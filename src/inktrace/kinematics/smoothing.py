"""A zero-phase 10 Hz low-pass, and derivatives, for one evenly sampled run.

Mirroring a run at its ends, as `filtfilt` does, reverses the acceleration there and so invents a spike
of jerk. Here a polynomial is fitted to each end and continued, and only what it leaves is mirrored.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.polynomial import polynomial

from inktrace.recording import Floats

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
    """Row k gives the sample k + 1 steps before a run from the run's first PAD + 1 samples."""
    basis = polynomial.polyvander(np.arange(PAD + 1) / PAD, _END_DEGREE)
    even_part = basis[:, ::2] @ np.linalg.pinv(basis)[::2]
    return np.ascontiguousarray((2 * even_part - np.eye(PAD + 1))[1:])


def _short_fits() -> Floats:
    """For a run too short to filter: a polynomial with one more degree for each 0.05 s."""
    fits = np.zeros((PAD + 1, PAD + 2 * STENCIL, PAD))
    for length in range(2, PAD + 1):
        basis = polynomial.polyvander(
            (np.arange(-STENCIL, length + STENCIL) / length) - 0.5, 1 + length // 10
        )
        fits[length, : len(basis), :length] = basis @ np.linalg.pinv(basis[STENCIL:-STENCIL])
    return fits


FILTER = (_taps(), _continuation(), _short_fits())


@njit(cache=True)
def low_pass(raw: Floats, design: tuple[Floats, Floats, Floats]) -> Floats:
    """The filtered run less its first raw value, with STENCIL more samples at each end."""
    taps, continuation, short_fits = design
    length = len(raw)
    smooth = np.zeros(length + 2 * STENCIL)
    if length <= PAD:
        for i in range(len(smooth)):
            for j in range(length):
                smooth[i] += short_fits[length, i, j] * (raw[j] - raw[0])
        return smooth
    padded = np.empty(length + 2 * PAD)
    for i in range(length):
        padded[PAD + i] = raw[i] - raw[0]
    for k in range(PAD):
        before = after = 0.0
        for j in range(PAD + 1):
            before += continuation[k, j] * padded[PAD + j]
            after += continuation[k, j] * padded[PAD + length - 1 - j]
        padded[PAD - 1 - k], padded[PAD + length + k] = before, after
    middle = padded[HALF_TAPS:]
    for i in range(len(smooth)):
        smooth[i] = taps[HALF_TAPS] * middle[i]
    # Four pairs of taps in each pass, since a pass costs memory traffic more than arithmetic.
    for k in range(0, HALF_TAPS, 4):
        a, b, c, d = taps[k], taps[k + 1], taps[k + 2], taps[k + 3]
        early, late = padded[k:], padded[2 * HALF_TAPS - k - 3 :]
        for i in range(len(smooth)):
            outer = a * (early[i] + late[i + 3]) + b * (early[i + 1] + late[i + 2])
            smooth[i] += outer + c * (early[i + 2] + late[i + 1]) + d * (early[i + 3] + late[i])
    return smooth


@njit(cache=True)
def differentiate(
    raw: Floats, t: Floats, run_starts: np.ndarray, design: tuple[Floats, Floats, Floats], out: Floats
) -> None:
    """Fill `out` with position, velocity, acceleration and jerk. A run of one sample does not move."""
    for run in range(len(run_starts) - 1):
        start, stop = run_starts[run], run_starts[run + 1]
        position, velocity, acceleration, jerk = (
            out[0, start:stop],
            out[1, start:stop],
            out[2, start:stop],
            out[3, start:stop],
        )
        if stop - start == 1:
            position[0], velocity[0], acceleration[0], jerk[0] = raw[start], 0.0, 0.0, 0.0
            continue
        rate = (stop - start - 1) / (t[stop - 1] - t[start])
        s = low_pass(raw[start:stop], design)
        origin = raw[start]
        for i in range(stop - start):
            position[i] = s[i + 2] + origin
            velocity[i] = (s[i + 3] - s[i + 1]) * (rate / 2)
        for i in range(stop - start):
            acceleration[i] = (s[i + 3] - 2 * s[i + 2] + s[i + 1]) * rate**2
            jerk[i] = (s[i + 4] - 2 * s[i + 3] + 2 * s[i + 1] - s[i]) * (rate**3 / 2)
