"""`inktrace describe`: the tables of a clinical paper, without a classifier."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inktrace.audit import audit, measure_with_audit
from inktrace.cohort import Cohort
from inktrace.cohort.covariates import covariates_of
from inktrace.cohort.loading import as_cohort
from inktrace.cohort.measures import recording_values
from inktrace.description.core import Description, description_of
from inktrace.description.findings import PARTS
from inktrace.files import PathLike
from inktrace.outputs import claim_folder
from inktrace.workflows.options import DESCRIBE
from inktrace.workflows.outputs import inputs_of
from inktrace.workflows.provenance import provenance

_FILES = ("results.json", "tables.xlsx", *(f"tables/{name}.csv" for name in ("table-1", *PARTS)))


def describe(
    cohort: Cohort | PathLike,
    out: PathLike | None = None,
    *,
    adjust: str | Sequence[str] | None = None,
    visit: str | None = None,
    **options: Any,
) -> Description:
    """Audit a cohort, and give its Table 1, differences, associations, reliability and change over visits.

    Parameters
    ----------
    cohort : Cohort or path
        A folder or archive of recordings, or a table of features. Reliability and change need no labels.
    out : path, optional
        The folder for the page, the CSV files and the workbook. Without it, nothing is written.
    adjust : str or sequence of str, optional
        The covariates, or "none". By default age, sex and education, where present.
    visit : str, optional
        The visit at which people are compared. By default each one's first. Reliability and change use all.
    **options
        `repair`, `figures`, `force`, `seed`, `jobs` and `scheduler`, as in `RunOptions`; and those
        of `load_cohort`, such as `target`, `class_order` and `pattern`.

    Returns
    -------
    Description

    Examples
    --------
    >>> found = inktrace.describe("cohort", "description")
    >>> found.differences.query("q_value < 0.05")
    """
    run, reading = DESCRIBE.split(options)
    loaded = as_cohort(cohort, **reading)
    # Wrong options are refused before any recording is read.
    covariates_of(loaded, adjust)
    loaded.require_visit_order()
    folder = (
        None if out is None else claim_folder(out, "describe", inputs_of(loaded, cohort), run.force, _FILES)
    )
    measure_with_audit(loaded, [recording_values], run.runner)
    found = description_of(audit(loaded, repair=run.repair, seed=run.seed, runner=run.runner), visit, adjust)
    settings = run.pick("seed", "repair") | {"visit": visit, "adjust": list(found.covariates)}
    found = replace(
        found, repaired=run.repair, provenance=provenance("describe", cohort, loaded, settings, {})
    )
    if folder:
        from inktrace.report.description_report import description_files

        folder.write(description_files(found, run.figures))
    return found
