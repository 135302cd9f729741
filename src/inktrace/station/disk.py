"""Writing that survives a power cut: when these functions return, the change is on the disk."""

from __future__ import annotations

import os
import secrets
from itertools import count
from pathlib import Path


def write_durably(path: Path, content: bytes) -> None:
    make_folder(path.parent)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    _sync_names(path.parent)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_names(folder.parent)


def was_kept(path: Path, content: bytes) -> bool:
    """Whether this content is among the earlier versions of a file."""
    return any(old.read_bytes() == content for old in path.parent.glob(f".attempts/{path.stem}.*"))


def keep_aside(path: Path, content: bytes) -> None:
    """Keep a version of a file in `.attempts/` beside it, where no loader looks."""
    if not was_kept(path, content):
        names = (path.parent / ".attempts" / f"{path.stem}.{number}{path.suffix}" for number in count(1))
        write_durably(next(name for name in names if not name.exists()), content)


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
        os.fsync(handle)
    finally:
        os.close(handle)
