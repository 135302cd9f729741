"""Recording-level features of the lognormal strokes. They take time, so a cohort has them only on request."""

from __future__ import annotations

import numpy as np

from inktrace.extraction.definitions import BRIEF, Definition
from inktrace.extraction.summaries import brief
from inktrace.recording import Floats, Recording

DEFINITIONS = (
    Definition("lognormal_count", "count", "Number of lognormal strokes"),
    Definition("lognormal_rate", "1/s", "Lognormal strokes, over the time of their lines"),
    Definition("lognormal_count_per_line", "ratio", "Lognormal strokes in a line"),
    Definition("lognormal_count_per_length", "1/L", "Lognormal strokes, over the length of their lines"),
    Definition("lognormal_snr", "dB", "Signal-to-noise ratio of the lognormal fit"),
    Definition("lognormal_snr_per_stroke", "dB", "A line's signal-to-noise ratio over its lognormal strokes"),
    Definition("lognormal_amplitude", "L", "Amplitude D of a lognormal stroke", BRIEF),
    Definition("lognormal_mu", "ln s", "Log time delay mu of a lognormal stroke", BRIEF),
    Definition("lognormal_sigma", "ratio", "Log response time sigma of a lognormal stroke", BRIEF),
    Definition("lognormal_duration", "s", "Time for the middle 95% of a lognormal stroke", BRIEF),
    Definition("lognormal_peak_speed", "L/s", "Peak speed of a lognormal stroke", BRIEF),
    Definition("lognormal_turn", "rad", "Turn of a lognormal stroke, either way", BRIEF),
    Definition("lognormal_interval", "s", "Time between a line's lognormal commands", BRIEF),
    Definition("lognormal_overlap", "ratio", "Share of a lognormal stroke left when the next starts", BRIEF),
)
LOGNORMAL_DEFINITIONS = {each.name: each for group in DEFINITIONS for each in group.expanded()}
LOGNORMAL_FEATURES = tuple(LOGNORMAL_DEFINITIONS)
_Z = 1.96
"""A stroke starts when 2.5% of it is done, and ends at 97.5%."""


def lognormal_features(recording: Recording) -> dict[str, float]:
    """The recording-level features of its lognormal strokes, which `add_features="lognormal"` gives a cohort.

    Parameters
    ----------
    recording : Recording
        One task's samples, as `read` gives them.

    Returns
    -------
    dict of str to float
        All are NaN if no line could be fitted.

    Examples
    --------
    >>> inktrace.lognormal_features(inktrace.read("cohort/P0001/word.csv"))["lognormal_snr"]
    >>> inktrace.RecordingFeatures(functions=[inktrace.lognormal_features])
    """
    from inktrace.extraction.lognormal import lognormals, pooled_snr_db

    if not (lines := lognormals(recording)):
        return dict.fromkeys(LOGNORMAL_FEATURES, np.nan)
    count = sum(len(line.strokes) for line in lines)
    totals = [
        count,
        count / sum(line.t[-1] - line.t[0] for line in lines),
        count / len(lines),
        count
        / sum((np.abs(line.velocity[1:] + line.velocity[:-1]) * np.diff(line.t)).sum() / 2 for line in lines),
        pooled_snr_db(lines),
        np.mean([line.snr_db / len(line.strokes) for line in lines]),
    ]
    summaries = brief(np.concatenate([_series(line.strokes) for line in lines], axis=1))
    return dict(zip(LOGNORMAL_FEATURES, np.r_[totals, summaries].tolist(), strict=True))


def _series(strokes: Floats) -> Floats:
    """A row for each summarised feature. What needs a next stroke is NaN for a line's last."""
    from scipy.special import ndtr

    t0, size, mu, sigma, theta_start, theta_end = strokes.T
    starts, ends = t0 + np.exp(mu - _Z * sigma), t0 + np.exp(mu + _Z * sigma)
    peak = size / (sigma * np.sqrt(2 * np.pi)) * np.exp(sigma**2 / 2 - mu)
    order = np.argsort(starts)
    early, late = order[:-1], order[1:]
    left = ndtr((mu[early] - np.log(starts[late] - t0[early])) / sigma[early])
    own = [size, mu, sigma, ends - starts, peak, np.abs(theta_end - theta_start)]
    return np.array([*own, np.append(np.diff(t0), np.nan), np.append(left, np.nan)])
