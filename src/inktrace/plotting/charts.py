"""Charts, each described once. A page shows one as HTML and SVG, and Matplotlib saves it as a file.

Pages do without Matplotlib because it would more than double the time of a report, and because an image's
labels shrink with it on a phone.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from inktrace.plotting import export
from inktrace.plotting.marks import Axis, Mark, Panel, Ramp, Row, Scale
from inktrace.plotting.pictures import INK, Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUES = ("#f7fafd", "#a9cbe8", "#4f92c8", "#164a7a")
_NO_VALUE = "#e4e0d8"


@dataclass(frozen=True)
class _Described(ABC):
    """Saved as `figures/<name>.<format>` when asked."""

    name: str
    caption: str

    @property
    @abstractmethod
    def figure(self) -> Figure: ...

    def render(self, format: str = "png", dpi: int = 130) -> bytes:
        return Picture(self.name, self.caption, self.figure).render(format, dpi)


@dataclass(frozen=True)
class Plot(_Described):
    """Panels under one key: `across` in a row, and on a phone `together`. `aspect` is height over width."""

    panels: Sequence[Panel]
    across: int = 1
    together: int = 1
    aspect: float = 0.75
    ramps: Sequence[Ramp] = ()

    @property
    def key(self) -> list[Mark]:
        return list({m.label: m for panel in self.panels for m in panel.marks if m.label}.values())

    @property
    def figure(self) -> Figure:
        return export.of_panels(self.panels, self.across, self.aspect, self.key, self.ramps)


@dataclass(frozen=True)
class Rows(_Described):
    """Bars, or a forest plot. A line marks the `reference`, from which bars start."""

    rows: Sequence[Row]
    axis: Axis
    reference: float = 0

    @cached_property
    def scale(self) -> Scale:
        return self.axis.over([self.reference, *([row.value, *(row.interval or ())] for row in self.rows)], 4)

    @property
    def figure(self) -> Figure:
        return export.of_rows(self.rows, self.scale, self.reference)


@dataclass(frozen=True)
class Grid(_Described):
    """A heat map of `shades` from 0 to 1, whose index and columns name the cells and may have names.

    `texts` are written in the cells. Without them, `ends` should say what the palest and the darkest mean.
    """

    shades: pd.DataFrame
    texts: pd.DataFrame | None = None
    ends: tuple[str, str] = ("", "")

    @property
    def ramp(self) -> Ramp:
        return Ramp(*self.ends, BLUES)

    @property
    def upright(self) -> bool:
        """Whether the columns' names are too many and too long to lie flat on a phone."""
        names = self.shades.columns
        return len(names) > 4 and len(names) * max(len(str(name)) for name in names) > 24

    @cached_property
    def cells(self) -> list[list[tuple[str, str, str]]]:
        """Each cell's text, its colour and that of the text."""
        ramp, shades = self.ramp, self.shades.to_numpy(float).round(2)
        colours = {shade: ramp.at(shade) for shade in np.unique(shades[np.isfinite(shades)])}
        texts = np.full(shades.shape, "") if self.texts is None else self.texts.to_numpy()
        inks = {shade: _legible_on(colour) for shade, colour in colours.items()}
        return [
            [(text, colours.get(s, _NO_VALUE), inks.get(s, INK)) for text, s in zip(*row, strict=True)]
            for row in zip(texts, shades, strict=True)
        ]

    @property
    def figure(self) -> Figure:
        return export.of_cells(self.cells, self.shades.index, self.shades.columns, self.ramp, self.upright)


def _legible_on(colour: str) -> str:
    """White or black, whichever has the higher WCAG contrast. That is at least 4.58 on any colour."""
    channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    luminance = linear @ (0.2126, 0.7152, 0.0722)
    return "#ffffff" if 1.05 / (luminance + 0.05) > (luminance + 0.05) / 0.05 else "#000000"


Chart = Plot | Rows | Grid | Picture
