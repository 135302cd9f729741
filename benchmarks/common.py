"""What every benchmark shares: a row of results, a timer and the real data."""

from __future__ import annotations

import os
import tarfile
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """One job's time and, where it has one, that of the peer or baseline in the same run."""

    job: str
    seconds: float
    baseline: str = ""
    baseline_seconds: float | None = None
    target_ratio: float | None = None
    peak_mb: float | None = None


def best_of(runs: int, job: Callable[[], object]) -> float:
    """The shortest wall-clock time of several runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="inktrace-benchmark-")


def real_data(name: str) -> Path:
    """A file of INKTRACE_DATA, or the unpacked folder of its archive `<name>.tar.xz`."""
    if "INKTRACE_DATA" not in os.environ:
        raise SystemExit("Set INKTRACE_DATA to the folder of real data; docs/results.md says what it holds.")
    data, folder = Path(os.environ["INKTRACE_DATA"]), Path(_scratch().name)
    if (data / name).exists():
        return data / name
    if not (folder / name).exists():
        with tarfile.open(data / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder / name
