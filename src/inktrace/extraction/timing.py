"""Time on paper and in the air, the lines and pen lifts, and pauses."""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import inner, kernel
from inktrace.extraction import summaries
from inktrace.extraction.definitions import BRIEF
from inktrace.extraction.definitions import Definition as D
from inktrace.kinematics import Motion
from inktrace.kinematics.motion import MIN_RUN_SAMPLES, SPEED, T, X, Y
from inktrace.recording import Flags, Floats, Ints, Recording

PAUSE_S = 0.05
PAUSE_SPEED_SHARE = 0.1
LONG_LIFT_S = 2.0
_NO_BOXES = np.array([[1e300, -1e300, 1e300, -1e300]] * 2)

_TOTALS = (
    D("duration", "s", "Time from the first sample to the last"),
    D("writing_time", "s", "Time from the first pen-down to the last pen-up"),
    D("on_paper_time", "s", "Time on paper"),
    D("in_air_time", "s", "All other time, with the pen out of range included"),
    D("in_air_share", "ratio", "In-air time over duration"),
    D("pen_down_count", "count", "Lines drawn: times that the pen came down"),
    D("pen_down_rate", "1/s", "Lines drawn, over duration"),
    D("long_lift_count", "count", "Pen lifts of more than 2 s"),
    D("longest_lift", "s", "The longest pen lift"),
    D("on_paper_length", "L", "Path length on paper"),
    D("in_air_length", "L", "Path length in the air, where the tablet followed the pen"),
    D("on_paper_width", "L", "Range of x on paper"),
    D("on_paper_height", "L", "Range of y on paper"),
    D("in_air_width", "L", "Range of x in the air"),
    D("in_air_height", "L", "Range of y in the air"),
    D("pause_count", "count", "Stops on paper: at least 50 ms below a tenth of the mean on-paper speed"),
    D("pause_rate", "1/s", "Stops, over on-paper time"),
    D("pause_share", "ratio", "Share of on-paper time spent in stops"),
)
DEFINITIONS = (
    *_TOTALS,
    D("line_duration", "s", "Time from a pen-down to its pen-up", BRIEF),
    D("line_length", "L", "Path length of a line", BRIEF),
    D("line_width", "L", "Range of x in a line", BRIEF),
    D("line_height", "L", "Range of y in a line", BRIEF),
    D("lift_duration", "s", "Time from a pen-up to the next pen-down", BRIEF),
    D("lift_length", "L", "Path length in the air during a lift", BRIEF),
    D("lift_width", "L", "Horizontal distance from a pen-up to the next pen-down", BRIEF),
    D("lift_height", "L", "Vertical distance from a pen-up to the next pen-down", BRIEF),
    D("line_to_lift_time", "ratio", "A line's duration over that of the lift after it", BRIEF),
    D("pause_duration", "s", "How long a stop on paper lasts", BRIEF),
)
_NEED_TIMED_LIFTS = (
    "duration",
    "writing_time",
    "in_air_time",
    "in_air_share",
    "pen_down_rate",
    "long_lift_count",
)
_UNTIMED = [
    name in _NEED_TIMED_LIFTS or name.startswith(("longest_lift", "lift_duration", "line_to_lift"))
    for name in (each.name for definition in DEFINITIONS for each in definition.expanded())
]


