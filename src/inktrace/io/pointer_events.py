"""Browser Pointer Events, from a file or from the recording station, with the faults that browsers add."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from inktrace.errors import InktraceError
from inktrace.io.samples import Samples
from inktrace.io.units import angles_from_tilt
from inktrace.recording import Floats, Pointer, QualityNote


@dataclass(frozen=True)
class PointerEvents:
    """The events' own fields: pixels with y downward, milliseconds, and tilts in degrees."""

    x: Floats
    y: Floats
    time: Floats | None
    pressure: Floats | None
    buttons: Floats | None
    tilt_x: Floats | None
    tilt_y: Floats | None
    pointer_type: str


def from_pointer_events(events: PointerEvents, source: str) -> Samples:
    given = (events.y, events.time, events.pressure, events.buttons, events.tilt_x, events.tilt_y)
    if any(values is not None and len(values) != len(events.x) for values in given):
        raise InktraceError(f"{source}: its arrays differ in length. Export it again.")
    samples = Samples(events.x, events.y, events.time, time_unit="ms", y_down=True, pressure=events.pressure)
    if events.buttons is not None:
        # Only the lowest bit is contact: a barrel button, held while hovering, may report pressure too.
        samples.pen = events.buttons % 2
    if (
        events.tilt_x is not None
        and events.tilt_y is not None
        and (events.tilt_x.any() or events.tilt_y.any())
    ):
        samples.azimuth, samples.altitude = angles_from_tilt(events.tilt_x, events.tilt_y)
        samples.angle_unit = "rad"
    samples.pointer = _pointer(events, samples)
    time = events.time
    if time is not None and time.any() and (zeroed := (time == 0) & (np.maximum.accumulate(time) > 0)).any():
        rows = np.arange(len(time))
        samples.time = np.interp(rows, rows[~zeroed], time[~zeroed])
        message = "events stamped 0 were given times between their neighbours'"
        samples.notes.append(QualityNote("zero-time", int(zeroed.sum()), message))
    return samples


def _pointer(events: PointerEvents, samples: Samples) -> Pointer:
    """A pen may call itself a mouse, but no mouse has graded pressure or a tilt."""
    if events.pointer_type == "touch":
        return "touch"
    graded = events.pressure is not None and len(np.unique(events.pressure)) > 3
    return "pen" if events.pointer_type == "pen" or graded or samples.altitude is not None else "mouse"
