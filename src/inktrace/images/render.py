"""An anti-aliased renderer that turns a value along the pen's path into grey levels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inktrace.compute.kernels import inner, kernel
from inktrace.images.tracks import Singles, Track
from inktrace.recording import Flags

Image = NDArray[np.uint8]

SIZE_PX = 224
LINE_PX = 3.0
MARGIN_PX = 3
LOWEST_GREY = 48
"""The background is 0, so the lowest value stays visible."""


@dataclass(frozen=True)
class Canvas:
    """How one view is drawn for everyone: `side` length units across, and `low` to `high` as grey levels."""

    view: str
    side: float
    low: float = 0.0
    high: float = 1.0

    def greys(self, track: Track) -> Singles:
        """Each sample's grey level. Values beyond the range take its ends."""
        if self.view == "raw" or self.high <= self.low:
            return np.full(len(track.x), 255, np.float32)
        share = np.fmin(np.fmax((track.values[self.view] - self.low) / (self.high - self.low), 0), 1)
        return (LOWEST_GREY + (255 - LOWEST_GREY) * share).astype(np.float32)

    def pixels_per_unit(self, track: Track) -> float:
        """The same for every drawing, except one too large for the canvas, which shrinks to fit."""
        return (SIZE_PX - 2 * MARGIN_PX) / (max(self.side, track.extent) or 1.0)

    def draw(self, track: Track) -> Image:
        """The raw view holds only the ink. In the others, in-air movement lies under the ink."""
        scale, centre = self.pixels_per_unit(track), (SIZE_PX - 1) / 2
        columns, rows = centre + scale * track.x.astype(float), centre - scale * track.y.astype(float)
        return _draw(columns, rows, self.greys(track), track.pen_down, track.joined, self.view != "raw")


@kernel(allocates=True, nogil=True)
def _draw(x: np.ndarray, y: np.ndarray, greys: Singles, down: Flags, joined: Flags, with_air: bool) -> Image:
    air, ink = np.zeros((SIZE_PX, SIZE_PX, 3), np.float32), np.zeros((SIZE_PX, SIZE_PX, 3), np.float32)
    for i in range(len(x)):
        onward = i < len(joined) and joined[i]
        if onward and down[i] and down[i + 1]:
            _step(ink, x[i], y[i], x[i + 1], y[i + 1], greys[i], greys[i + 1])
            continue
        if onward and with_air:
            _step(air, x[i], y[i], x[i + 1], y[i + 1], greys[i], greys[i + 1])
        if down[i] and not (i > 0 and joined[i - 1] and down[i - 1]):
            _step(ink, x[i], y[i], x[i], y[i], greys[i], greys[i])
    image = np.zeros((SIZE_PX, SIZE_PX), np.uint8)
    for row in range(SIZE_PX):
        for column in range(SIZE_PX):
            grey = 0.0
            if air[row, column, 0] > 0:
                grey = air[row, column, 0] * air[row, column, 2] / air[row, column, 1]
            if ink[row, column, 0] > 0:
                grey += ink[row, column, 0] * (ink[row, column, 2] / ink[row, column, 1] - grey)
            image[row, column] = min(grey + 0.5, 255.0)
    return image


@inner
def _step(layer: Singles, x0: float, y0: float, x1: float, y1: float, grey0: float, grey1: float) -> None:
    """Add one round-ended line to each pixel's greatest cover, summed cover and cover-weighted grey.

    A pixel so takes the mean of the samples on it, where painting them in turn would keep only the last.
    """
    reach, last = LINE_PX / 2 + 0.5, SIZE_PX - 1.0
    dx, dy = x1 - x0, y1 - y0
    inverse = 1 / max(dx * dx + dy * dy, 1e-12)
    top, bottom = max(min(y0, y1) - reach, 0.0), min(max(y0, y1) + reach, last)
    if top > bottom:
        return
    for row in range(int(np.ceil(top)), int(bottom) + 1):
        left, right = max(min(x0, x1) - reach, 0.0), min(max(x0, x1) + reach, last)
        if abs(dy) > reach:
            crossing, spread = x0 + (row - y0) * dx / dy, reach * (1 + abs(dx / dy))
            left, right = max(left, crossing - spread), min(right, crossing + spread)
        if left > right:
            continue
        for column in range(int(np.ceil(left)), int(right) + 1):
            along = min(max(((column - x0) * dx + (row - y0) * dy) * inverse, 0.0), 1.0)
            distance = np.sqrt((column - x0 - along * dx) ** 2 + (row - y0 - along * dy) ** 2)
            cover = min(reach - distance, 1.0)
            if cover > 1e-6:
                layer[row, column, 0] = max(layer[row, column, 0], cover)
                layer[row, column, 1] += cover
                layer[row, column, 2] += cover * (grey0 + along * (grey1 - grey0))
