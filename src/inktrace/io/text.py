"""A file's bytes and its text."""

from __future__ import annotations

from pathlib import Path

from inktrace.errors import InktraceError


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        size = path.stat().st_size
        if size > limit:
            raise InktraceError(
                f"{path}: is {size / 2**20:,.0f} MB, and the limit is {limit // 2**20:,} MB. Split the file."
            )
        data = path.read_bytes()
    except FileNotFoundError:
        raise InktraceError(f"{path}: there is no such file. Check the name.") from None
    except OSError as error:
        raise InktraceError(f"{path}: cannot be read ({error.strerror or error}).") from error
    if not data or data.isspace():
        raise InktraceError(f"{path}: is empty. Remove it, or export it again.")
    return data


def decode(data: bytes, source: str) -> str:
    from charset_normalizer import from_bytes

    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None:
        raise InktraceError(f"{source}: is not a text file. Save it as UTF-8.")
    return str(text)


def as_utf8(data: bytes, source: str) -> bytes:
    return data if data.isascii() else decode(data, source).encode()
