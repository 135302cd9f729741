"""Map a function over work items in this process or in worker processes."""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from inktrace.errors import UsageError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

WORKER_START_S = 2.5


@dataclass(frozen=True)
class Runner:
    """Where work runs. `jobs=None` uses every core once the work is long enough to repay workers.

    Every item runs on one thread wherever it runs, so results do not depend on `jobs`.
    """

    jobs: int | None = None
    scheduler: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"--jobs must be 1 or more, not {self.jobs}.")

    def map(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        label: str,
        *,
        gpu: bool = False,
    ) -> Iterator[tuple[int, Result]]:
        """Yield `(position, function(shared, item))` as items finish. `shared` travels once a worker."""
        with _progress(label, len(items), self.progress) as advance:
            for finished in self._local(function, shared, items, 1 if gpu else self.jobs):
                advance()
                yield finished

    def _local(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        jobs: int | None,
    ) -> Iterator[tuple[int, Result]]:
        workers = min(jobs or joblib.cpu_count(), len(items))
        done = 0
        with threadpool_limits(1):
            quickest = float("inf")
            while done < len(items) and (workers == 1 or jobs is None):
                if workers > 1 and done > 1 and quickest * (len(items) - done) > 2 * WORKER_START_S:
                    break
                start = time.perf_counter()
                result = function(shared, items[done])
                quickest = min(quickest, time.perf_counter() - start)
                yield done, result
                done += 1
        if done == len(items):
            return
        with tempfile.TemporaryDirectory(prefix="inktrace-") as folder:
            parcel = Path(folder) / "shared"
            joblib.dump(shared, parcel)
            with joblib.parallel_config("loky", inner_max_num_threads=1):
                yield from joblib.Parallel(workers, return_as="generator_unordered")(
                    joblib.delayed(_work)(function, parcel, position, items[position])
                    for position in range(done, len(items))
                )


@lru_cache(maxsize=1)
def _unpack(parcel: Path) -> Any:
    return joblib.load(parcel)


def _work(
    function: Callable[[Any, Item], Result], parcel: Path, position: int, item: Item
) -> tuple[int, Result]:
    return position, function(_unpack(parcel), item)


@contextmanager
def _progress(label: str, total: int, shown: bool) -> Iterator[Callable[[], None]]:
    if not (shown and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)
