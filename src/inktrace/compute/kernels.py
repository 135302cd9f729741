"""The decorators of compiled loops. docs/architecture.md says how to write one that compiles quickly."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable

from inktrace.compute import precompile

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_LONGEST_WAIT_S = 20


def kernel(signature: str = "", allocates: bool = False, **options: Any) -> Callable[[F], F]:
    """`numba.njit` with a cache on disk, and with NumPy's answer to a division by zero.

    `signature` lets another process compile it in advance. It lists the usual arguments' types, such as
    `"f8[:,:], const b1[:], i8"`, where arrays are contiguous and `const` ones read-only. Only a kernel that
    `allocates` may make or return arrays; the others are spared counting references.
    """
    options |= {**_OPTIONS, "_nrt": allocates}

    def decorate(function: F) -> Any:
        try:
            compiled: Any = numba.njit(function, cache=True, **options)
        except RuntimeError:  # There is no folder that Numba may write to.
            return numba.njit(function, **options)
        if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            compiled.compile = partial(_load_or_compile, compiled)
            if signature:
                precompile.KERNELS[compiled] = partial(_types, signature)
        return compiled

    return decorate


def inner(function: F) -> F:
    """A function that only the kernels of its own file call. It is compiled into them."""
    return register_jitable(**_OPTIONS)(function)


def _types(signature: str) -> tuple[Any, ...]:
    found = []
    for text in signature.split(", "):
        item = getattr(numba.types, text.removeprefix("const ").partition("[")[0])
        readonly, dimensions = text.startswith("const "), text.count(":")
        found.append(numba.types.Array(item, dimensions, "C", readonly) if dimensions else item)
    return tuple(found)


class _NotCachedError(Exception):
    pass


class _CacheOnly(event.Listener):
    """Stops this thread where Numba has found nothing in its cache and would start to compile."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()

    def on_start(self, _: event.Event) -> None:
        if threading.get_ident() == self.thread:
            raise _NotCachedError

    def on_end(self, _: event.Event) -> None:
        pass


def _load_or_compile(compiled: Any, types: Any, wait_s: float = _LONGEST_WAIT_S) -> Any:
    """One process compiles a kernel. Others that need it meanwhile wait, and then find it in the cache."""
    # A call with a constant would otherwise get a copy of the kernel for that value.
    numbas_own = partial(type(compiled).compile, compiled, tuple(map(numba.types.unliteral, types)))
    with suppress(_NotCachedError), event.install_listener("numba:compile", _CacheOnly()):
        return numbas_own()
    from filelock import FileLock

    with precompile.compiling(), ExitStack() as held:
        name = f"{compiled.__module__}.{compiled.__name__}.lock"
        try:
            held.enter_context(FileLock(Path(compiled.stats.cache_path, name), timeout=wait_s))
        except (OSError, NotImplementedError):  # The wait is over, or the file system has no locks.
            if not wait_s:
                return None
        return numbas_own()
