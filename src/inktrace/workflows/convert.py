"""`inktrace convert`: any cohort of recordings, written again in the plain layout."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import Any

from inktrace.cohort import Cohort
from inktrace.cohort.folders import plain_name
from inktrace.cohort.loading import as_cohort
from inktrace.cohort.options import SETTINGS_FILE
from inktrace.compute import Runner
from inktrace.errors import InktraceError, listing
from inktrace.files import PathLike, locate, write_atomically
from inktrace.io.writing import plain_recording, write_table

_UNFIT_NAME = re.compile(r"^(\.|~\$|__MACOSX)|[/\\\x00-\x1f]|.{200}")


def convert(cohort: Cohort | PathLike, out: PathLike, *, progress: bool = False, **options: Any) -> Path:
    """Write `participants.csv` and `<participant>/<task>.csv` into a new folder, which then needs no option.

    If `out` ends in `.csv`, the cohort must be one recording, and only that is written.
    """
    cohort, target = as_cohort(cohort, **options), locate(out)
    if cohort.kind != "recordings":
        raise InktraceError(f"{cohort.name}: is a table of features, and every command reads it as it is.")
    if target.is_file() or (target.is_dir() and any(target.iterdir())):
        raise InktraceError(f"{target}: exists already, and nothing is overwritten. Choose a new name.")
    if target.suffix.lower() == ".csv":
        if len(cohort.records) > 1:
            raise InktraceError(
                f"{cohort.name}: holds {len(cohort.records)} recordings. Give --out a folder."
            )
        write_atomically(target, plain_recording(cohort.recording(cohort.records.index[0])))
        return target
    names = _file_names(cohort)
    # Every file is read before any is written, so that a bad one leaves no half-converted cohort.
    cohort.measure([len], Runner(jobs=1, progress=progress))
    items = list(zip(cohort.records.index, names, strict=True))
    for _ in Runner(jobs=1, progress=progress).map(_write, (cohort, target), items, "Writing recordings"):
        pass
    flags = {"simulated": cohort.simulated, "allow_mouse": cohort.settings.get("allow_mouse")}
    if lines := "".join(f"{name} = true\n" for name, is_set in flags.items() if is_set):
        write_atomically(target / SETTINGS_FILE, "version = 1\n" + lines)
    if len(cohort.people.columns):
        write_table(target / "participants.csv", cohort.people.reset_index())
    return target


def _write(job: tuple[Cohort, Path], item: tuple[int, str]) -> None:
    (cohort, target), (record, name) = job, item
    write_atomically(target / name, plain_recording(cohort.recording(record)))


def _file_names(cohort: Cohort) -> list[str]:
    parts = cohort.records[["participant", "task", "visit", "repeat"]]
    names = [plain_name(*row) for row in parts.itertuples(index=False)]
    uses = Counter(name.casefold() for name in names)
    unfit = [part for part in dict.fromkeys(parts.to_numpy().ravel()) if _UNFIT_NAME.search(part)]
    if offenders := unfit + [name for name in names if uses[name.casefold()] > 1]:
        raise InktraceError(
            listing(
                f"{cohort.name}: these cannot be the names of files, or differ only in case:",
                offenders,
                "Rename them, with no slash and no leading dot.",
            )
        )
    return names
