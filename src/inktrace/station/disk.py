"""Writing that survives a power cut: when these functions return, the change is on the disk."""

from __future__ import annotations

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path


def write_durably(path: Path, content: bytes) -> None:
    _make_dot_folder(path.parent)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            _flush(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    _sync_names(path.parent)


def _make_dot_folder(folder: Path) -> None:
    """Only the station's own dot folders: a person's, renamed by hand during a save, must not come back."""
    if folder.name.startswith(".") and not folder.is_dir():
        _make_dot_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_names(folder.parent)


def append_line(path: Path, line: str) -> None:
    _make_dot_folder(path.parent)
    with path.open("ab") as file:
        file.write(f"{line}\n".encode())
        file.flush()
        _flush(file.fileno())


def move(source: Path, target: Path) -> None:
    _make_dot_folder(target.parent)
    source.rename(target)
    if source.name.lower() == target.name.lower() and target.name not in os.listdir(target.parent):  # noqa: PTH208
        # Some drives ignore a change of letter case alone.
        source.rename(target.with_name(f"{target.name}-{secrets.token_hex(4)}")).rename(target)
    for folder in {source.parent, target.parent}:
        _sync_names(folder)


def delete(path: Path) -> None:
    path.unlink()
    _sync_names(path.parent)


def kept_versions(path: Path) -> Iterator[Path]:
    return path.parent.glob(f".attempts/{path.stem}.*{path.suffix}")


def free_name(folder: Path, name: Path) -> Path:
    """`T01.1.csv`, or the first such name that is not taken."""
    names = (folder / f"{name.stem}.{number}{name.suffix}" for number in count(1))
    return next(name for name in names if not name.exists())


def keep_aside(path: Path, content: bytes) -> None:
    """Keep a version of a file in `.attempts/` beside it, where no loader looks."""
    if not any(old.read_bytes() == content for old in kept_versions(path)):
        write_durably(free_name(path.parent / ".attempts", path), content)


def replace_keeping(path: Path, content: bytes) -> None:
    """Write a file, having first kept what it held. It is whole at every moment."""
    if path.exists() and (old := path.read_bytes()) != content:
        keep_aside(path, old)
    write_durably(path, content)


def _sync_names(folder: Path) -> None:
    if os.name == "nt":  # Windows cannot open a folder to flush it.
        return
    handle = os.open(folder, os.O_RDONLY)
    try:
        _flush(handle)
    finally:
        os.close(handle)


def _flush(handle: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Network volumes refuse the full flush.
        with suppress(OSError):
            fcntl.fcntl(handle, fcntl.F_FULLFSYNC)
            return
    os.fsync(handle)
