"""The accuracy of the lognormal strokes, as the tables of docs/lognormal.md. It takes about ten seconds.

    python benchmarks/lognormal_validation.py

Every velocity is rebuilt from the strokes' six parameters with SciPy's lognormal distribution.
"""

from __future__ import annotations

import numpy as np
from common import real_data
from lognormal import longest_lines
from scipy.interpolate import CubicSpline
from scipy.signal import butter, sosfiltfilt
from scipy.stats import lognorm

import inktrace
from inktrace.extraction.lognormal import decompose, snr_db
from inktrace.extraction.pen_lines import timed_lines
from inktrace.recording import Floats
from inktrace.simulation.lognormal import trajectory

SUMS = 200
CONDITIONS = {
    "200 Hz": {},
    "60 Hz": {"rate_hz": 60},
    "Noise of 0.02 mm": {"noise": 0.02},
    "Noise of 0.1 mm": {"noise": 0.1},
    "Three times as slow, noise of 0.02 mm": {"pace": 3, "noise": 0.02},
    "Commands 0.06 to 0.15 s apart": {"apart": (0.06, 0.15)},
    "The same, noise of 0.02 mm": {"apart": (0.06, 0.15), "noise": 0.02},
}


def velocity_of(strokes: Floats, t: Floats) -> np.ndarray:
    t0, size, mu, sigma, start, end = strokes.T
    shape = (t[:, None], sigma, t0, np.exp(mu))
    return (size * lognorm.pdf(*shape) * np.exp(1j * (start + (end - start) * lognorm.cdf(*shape)))).sum(1)


def real_row(name: str, lines: list[Floats]) -> str:
    figures = []
    for samples in lines:
        if len(samples) < 10 or not (line := decompose(samples)):
            continue
        t, path = samples[:, 2], samples[:, 0] + 1j * samples[:, 1]
        even = np.arange(t[0], t[-1], 1 / 200)
        filters = (butter(4, cutoff, fs=200, output="sos") for cutoff in (15, 10))
        smooth = (sosfiltfilt(each, CubicSpline(t, path)(even), padlen=len(even) - 1) for each in filters)
        references = [
            (line.t, line.velocity),
            *((even, np.gradient(each, even)) for each in smooth),
            (t, np.gradient(path, t)),
        ]
        ratios = [snr_db(velocity, velocity_of(line.strokes, times)) for times, velocity in references]
        figures.append([t[-1] - t[0], len(line.strokes), *ratios])
    duration, count, *ratios = np.median(figures, axis=0)
    cells = " | ".join(f"{ratio:.1f}" for ratio in ratios)
    return f"| {name} | {len(figures)} | {duration:.2f} s | {count:g} | {cells} |"


def known_row(
    name: str, rate_hz: float = 200, noise: float = 0, pace: float = 1, apart: tuple = (0.12, 0.25)
) -> str:
    rng, extra, errors = np.random.default_rng(0), [], []
    for _ in range(SUMS):
        low, high = (apart[0], 4, -1.8, 0.15, -np.pi, -1.2), (apart[1], 15, -1.4, 0.35, np.pi, 1.2)
        gaps, size, mu, sigma, start, turn = rng.uniform(low, high, (rng.integers(2, 9), 6)).T
        t0, median = pace * gaps.cumsum(), pace * np.exp(mu)
        t = np.arange(0, t0[-1] + 0.8 * pace, 1 / rate_hz)
        chord = size * np.sinc(turn / (2 * np.pi)) * np.exp(1j * (start + turn / 2))
        path = trajectory(len(t), rate_hz, chord, turn, t0, median, sigma)
        points = np.c_[path.real, path.imag] + noise * rng.normal(size=(len(t), 2))
        found = decompose(np.c_[points, t]).strokes
        extra.append(len(found) - len(t0))
        if not extra[-1]:
            true = np.c_[t0, size, np.log(median), sigma, start, start + turn]
            true, found = (each[np.argsort(each[:, 0] + np.exp(each[:, 2]))] for each in (true, found))
            error = np.abs(np.c_[(found - true)[:, :4], np.angle(np.exp(1j * (found - true)[:, 4]))])
            errors += list(error * [1000, 100, 1, 1, 1] / np.where(np.arange(5) == 1, true[:, [1]], 1))
    shares = (f"{np.mean(np.sign(extra) == side):.1%}" for side in (0, -1, 1))
    columns = zip(*np.percentile(errors, [50, 90], axis=0), (0, 1, 3, 3, 3), strict=True)
    return f"| {' | '.join([name, *shares, *(f'{a:.{n}f}, {b:.{n}f}' for a, b, n in columns)])} |"


def main() -> None:
    print(real_row("SVC2004, signature 1", longest_lines(1)))
    print(
        real_row("SVC2004, signatures 8, 14 and 20", [line for k in (8, 14, 20) for line in longest_lines(k)])
    )
    pages = sorted(real_data("dysgraphia").rglob("*.svc"))[5::12]
    print(
        real_row(
            "Dysgraphia, ten pages", [line for path in pages for line in timed_lines(inktrace.read(path))]
        )
    )
    for name, condition in CONDITIONS.items():
        print(known_row(name, **condition))


if __name__ == "__main__":
    main()
