"""`inktrace init`: work out how a folder is laid out, write that down, and say what was understood."""

from __future__ import annotations

import json
import math
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from inktrace.cohort import Cohort, inference
from inktrace.cohort.loading import LABEL_SHEET, load_cohort
from inktrace.cohort.measures import OfPicture
from inktrace.cohort.options import SETTINGS_FILE, options_for
from inktrace.cohort.sources import Folder
from inktrace.cohort.target import KIND_NAMES
from inktrace.errors import InktraceError, some_of
from inktrace.files import PathLike, locate, write_atomically
from inktrace.io import archives
from inktrace.io.pictures import Scan
from inktrace.recording import Recording

_KEYS: dict[str, tuple[str, Any]] = {
    "pattern": (
        "What the files' paths mean. Parts: {participant} {label} {task} {visit} {repeat} {site};\n"
        "# * is any text within a name, and **/ any folders.",
        "{participant}/{task}.csv",
    ),
    "labels": ("The label sheet, from this folder.", "participants.csv"),
    "target": ("The column to predict, if it is not the diagnosis. It may hold classes or numbers.", "MMSE"),
    "class_order": ("Three or more classes, from the healthiest up.", ["HC", "MCI", "AD"]),
    "positive": ("The labels that mean patient, if they are not the usual words.", ["AD"]),
    "negative": ("The labels that mean control. Any other class is then left out.", ["HC"]),
    "visit_order": ("The visits in time order, where neither names nor dates give it.", ["home", "clinic"]),
    "features": ("In a table, the columns that are handwriting.", ["speed*", "pressure*"]),
    "exclude": ("Participants to leave out.", ["pilot"]),
    "ignore": ("Files and folders to leave out.", ["*practice*"]),
    "rate_hz": ("The sampling rate. Used only for files that have no timestamps.", 200),
    "mm_per_unit": ("The length of one device unit. Without it, lengths stay in device units.", 0.005),
    "swap_xy": ("Check with `inktrace plot`: is the writing on its side?", True),
    "flip_y": ("Is it upside down?", True),
    "columns": ("What a column holds, where its name does not say.", {"label": "Dx", "time": "Tick"}),
}
_PLAIN = ("{participant}/{task}", "{participant}/{visit}/{task}")


@dataclass(frozen=True, repr=False)
class Understood:
    """The cohort, the text of its settings, and the file that they were written to, if any."""

    cohort: Cohort
    settings: str
    written: Path | None

    def __repr__(self) -> str:
        return f"{self.cohort!r}\n" + (f"Wrote {self.written}." if self.written else "Nothing was written.")

    def summary(self) -> str:
        """People, target, visits, tasks, rate, units and channels. It reads every recording."""
        cohort = self.cohort
        done = cohort.records.groupby("task")["participant"].nunique()
        noun = cohort.record_noun if cohort.kind == "recordings" else "record"
        lines = {
            "Data": f"{len(cohort.records):,} {noun}s"
            + ("" if cohort.kind == "recordings" else f" in a table of {cohort.kind}")
            + (", simulated" if cohort.simulated else ""),
            "People": f"{len(cohort):,}",
            "Target": _target(cohort),
            "Classes": _classes(cohort),
            "Visits": _visits(cohort),
            "Known of each": ", ".join(cohort.people.columns.drop("label", errors="ignore")),
            "Tasks": ", ".join(
                t if done[t] == len(cohort) else f"{t} (done by {done[t]})" for t in cohort.tasks
            ),
            "Units": "millimetres" if cohort.length_unit == "mm" else "device units, as no scale is known",
        }
        if cohort.pictures.any():
            lines["Pictures"] = _pictures(cohort.keep_records(cohort.pictures))
        if cohort.record_noun == "picture":
            del lines["Units"]
        elif cohort.kind == "recordings":
            rates, channels = zip(*cohort.without_pictures().measured(_about), strict=True)
            lines["Rate"] = _rates(np.array(rates))
            counts = Counter(channel for each in channels for channel in each)
            lines["Channels"] = ", ".join(
                c if n == len(rates) else f"{c} (in {n:,})" for c, n in counts.items()
            )
        lines["Pattern"] = cohort.settings.get("pattern", "")
        lines["Settings"] = str(self.written or "")
        return "\n".join(f"{name + ':':<15}{text}" for name, text in lines.items() if text)


def init(folder: PathLike, *, force: bool = False, **options: Any) -> Understood:
    """Write a commented `cohort.toml` into a folder, and open the cohort with it.

    An archive or a table is described, and nothing is written.

    Parameters
    ----------
    folder : path
        The folder that holds the cohort's files.
    force : bool
        Whether to replace an existing `cohort.toml`.
    **options
        Those of `load_cohort`. They are kept in the file, and the rest is suggested from the files' names.

    Returns
    -------
    Understood
        With `cohort`, the text of the `settings`, and `summary()`.

    Examples
    --------
    >>> print(inktrace.init("raw", labels="diagnoses.xlsx").summary())
    """
    place = locate(folder)
    target = place / SETTINGS_FILE if place.is_dir() else None
    earlier = target.read_bytes() if target is not None and target.is_file() else b""
    if b"\nunfinished = " in earlier:
        options_for(target, {})  # It refuses the remains of a stopped run, which new settings would pass off.
    if target is not None and target.exists() and not force:
        if options:
            raise InktraceError(f"{target}: exists already. Edit it, or replace it with --force.")
        cohort = load_cohort(place)
        return Understood(cohort, _toml(dict(cohort.settings)), None)
    settings = options_for(None, options).given()
    if place.is_dir() or (archives.is_archive(place) and place.is_file()):
        settings = {**_suggested(Folder.at(place), settings), **settings}
    if target is None:
        return Understood(load_cohort(place, **settings), _toml(settings), None)
    if "labels" in options and "://" not in str(place) and Path(settings["labels"]).exists():
        settings["labels"] = os.path.relpath(Path(settings["labels"]).resolve(), place.resolve())
    if b"simulated = true" in earlier:
        settings["simulated"] = True
    write_atomically(target, _toml(settings))
    try:
        return Understood(load_cohort(place), _toml(settings), target)
    except InktraceError as error:
        raise InktraceError(
            f"{error.message}\n{target} was written. Complete it, then run this again."
        ) from error


