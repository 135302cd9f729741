"""The spectrum of unfiltered velocity and of pressure, where tremor shows."""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.extraction.definitions import Definition as D
from inktrace.kinematics import Motion
from inktrace.kinematics.motion import PRESSURE, RAW_X, RAW_Y, T
from inktrace.kinematics.smoothing import RATE_HZ
from inktrace.recording import Flags, Floats, Ints, Recording

WINDOW = 256
_SHORTEST = 80
_BIN_HZ = RATE_HZ / WINDOW
_BANDS_HZ = ((0.5, 2.0), (2.0, 4.0), (4.0, 7.0), (7.0, 12.0), (12.0, 16.0))
_TREMOR_HZ = (3.5, 12.0)
_BINS = int(_BANDS_HZ[-1][1] / _BIN_HZ) + 2
_HANN = np.hanning(WINDOW + 1)


def _definitions(prefix: str, signal: str, unit: str) -> list[D]:
    return [
        *(
            D(
                f"{prefix}_power_{int(low)}_{int(high)}_hz",
                "ratio",
                f"Share of the 0.5-16 Hz power of {signal} at {low:g}-{high:g} Hz",
            )
            for low, high in _BANDS_HZ
        ),
        D(f"{prefix}_mean_frequency", "Hz", f"Power-weighted mean frequency of {signal}"),
        D(f"{prefix}_spectral_entropy", "ratio", f"Entropy of the spectrum of {signal}; 1 is flat"),
        D(f"{prefix}_tremor_frequency", "Hz", f"Strongest frequency of {signal} between 3.5 and 12 Hz"),
        D(f"{prefix}_tremor_amplitude", unit, f"Root mean square of {signal} between 3.5 and 12 Hz"),
        D(
            f"{prefix}_tremor_peak",
            "ratio",
            f"Power of {signal} at that frequency over the mean of that band",
        ),
    ]


DEFINITIONS = (
    *_definitions("on_paper", "on-paper velocity", "L/s"),
    *_definitions("pressure", "pressure", "P"),
    *_definitions("in_air", "in-air velocity", "L/s"),
)
_EACH = len(DEFINITIONS) // 3


def compute(recording: Recording, motion: Motion) -> Floats:
    """Welch's method within runs of at least 0.4 s, with windows of 1.28 s that overlap by half."""
    size = motion.signals.shape[1]
    capacity = 3 * (2 * size // WINDOW + size // _SHORTEST + 1)
    windows, kinds, weights = np.empty((capacity + 1, WINDOW)), np.empty(capacity, np.int64), np.zeros(3)
    count = _windows(motion.signals, motion.run_starts, motion.run_on_paper, windows, kinds, weights)
    out = np.full((3, _EACH), np.nan)
    _describe(np.fft.rfft(windows[:count]).view(float), kinds, weights, np.zeros((3, _BINS)), out)
    return out.ravel()


@kernel("f8[:,:], i8[:], b1[:], f8[:,:], i8[:], f8[:]", fastmath={"reassoc", "contract"})
def _windows(
    signals: Floats, run_starts: Ints, on_paper: Flags, windows: Floats, kinds: Ints, weights: Floats
) -> int:
    """Fill the first rows of `windows`, and return their number. The last row is for the taper."""
    taper, count = windows[-1], 0
    for run in range(len(on_paper)):
        start, length = run_starts[run], run_starts[run + 1] - run_starts[run] - 1
        if length < _SHORTEST:
            continue
        width, rate = min(length, WINDOW), 1 / (signals[T, start + 1] - signals[T, start])
        weight = energy = 0.0
        for i in range(width):
            taper[i] = _HANN[np.uint32((2 * i + 1) * WINDOW / (2 * width))]
        for i in range(width):
            weight, energy = weight + taper[i], energy + taper[i] ** 2
        hops = (2 * (length - width) + WINDOW - 1) // WINDOW
        for hop in range(hops + 1):
            first = start + (length - width) * hop // max(hops, 1)
            for row in (RAW_X, RAW_Y, PRESSURE):
                if row == PRESSURE and not (on_paper[run] and signals[row, 0] == signals[row, 0]):
                    continue
                window, source = windows[count], signals[row, first:]
                total = 0.0
                for i in range(width):
                    window[i] = source[i] if row == PRESSURE else (source[i + 1] - source[i]) * rate
                    total += window[i] * taper[i]
                for i in range(WINDOW):
                    window[i] = (window[i] - total / weight) * taper[i] if i < width else 0.0
                kinds[count] = 1 if row == PRESSURE else 0 if on_paper[run] else 2
                weights[kinds[count]] += energy if row != RAW_Y else 0.0
                count += 1
    return count


@kernel("f8[:,:], i8[:], f8[:], f8[:,:], f8[:,:]")
def _describe(spectra: Floats, kinds: Ints, weights: Floats, power: Floats, out: Floats) -> None:
    """`spectra` has real and imaginary parts in turn."""
    for window in range(len(spectra)):
        for k in range(_BINS):
            power[kinds[window], k] += spectra[window, 2 * k] ** 2 + spectra[window, 2 * k + 1] ** 2
    for kind in range(3):
        density, row, total = power[kind], out[kind], 0.0
        for k in range(1, _BINS - 1):
            total += density[k]
        if not total > 1e-12 * weights[kind]:
            continue
        for k in range(len(_BANDS_HZ) + 2):
            row[k] = 0.0
        peak, tremor, tremor_bins = int(_TREMOR_HZ[0] / _BIN_HZ) + 1, 0.0, 0
        for k in range(1, _BINS - 1):
            share, hz = density[k] / total, k * _BIN_HZ
            for band, (low, high) in enumerate(_BANDS_HZ):
                row[band] += share if low <= hz < high else 0.0
            row[5] += share * hz
            row[6] -= share * np.log(share + 1e-300) / np.log(_BINS - 2)
            if _TREMOR_HZ[0] <= hz <= _TREMOR_HZ[1]:
                peak, tremor, tremor_bins = (
                    k if density[k] > density[peak] else peak,
                    tremor + density[k],
                    tremor_bins + 1,
                )
        below, at, above = (
            np.log(density[peak - 1] + 1e-300),
            np.log(density[peak] + 1e-300),
            np.log(density[peak + 1] + 1e-300),
        )
        offset = 0.5 * (below - above) / (below - 2 * at + above) if at > max(below, above) else 0.0
        row[7], row[8] = (peak + offset) * _BIN_HZ, np.sqrt(2 * tremor / (WINDOW * weights[kind]))
        row[9] = density[peak] * tremor_bins / tremor
