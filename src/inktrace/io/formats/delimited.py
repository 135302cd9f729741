"""Text or a spreadsheet with a header, the plain recording included."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from inktrace.errors import InktraceError
from inktrace.io import workbooks
from inktrace.io.header import Header, assign_columns, find_header, key, match_columns
from inktrace.io.numbers import Numbers, under_header
from inktrace.io.options import ReadOptions
from inktrace.io.samples import Samples
from inktrace.io.units import RADIANS, angles_from_tilt

_TIME_UNITS = {
    "s": ("s", "sec", "secs", "seconds"),
    "ms": ("ms", "msec", "millis", "milliseconds"),
    "us": ("us", "μs", "microseconds"),
}
_ANGLE_UNITS = {"deg": ("deg", "degrees"), "rad": ("rad", "radians")}
_MM = {"mm": 1.0, "cm": 10.0}
_TIME_STEMS = ("t", "time", "timestamp", "elapsed", "elapsedtime")
_TIMES = {
    stem + word: unit
    for unit, words in _TIME_UNITS.items()
    for word in words
    for stem in (*_TIME_STEMS, "")
    if stem + word not in ("s", "timestamps", "times")
}


def _position(axis: str) -> list[str]:
    stems = [axis, *(f"{w}{axis}" for w in ("point", "pos", "position", "pen", "coord", "client", "offset"))]
    stems += [f"{axis}{w}" for w in ("pos", "position", "coord", "coordinate", "axis")]
    return [stem + unit for unit in (*_MM, "", "px", "pixels") for stem in stems]


def _angle(*stems: str) -> list[str]:
    return [stem + word for word in ("deg", "degrees", "rad", "radians", "angle", "") for stem in stems]


SPELLINGS = {
    "x": _position("x"),
    "y": _position("y"),
    "time": [*_TIMES, *_TIME_STEMS, "timestamps", "times", "tempo"],
    "pen": [
        "pendown",
        "penstatus",
        "penstate",
        "onpaper",
        "onsurface",
        "pen",
        "contact",
        "buttonstatus",
        "down",
    ],
    "pressure": ["pressure", "penpressure", "normalpressure", "force", "press", "pressione", "p"],
    "azimuth": _angle("azimuth", "az"),
    "altitude": _angle("altitude", "elevation", "alt", "tilt"),
    "tilt_x": ["tiltx", "xtilt", "tiltxdeg"],
    "tilt_y": ["tilty", "ytilt", "tiltydeg"],
    "line": ["linenumber", "strokeid", "strokenumber", "stroke"],
    "mouse": ["mouse"],
    "touch": ["touch"],
    "grip_angle": ["gripangledeg"],
    "untimed": ["untimedlift"],
}
WANTED = "columns for x and y (name others with --column x=NAME --column y=NAME)"


def header_of(data: bytes, options: ReadOptions) -> Header | None:
    return find_header(data, lambda names: has_positions(names, options))


def has_positions(names: Sequence[str], options: ReadOptions) -> bool:
    return len(match_columns(names, {axis: SPELLINGS[axis] for axis in "xy"}, options.columns)) == 2


def parse(data: bytes, source: str, options: ReadOptions) -> Samples:
    if source.lower().endswith(workbooks.SUFFIXES):
        return _from_workbook(data, source, options)
    header = header_of(data, options)
    if header is None:
        raise InktraceError(f"{source}: no header with {WANTED} was found.")
    return _samples(header.names, under_header(data, header, source, options), options)


def _from_workbook(data: bytes, source: str, options: ReadOptions) -> Samples:
    from inktrace.io.sheets import parse_sheet

    sheet = parse_sheet(data, source, lambda names: has_positions(names, options), WANTED, options)
    used = list(assign_columns(sheet.names, SPELLINGS, options.columns, source).values())
    sheet.cells[used] = sheet.cells[used].replace({"True": "1", "False": "0"})
    numbers = Numbers(source, sheet.numbers(used).T, sheet.cells.index.to_numpy())
    return _samples([sheet.names[column] for column in used], numbers, options)


def _samples(names: Sequence[str], numbers: Numbers, options: ReadOptions) -> Samples:
    source = numbers.source
    at = assign_columns(names, SPELLINGS, options.columns, source)
    if absent := [name for role, name in options.columns.items() if role in SPELLINGS and role not in at]:
        raise InktraceError(f"{source}: has no column '{absent[0]}'. Its columns: {', '.join(names)}.")
    keys = {role: key(names[position]) for role, position in at.items()}
    if "pen" in at and "pressure" in at:
        in_air, pressure = numbers.values[at["pen"]] == 0, numbers.values[at["pressure"]]
        if not np.isnan(pressure).all():
            pressure[in_air & np.isnan(pressure)] = 0
    column = {
        role: numbers.optional(at.get(role), names[at[role]] if role in at else role) for role in SPELLINGS
    }
    mm_x, mm_y = (_MM.get(keys[axis][-2:]) for axis in "xy")
    if (mm_x is None) != (mm_y is None):
        raise InktraceError(
            f"{source}: '{names[at['x']]}' and '{names[at['y']]}' differ in unit. Use one unit."
        )
    samples = Samples(
        x=numbers.column(at["x"], names[at["x"]]) * (mm_x or 1),
        y=numbers.column(at["y"], names[at["y"]]) * (mm_y or 1),
        time=column["time"],
        pen=column["pen"],
        pressure=column["pressure"],
        azimuth=column["azimuth"],
        altitude=column["altitude"],
        time_unit=_TIMES.get(keys.get("time", "")),
        in_mm=mm_x is not None,
    )
    _state_angles(samples, keys)
    tilt_x, tilt_y = column["tilt_x"], column["tilt_y"]
    if (
        samples.altitude is None
        and tilt_x is not None
        and tilt_y is not None
        and (tilt_x.any() or tilt_y.any())
    ):
        samples.azimuth, samples.altitude = angles_from_tilt(tilt_x, tilt_y)
        samples.angle_unit = "rad"
    if column["grip_angle"] is not None and samples.altitude is None and samples.azimuth is None:
        samples.altitude, samples.altitude_name, samples.angle_unit = (
            column["grip_angle"],
            "grip angle",
            "deg",
        )
    flagged = {role for role in ("mouse", "touch", "untimed") if (v := column[role]) is not None and v.any()}
    samples.pointer = "mouse" if "mouse" in flagged else "touch" if "touch" in flagged else "pen"
    samples.lifts_timed = "untimed" not in flagged
    if (
        column["line"] is not None
        and samples.pen is None
        and (samples.pressure is None or samples.pressure.all())
    ):
        return samples.with_lifts(column["line"])
    return samples


def _state_angles(samples: Samples, keys: dict[str, str]) -> None:
    """Convert the angles whose names state their unit, if all of them do."""
    present = [role for role in ("azimuth", "altitude") if getattr(samples, role) is not None]
    units = {
        role: unit for role in present for unit, words in _ANGLE_UNITS.items() if keys[role].endswith(words)
    }
    if present and len(units) == len(present):
        for role, unit in units.items():
            setattr(samples, role, getattr(samples, role) * RADIANS[unit])
        samples.angle_unit = "rad"
