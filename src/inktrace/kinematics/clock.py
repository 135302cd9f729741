"""Turning a tablet's timestamps into strictly rising times."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from inktrace.compute.kernels import inner, kernel
from inktrace.errors import InktraceError
from inktrace.recording import GAP_S, GAP_TICKS, Floats, QualityNote, Recording

MAX_DURATION_S = 4 * 3600
_NEIGHBOURS = 6
_HALF_WINDOW = 10
_JUDGED_SAMPLES = 4096


@dataclass(frozen=True)
class Clock:
    """Repaired times, the mean sampling interval, and the step beyond which the pen was out of range."""

    t: Floats
    interval_s: float
    gap_s: float
    quality: tuple[QualityNote, ...]


@lru_cache(maxsize=1)
def clock_of(recording: Recording) -> Clock:
    # Rounding to microseconds removes what a large start clock leaves in the last binary digits.
    stamps = recording.t.round(6)
    steps = stamps[1:] - stamps[:-1]
    forward = np.sort(steps[steps > 0])
    if len(forward) == 0:
        if len(steps):
            raise InktraceError(f"{recording.source}: its time never moves forward. Check the time column.")
        return Clock(np.zeros(1), np.nan, GAP_S, ())
    tick = forward[len(forward) // 2]
    gap_s = max(GAP_S, GAP_TICKS * tick) + 1e-7
    t, even = np.empty(len(stamps)), np.empty(len(stamps))
    interval, backward, repeated, uneven, gaps, misdated = _repair(
        steps, recording.x, recording.y, gap_s, forward[3 * len(forward) // 4], t, even
    )
    t = even if misdated else t
    if t[-1] > MAX_DURATION_S:
        sample = int(np.argmax(np.diff(t))) + 2
        raise InktraceError(
            f"{recording.source}: lasts {t[-1] / 3600:,.1f} hours, and the limit is "
            f"{MAX_DURATION_S // 3600}. "
            f"The largest jump in time is at sample {sample}: correct it, or check the time unit."
        )
    notes = (
        QualityNote("backward-time", backward, "time stepped backwards; the samples were kept in file order"),
        QualityNote("repeated-time", repeated, "timestamps were repeated; the samples were spread evenly"),
        QualityNote("uneven-time", uneven, "the sampling interval varied; the trace was resampled"),
        QualityNote("gap", gaps, "the pen was out of range; that time counts as in-air"),
    )
    return Clock(t, interval, gap_s, tuple(note for note in notes if note.count))


@kernel("f8[:], const f8[:], const f8[:], f8, f8, f8[:], f8[:]")
def _repair(
    steps: Floats, x: Floats, y: Floats, gap_s: float, long_tick: float, t: Floats, even: Floats
) -> tuple[float, int, int, int, int, bool]:
    """Fill `t` with the times as stamped and `even` with them smoothed, and say last if those are better."""
    total, count = 0.0, 0
    for step in steps:
        if 0 <= step <= 1.6 * long_tick:
            total += step
            count += 1
    interval = total / count
    backward = _undo_backward_steps(steps, interval)
    t[0] = now = 0.0
    repeated = uneven = gaps = 0
    for i in range(len(steps)):
        step = steps[i]
        t[i + 1] = now = now + step
        repeated += step == 0
        gaps += step > gap_s
        uneven += 0 < step <= gap_s and abs(step - interval) > 0.3 * interval
    _even_out(t, interval, min(gap_s, max(1.6 * interval, 1.3 * long_tick)), even)
    # A coarse clock misdates evenly spaced samples, while a browser dates uneven ones rightly.
    misdated = repeated > 0 or _roughness(even, x, y) < 0.99 * _roughness(t, x, y)
    return interval, backward, repeated, 0 if repeated else uneven, gaps, misdated


@inner
def _undo_backward_steps(steps: Floats, interval: float) -> int:
    """Make each a usual step, and take the time back from any jump beside it that a stray stamp made."""
    count = 0
    for i in range(len(steps)):
        if steps[i] >= 0:
            continue
        count += 1
        debt, steps[i] = interval - steps[i], interval
        for distance in range(1, _NEIGHBOURS + 1):
            for j in (i + distance, i - distance):
                if 0 <= j < len(steps) and steps[j] > 1.25 * interval:
                    repaid = min(debt, steps[j] - interval)
                    steps[j] -= repaid
                    debt -= repaid
    return count


@inner
def _even_out(t: Floats, interval: float, longest_jitter: float, even: Floats) -> None:
    """Times from a running straight line through the stamps, between steps too long to be jitter."""
    start = 0
    for stop in range(1, len(t) + 1):
        even[stop - 1] = t[stop - 1]
        if stop < len(t) and t[stop] - t[stop - 1] <= longest_jitter:
            continue
        half = min(_HALF_WINDOW, (stop - start - 1) // 2)
        width = 2 * half + 1
        if half > 0:
            total = 0.0
            for i in range(start, start + width):
                total += t[i]
            even[start + half] = total / width
            for i in range(start + half + 1, stop - half):
                total += t[i + half] - t[i - half - 1]
                even[i] = total / width
            for centre, outward in ((start + half, -1), (stop - half - 1, 1)):
                slope = 0.0
                for k in range(1, half + 1):
                    slope += k * (t[centre + k] - t[centre - k])
                slope *= 3 / (half * (half + 1) * width)
                for k in range(1, half + 1):
                    even[centre + outward * k] = even[centre] + outward * k * slope
        start = stop
    origin = even[0]
    even[0] = before = 0.0
    for i in range(1, len(t)):
        even[i] = before = max(even[i] - origin, before + 0.1 * interval)


@inner
def _roughness(t: Floats, x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(0, len(t) - 2, 1 + len(t) // _JUDGED_SAMPLES):
        before, after = 1 / (t[i + 1] - t[i]), 1 / (t[i + 2] - t[i + 1])
        total += abs((x[i + 2] - x[i + 1]) * after - (x[i + 1] - x[i]) * before)
        total += abs((y[i + 2] - y[i + 1]) * after - (y[i + 1] - y[i]) * before)
    return total
