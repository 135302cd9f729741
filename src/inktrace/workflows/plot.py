"""A picture of one recording: its views, its strokes and its signals."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from inktrace.cohort import Cohort
from inktrace.cohort.loading import as_cohort
from inktrace.cohort.matching import find_id
from inktrace.cohort.visits import visits_named
from inktrace.errors import InktraceError, UsageError, some_of
from inktrace.files import PathLike, locate
from inktrace.images.ranges import fit_canvas
from inktrace.images.tracks import VIEWS, Track, track_of
from inktrace.io.pictures import Scan
from inktrace.outputs import claim_file
from inktrace.papers.spiral.sheet import sheet
from inktrace.papers.spiral.tasks import one_drawn_task
from inktrace.plotting.pictures import Picture
from inktrace.recording import Recording
from inktrace.workflows.outputs import inputs_of

FORMATS = ("png", "svg", "pdf")


def plot(
    source: PathLike | Cohort | Recording,
    out: PathLike | None = None,
    *,
    participant: str | None = None,
    task: str | None = None,
    visit: str | None = None,
    repeat: str | int | None = None,
    segmentation: str = "velocity",
    level: str = "recording",
    start: float = 0.0,
    force: bool = False,
    **options: Any,
) -> Figure:
    """Draw one recording, from its file or from a cohort, and save it if `out` is given.

    The scale and the grey levels come from everyone in `source` who did the task, so that pictures from
    one cohort can be compared. They span the typical values, and are printed under each view.
    A picture is shown beside the lines that were found in it.

    Parameters
    ----------
    source : path, Cohort or Recording
        One recording, or a cohort.
    out : path, optional
        Where to save the picture: .png, .svg or .pdf.
    participant : str, optional
        Whose recording, if `source` holds several people.
    task : str, optional
        By default the spiral, or the only task.
    visit : str, optional
        By default the earliest at which the task was done.
    repeat : str or int, optional
        Which recording, if the task was repeated at that visit. By default the first.
    segmentation : {"velocity", "speed", "pen"}
        Where strokes end.
    level : {"recording", "lognormal"}
        Whether to draw the recording's views and signals, or its decomposition into lognormal strokes.
    start : float
        The time in seconds from which twelve seconds of lognormal strokes are shown one by one.
    force : bool
        Whether to replace a file that this command did not write. An input is never replaced.
    **options
        Those of `load_cohort`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = inktrace.plot("cohort", "spiral.png", participant="P0001")
    """
    ending = locate(out).suffix.lower()[1:] if out is not None else FORMATS[0]
    if ending not in FORMATS:
        raise UsageError(f"{out}: a picture's name must end in .png, .svg or .pdf.")
    if level not in ("recording", "lognormal"):
        raise UsageError(f"--level is recording or lognormal, not '{level}'.")
    if start and level != "lognormal":
        raise UsageError("--start is for the lognormal strokes. Add --level lognormal.")
    recording: Recording | Scan
    if isinstance(source, Recording):
        output = None if out is None else claim_file(out, "plot", [source.source], force)
        recording, title, others = source, source.source, []
    else:
        cohort = source if isinstance(source, Cohort) else as_cohort(source, **{"labelled": False} | options)
        output = None if out is None else claim_file(out, "plot", inputs_of(cohort, source), force)
        recording, task, title = _pick(cohort, participant, task, visit, repeat)
        peers = cohort.only([task]).without_pictures()
        others = [t for t in peers.measured(_track_if_inked) if t] if level == "recording" else []
    if level == "lognormal":
        from inktrace.plotting.lognormal import lognormal_sheet

        if isinstance(recording, Scan):
            raise InktraceError(f"{recording.source}: is a picture, and lognormal strokes need a recording.")
        figure = lognormal_sheet(recording, title, start)
    elif isinstance(recording, Scan):
        from inktrace.plotting.scans import scan_sheet

        figure = scan_sheet(recording, title)
    else:
        figure = _recording_sheet(recording, others, title, segmentation)
    if output:
        output.write(Picture(title, title, figure).render(ending))
    return figure


def _recording_sheet(recording: Recording, others: list[Track], title: str, segmentation: str) -> Figure:
    track = track_of(recording)
    for view in VIEWS:
        if not track.has(view):
            logging.getLogger("inktrace").info(
                "The tablet did not record %s, so that view is left out.", view
            )
    canvases = [
        fit_canvas(view, [one for one in others or [track] if one.has(view)], "typical")
        for view in VIEWS
        if track.has(view)
    ]
    return sheet(recording, track, canvases, title, segmentation)


def _track_if_inked(recording: Recording) -> Track | None:
    return track_of(recording) if recording.pen_down.any() else None


def _pick(
    cohort: Cohort, participant: str | None, task: str | None, visit: str | None, repeat: str | int | None
) -> tuple[Recording | Scan, str, str]:
    people = cohort.participants
    if participant is None and len(people) == 1:
        participant = people[0]
    if participant is None:
        raise InktraceError(
            f"{cohort.name} holds {len(people)} people. Name one with --participant, such as {people[0]}."
        )
    person = cohort.subset([find_id(participant, people, cohort.name)])
    task = one_drawn_task(person, task)
    done = person.only([task])
    done = done.keep_samples(np.isin(np.arange(done.sample_count), done.sample_of))
    names = done.samples["visit"]
    if visit is None:
        chosen = done.first_visits()
    elif meant := visits_named(visit, set(names)):
        chosen = done.keep_samples(names.isin(meant))
    else:
        remedy = (
            _choices("visit", names) or f"No visit has a name. {_choices('repeat', done.records['repeat'])}"
        )
        raise InktraceError(f"{participant} has no {task} at the visit '{visit}'. {remedy}".rstrip())
    records, repeats = chosen.records, chosen.records["repeat"]
    if repeat is not None:
        records = records[repeats.str.lstrip("0") == str(repeat).lstrip("0")]
        if records.empty:
            remedy = _choices("repeat", repeats) or "It was not repeated, so leave out --repeat."
            raise InktraceError(f"{participant} has no repeat '{repeat}' of {task}. {remedy}")
    for what, asked, known in (("visit", visit, names), ("repeat", repeat, repeats)):
        if asked is None and len(known) > 1:
            logging.getLogger("inktrace").info(
                "Showing the first of %d %ss of %s. %s", len(known), what, task, _choices(what, known)
            )
    first = records.iloc[0]
    parts = [*first[["participant", "task", "visit"]], f"repeat {first['repeat']}" * bool(first["repeat"])]
    title = ", ".join(dict.fromkeys(filter(None, parts)))
    return cohort.read(records.index[0]), task, title + (" (simulated)" if cohort.simulated else "")


def _choices(flag: str, names: Iterable[str]) -> str:
    named = [f"'{name}'" for name in dict.fromkeys(names) if name]
    return f"Choose with --{flag} from {some_of(named, 20)}." if named else ""
