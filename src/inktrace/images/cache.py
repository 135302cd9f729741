"""Descriptors on disk under a hash of their image and network, up to a size limit."""

from __future__ import annotations

import io
import logging
import os
import threading
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from inktrace.errors import InktraceError, UsageError
from inktrace.files import cache_folder, write_atomically

DEFAULT_LIMIT_MB = 2000
_SWEEPS_PER_FILL = 20


class DescriptorCache:
    """Losing or damaging an entry costs only time. Past the limit, those unused for longest go first."""

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self.folder, self.limit_bytes = folder, limit_bytes
        self._until_sweep = 0
        self._writable = limit_bytes > 0
        self._lock = threading.Lock()

    def get(self, key: str) -> list[np.ndarray] | None:
        path = self.folder / f"{key}.npz"
        try:
            # An archive carries a checksum of each member, so a damaged entry fails here.
            with np.load(io.BytesIO(path.read_bytes())) as archive:
                vectors = list(archive.values())
        except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        with suppress(OSError):
            os.utime(path)
        return vectors

    def put(self, key: str, vectors: list[np.ndarray]) -> None:
        if not self._writable:
            return
        buffer = io.BytesIO()
        np.savez(buffer, *vectors)
        with self._lock:
            try:
                # Early layers come close to the drawings themselves, so only their owner may read them.
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomically(self.folder / f"{key}.npz", buffer.getvalue())
            except (OSError, InktraceError):
                self._writable = False
                logging.getLogger("inktrace").warning(
                    "%s cannot be written, so descriptors are not kept and this run is slower. "
                    "Set INKTRACE_CACHE to another folder.",
                    self.folder,
                )
            self._until_sweep -= buffer.tell()
            if self._until_sweep <= 0:
                self._until_sweep = self.limit_bytes // _SWEEPS_PER_FILL
                self._sweep(self.limit_bytes - self._until_sweep)

    def _sweep(self, room: int) -> None:
        entries = []
        for path in self.folder.glob("*.npz"):
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        for _, size, path in sorted(entries, reverse=True):
            room -= size
            if room < 0:
                with suppress(OSError):
                    path.unlink()


def descriptor_cache() -> DescriptorCache:
    """The user's cache. `INKTRACE_CACHE_MB` sets its limit, and 0 keeps nothing."""
    limit = os.environ.get("INKTRACE_CACHE_MB") or str(DEFAULT_LIMIT_MB)
    if not limit.isdecimal():
        raise UsageError(f"INKTRACE_CACHE_MB must be a whole number of megabytes, not '{limit}'.")
    return _shared(cache_folder("descriptors"), int(limit) * 10**6)


_shared = cache(DescriptorCache)
