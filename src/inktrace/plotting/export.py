"""The parts of a chart on a Matplotlib figure, for a file. It knows no particular chart."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from inktrace.plotting.marks import Mark, Panel, Ramp, Row, Scale
from inktrace.plotting.pictures import INK, MUTED, new_figure, plain, tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POINTS = 0.75
"""In a CSS pixel."""


def draw(axes: Axes, mark: Mark, x: Any = None, y: Any = None) -> Any:
    """`x` and `y` replace the mark's own."""
    x, y = (mark.x, mark.y) if x is None else (x, y)
    style: dict[str, Any] = {"color": mark.colour, "alpha": mark.opacity}
    if mark.shape == "area":
        return axes.fill(x, y, linewidth=0, **style)[0]
    if mark.shape == "dots":
        return axes.plot(x, y, "o", markersize=POINTS * mark.size, markeredgewidth=0, **style)[0]
    dashes = "--" if mark.dashed else "-"
    return axes.plot(x, y, dashes, linewidth=POINTS * mark.size, solid_capstyle="round", **style)[0]


def of_panels(
    panels: Sequence[Panel], across: int, aspect: float, key: Sequence[Mark], ramps: Sequence[Ramp]
) -> Figure:
    across, down = min(across, len(panels)), -(-len(panels) // across)
    width = min(4.7, 9.6 / across)
    figure = new_figure(width * across, (width * aspect + 0.7) * down + 0.12 * len(key))
    handles: dict[str, Any] = {}
    for place, panel in enumerate(panels, 1):
        axes, (x, y) = figure.add_subplot(down, across, place), panel.scales
        handles |= {m.label: draw(axes, m, x.bounded(m.x), y.bounded(m.y)) for m in panel.marks}
        axes.set_title(_wrapped(panel.title, int(10 * width)), fontsize=9, color=panel.colour)
        if panel.x is None:
            axes.set_aspect("equal")
            axes.set_axis_off()
        else:
            _follow(tidy(axes, plain(x.label), plain(y.label)), x=x, y=y)
    if key:
        shown = [handles[mark.label] for mark in key], [plain(mark.label) for mark in key]
        columns = max(1, int(width * across / (0.5 + _inches(shown[1]))))
        figure.legend(*shown, loc="outside upper center", ncols=columns, frameon=False, fontsize=8.5)
    for ramp in ramps:
        _add_ramp(figure, ramp)
    return figure


def of_rows(rows: Sequence[Row], scale: Scale, reference: float) -> Figure:
    labels = [_wrapped(row.label, 44) for row in rows]
    figure = new_figure(
        4.2 + _inches(labels),
        0.9 + len(rows) * (0.08 + 0.14 * max(len(x.splitlines()) for x in [" ", *labels])),
    )
    axes = tidy(figure.add_subplot(), plain(scale.label))
    for place, row in enumerate(rows):
        if row.interval is None:
            axes.barh(place, row.value - reference, 0.65, reference, color=row.colour)
        else:
            axes.plot(row.interval, [place, place], color=row.colour, linewidth=1.4)
            axes.plot(row.value, place, "o", color=row.colour, markersize=4.5)
    axes.axvline(reference, color=MUTED, linewidth=0.7)
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    _follow(axes, x=scale)
    return figure


def of_cells(
    cells: Sequence[Sequence[tuple[str, str, str]]],
    rows: pd.Index,
    columns: pd.Index,
    ramp: Ramp,
    upright: bool,
) -> Figure:
    from matplotlib.colors import to_rgb

    across = [_wrapped(str(name), 40 if upright else max(5, 36 // len(columns))) for name in columns]
    down = [_wrapped(str(name), 44) for name in rows]
    width, height = (
        (0.42, 0.26) if upright else (max(0.42, 3.6 / len(columns)), 0.7 if len(rows) < 6 else 0.26)
    )
    figure = new_figure(
        1.4 + _inches(down) + width * len(columns), 1.3 + _inches(across) * upright + height * len(rows)
    )
    axes = tidy(figure.add_subplot(), plain(columns.name or ""), plain(rows.name or ""))
    axes.imshow([[to_rgb(colour) for _, colour, _ in row] for row in cells], aspect="auto")
    for row, column in np.ndindex(len(rows), len(columns)):
        text, _, colour = cells[row][column]
        axes.text(column, row, plain(text), ha="center", va="center", color=colour, size=9)
    axes.set_xticks(range(len(columns)), across, rotation=90 * upright)
    axes.set_yticks(range(len(rows)), down)
    axes.spines[:].set_visible(False)
    if ramp.high:
        _add_ramp(figure, ramp)
    return figure


def _follow(axes: Axes, **scales: Scale) -> None:
    for name, scale in scales.items():
        axes.set(**{f"{name}scale": "log" if scale.log else "linear"})
        getattr(axes, f"set_{name}ticks")(list(scale.ticks), [_wrapped(t, 14) for t in scale.ticks.values()])
        axes.set(**{f"{name}lim": (scale.low, scale.high)})
    axes.minorticks_off()


def _add_ramp(figure: Figure, ramp: Ramp) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize

    colours = ScalarMappable(Normalize(0, 1), LinearSegmentedColormap.from_list("", list(ramp.colours)))
    bar = figure.colorbar(colours, ax=[axes for axes in figure.axes if not axes.get_label()], shrink=0.6)
    bar.set_ticks([0, 1], labels=[plain(ramp.low), plain(ramp.high)], size=9, color=INK)


def _inches(labels: Sequence[str]) -> float:
    return 0.08 * max(len(line) for label in labels for line in label.split("\n"))


def _wrapped(text: str, width: int) -> str:
    return plain(textwrap.fill(text, width, max_lines=3, placeholder="…"))