def compute(recording: Recording, motion: Motion) -> Floats:
    totals, pieces = np.empty(len(_TOTALS)), np.full((9, len(motion.run_on_paper)), np.nan)
    pauses = np.empty(motion.signals.shape[1] // 2 + 1)
    count = _timing(
        motion.signals, motion.run_starts, motion.run_on_paper, _NO_BOXES.copy(), pieces, pauses, totals
    )
    values = np.concatenate((totals, summaries.brief(pieces), summaries.brief(pauses[None, :count])))
    if not recording.lifts_timed:
        values[_UNTIMED] = np.nan
    return values


@inner
def _extent(signals: Floats, start: int, stop: int, box: Floats) -> tuple[float, float, float]:
    """A run's length, width and height. Widens `box` (left, right, bottom, top) to hold it."""
    x, y, speed = signals[X, start:stop], signals[Y, start:stop], signals[SPEED, start:stop]
    left, right, bottom, top, total = x[0], x[0], y[0], y[0], 0.0
    for i in range(len(x)):
        left, right, bottom, top = min(left, x[i]), max(right, x[i]), min(bottom, y[i]), max(top, y[i])
        total += speed[i]
    box[0], box[1], box[2], box[3] = (
        min(box[0], left),
        max(box[1], right),
        min(box[2], bottom),
        max(box[3], top),
    )
    step = (signals[T, stop - 1] - signals[T, start]) / max(len(x) - 1, 1)
    return (total - (speed[0] + speed[-1]) / 2) * step, right - left, top - bottom


@kernel("f8[:,:], i8[:], b1[:], f8[:,:], f8[:,:], f8[:], f8[:]")
def _timing(
    signals: Floats,
    run_starts: Ints,
    on_paper: Flags,
    boxes: Floats,
    pieces: Floats,
    pauses: Floats,
    totals: Floats,
) -> int:
    """Fill `pieces`, `totals` and the start of `pauses`, and return the number of pauses."""
    t, ink, air = signals[T], boxes[0], boxes[1]
    lines = long_lifts = 0
    first_down = last_up = -1
    paper_time = paper_length = air_length = 0.0
    hover, longest, hovered = np.nan, np.nan, False
    for run in range(len(on_paper)):
        start, stop = run_starts[run], run_starts[run + 1]
        if not on_paper[run] and stop - start < MIN_RUN_SAMPLES:
            continue
        length, width, height = _extent(signals, start, stop, ink if on_paper[run] else air)
        if not on_paper[run]:
            air_length, hover, hovered = (
                air_length + length,
                length if np.isnan(hover) else hover + length,
                True,
            )
            continue
        pieces[0, lines], pieces[1, lines], pieces[2, lines], pieces[3, lines] = (
            t[stop - 1] - t[start],
            length,
            width,
            height,
        )
        if lines:
            lift = t[start] - t[last_up]
            pieces[4, lines], pieces[5, lines], pieces[8, lines] = lift, hover, pieces[0, lines - 1] / lift
            pieces[6, lines] = abs(signals[X, start] - signals[X, last_up])
            pieces[7, lines] = abs(signals[Y, start] - signals[Y, last_up])
            long_lifts += lift > LONG_LIFT_S
            longest = lift if np.isnan(longest) else max(longest, lift)
        else:
            first_down = start
        paper_time, paper_length = paper_time + pieces[0, lines], paper_length + length
        lines, last_up, hover = lines + 1, stop - 1, np.nan
    stops, stopped = _pauses(
        signals, run_starts, on_paper, PAUSE_SPEED_SHARE * paper_length / paper_time, pauses
    )
    inked, aired, duration = 1.0 if lines else np.nan, 1.0 if hovered else np.nan, t[-1]
    found = (
        duration,
        (t[last_up] - t[first_down]) * inked,
        paper_time,
        duration - paper_time,
        1 - paper_time / duration,
        float(lines),
        lines / duration if duration else np.nan,
        float(long_lifts),
        longest,
        paper_length * inked,
        air_length * aired,
        (ink[1] - ink[0]) * inked,
        (ink[3] - ink[2]) * inked,
        (air[1] - air[0]) * aired,
        (air[3] - air[2]) * aired,
        stops * inked,
        stops / paper_time,
        stopped / paper_time,
    )
    for k, value in enumerate(found):
        totals[k] = value
    return stops


@inner
def _pauses(
    signals: Floats, run_starts: Ints, on_paper: Flags, slow: float, found: Floats
) -> tuple[int, float]:
    t, speed, count, total = signals[T], signals[SPEED], 0, 0.0
    for run in range(len(on_paper)):
        if not on_paper[run]:
            continue
        since = run_starts[run]
        for i in range(run_starts[run], run_starts[run + 1] + 1):
            if i == run_starts[run + 1] or speed[i] > slow:
                if i > since and t[i - 1] - t[since] >= PAUSE_S:
                    found[count] = t[i - 1] - t[since]
                    count, total = count + 1, total + found[count]
                since = i + 1
    return count, total
