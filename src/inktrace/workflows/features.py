"""`inktrace features`: a table of features for one recording or a whole cohort."""

from __future__ import annotations

import logging
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.loading import as_cohort
from inktrace.cohort.measures import StrokeValues, recording_values
from inktrace.compute import Runner
from inktrace.errors import InktraceError, UsageError, some_of
from inktrace.files import PathLike
from inktrace.io.writing import check_table_name, table_bytes
from inktrace.outputs import claim_file
from inktrace.recording import Floats, Recording
from inktrace.workflows.outputs import inputs_of


def features(
    path: Cohort | Recording | PathLike,
    out: PathLike | None = None,
    *,
    level: str = "recording",
    segmentation: str = "velocity",
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Measure each recording or picture, or each stroke, or each lognormal stroke.

    Parameters
    ----------
    path : Cohort, Recording or path
        One recording, or a cohort.
    out : path, optional
        Where to save the table: .csv or .parquet.
    level : {"recording", "stroke", "lognormal"}
        What a row stands for.
    segmentation : {"velocity", "speed", "pen"}
        Where strokes end.
    force : bool
        Whether to replace a file that this command did not write. An input is never replaced.
    jobs : int, optional
        Processes. By default every core, on long jobs.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    progress : bool
        Whether to show a progress bar.
    **options
        Those of `load_cohort`. `add_features="lognormal"` adds that family at recording level.

    Returns
    -------
    pandas.DataFrame
        `participant`, `task`, `length_unit`, the features, then `visit`, `repeat` and `simulated` where they
        apply. The diagnosis is left out, so that no script can take it for a feature. A lognormal stroke has
        `line`, `t0`, `D`, `mu`, `sigma`, `theta_start`, `theta_end` and `line_snr_db`.

    Examples
    --------
    >>> table = inktrace.features("cohort", "features.csv")
    >>> strokes = inktrace.features("cohort/P0001/word.csv", level="stroke")
    """
    if level not in ("recording", "stroke", "lognormal"):
        raise UsageError(f"--level is recording, stroke or lognormal, not '{level}'.")
    if out is not None:
        check_table_name(out)
    if isinstance(path, Recording):
        path = Cohort.from_recordings(pd.DataFrame({"participant": [path.source]}), [(path.source, "", path)])
    cohort = as_cohort(path, **options)
    output = None if out is None else claim_file(out, "features", inputs_of(cohort, path), force)
    runner = Runner(jobs, scheduler, progress)
    if level == "lognormal":
        values = _lognormal_table(cohort, runner)
    else:
        with runner.precompiling(["inktrace.extraction"] * (level == "recording")):
            cohort.measure([StrokeValues(segmentation) if level == "stroke" else recording_values], runner)
        values = cohort.strokes(segmentation) if level == "stroke" else cohort.feature_values()
    records = cohort.records.loc[values.index].reset_index(drop=True)
    after = records[[name for name in ("visit", "repeat") if (records[name] != "").any()]]
    if cohort.simulated:
        after = after.assign(simulated=1)
    before = records[["participant", "task"]].assign(length_unit=cohort.length_unit)
    table = pd.concat([before, values.reset_index(drop=True), after], axis=1)
    if level == "recording" and cohort.pictures.any():
        _name_blanks(cohort)
    if output:
        output.write(table_bytes(output.path, table))
    return table


def _lognormal_rows(recording: Recording) -> tuple[Floats, int]:
    """A row for each stroke, and how many lines the recording has."""
    from inktrace.extraction.lognormal import lognormals
    from inktrace.extraction.pen_lines import timed_lines

    rows = [[line.line, *stroke, line.snr_db] for line in lognormals(recording) for stroke in line.strokes]
    return np.array(rows, float).reshape(-1, 8), len(timed_lines(recording))


def _lognormal_table(cohort: Cohort, runner: Runner) -> pd.DataFrame:
    from inktrace.extraction.lognormal import PARAMETERS, UNFITTED

    if cohort.kind != "recordings" or cohort.record_noun == "picture":
        held = "pictures" if cohort.kind == "recordings" else f"a table of {cohort.kind}"
        raise InktraceError(
            f"{cohort.name}: holds {held}, and lognormal strokes need the pen's movement in time. "
            "Give it pen recordings."
        )
    log, pen = logging.getLogger("inktrace"), cohort.without_pictures()
    if pen is not cohort:
        log.info(
            "Pictures have no lognormal strokes: %s.", some_of(cohort.keep_records(cohort.pictures).tasks)
        )
    pen.measure([_lognormal_rows], runner)
    blocks, lines = zip(*pen.measured(_lognormal_rows), strict=True)
    counts = np.array([len(block) for block in blocks])
    if unfitted := sum(lines) - sum(len(np.unique(block[:, 0])) for block in blocks):
        log.info("%s of %s lines have no rows: %s.", f"{unfitted:,}", f"{sum(lines):,}", UNFITTED)
    if empty := pen.records["source"][counts == 0].tolist():
        log.warning("No line could be fitted in %s.", some_of(empty))
    columns = ["line", *PARAMETERS, "line_snr_db"]
    return pd.DataFrame(np.concatenate(blocks), pen.records.index.repeat(counts), columns).astype(
        {"line": int}
    )


def _name_blanks(cohort: Cohort) -> None:
    blank = cohort.pictures & cohort.feature_values().isna().all(axis="columns")
    if names := cohort.records["source"][blank].tolist():
        logging.getLogger("inktrace").warning("No ink was found in %s.", some_of(names))
