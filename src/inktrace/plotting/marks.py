"""The parts of a chart, as plain data: marks, axes, panels and rows. Sizes are in CSS pixels."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from inktrace.evaluation.wording import amount
from inktrace.plotting.pictures import INK, MUTED, SERIES
from inktrace.recording import Floats

_MARGIN = 0.03


@dataclass(frozen=True)
class Mark:
    """NaN breaks a line, and an infinite value stands for the edge of the panel. A `label` enters the key."""

    shape: Literal["line", "dots", "area"]
    x: Floats
    y: Floats
    colour: str
    size: float = 0
    opacity: float = 1
    dashed: bool = False
    label: str = ""


def line(x: ArrayLike, y: ArrayLike, colour: str = SERIES[0], size: float = 2, **style: Any) -> Mark:
    return Mark("line", np.asarray(x, float), np.asarray(y, float), colour, size, **style)


def dots(x: ArrayLike, y: ArrayLike, colour: str = SERIES[0], size: float = 6, **style: Any) -> Mark:
    x, y = np.broadcast_arrays(np.atleast_1d(x), y)
    return Mark("dots", x.astype(float), y.astype(float), colour, size, **style)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str = SERIES[0], **style: Any) -> Mark:
    x, low, high = np.array(np.broadcast_arrays(x, low, high), float)
    return Mark("area", np.r_[x, x[::-1]], np.r_[low, high[::-1]], colour, **{"opacity": 0.14, **style})


def columns(edges: Floats, heights: ArrayLike, colour: str = MUTED, **style: Any) -> Mark:
    """The bars of a histogram."""
    return band(np.repeat(edges, 2)[1:-1], 0, np.repeat(heights, 2), colour, opacity=1, **style)


def level(y: float, colour: str = MUTED, size: float = 1, **style: Any) -> Mark:
    return line([-np.inf, np.inf], [y, y], colour, size, **style)


def upright(x: float, colour: str = MUTED, size: float = 1, **style: Any) -> Mark:
    return line([x, x], [-np.inf, np.inf], colour, size, **style)


@dataclass(frozen=True)
class Scale:
    """An axis with its ends and ticks settled, which pages and files both follow."""

    label: str
    low: float
    high: float
    ticks: Mapping[float, str]
    log: bool = False

    def place(self, values: ArrayLike) -> Floats:
        """From 0 at the low end to 1 at the high one."""
        given = self.bounded(values)
        if self.log:
            return np.log(np.where(given > 0, given, np.nan) / self.low) / np.log(self.high / self.low)
        return (given - self.low) / (self.high - self.low)

    def bounded(self, values: ArrayLike) -> Floats:
        return np.nan_to_num(np.asarray(values, float), nan=np.nan, neginf=self.low, posinf=self.high)


@dataclass(frozen=True)
class Axis:
    """Without `limits` it spans the data. `names` replace the ticks, and `whole` keeps them whole numbers."""

    label: str = ""
    limits: tuple[float, float] | None = None
    log: bool = False
    names: Mapping[float, str] | None = None
    whole: bool = False

    def over(self, data: Iterable[ArrayLike], most_ticks: int = 6) -> Scale:
        values = np.concatenate([[], *map(np.ravel, [self.limits] if self.limits else data)])
        values = values[np.isfinite(values) & ((values > 0) | (not self.log))]
        values = np.log10(values) if self.log else values
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        if high - low <= 1e-9 * abs(high):
            low, high = low - (half := abs(high) / 10 or 0.5), high + half
        low, high = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
        if self.log:
            low, high = 10**low, 10**high
        ticks = self.names or (self.log and _decades(low, high, most_ticks))
        return Scale(self.label, low, high, ticks or _steps(low, high, most_ticks, self.whole), self.log)


def _steps(low: float, high: float, most: int, whole: bool) -> dict[float, str]:
    """Multiples of 1, 2 or 5 times a power of ten: as many as fit."""
    power = math.floor(math.log10((high - low) / most))
    for exponent, digit in ((e, d) for e in range(max(power, 0) if whole else power, 400) for d in (1, 2, 5)):
        step = digit * 10.0**exponent
        counts = range(math.ceil(low / step), math.floor(high / step) + 1)
        if len(counts) <= most:
            break
    form = f"z,.{max(0, -exponent)}f" if -5 <= exponent <= 5 else "z.3g"
    return {count * step: format(count * step, form) if count else "0" for count in counts}


def _decades(low: float, high: float, most: int) -> dict[float, str]:
    """Empty where the range is too narrow for them."""
    exponents = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    digits = (1,) if high > 300 * low else (1, 3)
    ticks = [tick for e in exponents for d in digits if low <= (tick := d * 10.0**e) <= high]
    return {tick: amount(tick) for tick in ticks[:: 1 + (len(ticks) - 1) // most]} if len(ticks) > 1 else {}


@dataclass(frozen=True)
class Panel:
    """Marks on two axes or, without axes, a drawing to scale."""

    marks: Sequence[Mark]
    x: Axis | None = None
    y: Axis | None = None
    title: str = ""
    colour: str = INK

    @cached_property
    def scales(self) -> tuple[Scale, Scale]:
        across = (self.x or Axis()).over(mark.x for mark in self.marks)
        return across, (self.y or Axis()).over(mark.y for mark in self.marks)


@dataclass(frozen=True)
class Row:
    """A dot with its `interval` or, without one, a bar. `text` is its figure, and `note` a technical name."""

    label: str
    value: float
    text: str = ""
    interval: tuple[float, float] | None = None
    note: str = ""
    colour: str = SERIES[0]


@dataclass(frozen=True)
class Ramp:
    """The key to colours that run from one end to the other."""

    low: str
    high: str
    colours: Sequence[str]

    def at(self, share: float) -> str:
        channels = np.array([list(bytes.fromhex(colour[1:])) for colour in self.colours]).T
        places = np.linspace(0, 1, len(self.colours))
        return "#" + bytes(round(np.interp(share, places, channel)) for channel in channels).hex()
