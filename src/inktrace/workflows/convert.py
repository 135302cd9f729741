"""`inktrace convert`: any cohort of recordings, written again in the plain layout."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.figures import PROTOCOL, protocol_bytes
from inktrace.cohort.folders import plain_name
from inktrace.cohort.loading import as_cohort
from inktrace.cohort.pictures import PictureSource
from inktrace.cohort.roles import DIAGNOSIS
from inktrace.cohort.target import Target
from inktrace.cohort.visits import SAMPLE_KEY, visits_named
from inktrace.compute import Runner
from inktrace.errors import InktraceError, listing
from inktrace.files import PathLike, locate
from inktrace.io.pictures import is_picture
from inktrace.io.writing import plain_recording, table_bytes
from inktrace.outputs import claim_cohort, claim_file, put
from inktrace.recording import content_digest
from inktrace.workflows.init import toml_value
from inktrace.workflows.outputs import files_in, inputs_of

_SHEET = "participants.csv"
_UNFIT_NAME = re.compile(r"^(\.|~\$|__MACOSX)|[/\\\x00-\x1f]|.{200}")


def convert(
    cohort: Cohort | PathLike, out: PathLike, *, force: bool = False, progress: bool = False, **options: Any
) -> Path:
    """Write recordings again in the plain layout, which loads with no option.

    Parameters
    ----------
    cohort : Cohort or path
        A folder or archive of recordings, or one recording.
    out : path
        A new or empty folder, or one that holds a conversion of this cohort or an unfinished one. It gets
        `participants.csv`, `cohort.toml` and `<participant>/<task>.csv`. Pictures are copied as they are.
        For one recording, a .csv file.
    force : bool
        Whether to replace other files of the same names. An input is never replaced.
    progress : bool
        Whether to show a progress bar.
    **options
        Those of `load_cohort`.

    Returns
    -------
    pathlib.Path
        `out`.

    Examples
    --------
    >>> plain = inktrace.convert("raw", "cohort", pattern="{label}/{participant}_{task}.svc")
    >>> cohort = inktrace.load_cohort(plain)
    """
    loaded, target = as_cohort(cohort, **options), locate(out)
    if loaded.kind != "recordings":
        raise InktraceError(f"{loaded.name}: is a table of features, and every command reads it as it is.")
    inputs = inputs_of(loaded, cohort)
    if target.suffix.lower() == ".csv":
        if len(loaded.records) > 1:
            raise InktraceError(
                f"{loaded.name}: holds {len(loaded.records)} recordings. Give --out a folder."
            )
        file = claim_file(target, "convert", inputs, force)
        file.write(plain_recording(loaded.recording(loaded.records.index[0])))
        return target
    names, (sheet, settings) = _file_names(loaded), _described(loaded)
    if loaded.contents.figures:
        sheet[PROTOCOL] = protocol_bytes(loaded)
    source = hashlib.sha256("\n".join(loaded.records["source"]).encode()).hexdigest()
    output = claim_cohort(
        target, "convert", inputs, force, names=[*names, *sheet], source=source, present=files_in(target)
    )
    # Every file is read before any is written, so that a bad one costs no earlier conversion.
    runner = Runner(jobs=1, progress=progress)
    loaded.measure([len, *[content_digest] * bool(loaded.pictures.any())], runner)

    def written() -> Iterator[dict[str, str]]:
        items = list(zip(loaded.records.index, names, strict=True))
        yield from (file for _, file in runner.map(_write, (loaded, target), items, "Writing recordings"))
        yield from (put(target, name, content) for name, content in sheet.items())

    output.write(settings, written())
    return target


def _described(cohort: Cohort) -> tuple[dict[str, bytes], str]:
    """The label sheet by its name, if anything is known of the people, and the text of `cohort.toml`."""
    sheet, visits = cohort.samples, set(cohort.samples["visit"])
    settings = {
        "version": 1,
        "simulated": cohort.simulated,
        "allow_mouse": cohort.settings.get("allow_mouse"),
        "visit_order": [
            name for name in cohort.settings.get("visit_order", ()) if visits_named(name, visits)
        ],
    }
    if cohort.labelled:
        sheet, about_target = _decoded(sheet, cohort.target)
        settings |= about_target
    text = "".join(f"{name} = {toml_value(value)}\n" for name, value in settings.items() if value)
    if list(sheet) == SAMPLE_KEY:
        return {}, text
    if not any(visits):
        sheet = sheet.drop(columns="visit")
    return {_SHEET: table_bytes(_SHEET, sheet)}, text


def _decoded(samples: pd.DataFrame, target: Target) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The samples with their target as a user would write it, and the settings that encode it again."""
    codes, settings = samples["label"], dict[str, Any]()
    values = codes if target == Target() or not target.classes else codes.map(dict(enumerate(target.classes)))
    if target.column != "label":
        settings["target"] = target.column
        samples = samples.drop(columns="label").rename(columns={DIAGNOSIS: "label"})
    elif DIAGNOSIS in samples and " + " in "".join(target.classes):
        values, samples = samples[DIAGNOSIS], samples.drop(columns=DIAGNOSIS)
    elif DIAGNOSIS in samples:
        settings["columns"] = {"label": "label"}
    if target.kind == "binary" and values is not codes:
        for code, side in enumerate(("negative", "positive")):
            settings[side] = values[codes == code].unique().tolist()
    elif target.ordered:
        settings["class_order"] = list(target.classes)
    return samples.assign(**{target.column: values}), settings


def _write(job: tuple[Cohort, Path], item: tuple[int, str]) -> dict[str, str]:
    (cohort, target), (record, name) = job, item
    if not is_picture(name):
        return put(target, name, plain_recording(cohort.recording(record)))
    source = cast(PictureSource, cohort.source(record))
    return put(target, name, source.path.read_bytes())


def _file_names(cohort: Cohort) -> list[str]:
    parts = cohort.records[["participant", "task", "visit", "repeat"]]
    names = [plain_name(*row) for row in parts.itertuples(index=False)]
    for place in np.flatnonzero(cohort.pictures):
        names[place] = (
            names[place].removesuffix(".csv") + Path(cohort.records["source"].iloc[place]).suffix.lower()
        )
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