def _suggested(folder: Folder, given: dict[str, Any]) -> dict[str, Any]:
    options = options_for(None, given)
    names = sorted(folder.files())
    sheets = inference.label_sheets(folder, names, options)
    files = inference.recording_files(folder, [name for name in names if name not in sheets], options)
    if not files:
        return {}
    sheet = max(sheets, key=lambda name: (bool(LABEL_SHEET.fullmatch(name)), len(sheets[name])), default="")
    pattern = inference.suggest_pattern(files, sheets.get(sheet, []))
    pattern = inference.with_pictures(pattern, files, [name for name in names if name not in sheets], options)
    suggested = {} if pattern.rsplit(".", 1)[0] in _PLAIN else {"pattern": pattern}
    return suggested | ({"labels": sheet} if sheet and not LABEL_SHEET.fullmatch(sheet) else {})


def _toml(settings: dict[str, Any]) -> str:
    blocks = ["# How inktrace reads this cohort. Options on the command line win over these.\nversion = 1"]
    for name, (comment, example) in _KEYS.items():
        line = (
            f"{name} = {toml_value(settings[name])}"
            if name in settings
            else f"# {name} = {toml_value(example)}"
        )
        blocks.append(f"# {comment}\n{line}")
    blocks += [f"{name} = {toml_value(value)}" for name, value in settings.items() if name not in _KEYS]
    return "\n\n".join(blocks) + "\n"


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        keys = [name if name.isascii() and name.isidentifier() else toml_value(name) for name in value]
        return "{ " + ", ".join(map("{} = {}".format, keys, map(toml_value, value.values()))) + " }"
    if isinstance(value, str) and value.isprintable() and "'" not in value:
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)


def _about(recording: Recording) -> tuple[float, tuple[str, ...]]:
    from inktrace.kinematics.clock import clock_of

    channels = tuple(recording.altitude_name if name == "altitude" else name for name in recording.channels)
    return 1 / clock_of(recording).interval_s, channels


def _pictures(cohort: Cohort) -> str:
    formats, sizes = zip(*cohort.measured(OfPicture(f"{__name__}:_about_picture")), strict=True)
    ends = dict.fromkeys("{} by {}".format(*end(sizes, key=math.prod)) for end in (min, max))
    return f"{', '.join(f'{n:,} {kind}' for kind, n in Counter(formats).items())}; {' to '.join(ends)} pixels"


def _about_picture(scan: Scan) -> tuple[str, tuple[int, int]]:
    return scan.format, scan.size


def _target(cohort: Cohort) -> str:
    target = cohort.target
    if not cohort.labelled or (target.column, target.kind, cohort.labelled_by_visit) == (
        "label",
        "binary",
        False,
    ):
        return ""
    kind = KIND_NAMES[target.kind]
    if target.kind == "number":
        kind += f" from {cohort.labels.min():.4g} to {cohort.labels.max():.4g}"
    elif target.kind == "classes":
        kind += " in the order below" if target.ordered else " in no order"
    return f"{target.subject}, {kind}" + ", stated for each visit" * cohort.labelled_by_visit


def _classes(cohort: Cohort) -> str:
    if not cohort.labelled:
        return "none found; name a label sheet with --labels"
    target, labels = cohort.target, cohort.people["label"].to_numpy()
    if target.kind == "number":
        return ""
    sizes = list(zip(target.classes, target.counts(labels), strict=True))
    parts = [f"{count} {'with ' * name[0].isdigit()}{name}" for name, count in sizes]
    if target.kind == "binary" and target.column == "label":
        parts = [
            f"{count} {side}{'' if count == 1 else 's'}" + ("" if name == side else f" ({name})")
            for side, (name, count) in zip(("control", "patient"), sizes, strict=True)
        ]
    return ", ".join(parts) + " at the first visit" * cohort.labelled_by_visit


def _visits(cohort: Cohort) -> str:
    if (visits := cohort.visits) is None:
        return ""
    turn = visits.groupby("participant").cumcount().groupby(visits["visit"], sort=False).mean()
    counts = visits["visit"].value_counts()
    text = some_of(
        [f"{name or 'unnamed'} ({counts[name]:,})" for name in turn.sort_values(kind="stable").index]
    )
    if not visits["in_order"].all():
        return f"{text}; their order is not known, so give it with --visit-order"
    return text + ("; with dates" if "date" in visits else "")


def _rates(rates: np.ndarray) -> str:
    known = rates[np.isfinite(rates)]
    if len(known) == 0:
        return ""
    low, usual, high = np.percentile(known, [0, 50, 100])
    return f"{usual:.0f} Hz" + ("" if high < 1.05 * low else f" (from {low:.0f} to {high:.0f} Hz)")
