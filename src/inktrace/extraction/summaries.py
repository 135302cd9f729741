"""Robust summaries of many series at once."""

from __future__ import annotations

import numpy as np
from numba import njit

from inktrace.extraction.definitions import BRIEF, FULL
from inktrace.recording import Floats

_BRIEF_COLUMNS = [FULL.index(statistic) for statistic in BRIEF]


def full(series: np.ndarray) -> Floats:
    """The six statistics of each row in turn, leaving out NaN. Sorts `series` in place."""
    series.sort(axis=1)
    return _of_sorted(series).ravel()


def brief(series: np.ndarray) -> Floats:
    return full(series).reshape(-1, len(FULL))[:, _BRIEF_COLUMNS].ravel()


@njit(cache=True, fastmath={"reassoc"})
def _of_sorted(series: np.ndarray) -> Floats:
    out = np.full((len(series), len(FULL)), np.nan)
    for row in range(len(series)):
        values = series[row]
        count = len(values)
        if count == 0 or np.isnan(values[0]):
            continue
        while np.isnan(values[count - 1]):
            count -= 1
        median = _quantile(values, count, 0.5)
        total = squares = 0.0
        for i in range(count):
            total += values[i] - median
            squares += (values[i] - median) ** 2
        out[row, 0] = median + total / count
        out[row, 1] = np.sqrt(max(squares / count - (total / count) ** 2, 0.0))
        out[row, 2] = median
        out[row, 3] = _quantile(values, count, 0.75) - _quantile(values, count, 0.25)
        out[row, 4] = _quantile(values, count, 0.05)
        out[row, 5] = _quantile(values, count, 0.95)
    return out


@njit(inline="always")
def _quantile(values: np.ndarray, count: int, share: float) -> float:
    position = share * (count - 1)
    low = int(position)
    return np.float64(values[low]) + (position - low) * np.float64(
        values[min(low + 1, count - 1)] - values[low]
    )
