"""A worker process on this machine: one executor of loky, joblib's process pool.

An executor for each worker lets the shared data travel once, and one worker's death spare the others.
loky starts a fresh interpreter and does not import the user's script.
"""

from __future__ import annotations

import atexit
import gc
import os
import signal
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from inktrace.compute.threads import ONE_THREAD
from inktrace.compute.work import Batch, Outcome, run_batch, unpack

IDLE_S = 60.0
idle: dict[Worker, threading.Timer] = {}
_job: Any = None


class Worker:
    """The parent's end. Its calls raise `BrokenExecutor` once the process has died."""

    def __init__(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self.warm, self.started = False, time.time()
        self.executor = ProcessPoolExecutor(
            1, initializer=_initialise, initargs=(os.getpid(),), env=ONE_THREAD | {"PYTHONSAFEPATH": "1"}
        )
        if sys.platform != "win32":  # The process inherits this thread's mask, and starts deaf to Ctrl-C.
            from multiprocessing import resource_tracker

            resource_tracker.ensure_running()  # Starting it later would clear the mask.
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})

    @classmethod
    def acquire(cls) -> Worker:
        """An idle worker, or else a new one. Not for the main thread, which has to receive Ctrl-C."""
        try:
            worker, timer = idle.popitem()
        except KeyError:
            return cls()
        timer.cancel()
        if _edited_since(worker.started):  # It may hold the old code of a module that was reloaded here.
            worker.stop()
            return cls.acquire()
        return worker

    @staticmethod
    def stop_idle() -> None:
        for worker in list(idle):
            worker._expire()

    def load(self, job: list[Any]) -> Future[None]:
        return self.executor.submit(_load, job, Path.cwd(), os.environ | ONE_THREAD, sys.path)

    def submit(self, batch: Batch) -> Future[Outcome]:
        # While this process holds the writing end, loky waits for ever for a result that a kill cut short.
        with suppress(AttributeError):
            self.executor._result_queue._writer.close()
        return self.executor.submit(_run, batch)

    def release(self) -> None:
        """Drop the job's data and wait a while for the next job."""
        self.executor.submit(_unload)
        timer = threading.Timer(IDLE_S, self._expire)
        timer.daemon = True
        idle[self] = timer
        timer.start()

    def _expire(self) -> None:
        if idle.pop(self, None):
            self.stop()

    def stop(self) -> None:
        self.executor.shutdown(kill_workers=True)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=idle.clear)


def _edited_since(moment: float) -> bool:
    """Whether a module that is imported here, other than an installed one, has changed on disk."""
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    own = (Path(file) for file in files if file and not file.startswith((sys.prefix, sys.base_prefix)))
    return any(file.exists() and file.stat().st_mtime > moment for file in own)


def _initialise(parent_pid: int) -> None:
    from joblib.externals.loky import process_executor

    # loky replaces a worker that grows by 300 MB, as one does by loading a cohort or PyTorch.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)  # Imports make a great many objects that all live on.
    atexit.register(os._exit, 0)  # The parent would wait while the libraries unload.
    threading.Thread(target=_exit_with, args=(parent_pid,), daemon=True).start()


def _exit_with(parent_pid: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(0)


def _load(job: list[Any], folder: Path, environment: dict[str, str], path: list[str]) -> None:
    global _job
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:] = path
    _job = unpack(job)


def _run(batch: Batch) -> Outcome:
    function, shared = _job
    return run_batch(function, shared, batch)


def _unload() -> None:
    global _job
    _job = None
