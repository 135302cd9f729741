"""The traces on a participant's page."""

from __future__ import annotations

from typing import Literal

from inktrace.cohort import Cohort
from inktrace.io.pictures import Scan
from inktrace.model.core import Model
from inktrace.plotting.charts import Plot
from inktrace.plotting.marks import Panel
from inktrace.plotting.traces import RAMPS, trace_marks
from inktrace.recording import Recording

TASKS_DRAWN = 3
CLASS_COLOURS = ("#1f5f99", "#d29a1e", "#c04a1c", "#6f4a9c", "#22734f")


def traces_picture(person: Cohort, tasks: dict[str, str], low: bool, model: Model) -> Plot:
    """A row for speed and one for pressure, or for a single task the two side by side.

    `tasks` has their titles. A `low` picture, for a full page, has only the first row.
    """
    record_of = dict(zip(person.records["task"], person.records.index, strict=True))
    records = {task: person.read(record_of[task]) for task in tasks}
    some = f"{len(tasks)} of the {len(person.tasks)} tasks. " * (len(person.tasks) > len(tasks))
    if person.only(tasks).pictures.any():
        panels, caption = _with_pictures(records, tasks, model)
        return Plot("traces", some + caption, panels, len(tasks), min(len(tasks), 2))
    views: list[Literal["speed", "pressure"]] = ["speed"]
    pressed = all(not isinstance(each, Scan) and each.pressure is not None for each in records.values())
    if pressed and not (low and len(tasks) > 1):
        views.append("pressure")
    panels = [
        Panel(
            trace_marks(records[task], view),
            title=f"{title[:40]}: {view}" if len(person.tasks) > 1 else view.capitalize(),
        )
        for view in views
        for task, title in tasks.items()
    ]
    across = len(tasks) if len(tasks) > 1 else len(views)
    caption = "Each trace has its own colour scale. Grey is the pen in the air."
    return Plot(
        "traces",
        some + caption,
        panels,
        across,
        2 if across == 2 else 1,
        ramps=[RAMPS[view] for view in views],
    )


def _with_pictures(
    records: dict[str, Recording | Scan], titles: dict[str, str], model: Model
) -> tuple[list[Panel], str]:
    """Only a picture's traced lines are shown, and nothing else that was on the sheet."""
    from inktrace.plotting.scans import departure_marks

    usual, panels, compared = model.reference.layouts_ or {}, [], False
    for task, record in records.items():
        title, marks = titles[task][:40], []
        if isinstance(record, Scan) and task in usual:
            marks, compared = departure_marks(record, usual[task]), True
            title += "" if marks else ": nothing marked"
        elif isinstance(record, Scan):
            title += ": too few to compare with"
        panels.append(Panel([*marks, *trace_marks(record)], title=title))
    group = "controls" if model.card.reference_group == "controls" else "people in the study"
    caption = "The lines that were found in the pictures." + compared * (
        f" Orange marks lines where the {group} have hardly any, and blue dashes where"
        " they have lines and this drawing has not. Up to one in five of their own drawings gets a mark."
    )
    return panels, caption
