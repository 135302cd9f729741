"""A worker process on this machine, and both ends of the pipes to it.

A worker is a fresh interpreter, never a fork, and does not import the user's script. It ends as soon
as its parent does, however the parent ends. Ctrl-C reaches only the parent.
"""

from __future__ import annotations

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any

from inktrace.compute.threads import ONE_THREAD
from inktrace.compute.work import Outcome, pack, portable, run_batch, unpack

IDLE_S = 60.0
_PIPE_BYTES = 1 << 20
_START = "import sys; sys.path[:] = sys.argv[1:]; from inktrace.compute.worker import serve; serve()"

_idle: dict[Worker, threading.Timer] = {}
_idle_lock = threading.Lock()


class Worker:
    """The parent's end. `send` and `receive` raise `OSError` or `EOFError` once the worker has died."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.warm = False

    @classmethod
    def hire(cls) -> Worker:
        """A worker that is left from earlier work, or else a new one."""
        with _idle_lock:
            while _idle:
                worker, timer = _idle.popitem()
                timer.cancel()
                if worker.process.poll() is None:
                    return worker
                worker.stop()
        return cls()

    def begin(self, job: list[Any]) -> None:
        """Hand over the packed function and shared data; the worker answers when it has opened them."""
        self.send(pack(("begin", os.getcwd(), os.environ | ONE_THREAD, sys.path)))  # noqa: PTH109
        self.send(job)

    def send(self, parts: list[Any]) -> None:
        assert self.process.stdin is not None
        _write(self.process.stdin, parts)

    def receive(self) -> Outcome:
        assert self.process.stdout is not None
        return unpack(_read(self.process.stdout))

    def rest(self) -> None:
        """Drop the job's data and wait a while for the next job."""
        self.send(pack(("rest",)))
        timer = threading.Timer(IDLE_S, _dismiss, [self])
        timer.daemon = True
        with _idle_lock:
            _idle[self] = timer
        timer.start()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                assert pipe is not None
                pipe.close()


def idle_workers() -> int:
    return len(_idle)


@atexit.register
def dismiss_idle_workers() -> None:
    for worker in list(_idle):
        _dismiss(worker)


def _dismiss(worker: Worker) -> None:
    with _idle_lock:
        timer = _idle.pop(worker, None)
    if timer is not None:
        timer.cancel()
        worker.stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def serve() -> None:
    """The worker's end. Whatever the work prints goes to standard error."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(answers, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)  # A busy parent then holds up no result.
    inbox: queue.SimpleQueue[list[Any]] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                inbox.put(_read(requests))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    job: Any = None
    while True:
        try:
            kind, *content = unpack(inbox.get())
            if kind == "rest":
                job = None
                continue
            if kind == "begin":
                parcel, (folder, environment, sys.path[:]) = [inbox.get()], content
                os.chdir(folder)
                os.environ.clear()
                os.environ.update(environment)
                job = unpack(parcel.pop())
            answer = pack(Outcome() if kind == "begin" else run_batch(*job, *content))
        except Exception as error:
            answer = pack(Outcome(error=portable(error)))
        try:
            _write(answers, answer)
        except OSError:
            os._exit(0)


def _write(pipe: IO[bytes], parts: list[Any]) -> None:
    pickle.dump([len(part) for part in parts], pipe)
    pipe.writelines(parts)
    pipe.flush()


def _read(pipe: Any) -> list[Any]:
    parts = [bytearray(size) for size in pickle.load(pipe)]
    if any(pipe.readinto(part) < len(part) for part in parts):
        raise EOFError
    return parts
