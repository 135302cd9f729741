"""A recording's ink as marks, so that it looks the same on every page and figure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from inktrace.errors import InktraceError, UsageError
from inktrace.images.tracks import joined_steps, smooth_speed
from inktrace.io.pictures import Scan
from inktrace.plotting.export import POINTS, draw
from inktrace.plotting.marks import Mark, Ramp, dots, line
from inktrace.plotting.pictures import INK, MUTED
from inktrace.recording import Floats, Recording

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHADES = 24
_VIRIDIS = ("#cae11f", "#58c765", "#1e9c89", "#2d708e", "#433e85", "#440154")
RAMPS = {"speed": Ramp("slow", "fast", _VIRIDIS), "pressure": Ramp("light", "firm", _VIRIDIS)}


def trace_marks(
    recording: Recording | Scan, colour_by: Literal["speed", "pressure"] | None = None, size: float = 1.4
) -> list[Mark]:
    """The ink, with in-air movement faint and nothing where the pen was out of range.

    With `colour_by`, its entry of `RAMPS` runs from the 2nd to the 98th percentile. Of a picture it gives the
    lines that were found, in one colour.
    """
    if colour_by not in (None, *RAMPS):
        raise UsageError(f"A trace is coloured by speed or pressure, not by '{colour_by}'.")
    if isinstance(recording, Scan):
        from inktrace.images.ink import ink_of

        return [broken_line(ink_of(recording).lines, INK, size)]
    joined, down = joined_steps(recording), recording.pen_down
    inked = joined & down[1:] & down[:-1]
    alone = down & ~np.r_[False, inked] & ~np.r_[inked, False]
    marks = [
        line(*_steps(recording, joined & ~inked), MUTED, 0.6 * size, opacity=0.4),
        dots(recording.x[alone], recording.y[alone], INK, 1.5 * size),
    ]
    if colour_by is None or not inked.any():
        return [*marks, line(*_steps(recording, inked), INK, size)]
    values = _step_values(recording, colour_by)
    low, high = np.percentile(values[inked], [2, 98])
    shades = np.clip(((values - low) / (high - low or 1) * SHADES).astype(int), 0, SHADES - 1)
    return marks + [
        line(
            *_steps(recording, inked & (shades == shade)),
            RAMPS[colour_by].at(shade / (SHADES - 1)),
            1.4 * size,
        )
        for shade in np.unique(shades[inked])
    ]


def broken_line(lines: Sequence[Floats], colour: str, size: float) -> Mark:
    """A picture's lines."""
    x, y = np.concatenate([np.empty((0, 2)), *(np.r_[each, [[np.nan] * 2]] for each in lines)]).T
    return line(x, y, colour, size)


def draw_marks(axes: Axes, marks: Sequence[Mark]) -> None:
    """Draw to scale, without axes."""
    for mark in marks:
        draw(axes, mark)
    axes.set_aspect("equal")
    axes.set_axis_off()


def draw_trace(axes: Axes, recording: Recording | Scan) -> None:
    draw_marks(axes, trace_marks(recording))


def draw_steps(
    axes: Axes, recording: Recording, steps: NDArray[np.bool_], colour: str, points: float
) -> None:
    draw(axes, line(*_steps(recording, steps), colour, points / POINTS))


def _steps(recording: Recording, steps: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The chosen steps between samples as one broken line, which is far faster than a line each."""
    kept = np.flatnonzero(np.r_[False, steps] | np.r_[steps, False])
    breaks = np.flatnonzero(~np.r_[steps, False][kept]) + 1
    return np.insert(recording.x[kept], breaks, np.nan), np.insert(recording.y[kept], breaks, np.nan)


def _step_values(recording: Recording, colour_by: str) -> Floats:
    values = recording.pressure if colour_by == "pressure" else smooth_speed(recording)
    if values is None:
        raise InktraceError(f"{recording.source}: has no pressure to colour by. Colour it by speed.")
    return (values[1:] + values[:-1]) / 2
