"""One thread for each item of work. Sums then add up in one order, whatever the machine."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

_lock = threading.Lock()
_users = 0
_undo = ExitStack()
_found: tuple[int, ThreadpoolController] | None = None


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS, OpenMP and PyTorch to one thread, and give the caller's settings back afterwards.

    Libraries that are loaded meanwhile read the limit from the environment.
    """
    global _users
    with _lock:
        if _users == 0:
            _undo.enter_context(_whole_process())
        _users += 1
    try:
        with _libraries().select(user_api="openmp").limit(limits=1):  # OpenMP keeps a limit for each thread.
            yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _undo.close()


@contextmanager
def _whole_process() -> Iterator[None]:
    before = {name: os.environ.get(name) for name in ONE_THREAD}
    asked = before["OMP_NUM_THREADS"] or ""
    usual = int(asked) if asked.isdecimal() and int(asked) else _cores()
    torch_threads = sys.modules["torch"].get_num_threads() if "torch" in sys.modules else usual
    threads = {library.filepath: library.num_threads for library in _libraries().lib_controllers}
    os.environ.update(ONE_THREAD)
    _set({}, 1, torch_threads=1)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        _set(threads, usual, torch_threads)


def _set(threads: dict[str, int], otherwise: int, torch_threads: int) -> None:
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(torch_threads)
    for library in _libraries().lib_controllers:
        library.set_num_threads(threads.get(library.filepath, otherwise))


def _libraries() -> ThreadpoolController:
    """The search for loaded libraries takes milliseconds, so it is repeated only after an import."""
    global _found
    if _found is None or _found[0] != len(sys.modules):
        _found = len(sys.modules), ThreadpoolController()
    return _found[1]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
