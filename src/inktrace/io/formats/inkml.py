"""W3C InkML: traces whose channels and units come from a `traceFormat`, with y growing downward."""

from __future__ import annotations

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from inktrace.errors import InktraceError
from inktrace.io import limits
from inktrace.io.options import ReadOptions
from inktrace.io.samples import Samples
from inktrace.io.units import RADIANS, SECONDS, angles_from_tilt
from inktrace.recording import Floats

_MM = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "in": 25.4, "pt": 25.4 / 72, "pc": 25.4 / 6, "himetric": 0.01}
_VALUE = re.compile(r"""\s*+([!'"]?)\s*+([-+]?\s*+(?:\d++\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[*?TF])""")
_WORDS = {"T": 1.0, "F": 0.0}


@dataclass(frozen=True)
class _Channel:
    """A value divided by `resolution` is in `unit`."""

    name: str
    unit: str
    resolution: float
    reversed: bool


@np.errstate(all="ignore")  # What overflows is refused by name once it is a column.
def parse(data: bytes, source: str, options: ReadOptions) -> Samples:
    try:
        root = ElementTree.fromstring(data)
        channels = _channels(root, source)
        traces = [trace for trace in root.iterfind(".//{*}trace") if (trace.text or "").strip()]
        limits.check_samples(sum((trace.text or "").count(",") for trace in traces), source)
        optional = {c.get("name") for c in root.iterfind(".//{*}intermittentChannels/{*}channel")}
        widths = len(channels) - len(optional), len(channels)
        blocks = [_points(t.text or "", *widths, f"{source}, trace {n}") for n, t in enumerate(traces, 1)]
        offsets_ms = [float(trace.get("timeOffset", "nan")) for trace in traces]
    except DefusedXmlException as error:
        raise InktraceError(
            f"{source}: declares XML entities, which are never expanded. Remove them."
        ) from error
    except (ParseError, ValueError, LookupError) as error:
        raise InktraceError(f"{source}: is not valid InkML ({error}). Export it again.") from error
    if not blocks:
        raise InktraceError(
            f"{source}: holds no InkML traces. If it is no recording, leave it out with --ignore."
        )
    values = np.concatenate(blocks).T
    column = {channel.name: values[n] / channel.resolution for n, channel in enumerate(channels)}
    about = {channel.name: channel for channel in channels}
    if "X" not in column or "Y" not in column:
        raise InktraceError(f"{source}: its traceFormat has no X and Y channels.")
    lengths = [len(block) for block in blocks]
    in_mm = about["X"].unit in _MM and about["Y"].unit in _MM
    x, y = (column[a] * (_MM[about[a].unit] if in_mm else 1) * (-1 if about[a].reversed else 1) for a in "XY")
    samples = Samples(x, y, pressure=column.get("F"), in_mm=in_mm, y_down=True, angle_unit="rad")
    samples.pen = np.repeat([float(trace.get("type") != "penUp") for trace in traces], lengths) * column.get(
        "S", 1
    )
    radians = {
        name: column[name] * RADIANS.get(c.unit, RADIANS["deg"])
        for name, c in about.items()
        if name.startswith("O")
    }
    samples.azimuth, samples.altitude = radians.get("OA"), radians.get("OE")
    if samples.altitude is None and "OTx" in radians and "OTy" in radians:
        samples.azimuth, samples.altitude = angles_from_tilt(
            np.degrees(radians["OTx"]), np.degrees(radians["OTy"])
        )
    if "T" in column:
        # A T that restarts in each trace counts from that trace's offset.
        restarts = len(blocks) > 1 and not column["T"][np.cumsum([0, *lengths[:-1]])].any()
        start_s = np.repeat(np.nan_to_num(offsets_ms), lengths) / 1000 if restarts else 0
        samples.time, samples.time_unit = column["T"] * SECONDS.get(about["T"].unit, 1e-3) + start_s, "s"
    elif options.rate_hz:
        samples.time, samples.time_unit = _times(lengths, offsets_ms, options.rate_hz), "s"
        samples.lifts_timed = not np.isnan(offsets_ms[1:]).any()
    # Neighbouring on-paper traces have a pen lift between them that the file does not spell out.
    trace_of = np.repeat(np.arange(len(blocks)), lengths)
    unspoken = (np.diff(trace_of) > 0) & (samples.pen[1:] > 0) & (samples.pen[:-1] > 0)
    return samples.with_lifts(np.r_[0.0, np.cumsum(unspoken)])


def _channels(root: Element, source: str) -> list[_Channel]:
    formats = {
        tuple(
            (c.get("name", ""), c.get("units", ""), c.get("orientation", ""))
            for c in found.iterfind(".//{*}channel")
        )
        for found in root.iterfind(".//{*}traceFormat")
    } - {()}
    if len(formats) > 1:
        raise InktraceError(
            f"{source}: mixes several trace formats. Export each device's ink to its own file."
        )
    resolutions = {
        found.get("channel"): (float(found.get("value", "0")), found.get("units", "").removeprefix("1/"))
        for found in root.iterfind(".//{*}channelProperty")
        if found.get("name") == "resolution"
    }
    channels = []
    for name, unit, orientation in next(iter(formats), (("X", "", ""), ("Y", "", ""))):
        resolution, per = resolutions.get(name, (0.0, ""))
        stated = 1e-9 < resolution < 1e9
        channels.append(
            _Channel(
                name or "?",
                (per if stated else "") or unit,
                resolution if stated else 1.0,
                orientation == "-ve",
            )
        )
    return channels


def _points(text: str, required: int, width: int, place: str) -> Floats:
    """Decode explicit values and first and second differences. A channel keeps its last prefix."""
    value, step, prefixes = [0.0] * width, [0.0] * width, ["!"] * width
    change = [0.0] * width
    points = []
    for number, point in enumerate(text.strip().rstrip(",").split(","), 1):
        tokens: list[tuple[str, ...]] = []
        at = 0
        while len(tokens) < width and (found := _VALUE.match(point, at)):
            tokens.append(found.groups())
            at = found.end()
        if point[at:].strip() or len(tokens) < required:
            raise InktraceError(
                f"{place}, point {number}: '{point.strip()[:40]}' is not {width} values. Correct it."
            )
        for channel, (prefix, token) in enumerate(tokens):
            prefixes[channel] = prefix or prefixes[channel]
            if token not in "*?":
                change[channel] = _WORDS[token] if token in _WORDS else float("".join(token.split()))
            if prefixes[channel] == "!":
                step[channel], value[channel] = change[channel] - value[channel], change[channel]
            else:
                step[channel] = change[channel] + (step[channel] if prefixes[channel] == '"' else 0)
                value[channel] += step[channel]
        points.append(list(value))
    return np.array(points)


def _times(lengths: list[int], offsets_ms: list[float], rate_hz: float) -> Floats:
    """Each trace starts at its offset, or just after the one before if that is later or it has none."""
    times, free_s = [], 0.0
    for length, offset_ms in zip(lengths, offsets_ms, strict=True):
        times.append(np.fmax(free_s, offset_ms / 1000) + np.arange(length) / rate_hz)
        free_s = times[-1][-1] + 2 / rate_hz
    return np.concatenate(times)
