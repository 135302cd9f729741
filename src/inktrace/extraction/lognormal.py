"""Sigma-lognormal analysis: each line's velocity as a sum of strokes (O'Reilly and Plamondon 2009)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.fft import dct

from inktrace.extraction import lognormal_fit
from inktrace.extraction.lognormal_fit import CENTRE, RATE_HZ, ROOT_TAU, Penalty, Vectors
from inktrace.extraction.pen_lines import timed_lines
from inktrace.recording import Floats, Recording

PARAMETERS = ("t0", "D", "mu", "sigma", "theta_start", "theta_end")
MIN_SAMPLES, MIN_DURATION_S = 5, 0.05
UNFITTED = f"a fit needs {MIN_SAMPLES} samples, {MIN_DURATION_S} s and more movement than noise"
CUTOFF_HZ = 20.0
PRICE = 0.007
"""The share of the energy of a usual peak of speed that a stroke must explain."""

_LEAST_PRICE = 2e-4
_NOISE_PRICE = 20.0
_NOISE_ABOVE_HZ = 30.0
_ADVANCE, _MARGIN = 500, 150
"""A long line is fitted this many steps at a time, with a margin on each side."""


@dataclass(frozen=True, eq=False)
class LognormalLine:
    """One line on paper, and its strokes.

    Attributes
    ----------
    line : int
        Its number in the recording, from 1. Lines that could not be fitted are counted too.
    t : numpy.ndarray
        Even times about 10 ms apart from its start to its end, in seconds from the recording's first sample.
    velocity : numpy.ndarray
        The pen's velocity at those times as x + iy, low-pass filtered at 20 Hz.
    fitted : numpy.ndarray
        The sum of the strokes at those times.
    strokes : numpy.ndarray
        A row of `t0`, `D`, `mu`, `sigma`, `theta_start` and `theta_end` for each, in the order of `t0`.
    """

    line: int
    t: Floats
    velocity: Vectors
    fitted: Vectors
    strokes: Floats

    def __repr__(self) -> str:
        return f"<LognormalLine {self.line}: {len(self.strokes)} strokes, {self.snr_db:.1f} dB>"

    @cached_property
    def snr_db(self) -> float:
        """The signal-to-noise ratio of `fitted` against `velocity`."""
        return snr_db(self.velocity, self.fitted)


def lognormals(recording: Recording) -> list[LognormalLine]:
    """Decompose each line on paper into lognormal strokes.

    A line is left out if it has under 5 samples, lasts under 0.05 s, or moves no more than its noise.

    Parameters
    ----------
    recording : Recording
        One task's samples, as `read` gives them.

    Returns
    -------
    list of LognormalLine

    Examples
    --------
    >>> for line in inktrace.lognormals(inktrace.read("cohort/P0001/word.csv")):
    ...     print(line.line, len(line.strokes), line.snr_db)
    """
    lines = (decompose(samples, number) for number, samples in enumerate(timed_lines(recording), 1))
    return [line for line in lines if line]


def snr_db(velocity: Vectors, fitted: Vectors) -> float:
    return float(10 * np.log10(_energy(velocity) / _energy(velocity - fitted)))


def pooled_snr_db(lines: list[LognormalLine]) -> float:
    return snr_db(*np.concatenate([(line.velocity, line.fitted) for line in lines], axis=1))


def decompose(samples: Floats, number: int = 1) -> LognormalLine | None:
    """Of one line, given as rows of x, y and t."""
    if len(samples) < MIN_SAMPLES or samples[-1, 2] - samples[0, 2] < MIN_DURATION_S - 1e-9:
        return None
    if (samples[:, :2] == samples[0, :2]).all():
        return None
    t, velocity, target, unit, prominence, penalty = prepared(samples)
    found = _in_windows(target, prominence, penalty)
    if not len(found):
        return None
    centre, width, sigma, height, heading, turn = found.T
    step, start = t[1] - t[0], np.angle(np.exp(1j * (heading - turn / 2)))
    t0, size = t[0] + (centre - width / sigma) * step, height * width * (ROOT_TAU * unit * step)
    strokes = np.column_stack([t0, size, np.log(width / sigma * step), sigma, start, start + turn])
    fitted = unit * lognormal_fit.velocity_of(found, len(t))
    return LognormalLine(number, t, velocity, fitted, strokes[np.argsort(t0)])


def prepared(samples: Floats) -> tuple[Floats, Vectors, Vectors, float, float, Penalty]:
    """Times, the velocity, the one to fit, its unit of speed, and the least peak and stroke that count.

    The velocity is a cosine series of the steps between samples, which mirrors a line's ends as `filtfilt`
    does. Its highest terms give the noise, taken to be white in position.
    """
    times, gaps = samples[:, 2], np.diff(samples[:, 2])
    duration = times[-1] - times[0]
    steps, usual_gap = round(duration * RATE_HZ), gaps[gaps <= 2.5 * np.sort(gaps)[len(gaps) // 2]].mean()
    count = min(round(duration / usual_gap), len(gaps) + 2 * steps)
    path = np.interp(np.linspace(times[0], times[-1], count + 1), times, samples[:, 0] + 1j * samples[:, 1])
    hz = np.arange(count) / (2 * duration)
    terms = dct(np.diff(path)) / (2 * duration * np.sinc(hz * duration / count))
    high = hz > min(_NOISE_ABOVE_HZ, 0.6 * hz[-1])
    density = 2 * _energy(terms[high] / hz[high]) / high.sum()
    terms, hz = terms[:steps], hz[:steps]
    velocity = dct(terms * _gain(hz, CUTOFF_HZ), 1, steps + 1)
    unit = _energy(velocity) / (np.abs(velocity).sum() + 1e-300) + 1e-300
    # The filter would bend the quickest strokes of a clean line, so it opens until noise is at -40 dB.
    opened = unit ** (2 / 3) * np.cbrt(1.5e-4 / (density * duration + 1e-300))
    gain = _gain(hz, cutoff := min(max(opened, CUTOFF_HZ), 45.0))
    # Single precision drops the last digits, by which the same line differs in another unit or place.
    target = (dct(terms * gain, 1, steps + 1) / unit).astype(np.complex64).astype(complex)
    noise = float(np.float32(density * _energy(hz * gain) / unit / unit))
    prominence = 0.05 + 2 * noise**0.5
    usual = _energy(target) / max(len(lognormal_fit.first_guesses(target, prominence)), 1) + 1e-9
    # Faster sampling averages noise away, but not that of the two end samples, on which the mirrors stand.
    ends = max(count / duration / 200, 1)
    chance = float(np.float32(_NOISE_PRICE * ends * noise * RATE_HZ / (2 * cutoff)))
    penalty = Penalty(PRICE * usual, _LEAST_PRICE * usual, chance, noise)
    return np.linspace(times[0], times[-1], steps + 1), velocity, target, unit, prominence, penalty


def _in_windows(velocity: Vectors, prominence: float, penalty: Penalty) -> Floats:
    """Each window keeps the strokes before its right margin, and leaves the rest to the next."""
    rest, found, done = velocity.copy(), [], 0
    while True:
        first = max(done - _MARGIN, 0)
        window = rest[first : done + _ADVANCE + _MARGIN]
        strokes = lognormal_fit.fit(window, lognormal_fit.first_guesses(window, prominence), penalty)
        last, done = first + len(window) == len(rest), done + _ADVANCE
        centres = strokes[:, CENTRE]
        strokes = strokes[((centres > _MARGIN / 3) | (first == 0)) & ((centres < done - first) | last)]
        if not last:
            reach = rest[first : done + 4 * _MARGIN]
            reach -= lognormal_fit.velocity_of(strokes, len(reach))
        strokes[:, CENTRE] += first
        found.append(strokes)
        if last:
            return np.concatenate(found)


def _gain(hz: Floats, cutoff_hz: float) -> Floats:
    """Of a fourth-order Butterworth filter, run forward and backward."""
    return 1 / (1 + (hz / cutoff_hz) ** 8)


def _energy(values: np.ndarray) -> float:
    return float((values * values.conjugate()).real.sum())
