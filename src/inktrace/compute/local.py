"""Work on this machine. The calling process starts at once, and workers join it if that will pay."""

from __future__ import annotations

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import Any

from inktrace.compute import capacity
from inktrace.compute.work import Batch, Outcome, Pile, pack
from inktrace.compute.worker import Worker, idle_workers
from inktrace.files import storage_errors

WORKER_START_S = 1.5
"""About what a new worker spends on imports before it is of use."""

_WARM_START_S = 0.15
_FIRST_ITEM_S = 1.0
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
        jobs = min(jobs, capacity.processes(sum(map(len, job))))
    if jobs == 1:
        del job
        yield from in_process(function, shared, items)
        return
    team = _Team(job, Pile(items, jobs), jobs)
    try:
        team.start(at_once)
        for _ in items:
            yield team.next_result(function, shared)
    finally:
        team.disband()


class _Team:
    """One thread of this process serves each worker, and one more decides when to hire them."""

    def __init__(self, job: list[Any], pile: Pile, jobs: int) -> None:
        self.job, self.pile, self.jobs = job, pile, jobs
        # With many workers, this process has enough to do in serving them.
        self.places = jobs - 1 if jobs <= _MOST_JOBS_WHILE_WORKING else jobs
        self.inbox: queue.SimpleQueue[tuple[int, Any] | Exception] = queue.SimpleQueue()
        self.over = threading.Event()
        self.lock = threading.Lock()
        self.threads: list[threading.Thread] = []
        self.unfinished: set[Worker] = set()
        self.ready: set[Worker] = set()
        self.done_here = 0
        self.busy_since: float | None = None

    def start(self, at_once: bool) -> None:
        if not at_once:
            threading.Thread(target=self._recruit, daemon=True).start()
            return
        for _ in range(self.places):
            self._hire(self.pile.take(1))

    def next_result(self, function: Callable[[Any, Any], Any], shared: Any) -> tuple[int, Any]:
        while True:
            if self.inbox.empty() and len(self.ready) < self.jobs and (batch := self.pile.take(1)):
                [(position, item)] = batch
                self.busy_since = start = time.perf_counter()
                with storage_errors():
                    result = function(shared, item)
                self.busy_since = None
                self.pile.timed(time.perf_counter() - start)
                self.done_here += 1
                return position, result
            try:
                arrived = self.inbox.get(timeout=_TICK_S)
            except queue.Empty:
                continue
            if isinstance(arrived, Exception):
                raise arrived
            return arrived

    def disband(self) -> None:
        """Stop the workers that are still starting or working; the others stay for the next job."""
        with self.lock:
            self.over.set()
            for worker in self.unfinished:
                worker.process.kill()
        for thread in self.threads:
            thread.join()

    def _seconds_left(self, long_s: float = _FIRST_ITEM_S) -> float:
        """The first item also pays for imports, so it counts only once it has run for long."""
        since = self.busy_since
        running = 0.0 if since is None else time.perf_counter() - since
        pace = self.pile.pace_s or 0.0
        if max(pace, running) >= long_s:
            return len(self.pile) * max(pace, running)
        return len(self.pile) * pace if self.done_here > 1 else 0.0

    def _recruit(self) -> None:
        while not self.over.wait(_TICK_S) and len(self.threads) < self.places:
            while len(self.threads) < min(self.places, len(self.pile)) and self._worth_another():
                self._hire([])

    def _worth_another(self) -> bool:
        start_s, long_s = (_WARM_START_S, _TICK_S) if idle_workers() else (WORKER_START_S, _FIRST_ITEM_S)
        return not self.over.is_set() and self._seconds_left(long_s) / (len(self.threads) + 1) >= start_s

    def _hire(self, first: Batch) -> None:
        with self.lock:
            if self.over.is_set():
                return
            try:
                worker = Worker.hire()
            except OSError as error:
                log.warning("Could not start another process (%s).", error)
                self.pile.put_back(first)
                self.places = 0
                return
            self.unfinished.add(worker)
            self.threads.append(threading.Thread(target=self._serve, args=(worker, first), daemon=True))
            self.threads[-1].start()

    def _serve(self, worker: Worker, first: Batch) -> None:
        held = deque([first] if first else [])
        try:
            if self._feed(worker, held):
                worker.rest()
                return
        except (OSError, EOFError):
            if not self.over.is_set():
                log.warning("A worker process ended, and others take over. If memory ran out, lower --jobs.")
        except Exception as error:
            if not self.over.is_set():
                log.warning("A worker process cannot take this work, and the others take over (%s).", error)
        finally:
            self.ready.discard(worker)
            for batch in reversed(held):
                self.pile.put_back(batch)
        worker.stop()

    def _feed(self, worker: Worker, held: deque[Batch]) -> bool:
        """Keep a worker busy until the pile is empty. False if it has to be stopped."""
        worker.begin(self.job)
        if (error := worker.receive().error) is not None:
            raise RuntimeError(error)
        self.ready.add(worker)
        for batch in held:
            worker.send(pack(("work", batch)))
        outcome = Outcome()
        while True:
            # A second batch waits in the worker, since a compiled loop here can hold up this thread.
            while self._may_take(worker, len(held)) and (batch := self.pile.take()):
                held.append(batch)
                worker.send(pack(("work", batch)))
            if not held:
                with self.lock:
                    self.unfinished.discard(worker)
                    usable = not self.over.is_set()
            self._deliver(outcome)
            if not held:
                return usable
            outcome = worker.receive()
            held.popleft()
            if outcome.error is not None:
                held.clear()
                self._deliver(outcome)
                return False
            if worker.warm:
                self.pile.timed(outcome.seconds, len(outcome.results))
            worker.warm = True

    def _may_take(self, worker: Worker, held: int) -> bool:
        if held:
            return held == 1 and worker.warm and self.pile.plenty
        # A new worker loads more code in its first item, so it leaves the last moments to the others.
        while not worker.warm and self.pile and self._seconds_left(_TICK_S) < WORKER_START_S / 2:
            if len(self.ready) >= self.jobs or self.over.wait(_TICK_S):
                break
        return True

    def _deliver(self, outcome: Outcome) -> None:
        outcome.relay_messages()
        for finished in outcome.results:
            self.inbox.put(finished)
        if outcome.error is not None:
            self.inbox.put(outcome.error)
