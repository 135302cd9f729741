"""`inktrace check`."""

from __future__ import annotations

from typing import Any

from inktrace.audit import Audit, audit
from inktrace.cohort import Cohort
from inktrace.cohort.loading import as_cohort
from inktrace.compute import Runner
from inktrace.files import PathLike


def check(
    cohort: Cohort | PathLike,
    *,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Audit:
    """Look for what can inflate a result: copies, one person twice, shifted rows, confounds, bad recordings.

    Parameters
    ----------
    cohort : Cohort or path
        A folder or archive of recordings, or a table of features.
    seed : int
        Fixes the permutation tests.
    jobs : int, optional
        Processes. By default every core, on long jobs.
    progress : bool
        Whether to show a progress bar.
    **options
        Those of `load_cohort`.

    Returns
    -------
    Audit
        Its `checks` and `findings`, and the repaired `cohort`. No file is changed.

    Examples
    --------
    >>> print(inktrace.check("cohort").summary())
    """
    return audit(as_cohort(cohort, **options), seed=seed, runner=Runner(jobs, progress=progress))
