"""Text or a spreadsheet with a header, the plain recording included."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from inktrace.errors import InktraceError
from inktrace.io import spellings, workbooks
from inktrace.io.header import Header, find_header, key, match_columns, one_each
from inktrace.io.numbers import Numbers, under_header
from inktrace.io.options import ReadOptions
from inktrace.io.samples import Samples
from inktrace.io.spellings import SPELLINGS
from inktrace.io.units import RADIANS, angles_from_tilt
from inktrace.recording import Floats

if TYPE_CHECKING:
    from inktrace.io.sheets import Sheet

WANTED = "columns for x and y (name others with --column x=NAME --column y=NAME)"


def header_of(data: bytes, options: ReadOptions) -> Header | None:
    return find_header(data, lambda names: has_positions(names, options))


def has_positions(names: Sequence[str], options: ReadOptions) -> bool:
    return _matched(tuple(names), tuple(options.columns.items())).keys() >= {"x", "y"}


@lru_cache(maxsize=64)
def _matched(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> dict[str, list[int]]:
    """A cohort's files nearly all have the same header."""
    return match_columns(names, SPELLINGS, dict(chosen))


def parse(data: bytes, source: str, options: ReadOptions) -> Samples:
    if source.lower().endswith(workbooks.SUFFIXES):
        return _through_sheet(data, source, options)
    header = header_of(data, options)
    if header is None:
        raise InktraceError(
            f"{source}: no header with {WANTED} was found. If it has none, name its format with --format; "
            "if it is no recording, leave it out with --ignore."
        )
    if spellings.SEPARATE_RECORDINGS.isdisjoint(map(key, header.names)):
        at, numbers = _roles(header.names, source, options), under_header(data, header, source, options)
        if "time" not in at or not np.isinf(numbers.values[at["time"], -1]):
            return samples_of(header.names, at, numbers)
    return _through_sheet(data, source, options)


def _through_sheet(data: bytes, source: str, options: ReadOptions) -> Samples:
    """The slower way, for workbooks and for files in which some text matters."""
    from inktrace.io.sheets import parse_sheet

    sheet = parse_sheet(data, source, lambda names: has_positions(names, options), WANTED, options)
    for column, name in enumerate(sheet.names):
        if key(name) in spellings.SEPARATE_RECORDINGS and len(set(sheet.cells[column]) - {""}) > 1:
            raise InktraceError(
                f"{source}: its column '{name}' has several values, so it holds several recordings. "
                "Pass the file itself as the cohort, or save one file for each (UCI spirals: --format uci)."
            )
    return samples_of(*channels_of(sheet, options))


def channels_of(sheet: Sheet, options: ReadOptions) -> tuple[list[str], dict[str, int], Numbers]:
    """A sheet's pen channels: their names, the position of each role among them, and their values."""
    at = _roles(sheet.names, sheet.source, options)
    for role in at.keys() & {"pen", "pen_up", "mouse", "touch", "untimed"}:
        words = {"true": "1", "yes": "1", "down": "1", "false": "0", "no": "0", "up": "0"}
        sheet.cells[at[role]] = sheet.cells[at[role]].str.lower().replace(words)
    names = {role: sheet.names[column] for role, column in at.items()}
    if "time" in at and ":" in sheet.cells[at["time"]].iloc[0]:
        names["time"], sheet.cells[at["time"]] = "t_s", sheet.clock_seconds(at["time"])
    numbers = Numbers(sheet.source, sheet.numbers(list(at.values())).T, sheet.cells.index.to_numpy())
    return list(names.values()), {role: position for position, role in enumerate(at)}, numbers


def _roles(names: Sequence[str], source: str, options: ReadOptions) -> dict[str, int]:
    at = one_each(names, _matched(tuple(names), tuple(options.columns.items())), source)
    if absent := [name for role, name in options.columns.items() if role in SPELLINGS and role not in at]:
        raise InktraceError(f"{source}: has no column '{absent[0]}'. Its columns: {', '.join(names)}.")
    return at


def samples_of(names: Sequence[str], at: dict[str, int], numbers: Numbers) -> Samples:
    keys = {role: key(names[position]) for role, position in at.items()}
    if "pen" in at and "pressure" in at and (blank := np.isnan(numbers.values[at["pressure"]])).any():
        numbers.values[at["pressure"], blank & (numbers.values[at["pen"]] == 0) & ~blank.all()] = 0
    found = ((role, numbers.optional(position, names[position])) for role, position in at.items())
    column = {role: values for role, values in found if values is not None}
    mm_x, mm_y = (spellings.MILLIMETRES.get(keys[axis][-2:]) for axis in "xy")
    if (mm_x is None) != (mm_y is None):
        raise InktraceError(
            f"{numbers.source}: '{names[at['x']]}' and '{names[at['y']]}' differ in unit. Use one unit."
        )
    samples = Samples(
        x=numbers.column(at["x"], names[at["x"]]) * (mm_x or 1),
        y=numbers.column(at["y"], names[at["y"]]) * (mm_y or 1),
        time=column.get("time"),
        pen=column.get("pen"),
        pressure=column.get("pressure"),
        time_unit=spellings.TIME_UNIT_OF.get(keys.get("time", "")),
        in_mm=mm_x is not None,
        y_down=keys["y"].startswith(spellings.BROWSER_PREFIXES),
    )
    if samples.pen is not None and keys["pen"] == "buttons":
        samples.pen = samples.pen % 2
    if samples.pen is None and "pen_up" in column:
        samples.pen = (column["pen_up"] == 0).astype(float)
    _set_angles(samples, column, keys)
    flagged = {role for role in ("mouse", "touch", "untimed") if role in column and column[role].any()}
    samples.pointer = "mouse" if "mouse" in flagged else "touch" if "touch" in flagged else "pen"
    samples.lifts_timed = "untimed" not in flagged
    if "line" in column and samples.pen is None and (samples.pressure is None or samples.pressure.all()):
        return samples.with_lifts(column["line"])
    return samples


def _set_angles(samples: Samples, column: dict[str, Floats], keys: dict[str, str]) -> None:
    present = [role for role in ("azimuth", "altitude") if role in column]
    units = {
        role: unit
        for role in present
        for unit, words in spellings.ANGLE_UNITS.items()
        if keys[role].endswith(words)
    }
    stated = len(units) == len(present)
    for role in present:
        setattr(samples, role, column[role] * RADIANS[units[role]] if stated else column[role])
    samples.angle_unit = "rad" if stated else None
    tilts = [column[role] for role in ("tilt_x", "tilt_y") if role in column]
    if "altitude" not in column and len(tilts) == 2 and np.any(tilts):
        samples.azimuth, samples.altitude = angles_from_tilt(*tilts)
        samples.angle_unit = "rad"
    elif "grip_angle" in column and not present:
        samples.altitude, samples.altitude_name = np.radians(column["grip_angle"]), "grip angle"
