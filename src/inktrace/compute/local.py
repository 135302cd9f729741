"""Work on this machine. The calling process starts at once, and workers join it if that will pay.

The processes are joblib's. The scheduling is here because `joblib.Parallel` cannot do it: that leaves the
caller idle while its workers start, and gives up all the work when one of them dies.
"""

from __future__ import annotations

import logging
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import Any

from inktrace.compute.capacity import processes
from inktrace.compute.precompile import clock
from inktrace.compute.threads import one_thread
from inktrace.compute.work import Batch, Outcome, WorkQueue, pack
from inktrace.compute.worker import Worker, idle
from inktrace.files import storage_errors

WORKER_START_S = 1.5
"""About what a new worker spends on imports before it is of use."""

_WARM_START_S = 0.08
_FIRST_ITEM_S = 1.0
_WORTH_FREEING_S = 3 * WORKER_START_S
"""Before threads work for this long, idle workers give their memory back."""

_TICK_S = 0.05
_MOST_JOBS_WHILE_WORKING = 4
log = logging.getLogger("inktrace")


def in_process(
    function: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any]
) -> Generator[tuple[int, Any], None, None]:
    for position, item in enumerate(items):
        with storage_errors():
            result = function(shared, item)
        yield position, result


def start_early(prepare: Callable[[], None], jobs: int) -> None:
    """Leave idle workers behind. One that fails to start shows only if it is given work."""

    def start(prepare: Callable[[], None]) -> None:
        with suppress(Exception):
            worker = Worker()
            worker.executor.submit(prepare)
            worker.warm = True
            worker.release()

    for _ in range(min(jobs, _MOST_JOBS_WHILE_WORKING) - 1 - len(idle)):
        _in_thread(start, prepare)


def with_threads(
    function: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any], jobs: int
) -> Generator[tuple[int, Any], None, None]:
    """One item runs alone first, so that whatever `shared` builds on first use is then only read."""

    def run(position: int) -> tuple[int, Any]:
        with storage_errors(), one_thread():
            return position, function(shared, items[position])

    start = clock()
    yield run(len(items) - 1)
    if (clock() - start) * len(items) / jobs > _WORTH_FREEING_S:
        Worker.stop_idle()
    pool = ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(run, position) for position in range(len(items) - 1)]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def with_workers(
    function: Callable[[Any, Any], Any],
    shared: Any,
    items: Sequence[Any],
    jobs: int,
    at_once: bool,
) -> Generator[tuple[int, Any], None, None]:
    """Use up to `jobs` cores. Unless `at_once`, a worker is started only when enough work is left for it."""
    try:
        job = pack((function, shared))  # Now, since the items run here may add to caches in `shared`.
    except Exception as error:
        log.warning("Running on one core, since the work cannot be sent to other processes (%s).", error)
        job, jobs = [], 1
    if not at_once:
        jobs = min(jobs, processes(sum(map(len, job))))
    if jobs == 1:
        del job
        yield from in_process(function, shared, items)
        return
    pool = _Pool(job, WorkQueue(items, jobs), jobs)
    try:
        pool.start(at_once)
        for _ in items:
            yield pool.next_result(function, shared)
    finally:
        pool.close()


