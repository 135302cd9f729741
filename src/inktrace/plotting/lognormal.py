"""A recording's lognormal strokes on one sheet: the path that they rebuild, their arcs and their speeds."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.stats import lognorm

from inktrace.errors import InktraceError
from inktrace.extraction.lognormal import UNFITTED, LognormalLine, lognormals, pooled_snr_db
from inktrace.kinematics.clock import clock_of
from inktrace.plotting.pictures import INK, PATIENT, SERIES, new_figure, plain, tidy
from inktrace.plotting.traces import draw_steps
from inktrace.recording import Floats, Recording
from inktrace.simulation.lognormal import Points, trajectory

ROW_S, ROWS = 4.0, 3
_COLOURS = (SERIES[0], *SERIES[2:6])
_PEN = "#b9c0c8"
_ARC_POINTS = 120


def lognormal_sheet(recording: Recording, title: str, start_s: float = 0.0) -> Figure:
    """The whole path, and the strokes of up to twelve seconds from the first ink after `start_s`."""
    if not (lines := lognormals(recording)):
        raise InktraceError(f"{recording.source}: has no line to decompose, as {UNFITTED}.")
    if not (later := [line for line in lines if line.t[-1] > start_s]):
        raise InktraceError(
            f"{recording.source}: its last line ends at {lines[-1].t[-1]:.1f} s. Give an earlier --start."
        )
    begin = max(start_s, later[0].t[0])
    shown = [line for line in later if line.t[0] < begin + ROWS * ROW_S]
    end = min(shown[-1].t[-1], begin + ROWS * ROW_S)
    edges = np.linspace(begin, end, math.ceil(round((end - begin) / ROW_S, 6) or 1) + 1)

    figure = new_figure(12, 4.4 + 1.8 * (len(edges) - 1))
    count = sum(len(line.strokes) for line in lines)
    figure.suptitle(f"{plain(title)}: {count:,} lognormal strokes, {pooled_snr_db(lines):.1f} dB", color=INK)
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=(3.6, 1.8 * len(edges) - 1.4))[:, 0]
    whole, near = top.subplots(1, 2)
    t, ink = clock_of(recording).t, recording.x + 1j * recording.y
    inked = recording.pen_down[1:] & recording.pen_down[:-1] & (np.diff(t) <= clock_of(recording).gap_s)
    draw_steps(whole, recording, inked, _PEN, 2.2)
    draw_steps(near, recording, inked & (t[1:] > begin) & (t[:-1] < end), _PEN, 2.2)
    paths: list[Points] = []
    for line in lines:
        path, origin = _path(line, np.interp(line.t, t, ink))
        paths += [path, np.full(1, np.nan, complex)]
        if line in shown:
            _arcs(near, line, origin, begin, end)
    joined = np.concatenate(paths)
    whole.plot(joined.real, joined.imag, color=PATIENT, linewidth=0.8)
    titles = (
        "The ink, and the sum of the strokes",
        f"Each stroke's arc and its target (dot), {begin:.1f} to {end:.1f} s",
    )
    for axes, text in zip((whole, near), titles, strict=True):
        axes.set_aspect("equal", "datalim")
        axes.set_axis_off()
        axes.set_title(text, fontsize=10, color=INK)

    rows = bottom.subplots(len(edges) - 1, 1, sharey=True, squeeze=False)[:, 0]
    unit = "mm" if recording.length_unit == "mm" else "units"
    for axes, first, last in zip(rows, edges, edges[1:], strict=False):
        for line in shown:
            if line.t[0] < last and line.t[-1] > first:
                _speeds(axes, line, first, last)
        tidy(axes, "time (s)" * (axes is rows[-1]), f"speed ({unit}/s)").set_xlim(first, last)
    rows[0].set_ylim(0, 1.15 * rows[0].get_ylim()[1])
    keys = {"the pen": (_PEN, 2.2), "the sum of the strokes": (PATIENT, 1), "one stroke": (_COLOURS[0], 1)}
    handles = [Line2D([], [], color=colour, linewidth=width) for colour, width in keys.values()]
    bottom.legend(handles, keys, loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return figure


def _chords(strokes: Floats) -> tuple[Points, Floats]:
    size, theta_start, theta_end = strokes[:, [1, 4, 5]].T
    turn = theta_end - theta_start
    return size * np.sinc(turn / math.tau) * np.exp(1j * (theta_start + turn / 2)), turn


def _path(line: LognormalLine, ink: np.ndarray) -> tuple[Points, complex]:
    """The path of the strokes, with the ink's mean position, and where the first of them sets out."""
    t0, _, mu, sigma = line.strokes.T[:4]
    rate_hz = 1 / (line.t[1] - line.t[0])
    path = trajectory(len(line.t), rate_hz, *_chords(line.strokes), t0 - line.t[0], np.exp(mu), sigma)
    origin = (ink - path).mean()
    return path + origin, origin


def _in_turn(line: LognormalLine) -> tuple[Floats, Floats]:
    """The strokes in the order in which they are half done, and those times."""
    halves = line.strokes[:, 0] + np.exp(line.strokes[:, 2])
    return line.strokes[np.argsort(halves)], np.sort(halves).clip(line.t[0], line.t[-1])


def _arcs(axes: Axes, line: LognormalLine, origin: complex, begin: float, end: float) -> None:
    """The action plan: the path that the pen would take if each stroke waited for the one before."""
    strokes, halves = _in_turn(line)
    count = len(strokes)
    onsets, medians = np.arange(count, dtype=float), np.full(count, 0.3)
    plan = origin + trajectory(count * _ARC_POINTS, _ARC_POINTS, *_chords(strokes), onsets, medians, 0.25)
    for number in np.flatnonzero((halves >= begin) & (halves <= end)):
        arc = plan.reshape(count, -1)[number]
        colour = _COLOURS[number % len(_COLOURS)]
        axes.plot(arc.real, arc.imag, "-o", color=colour, linewidth=0.9, markersize=2.5, markevery=[-1])


def _speeds(axes: Axes, line: LognormalLine, first: float, last: float) -> None:
    strokes, _ = _in_turn(line)
    fine = np.arange(max(first, line.t[0]), min(last, line.t[-1]), 0.003)
    t0, size, mu, sigma = strokes.T[:4]
    for number in np.flatnonzero((t0 < last) & (t0 + np.exp(mu + 3 * sigma) > first)):
        speed = size[number] * lognorm.pdf(fine, sigma[number], t0[number], np.exp(mu[number]))
        seen = speed > 0.01 * speed.max(initial=0)
        axes.plot(fine[seen], speed[seen], color=_COLOURS[number % len(_COLOURS)], linewidth=0.8)
    inside = (line.t > first - 0.02) & (line.t < last + 0.02)
    axes.plot(line.t[inside], np.abs(line.velocity[inside]), color=_PEN, linewidth=2.2, zorder=1)
    axes.plot(line.t[inside], np.abs(line.fitted[inside]), color=PATIENT, linewidth=1)
    if len(fine) and fine[-1] - fine[0] > 0.07 * (last - first):
        text = f" line {line.line}: {line.snr_db:.0f} dB"
        axes.text(fine[0], 0.98, text, transform=axes.get_xaxis_transform(), va="top", fontsize=8, color=INK)
