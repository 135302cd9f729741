"""Splitting a recording of several words into one recording for each word."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from inktrace.errors import InktraceError
from inktrace.recording import Recording


def split_subtasks(recording: Recording, count: int) -> list[Recording]:
    """`count` recordings in the order of writing, which together hold every sample once.

    Marks made one after another are joined, nearest first, until `count` words remain. So a pause
    within a word, the dot of an i and a change of line make no difference. The movement in the air
    before a word belongs to that word, since that is when it is planned.

    Parameters
    ----------
    recording : Recording
        Several words, each finished before the next begins.
    count : int
        How many words it holds.

    Returns
    -------
    list of Recording
    """
    edges = np.flatnonzero(np.diff(recording.pen_down, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    if not 1 <= count <= len(starts):
        raise InktraceError(
            f"{recording.source}: the pen touches down {len(starts)} times, so it cannot be split into "
            f"{count} words. Use the task whole."
        )
    cuts = [0, *ends[_last_marks(recording, starts, ends, count)[:-1]], len(recording)]
    return [_part(recording, start, end, word) for word, (start, end) in enumerate(pairwise(cuts), 1)]


def _last_marks(
    recording: Recording, starts: NDArray[np.intp], ends: NDArray[np.intp], count: int
) -> NDArray[np.intp]:
    points = np.column_stack([recording.x, recording.y])
    marks = [points[start:end] for start, end in zip(starts, ends, strict=True)]
    low, high = np.array([mark.min(0) for mark in marks]), np.array([mark.max(0) for mark in marks])
    last = np.arange(len(marks))
    while len(last) > count:
        apart = np.maximum(np.maximum(low[1:] - high[:-1], low[:-1] - high[1:]), 0)
        pause = recording.t[starts[last[:-1] + 1]] - recording.t[ends[last[:-1]] - 1]
        i = np.lexsort((pause, np.hypot(*apart.T)))[0]
        low[i + 1], high[i + 1] = np.minimum(low[i], low[i + 1]), np.maximum(high[i], high[i + 1])
        low, high, last = (np.delete(values, i, axis=0) for values in (low, high, last))
    return last


def _part(recording: Recording, start: int, end: int, word: int) -> Recording:
    channels = {name: getattr(recording, name)[start:end] for name in recording.channels}
    began = float(recording.t[start])
    return replace(
        recording,
        **channels | {"t": channels["t"] - began},
        start_clock_s=None if recording.start_clock_s is None else recording.start_clock_s + began,
        source=f"{recording.source} (word {word})",
    )
