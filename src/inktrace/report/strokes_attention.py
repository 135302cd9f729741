"""What the `attention` method weighed for one participant."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize

from inktrace.cohort import Cohort
from inktrace.errors import InktraceError
from inktrace.kinematics.clock import clock_of
from inktrace.plotting.pictures import CONTROL, INK, PATIENT, Picture, new_figure, plain, tidy
from inktrace.recording import Recording

MOST_BARS, MOST_RECORDS = 40, 3
_MOSTLY_IN_AIR = 0.1  # Below this share on paper, the path in the air is drawn too.
_LEANING = LinearSegmentedColormap.from_list("leaning", [CONTROL, "#d5d9de", PATIENT])


def attention_picture(explanation: pd.DataFrame, cohort: Cohort, participant: str) -> Picture:
    """From `Attention.explain(cohort)`: one participant's tasks, and the strokes of the weightiest three."""
    own = explanation[explanation["participant"] == participant]
    if own.empty:
        raise InktraceError(f"Participant {participant} has no record of a task that the model knows.")
    tasks = own.groupby("task")[["weight", "contribution"]].sum().nlargest(MOST_BARS, "weight")
    records = own.groupby("record")["weight"].sum().nlargest(0 if cohort.kind == "features" else MOST_RECORDS)
    heights = [0.9 + 0.2 * len(tasks), *[1.9] * len(records)]
    figure = new_figure(8.5, sum(heights) + 0.6)
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights, width_ratios=[1, 1.3])
    evidence = own["contribution"] / own["weight"].clip(lower=1e-30)
    reach = max(float(evidence.abs().quantile(0.95)), 1.0)
    colours = ScalarMappable(Normalize(-reach, reach), _LEANING)
    task_colours = colours.to_rgba((tasks["contribution"] / tasks["weight"]).to_numpy())
    _bars(figure.add_subplot(grid[0, :]), tasks["weight"], task_colours, "Weight of the task")
    for row, record in enumerate(records.index, 1):
        strokes = own[own["record"] == record]
        leaning = colours.to_rgba(evidence[strokes.index].to_numpy())
        drawn = cohort.kind == "recordings"
        axes = figure.add_subplot(grid[row, 1] if drawn else grid[row, :])
        _timeline(axes, strokes, leaning)
        axes.set_title(plain(strokes["task"].iloc[0]), fontsize=9.5, color=INK, loc="left")
        if drawn:
            _ink(figure.add_subplot(grid[row, 0]), cohort.recording(record), strokes, leaning)
    scale = figure.colorbar(colours, ax=figure.axes, location="bottom", shrink=0.5, aspect=35, pad=0.02)
    control, patient = map(plain, cohort.target.classes)
    scale.set_label(f"Log-odds: towards {control} (left) or {patient} (right)", fontsize=9, color=INK)
    scale.ax.tick_params(labelsize=8.5)
    caption = (
        "What attention weighed. Length, height and line width show weight, and colour shows which way a "
        "task or stroke points. The prediction's log-odds are the weighted mean of these."
    )
    return Picture("attention", caption, figure)


def _bars(axes: Axes, weights: pd.Series, colours: Any, label: str) -> Axes:
    axes.barh(
        range(len(weights)), weights, 0.7, color=colours, tick_label=[plain(t)[:40] for t in weights.index]
    )
    axes.invert_yaxis()
    return tidy(axes, label)


def _timeline(axes: Axes, strokes: pd.DataFrame, colours: Any) -> None:
    timed = "start_time" in strokes and strokes["start_time"].notna().all()
    places = strokes["start_time"] if timed else strokes["segment"]
    width = float(np.clip(150 / len(strokes), 0.6, 4))
    axes.vlines(places, 0, strokes["weight"], colors=colours, linewidth=width)
    tidy(axes, "Start of the stroke (s)" if timed else "Stroke", "Weight").set_ylim(bottom=0)


def _ink(axes: Axes, recording: Recording, strokes: pd.DataFrame, colours: Any) -> None:
    points = np.c_[recording.x, recording.y]
    down = recording.pen_down[:-1] & recording.pen_down[1:]
    inked = np.flatnonzero(down | (down.mean() < _MOSTLY_IN_AIR))
    stroke = (np.searchsorted(strokes["start_time"], clock_of(recording).t[inked], "right") - 1).clip(0)
    widths = 0.6 + 2.6 * (strokes["weight"] / strokes["weight"].max()).to_numpy()
    lines: Any = np.stack([points[inked], points[inked + 1]], axis=1)
    axes.add_collection(
        LineCollection(lines, colors=colours[stroke], linewidths=widths[stroke], capstyle="round")
    )
    axes.autoscale_view()
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()
