"""On a first run, other processes compile the kernels that a command will need, while it goes on."""

from __future__ import annotations

import atexit
import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from time import perf_counter
from typing import Any

from inktrace.compute.threads import ONE_THREAD

KERNELS: dict[Any, Callable[[], tuple[Any, ...]]] = {}
"""The kernels imported so far that state a signature, each with the way to its types."""

_MOST_PROCESSES = 3
_PROGRAM = "import sys; from inktrace.compute.precompile import _compile; _compile(sys.argv[1:])"
_expected: list[tuple[int, Sequence[str]]] = []
_begun: set[str] = set()
_cache_is_cold = False
_lock = threading.Lock()
_compilers, _compiling_since, _compiling_s = 0, 0.0, 0.0


@contextmanager
def expecting(modules: Sequence[str], cores: int) -> Iterator[None]:
    """Name modules whose kernels will be needed, in the order in which other processes should take them.

    Nothing is started unless a kernel turns out to be missing from the cache before this block ends.
    """
    _expected[:] = [(cores, modules)]
    try:
        if _cache_is_cold:
            _start()
        yield
    finally:
        _expected.clear()


@contextmanager
def compiling() -> Iterator[None]:
    """This process is about to compile a kernel, or to wait for it."""
    global _cache_is_cold, _compilers, _compiling_since, _compiling_s
    _cache_is_cold = True
    _start()
    with _lock:
        _compiling_since = _compiling_since if _compilers else perf_counter()
        _compilers += 1
    try:
        yield
    finally:
        with _lock:
            _compilers -= 1
            _compiling_s += 0 if _compilers else perf_counter() - _compiling_since


def clock() -> float:
    """Seconds that stand still while this process compiles, for judging how long the rest of a job takes."""
    with _lock:
        return (_compiling_since if _compilers else perf_counter()) - _compiling_s


def _start() -> None:
    try:
        cores, modules = _expected.pop()
    except IndexError:
        return
    modules = [name for name in modules if name not in _begun]
    if not modules or cores == 1:
        return
    _begun.update(modules)
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command, silent = [sys.executable, "-P", "-c", _PROGRAM, *modules], subprocess.DEVNULL
    for _ in range(min(cores - 1, _MOST_PROCESSES)):
        with suppress(OSError):  # Whatever they leave undone, this process compiles when it needs it.
            process = subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent, env=environment)
            threading.Thread(target=process.wait, daemon=True).start()
            atexit.register(_stop, process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def _compile(modules: list[str]) -> None:
    """From each module's last kernel to its first, to meet the command halfway. Busy ones are passed over."""
    gc.set_threshold(100_000)
    for name in modules:
        import_module(name)
        while KERNELS:
            kernel, types = KERNELS.popitem()
            kernel.compile(types(), wait_s=0)
    os._exit(0)
