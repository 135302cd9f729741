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
    """Audit a cohort. No file is changed: the result's `cohort` is the repaired one that `evaluate` uses."""
    return audit(as_cohort(cohort, **options), seed=seed, runner=Runner(jobs, progress=progress))
