"""The whole toolkit on a simulated cohort, offline."""

from __future__ import annotations

import logging
from typing import Any

from inktrace.files import PathLike, locate
from inktrace.workflows.simulate import simulate

log = logging.getLogger("inktrace")


def demo(out: PathLike = "demo-output", *, jobs: int | None = None, progress: bool = False) -> Any:
    """Simulate a cohort in `out/cohort`, evaluate the default method on it, and write the results to `out`."""
    from inktrace.workflows.evaluate import evaluate

    cohort = simulate(locate(out) / "cohort", jobs=jobs, progress=progress)
    log.info(
        "Simulated a cohort in %s. No real person wrote it, so the results say nothing of disease.", cohort
    )
    return evaluate(cohort, out, jobs=jobs, progress=progress)