class _Pool:
    """This process takes items from the queue, and so does one thread for each worker."""

    def __init__(self, job: list[Any], todo: WorkQueue, jobs: int) -> None:
        self.job, self.todo, self.jobs = job, todo, jobs
        self.results: queue.SimpleQueue[tuple[int, Any] | Exception] = queue.SimpleQueue()
        self.closed = threading.Event()
        self.lock = threading.Lock()
        self.busy: set[Worker] = set()
        self.ready: set[Worker | None] = set()
        self.done_here = 0
        self.busy_since: float | None = None

    def start(self, at_once: bool) -> None:
        # With many workers, this process has enough to do in serving them.
        workers = self.jobs - 1 if self.jobs <= _MOST_JOBS_WHILE_WORKING else self.jobs
        if at_once:
            for _ in range(workers):
                _in_thread(self._serve, self.todo.take(1))
        else:
            _in_thread(self._grow, workers)

    def next_result(self, function: Callable[[Any, Any], Any], shared: Any) -> tuple[int, Any]:
        while True:
            if self.results.empty() and len(self.ready) < self.jobs and (batch := self.todo.take(1)):
                [(position, item)] = batch
                self.busy_since = start = clock()
                with storage_errors():
                    result = function(shared, item)
                self.busy_since = None
                self.todo.timed(clock() - start)
                self.done_here += 1
                return position, result
            with suppress(queue.Empty):
                if isinstance(arrived := self.results.get(timeout=_TICK_S), Exception):
                    raise arrived
                return arrived

    def close(self) -> None:
        """Stop the workers that are still starting or working; the others stay for the next job."""
        with self.lock:
            self.closed.set()
            while self.busy:
                self.busy.pop().stop()

    def _seconds_left(self, long_s: float) -> float:
        """The first item also pays for imports, so it counts only once it has run for long."""
        since = self.busy_since
        running = 0.0 if since is None else clock() - since
        pace = self.todo.pace_s or 0.0
        if max(pace, running) >= long_s:
            return len(self.todo) * max(pace, running)
        return len(self.todo) * pace if self.done_here > 1 else 0.0

    def _grow(self, workers: int) -> None:
        started, warm = 0, len(idle)
        while started < min(workers, len(self.todo)) and not self.closed.is_set():
            start_s, long_s = (_WARM_START_S, _TICK_S) if started < warm else (WORKER_START_S, _FIRST_ITEM_S)
            if self._seconds_left(long_s) / (started + 1) >= start_s:
                _in_thread(self._serve, [])
                started += 1
            else:
                self.closed.wait(_TICK_S / 5 if started < warm else _TICK_S)

    def _serve(self, first: Batch) -> None:
        held, worker = deque([first] if first else []), None
        try:
            worker = Worker.acquire()
            with self.lock:
                if self.closed.is_set():
                    worker.stop()
                    return
                self.busy.add(worker)
                loaded = worker.load(self.job)
            loaded.result()
            self.ready.add(worker)
            self._feed(worker, held)
        except Exception as error:
            if self.closed.is_set():
                return
            if isinstance(error, BrokenExecutor):
                log.warning("A worker process ended, and others take over. If memory ran out, lower --jobs.")
            else:
                log.warning("A worker process cannot take this work, and the others take over (%s).", error)
            self.ready.discard(worker)
            for batch in reversed(held):
                self.todo.put_back(batch)

    def _feed(self, worker: Worker, held: deque[Batch]) -> None:
        """Keep a worker busy until the queue is empty. `held` has the batches that it still owes."""
        futures: deque[Future[Outcome]] = deque(map(worker.submit, held))
        outcome = Outcome()
        while True:
            # A second batch waits in the worker, since a compiled loop here can hold up this thread.
            try:
                while self._may_take(worker, len(held)) and (batch := self.todo.take()):
                    held.append(batch)
                    futures.append(worker.submit(batch))
                with self.lock:  # Before the last result goes out, after which `close` would stop the worker.
                    if not held and worker in self.busy:
                        self.busy.remove(worker)
                        worker.release()
            finally:
                self._deliver(outcome)
            if not held:
                return
            outcome = futures.popleft().result()
            if outcome.error is not None:
                self._deliver(outcome)
                return
            held.popleft()
            if worker.warm:
                self.todo.timed(outcome.seconds, len(outcome.results))
            worker.warm = True

    def _may_take(self, worker: Worker, held: int) -> bool:
        if held:
            return held == 1 and worker.warm and self.todo.plenty
        # A new worker loads more code in its first item, so it leaves the last moments to the others.
        while not worker.warm and self.todo and self._seconds_left(_TICK_S) < WORKER_START_S / 2:
            if len(self.ready) >= self.jobs or self.closed.wait(_TICK_S):
                break
        return True

    def _deliver(self, outcome: Outcome) -> None:
        outcome.relay_messages()
        for finished in outcome.results:
            self.results.put(finished)
        if outcome.error is not None:
            self.results.put(outcome.error)


def _in_thread(function: Callable[[Any], None], argument: Any) -> None:
    threading.Thread(target=function, args=(argument,), daemon=True).start()
