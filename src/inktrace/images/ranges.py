"""Learning a canvas from a group of people: one scale and one range of values for all their drawings.

Learned ranges are rounded outward to coarse steps. Most training sets of a cohort then arrive at the
same canvas and share its images and descriptors, while none sees a test participant.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from inktrace.images.render import Canvas
from inktrace.images.tracks import Track

Rule = Literal["exact", "rounded", "typical"]
_SIDE_STEPS_PER_DOUBLING = 3
_ROOM = 1.1


def fit_canvas(view: str, tracks: Sequence[Track], rule: Rule = "rounded") -> Canvas:
    """The canvas on which these drawings fit, with a range of values by one of three rules.

    `exact` is their minimum and maximum, and `rounded` is that rounded outward. `typical` ignores the
    spikes that a maximum follows: it rounds the range that most people's on-paper values stay in.
    """
    extent = _ROOM * float(np.percentile([track.extent for track in tracks], 75))
    side = _power_of_two_above(extent, _SIDE_STEPS_PER_DOUBLING)
    if view == "raw":
        return Canvas(view, side)
    series = [track.values[view][track.pen_down if rule == "typical" else slice(None)] for track in tracks]
    known = [finite for values in series if len(finite := values[~np.isnan(values)])]
    if not known:
        return Canvas(view, side)
    if rule == "typical":
        ends = np.array([np.percentile(values, [5, 95]) for values in known])
        low, high = np.percentile(ends[:, 0], 25), np.percentile(ends[:, 1], 75)
    else:
        low, high = min(values.min() for values in known), max(values.max() for values in known)
    if rule == "exact" or high == low:
        return Canvas(view, side, float(low), float(high))
    step = _power_of_two_above(float(high - low)) / 4
    return Canvas(view, side, float(np.floor(low / step) * step), float(np.ceil(high / step) * step))


def _power_of_two_above(value: float, steps: int = 1) -> float:
    return float(2 ** (np.ceil(steps * np.log2(value)) / steps)) if value > 0 else 1.0
