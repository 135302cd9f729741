"""Map a function over work items: in this process, in worker processes or on a Dask cluster."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from inktrace.compute.capacity import processes
from inktrace.errors import UsageError, require_extra

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_JOBS = 256


@dataclass(frozen=True)
class Runner:
    """Where work runs. `jobs=None` uses every core once the work is long enough to repay workers.

    Every item runs on one thread wherever it runs, so results do not depend on `jobs` or `scheduler`.
    """

    jobs: int | None = None
    scheduler: str | None = None
    progress: bool = False
    eager: bool = True
    """Whether a given number of `jobs` is used from the start."""

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= MOST_JOBS:
            raise UsageError(f"--jobs must be from 1 to {MOST_JOBS}, not {self.jobs}.")
        if self.scheduler is not None:
            if "@" in self.scheduler or "?" in self.scheduler or not self.scheduler.strip():
                raise UsageError(
                    "--scheduler takes an address such as tcp://HOST:8786, without credentials. "
                    "For TLS, use tls://HOST:8786 and Dask's own settings."
                )
            require_extra("cluster", "--scheduler")

    @property
    def processes(self) -> int:
        """How many items can run at once on this machine."""
        return self.jobs or processes()

    def precompiling(self, modules: Sequence[str]) -> AbstractContextManager[None]:
        """On a first run, let this machine's other cores compile these modules' kernels."""
        from inktrace.compute.precompile import expecting

        return expecting(modules, 1 if self.scheduler else self.processes)

    def for_brief_work(self) -> Runner:
        """As many cores as this, but only of this machine, and with no worker started unless it will pay."""
        return Runner(1 if self.scheduler else self.jobs, eager=False)

    def start(self, prepare: Callable[[], None]) -> None:
        """Start a few workers now, and have each run `prepare`, so that even a short `map` can use them."""
        if self.scheduler is None:
            from inktrace.compute.local import start_early

            start_early(prepare, self.processes)

    def map(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        label: str,
        *,
        gpu: bool = False,
        threads: bool = False,
    ) -> Iterator[tuple[int, Result]]:
        """Yield `(position, function(shared, item))` as items finish. `shared` travels once a worker.

        `gpu` items run in this process, or on those workers of a cluster that have a GPU. On this machine,
        `threads` share one copy of the data: they are for work that is mostly outside Python's global lock.
        """
        if len(items) == 0:
            return
        from inktrace.compute.threads import one_thread

        results = self._results(function, shared, items, gpu, threads)
        with _progress(label, len(items), self.progress) as advance, one_thread(), closing(results):
            for finished in results:
                advance()
                yield finished

    def _results(
        self, function: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any], gpu: bool, threads: bool
    ) -> Generator[tuple[int, Any], None, None]:
        if self.scheduler is not None:
            from inktrace.compute.cluster import on_cluster

            return on_cluster(function, shared, items, self.scheduler, gpu)
        from inktrace.compute.local import in_process, with_threads, with_workers

        if gpu or len(items) == 1 or self.processes == 1:
            return in_process(function, shared, items)
        jobs = min(self.processes, len(items))
        if threads:
            return with_threads(function, shared, items, jobs)
        return with_workers(function, shared, items, jobs, at_once=self.eager and self.jobs is not None)


@contextmanager
def _progress(label: str, total: int, shown: bool) -> Iterator[Callable[[], None]]:
    if not (shown and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda: bar.advance(task)
