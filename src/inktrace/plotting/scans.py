"""Showing what was found in a picture."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from inktrace.images.departures import departures_of
from inktrace.images.ink import ink_of
from inktrace.images.shape import layout_of
from inktrace.io.pictures import Scan
from inktrace.plotting.marks import Mark, dots
from inktrace.plotting.pictures import CONTROL, INK, PATIENT, new_figure, plain
from inktrace.plotting.traces import broken_line, draw_marks
from inktrace.recording import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def scan_sheet(scan: Scan, title: str) -> Figure:
    """The picture with its traced lines on top, and the lines alone, which are all that a method sees."""
    ink, figure = ink_of(scan), new_figure(9, 4.8)
    given, alone = figure.subplots(1, 2)
    given.imshow(scan.greys, cmap="gray", vmin=0, vmax=255)
    draw_marks(given, [broken_line(ink.lines_in_picture(*scan.greys.shape[::-1]), PATIENT, 0.8)])
    draw_marks(alone, [broken_line(ink.lines, INK, 1.9)])
    given.set_title("{} of {} by {} pixels".format(scan.format, *scan.size), fontsize=9)
    alone.set_title("The lines that are measured" if ink.lines else "No ink was found", fontsize=9)
    figure.suptitle(plain(title))
    return figure


def departure_marks(scan: Scan, usual: Floats) -> list[Mark]:
    """Where a picture leaves this range of layouts. Empty if it does so nowhere."""
    ink = ink_of(scan)
    extra, lacking = departures_of(ink, layout_of(scan), usual)
    x, y = ink.points[extra].T
    marks = dots(x, y, "#f5b183", 6.5), replace(broken_line(list(lacking), CONTROL, 2), dashed=True)
    return [mark for mark in marks if len(mark.x)]
