"""Run the benchmarks, each in its own process, and write their table into docs/performance.md.

    python benchmarks/run.py [--quick] [NAME ...]

Each rewrites its own rows, unless it is --quick. Keep the machine otherwise idle.
"""

from __future__ import annotations

import argparse
import logging
import re
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from common import Row

NAMES = (
    "reading",
    "features",
    "lognormal",
    "darwin",
    "audit",
    "networks",
    "spiral",
    "scoring",
    "station",
    "commands",
    "first_run",
    "scaling",
)
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
HEADER = (
    "| Benchmark | Job | Time | Peak memory | Beside | Its time | Ratio | Target |",
    "|---|---|---|---|---|---|---|---|",
)


def rows_of(name: str, quick: bool) -> list[Row]:
    logging.disable(logging.INFO)  # Importing the peers turns on debug logging everywhere.
    return import_module(name).run(quick)


def _time(seconds: float | None) -> str:
    return "" if seconds is None else f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def line(name: str, row: Row) -> str:
    ratio = target = ""
    if row.baseline_seconds is not None:
        times = row.baseline_seconds / row.seconds
        ratio = f"{times:.2f}x" if times < 10 else f"{times:.0f}x"
        if row.target_ratio is not None:
            target = f"{row.target_ratio:.3g}x" + ("" if times >= row.target_ratio else ", **missed**")
    memory = f"{row.peak_mb:,.0f} MB" if row.peak_mb else ""
    cells = (
        name,
        row.job,
        _time(row.seconds),
        memory,
        row.baseline,
        _time(row.baseline_seconds),
        ratio,
        target,
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that everything runs")
    arguments = parser.parse_args()
    print(*HEADER, sep="\n")
    for name in arguments.names or NAMES:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            lines = [line(name, row) for row in process.submit(rows_of, name, arguments.quick).result()]
        print(*lines, sep="\n", flush=True)
        if not arguments.quick:
            own_rows = re.compile(rf"(?m)^(\| {name} \|.*\n)+")
            PAGE.write_text(own_rows.sub("".join(f"{each}\n" for each in lines), PAGE.read_text(), count=1))


if __name__ == "__main__":
    main()
