"""Robust summaries of many series at once."""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.extraction.definitions import BRIEF, FULL
from inktrace.recording import Floats

_BRIEF_COLUMNS = [FULL.index(statistic) for statistic in BRIEF]
_SHARES = (0.25, 0.75, 0.5, 0.05, 0.95)


def full(series: np.ndarray) -> Floats:
    """The six statistics of each row in turn, leaving out NaN. Sorts `series` in place."""
    series.sort(axis=1)
    out = np.empty((len(series), len(FULL)))
    _of_sorted(series, out)
    return out.ravel()


def brief(series: np.ndarray) -> Floats:
    return full(series).reshape(-1, len(FULL))[:, _BRIEF_COLUMNS].ravel()


@kernel("f4[:,:], f8[:,:]", fastmath={"reassoc"})
def _of_sorted(series: np.ndarray, out: Floats) -> None:
    for row in range(len(series)):
        values, found, count = series[row], out[row], series.shape[1]
        while count and values[count - 1] != values[count - 1]:
            count -= 1
        for k, share in enumerate(_SHARES):
            position = share * (count - 1)
            low = int(position)
            high = min(low + 1, count - 1)
            found[k + 1] = values[low] + (position - low) * (values[high] - values[low]) if count else np.nan
        median, total, squares = found[3], 0.0, 0.0
        for i in range(count):
            total += values[i] - median
            squares += (values[i] - median) ** 2
        mean, spread = total / count, found[2] - found[1]
        found[0], found[1] = median + mean, np.sqrt(max(squares / count - mean**2, 0.0)) if count else np.nan
        found[2], found[3] = median, spread
