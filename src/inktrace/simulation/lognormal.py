"""The sigma-lognormal model: a movement is a sum of circular arcs, each with a lognormal speed profile."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from inktrace.recording import Floats

Points = NDArray[np.complex128]
"""Positions or displacements in the plane, as x + iy."""

_TAIL_SD = 4.5


def trajectory(
    samples: int,
    rate_hz: float,
    chord: Points,
    turn: Floats,
    onset_s: Floats,
    median_s: Floats,
    sigma: float | Floats,
) -> Points:
    """The displacement at each sample, for strokes given as one value each in every array.

    A stroke moves the pen by `chord` along an arc whose heading changes by `turn` radians, anticlockwise.
    Its command is given at `onset_s` and half of it is done `median_s` later (the model's exp(mu)).
    Each stroke is evaluated only while it moves, so the cost grows with the samples alone.
    """
    first, last = (
        np.clip(np.ceil((onset_s + median_s * np.exp(z * sigma)) * rate_hz), 0, samples).astype(np.intp)
        for z in (-_TAIL_SD, _TAIL_SD)
    )
    lengths = last - first
    stroke = np.repeat(np.arange(len(chord)), lengths)
    sample = np.arange(len(stroke)) + (first - np.cumsum(lengths) + lengths)[stroke]
    spread = np.broadcast_to(sigma, len(chord))[stroke]
    done = ndtr(np.log((sample / rate_hz - onset_s[stroke]) / median_s[stroke]) / spread)

    bend = 1j * np.where(np.abs(turn) < 1e-6, 1e-6, turn)
    under_way = (chord / (np.exp(bend) - 1))[stroke] * (np.exp(bend[stroke] * done) - 1)
    finished = np.zeros(samples + 1, complex)
    np.add.at(finished, last, chord)
    position = np.cumsum(finished[:-1])
    np.add.at(position, sample, under_way)
    return position
