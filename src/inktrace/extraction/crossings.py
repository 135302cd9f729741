"""Where the ink crosses itself."""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.extraction.definitions import Definition as D
from inktrace.kinematics import Motion
from inktrace.kinematics.motion import T, X, Y
from inktrace.recording import Flags, Floats, Ints, Recording

_STRIDE = 4
_MOST_SEGMENTS = 20_000
_SHORTEST_SHARE = 0.25

DEFINITIONS = (
    D("self_crossing_count", "count", "Places where a line crosses itself"),
    D("self_crossing_rate", "1/s", "Those, over on-paper time"),
    D("self_crossings_per_line", "ratio", "Those, over the number of lines"),
    D("line_crossing_count", "count", "Places where one line crosses another"),
    D("line_crossing_rate", "1/s", "Those, over on-paper time"),
)


def compute(recording: Recording, motion: Motion) -> Floats:
    stride = max(_STRIDE, motion.signals.shape[1] // _MOST_SEGMENTS)
    segments = np.empty((motion.signals.shape[1] // stride + len(motion.run_on_paper), 6))
    count, lines, time = _segments(motion.signals, motion.run_starts, motion.run_on_paper, stride, segments)
    if time == 0:
        return np.full(len(DEFINITIONS), np.nan)
    own, other = _count(segments, segments[:count, 0].argsort(), np.empty((3, count)))
    return np.array([own, own / time, own / lines, other, other / time])


@kernel("f8[:,:], i8[:], b1[:], i8, f8[:,:]")
def _segments(
    signals: Floats, run_starts: Ints, on_paper: Flags, stride: int, out: Floats
) -> tuple[int, int, float]:
    """Fill `out` with rows of (left x, its y, right x, its y, run, number), about 20 ms long.

    A segment grows until it is a quarter of the mean length, so that a resting pen's jitter is no knot.
    """
    x, y = signals[X], signals[Y]
    total, steps, lines, time = 0.0, 0, 0, 0.0
    for run in range(len(on_paper)):
        if on_paper[run]:
            lines, time = lines + 1, time + signals[T, run_starts[run + 1] - 1] - signals[T, run_starts[run]]
            for i in range(run_starts[run], run_starts[run + 1] - stride, stride):
                total, steps = total + abs(x[i + stride] - x[i]) + abs(y[i + stride] - y[i]), steps + 1
    shortest = _SHORTEST_SHARE * total / max(steps, 1) + 1e-9
    count = 0
    for run in range(len(on_paper)):
        if not on_paper[run]:
            continue
        anchor, last = run_starts[run], run_starts[run + 1] - 1
        for ahead in range(anchor + stride, last + stride, stride):
            i = min(ahead, last)
            if abs(x[i] - x[anchor]) + abs(y[i] - y[anchor]) >= shortest:
                left, right = (anchor, i) if x[anchor] <= x[i] else (i, anchor)
                for k, value in enumerate((x[left], y[left], x[right], y[right], float(run), float(count))):
                    out[count, k] = value
                anchor, count = i, count + 1
    return count, lines, time


@kernel("f8[:,:], i8[:], f8[:,:]")
def _count(segments: Floats, order: Ints, boxes: Floats) -> tuple[int, int]:
    """A sweep from left to right, which tests only segments that overlap in x."""
    left, low, high = boxes[0], boxes[1], boxes[2]
    for rank, i in enumerate(order):
        left[rank], low[rank], high[rank] = (
            segments[i, 0],
            min(segments[i, 1], segments[i, 3]),
            max(segments[i, 1], segments[i, 3]),
        )
    own = other = 0
    for rank, i in enumerate(order):
        a = segments[i]
        ax, ay = a[2] - a[0], a[3] - a[1]
        for later in range(rank + 1, len(order)):
            if left[later] > a[2]:
                break
            if (low[later] > high[rank]) | (high[later] < low[rank]):
                continue
            b = segments[order[later]]
            bx, by, gx, gy = b[2] - b[0], b[3] - b[1], b[0] - a[0], b[1] - a[1]
            cross = ax * by - ay * bx
            if (a[4] == b[4] and abs(a[5] - b[5]) == 1) or abs(cross) <= 1e-6 * abs(ax * bx + ay * by):
                continue
            if 0 <= (gx * by - gy * bx) / cross < 1 and 0 <= (gx * ay - gy * ax) / cross < 1:
                own, other = own + (a[4] == b[4]), other + (a[4] != b[4])
    return own, other
