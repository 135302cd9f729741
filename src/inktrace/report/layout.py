"""The geometry that templates need: marks as SVG paths, and how much room a table takes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from inktrace.evaluation.tables import Table
from inktrace.plotting.charts import Chart, Grid, Plot, Rows
from inktrace.plotting.marks import Mark, Panel

TABLE_WIDTHS = (23, 28, 36, 45, 54, 64, 74, 999)
"""In em. Where a table has less room than it needs, each of its rows becomes a card."""
_HALF, _UNITS = 36, 800
_LETTER, _BOLD_LETTER, _GAP, _WIDE_GAP = 0.6, 0.69, 0.9, 1.4
_LONG_WORD, _LONG_TEXT, _PROSE = 20, 34, 15
_PARTS = re.compile(r"(.*?)(?: (\([-+\d][^()]{0,24}\)))?(?: (\[[^][]*\]))?", re.DOTALL)


class Text(NamedTuple):
    """A table's cell. No line breaks within its `interval`, and a technical `name` is set small."""

    words: str
    interval: str = ""
    name: str = ""

    @classmethod
    def of(cls, cell: object) -> Text:
        shown = "" if pd.isna(cell) else f"{cell:z.4g}" if isinstance(cell, float) else str(cell)
        return cls(*found.groups("")) if (found := _PARTS.fullmatch(shown)) else cls(shown)

    @property
    def bare(self) -> bool:
        """Whether it is only a number, which means nothing without its column's name."""
        return not any(map(str.isalpha, self.words))

    @property
    def long(self) -> bool:
        return len(self.words + self.name) > _LONG_TEXT or _longest_word(self.words) > _LONG_WORD


def texts_of(table: Table) -> list[list[Text]]:
    return [list(map(Text.of, row)) for row in table.rows.to_numpy(object)]


def is_narrow(item: Table | Chart) -> bool:
    """Whether half a page's width suits it."""
    if isinstance(item, Table):
        return len(item.cells) <= 6 and width_of(item.cells, texts_of(item), wrapped=False) <= _HALF
    if isinstance(item, Plot):
        return min(item.across, len(item.panels)) == 1
    if isinstance(item, Rows):
        return not any(row.interval for row in item.rows)
    return not isinstance(item, Grid) or item.shades.shape[1] <= 5


def lines_of(items: Iterable[Table | Chart]) -> list[list[Table | Chart]]:
    """Narrow neighbours of one kind in twos, and the others alone."""
    lines: list[list[Table | Chart]] = []
    for (narrow, _), run in groupby(items, lambda item: (is_narrow(item), isinstance(item, Table))):
        own, size = list(run), 1 + narrow
        lines += [own[first : first + size] for first in range(0, len(own), size)]
    return lines


def width_of(names: Iterable[object], rows: list[list[Text]], wrapped: bool = True) -> int:
    """The least of `TABLE_WIDTHS` that holds the table in a wide font, with intervals `wrapped` or not."""

    def letters(cell: Text) -> float:
        if not wrapped:
            return 0.95 * min(len(cell.words) + len(cell.interval), _LONG_TEXT)
        return _PROSE if cell.long else max(_longest_word(cell.words), 0.92 * len(cell.interval))

    width = sum(
        (_GAP if wrapped else _WIDE_GAP)
        + max([_BOLD_LETTER * _longest_word(str(name)), *(_LETTER * letters(cell) for cell in cells)])
        for name, *cells in zip(names, *rows, strict=True)
    )
    return next((room for room in TABLE_WIDTHS if room >= width), TABLE_WIDTHS[-1])


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)


def paths_of(panel: Panel, aspect: float) -> tuple[str, list[tuple[Mark, str]]]:
    """An SVG's `viewBox`, and each mark's path in it. A drawing keeps its own proportions."""
    x, y = panel.scales
    width, height = (1.0, aspect) if panel.x else (x.high - x.low, y.high - y.low)
    size = _UNITS * np.array([width, height]) / max(width, height)
    paths = [(m, _path(np.c_[x.place(m.x), 1 - y.place(m.y)] * size, m.shape)) for m in panel.marks]
    return f"0 0 {size[0]:.0f} {max(size[1], 1):.0f}", [(mark, path) for mark, path in paths if path]


def _path(points: np.ndarray, shape: str) -> str:
    """In whole units, each point as a step from the last."""
    known = np.isfinite(points).all(axis=1)
    starts = (
        ~np.r_[False, known[:-1]][: len(known)] if shape == "line" else np.full(len(known), shape == "dots")
    )
    starts, steps = starts[known], np.diff(points[known].round().astype(int), axis=0, prepend=[[0, 0]])
    starts[:1] = True
    needed = starts | steps.any(axis=1)
    # A step of no length is drawn as a dot.
    forms = np.where(starts[needed], "m%d %d 0 0", " %d %d")
    return "".join(forms.tolist()) % tuple(steps[needed].ravel().tolist())
