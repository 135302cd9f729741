"""Whole commands on two cores against one, start-up included."""

from __future__ import annotations

import sys

from common import Row
from scaling import PEOPLE, TASKS, cohorts, cost_on

TARGET = 1.7


def run(quick: bool = False) -> list[Row]:
    few, many = (20, 200) if quick else (PEOPLE, 10 * PEOPLE)
    rows = []
    with cohorts(few, many) as (usual, tenfold):
        jobs_timed = (("features", tenfold, many), ("evaluate", usual, few), ("evaluate", tenfold, many))
        for command, cohort, people in jobs_timed:
            one, two = (cost_on(cohort, command, "--jobs", jobs) for jobs in (1, 2))
            job = f"{command} on two cores, {people:,} people x {TASKS} tasks"
            rows.append(Row(job, two.seconds, "one core", one.seconds, TARGET, two.peak_mb))
    return rows


if __name__ == "__main__":
    print(*run("--quick" in sys.argv), sep="\n")
