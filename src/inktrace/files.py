"""Where things are kept: local paths and `s3://` addresses, and writing to them atomically."""

from __future__ import annotations

import os
import secrets
from pathlib import Path
from typing import cast

from platformdirs import user_cache_path

from inktrace.errors import InktraceError, require_extra

PathLike = str | os.PathLike[str]


def locate(path: PathLike) -> Path:
    """A path for a local name, or an object with the same methods for an `s3://` address."""
    if not str(path).startswith("s3://"):
        return Path(path)
    require_extra("cluster", "An s3:// address")
    from upath import UPath

    return cast(Path, UPath(str(path)))


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Write a whole file or leave the old one: a reader never sees a part. Text is UTF-8."""
    target = locate(path)
    data = content.encode() if isinstance(content, str) else content
    try:
        if str(target).startswith("s3://"):
            target.write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InktraceError(
            f"{target}: cannot be written ({error.strerror or error}). Choose another place for the output."
        ) from error


def cache_folder(purpose: str) -> Path:
    """A folder in the user's cache, or under `INKTRACE_CACHE`. All of it can be deleted at any time."""
    return Path(os.environ.get("INKTRACE_CACHE") or user_cache_path("inktrace")) / purpose
