"""Time and peak memory of `features` and `evaluate`, at the stroke paper's size and at ten times that,
on two cores and on one.

The simulated cohorts take 1.9 GB. Set INKTRACE_SCALING to a folder to keep them for the next run.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import psutil
from common import Row

from inktrace.workflows.simulate import simulate

PEOPLE, TASKS = 174, 25
SLOWEST_RATIO, OVER_FEATURES, ON_TWO_CORES = 12, 2.5, 1.7


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def cost_of(*arguments: object) -> Cost:
    """Run a command. Memory is the largest sum of resident sizes in its process tree, read every 50 ms."""
    start, peak = time.perf_counter(), 0
    cpu: dict[int, float] = {}
    command = [sys.executable, "-m", "inktrace", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
                cpu.update({member.pid: sum(member.cpu_times()[:2]) for member in tree})
            time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, sum(cpu.values()), peak / 1e6)


def cost_on(cohort: Path, command: str, *options: object) -> Cost:
    """Each run writes to a new folder, so no fit is answered from an earlier one.

    The files are read once before, so that the disk is not timed.
    """
    for file in cohort.rglob("*.csv"):
        file.read_bytes()
    with tempfile.TemporaryDirectory() as out:
        return cost_of(
            command, cohort, "--out", f"{out}/f.parquet" if command == "features" else out, *options
        )


@contextmanager
def cohorts(*sizes: int) -> Iterator[list[Path]]:
    """Simulated cohorts of these sizes, with the compiled kernels already on disk."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(os.environ.get("INKTRACE_SCALING") or scratch, f"{n}x{TASKS}") for n in sizes]
        for folder, people in zip(folders, sizes, strict=True):
            if not (folder / "participants.csv").exists():
                simulate(folder, people, tasks=TASKS)
        cost_on(simulate(Path(scratch, "warm-up"), 20, tasks=2), "evaluate", "--repeats", 1)
        yield folders


def run(quick: bool = False) -> list[Row]:
    few = 20 if quick else PEOPLE
    costs: dict[tuple[str, int, int], Cost] = {}
    with cohorts(few, 10 * few) as folders:
        for people, folder in zip((few, 10 * few), folders, strict=True):
            for command, jobs in list(product(("features", "evaluate"), (2, 1))) * (
                3 if people == few else 1
            ):
                options = ("--repeats", 1) if quick and command == "evaluate" else ()
                cost, key = cost_on(folder, command, "--jobs", jobs, *options), (command, people, jobs)
                costs[key] = min(cost, costs.get(key, cost), key=lambda each: each.seconds)

    def row(command: str, people: int, beside: str, seconds: float, target: float | None) -> Row:
        job, cost = f"`{command}`, {people:,} people x {TASKS} tasks", costs[command, people, 2]
        return Row(job, cost.seconds, beside, seconds, target, cost.peak_mb)

    rows = [row("evaluate", few, "`features`", costs["features", few, 2].seconds, 1 / OVER_FEATURES)]
    for command in ("features", "evaluate"):
        allowed = SLOWEST_RATIO * costs[command, few, 2].seconds
        rows.append(row(command, 10 * few, f"{SLOWEST_RATIO} times the run on {few} people", allowed, 1))
        for people in (few, 10 * few):
            alone = costs[command, people, 1]
            target = None if (command, people) == ("features", few) else ON_TWO_CORES
            rows.append(row(command, people, f"one core, {alone.peak_mb:,.0f} MB", alone.seconds, target))
    return rows


if __name__ == "__main__":
    print(*run("--quick" in sys.argv), sep="\n")
