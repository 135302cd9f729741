"""`inktrace review`: every recording on one page, to look at before any analysis."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from inktrace.audit.findings import counted
from inktrace.audit.quality_records import QUALITY_MEASURES, quality_records
from inktrace.cohort import Cohort
from inktrace.cohort.loading import as_cohort
from inktrace.compute import Runner
from inktrace.errors import InktraceError, UsageError
from inktrace.files import PathLike
from inktrace.outputs import claim_file
from inktrace.report.review import REVIEW_MEASURES, review_page
from inktrace.workflows.outputs import inputs_of

MAX_RECORDINGS = 50_000
MAX_PICTURES = 5_000
_LISTED = 10


@dataclass(frozen=True, eq=False, repr=False)
class Review:
    """What `review` gives.

    Attributes
    ----------
    cohort : Cohort
        The cohort that is shown.
    table : pandas.DataFrame
        A row for each recording, in the page's order, with `name`, `doubtful`, `doubts` and `notes`.
    """

    cohort: Cohort
    table: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Review of {self.cohort.name}: {self._tally()}>"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.summary())}</pre>"

    def report(self) -> str:
        """The page, as HTML that needs no other file."""
        return review_page(self.cohort, self.table)

    def summary(self) -> str:
        """A count of the recordings, and the first of the doubtful ones."""
        doubtful = self.table[self.table["doubtful"]]
        lines = [f"  {row.name}: {' '.join(row.doubts)}" for row in doubtful[:_LISTED].itertuples()]
        more = [f"  and {len(doubtful) - _LISTED:,} more"] * (len(doubtful) > _LISTED)
        return "\n".join([f"{self.cohort.name}: {self._tally()}.", *lines, *more])

    def _tally(self) -> str:
        held = f"{counted(len(self.table), self.cohort.record_noun)}{' (simulated)' * self.cohort.simulated}"
        return (
            f"{held} of {counted(len(self.cohort.tasks), 'task')}; {self.table['doubtful'].sum():,} doubtful"
        )


def review(
    cohort: Cohort | PathLike,
    out: PathLike | None = None,
    *,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Review:
    """Put every recording on one offline page: by task, the doubtful first, and without the diagnoses.

    Parameters
    ----------
    cohort : Cohort or path
        Of recordings or pictures.
    out : path, optional
        The .html file to write.
    force : bool
        Whether to replace a file that this command did not write. An input is never replaced.
    jobs : int, optional
        Processes. By default every core, on long jobs.
    progress : bool
        Whether to show a progress bar.
    **options
        Those of `load_cohort`.

    Returns
    -------
    Review

    Examples
    --------
    >>> table = inktrace.review("cohort", "review.html").table
    >>> table.loc[table["doubtful"], ["name", "doubts"]]
    """
    if out is not None and not str(out).lower().endswith((".html", ".htm")):
        raise UsageError(f"{out}: the review is a web page. End its name in .html.")
    loaded = as_cohort(cohort, **options | {"labelled": False})
    if loaded.kind != "recordings":
        raise InktraceError(
            f"{loaded.name}: is a table of features, which holds nothing to look at. Use `inktrace check`."
        )
    if loaded.pictures.sum() > MAX_PICTURES:
        raise InktraceError(
            f"{loaded.name}: has {loaded.pictures.sum():,} pictures, and one page holds up to "
            f"{MAX_PICTURES:,}. Review a part at a time, with --ignore."
        )
    if len(loaded.records) > MAX_RECORDINGS:
        raise InktraceError(
            f"{loaded.name}: has {len(loaded.records):,} recordings, and one page holds up to "
            f"{MAX_RECORDINGS:,}. Review a part at a time, with --ignore."
        )
    file = None if out is None else claim_file(out, "review", inputs_of(loaded, cohort), force)
    loaded.measure([*QUALITY_MEASURES, *REVIEW_MEASURES], Runner(jobs, progress=progress))
    found = Review(loaded, quality_records(loaded))
    if file:
        file.write(found.report())
    return found
