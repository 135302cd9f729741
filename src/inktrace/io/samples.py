"""From the columns that any format yields to a `Recording`: units, orientation and pen state."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from inktrace.errors import InktraceError
from inktrace.io import limits
from inktrace.io.options import ReadOptions
from inktrace.io.units import RADIANS, SECONDS, only_angle_unit, only_time_unit
from inktrace.recording import Floats, Pointer, QualityNote, Recording

_COLUMNS = ("x", "y", "time", "pen", "pressure", "azimuth", "altitude")


@dataclass
class Samples:
    """Columns as a file has them, and what its format says of them. A unit left None is unstated."""

    x: Floats
    y: Floats
    time: Floats | None = None
    pen: Floats | None = None
    pressure: Floats | None = None
    azimuth: Floats | None = None
    altitude: Floats | None = None
    time_unit: str | None = None
    angle_unit: str | None = None
    in_mm: bool = False
    y_down: bool = False
    pointer: Pointer = "pen"
    altitude_name: str = "altitude"
    lifts_timed: bool = True
    notes: list[QualityNote] = field(default_factory=list)

    def take(self, rows: object) -> Samples:
        columns = {name: values[rows] for name in _COLUMNS if (values := getattr(self, name)) is not None}
        return replace(self, **columns, notes=list(self.notes))

    def with_lifts(self, line_numbers: Floats) -> Samples:
        """For files of on-paper lines only: one in-air sample wherever the line number changes."""
        ends = np.flatnonzero(np.diff(line_numbers))
        rows = np.insert(np.arange(len(self.x)), ends + 1, ends)
        lifts = ends + 1 + np.arange(len(ends))
        lifted = self.take(rows)
        lifted.pen = np.ones(len(rows)) if lifted.pen is None else lifted.pen
        lifted.pen[lifts] = 0
        if lifted.pressure is not None:
            lifted.pressure[lifts] = 0
        if self.time is not None and lifted.time is not None and len(ends):
            usual = max(float(np.median(np.diff(self.time))), 0.0)
            lifted.time[lifts] += np.clip((self.time[ends + 1] - self.time[ends]) / 2, 0, usual)
        return lifted


def to_recording(samples: Samples, source: str, options: ReadOptions) -> Recording:
    _check(samples, source)
    samples = _without_phantom_row(samples)
    notes = samples.notes
    t, start_clock_s = _seconds(samples, source, options)
    x, y = (samples.y, samples.x) if options.swap_xy else (samples.x, samples.y)
    scale = 1.0 if samples.in_mm else options.mm_per_unit or 1.0
    pen_down, pressure = _contact(samples)
    azimuth, altitude = (
        a if a is not None and a.any() else None for a in (samples.azimuth, samples.altitude)
    )
    radians = RADIANS[samples.angle_unit or options.angle_unit or only_angle_unit(azimuth, altitude)]
    return Recording(
        t=t,
        x=x * scale,
        y=y * (-scale if samples.y_down != options.flip_y else scale),
        pen_down=pen_down,
        pressure=pressure,
        azimuth=None if azimuth is None else azimuth * radians,
        altitude=None if altitude is None else altitude * radians,
        length_unit="mm" if samples.in_mm or options.mm_per_unit else "device",
        pointer=samples.pointer,
        altitude_name=samples.altitude_name,
        lifts_timed=samples.lifts_timed,
        start_clock_s=start_clock_s,
        source=source,
        quality=tuple(notes),
    )


def _check(samples: Samples, source: str) -> None:
    limits.check_samples(len(samples.x), source)
    if len(samples.x) == 0:
        raise InktraceError(f"{source}: holds no samples. Remove it, or export it again.")
    for name in _COLUMNS:
        values = getattr(samples, name)
        if values is None:
            continue
        if len(values) != len(samples.x):
            raise InktraceError(f"{source}: has {len(samples.x)} values of x and {len(values)} of {name}.")
        if not np.abs(values).max() < limits.MAGNITUDE:
            sample = int(np.argmin(np.abs(values) < limits.MAGNITUDE)) + 1
            raise InktraceError(f"{source}: {name} is {values[sample - 1]:g} at sample {sample}. Correct it.")


def _without_phantom_row(samples: Samples) -> Samples:
    """A first row of zeros is real only if the next rows carry on from it."""
    if len(samples.x) < 4 or any((v := getattr(samples, name)) is not None and v[0] for name in _COLUMNS):
        return samples
    steps = np.hypot(np.diff(samples.x[:20]), np.diff(samples.y[:20]))
    if steps[0] <= 5 * steps[1:].max():
        return samples
    real = samples.take(slice(1, None))
    real.notes.append(QualityNote("phantom-row", 1, "a first row of zeros was dropped"))
    return real


def _seconds(samples: Samples, source: str, options: ReadOptions) -> tuple[Floats, float | None]:
    stamps = samples.time
    if stamps is not None and (len(stamps) == 1 or stamps[0] != stamps[-1] or np.ptp(stamps)):
        try:
            unit = (
                samples.time_unit
                or options.time_unit
                or ("s" if len(stamps) == 1 else only_time_unit(stamps, source))
            )
            return (stamps - stamps[0]) * SECONDS[unit], float(stamps[0] * SECONDS[unit])
        except InktraceError:
            if options.rate_hz is None:
                raise
    if options.rate_hz is None:
        raise InktraceError(
            f"{source}: has no usable timestamps. Give the tablet's sampling rate with --rate "
            "(rate_hz in cohort.toml), or name the time column with --column time=NAME."
        )
    return np.arange(len(samples.x)) / options.rate_hz, None


def _contact(samples: Samples) -> tuple[np.ndarray, Floats | None]:
    """Pen state, which wins where both are given, and pressure if the device really measured it."""
    pressure = samples.pressure
    if pressure is None:
        if samples.pen is None:
            message = "the file has neither pen state nor pressure, so every sample counts as on paper"
            samples.notes.append(QualityNote("no-pen-state", 1, message))
        return np.ones(len(samples.x), bool) if samples.pen is None else samples.pen > 0, None
    pressed = pressure > 0
    pen_down = pressed if samples.pen is None else samples.pen > 0
    top = pressure.max()
    if (top == 0 and pen_down.any()) or (top == 0.5 and (pressure[pressed] == 0.5).all()):
        message = "pressure only tells contact from no contact, so it counts as not recorded"
        samples.notes.append(QualityNote("no-pressure", 1, message))
        return pen_down, None
    if disagreeing := int(np.count_nonzero(pen_down != pressed)):
        message = "pen state and pressure disagree; pen state was followed"
        samples.notes.append(QualityNote("pen-state", disagreeing, message))
        pressure = np.where(pen_down, pressure, 0.0)
    return pen_down, pressure
