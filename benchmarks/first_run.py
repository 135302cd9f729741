"""The first run ever, which compiles the kernels, beside a later run of the same command."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from common import Row, real_data
from scaling import cohorts, cost_of

LONGEST_MULTIPLE = 2.5


def run(quick: bool = False) -> list[Row]:
    rows = [_first_and_later("`demo`", "demo")]
    if quick:
        return rows
    with cohorts(174) as [cohort]:
        return [
            *rows,
            _first_and_later("`evaluate` on DARWIN", "evaluate", real_data("darwin.csv")),
            _first_and_later("`evaluate`, 174 people x 25 tasks", "evaluate", cohort),
            _first_and_later("`features`, 174 people x 25 tasks", "features", cohort, ending=".parquet"),
        ]


def _first_and_later(job: str, *command: object, ending: str = "") -> Row:
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, NUMBA_CACHE_DIR=scratch):
        first, *later = (cost_of(*command, "--out", Path(scratch, f"out-{n}{ending}")) for n in range(3))
    seconds = min(cost.seconds for cost in later)
    return Row(
        f"{job}, first run ever", first.seconds, "a later run", seconds, 1 / LONGEST_MULTIPLE, first.peak_mb
    )
