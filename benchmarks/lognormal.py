"""Lognormal strokes: time beside SciPy's `least_squares` from the same start, and growth with length."""

from __future__ import annotations

import statistics
from dataclasses import replace
from functools import partial

import numpy as np
from common import Row, best_of, real_data
from scipy.optimize import least_squares
from scipy.special import ndtr

import inktrace
from inktrace.extraction import lognormal_fit
from inktrace.extraction.lognormal import decompose, prepared, snr_db
from inktrace.extraction.lognormal_fit import SIGMAS, TURNS, WIDTHS
from inktrace.extraction.pen_lines import timed_lines
from inktrace.recording import Floats, Recording

BASELINE = "SciPy's `least_squares`, analytic Jacobian"


def longest_lines(signature: int, writers: int = 40) -> list[Floats]:
    """Of each writer's signature with this number in SVC2004."""
    files = (real_data("svc2004-genuine") / f"U{who}S{signature}.TXT" for who in range(1, writers + 1))
    return [max(timed_lines(inktrace.read(path)), key=len) for path in files]


def with_scipy(velocity: np.ndarray, start: Floats) -> Floats:
    """One bounded fit in our own well-conditioned parameters, with a loose tolerance and shared work."""
    t, last = np.arange(len(velocity))[:, None], {}

    def residual(flat: Floats) -> Floats:
        centre, width, sigma, height, heading, turn = flat.reshape(-1, 6).T
        u = (t - centre) / width
        q = np.maximum(1 + sigma * u, 1e-3)
        z = np.log(q) / sigma
        bell, done = np.exp(-z * z / 2), ndtr(z) - 0.5
        shape = bell / q * np.exp(1j * (heading + turn * done))
        last.update(parts=(u, q, z, bell, done, shape))
        return (shape @ height - velocity).view(float)

    def jacobian(flat: Floats) -> Floats:
        _, width, sigma, height, _, turn = flat.reshape(-1, 6).T
        u, q, z, bell, done, shape = last["parts"]
        own, by_z = height * shape, -z + 1j * turn * bell / np.sqrt(2 * np.pi)
        by_centre = own * (sigma - by_z) / (q * width)
        by_sigma = own * (by_z * (u / q - z) / sigma - u / q)
        slopes = np.stack([by_centre, u * by_centre, by_sigma, shape, 1j * own, 1j * own * done], axis=2)
        return np.stack([slopes.real, slopes.imag], axis=1).reshape(2 * len(t), -1)

    free = (-np.inf, np.inf)
    bounds = np.tile(np.transpose([free, WIDTHS, SIGMAS, (0, np.inf), free, TURNS]), len(start))
    return least_squares(residual, start.ravel(), jacobian, tuple(bounds), ftol=1e-2).x.reshape(-1, 6)


def _signatures(quick: bool) -> list[Row]:
    figures = []
    for samples in longest_lines(1, 5 if quick else 40):
        _, _, velocity, _, prominence, penalty = prepared(samples)
        start = lognormal_fit.first_guesses(velocity, prominence)
        ours = partial(lognormal_fit.refined, velocity, start, 0.05 * penalty.price)
        theirs = partial(with_scipy, velocity, start)
        ratios = [snr_db(velocity, lognormal_fit.velocity_of(fit(), len(velocity))) for fit in (ours, theirs)]
        line = decompose(samples)
        times = [best_of(3, job) for job in (partial(decompose, samples), ours, theirs)]
        figures.append([*times, line.snr_db, *ratios])
    whole, ours, theirs, whole_db, our_db, their_db = map(statistics.median, zip(*figures, strict=True))
    beside = f"{BASELINE}, one fit ({their_db:.0f} dB)"
    return [
        Row(f"One fit of a signature's longest line, median of 40 ({our_db:.0f} dB)", ours, beside, theirs),
        Row(
            f"Its whole decomposition, adding and dropping strokes ({whole_db:.0f} dB)", whole, beside, theirs
        ),
    ]


def _repeated(recording: Recording, times: int) -> Recording:
    channels = {name: np.tile(getattr(recording, name), times) for name in recording.channels}
    channels["t"] = (recording.t + (recording.t[-1] + 1) * np.c_[:times]).ravel()
    return replace(recording, **channels)


def _as_one_line(page: Recording) -> Recording:
    """Its movements on paper, end to end."""
    x, y, t = np.concatenate([np.diff(line, axis=0) for line in timed_lines(page)]).cumsum(axis=0).T
    return Recording(t - t[0], x, y, np.ones(len(t), bool))


def _growth(quick: bool) -> list[Row]:
    page = inktrace.read(min(real_data("dysgraphia").rglob("*.svc")))
    pages, line = _repeated(page, 1 if quick else 10), _as_one_line(page)
    one, ten, unbroken, ten_unbroken = (
        best_of(1 if quick else 2, partial(inktrace.lognormals, each))
        for each in (page, pages, line, _as_one_line(pages))
    )
    return [
        Row(f"A dysgraphia page, {line.t[-1]:.0f} s on paper", one),
        Row("Ten such pages as one recording", ten, "12 times one page", 12 * one, 1),
        Row("Ten such pages as one unbroken line", ten_unbroken, "12 times one page so", 12 * unbroken, 1),
    ]


def run(quick: bool) -> list[Row]:
    return [*_signatures(quick), *_growth(quick)]
