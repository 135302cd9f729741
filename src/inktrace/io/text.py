"""A file's bytes and its text."""

from __future__ import annotations

import unicodedata
from contextlib import suppress
from pathlib import Path

from inktrace.errors import InktraceError


def read_bytes(path: Path, limit: int, source: str = "", may_be_empty: bool = False) -> bytes:
    source = source or str(path)
    try:
        size = path.stat().st_size
        if size > limit:
            raise InktraceError(
                f"{source}: is {size / 2**20:,.0f} MB, and the limit is {limit // 2**20:,} MB. Split it."
            )
        data = path.read_bytes()
    except FileNotFoundError:
        raise InktraceError(f"{source}: there is no such file. Check the name.") from None
    except OSError as error:
        raise InktraceError(f"{source}: cannot be read ({error.strerror or error}).") from error
    if not may_be_empty and (not data or data.isspace()):
        raise InktraceError(f"{source}: is empty. Remove it, or export it again.")
    return data


def decode(data: bytes, source: str) -> str:
    """UTF-8 wherever the bytes allow it: a detector may score a table with one accent as Windows text."""
    if b"\0" not in data[:4]:
        with suppress(UnicodeDecodeError):
            return unicodedata.normalize("NFC", data.decode("utf-8-sig"))
    from charset_normalizer import from_bytes

    text = from_bytes(data, cp_isolation=["utf_16" if b"\0" in data[:80] else "cp1252"], threshold=1.0).best()
    if text is None:
        raise InktraceError(f"{source}: is not a text file. Save it as UTF-8.")
    return unicodedata.normalize("NFC", str(text))


def as_utf8(data: bytes, source: str) -> bytes:
    return data if data.isascii() and b"\0" not in data[:4] else decode(data, source).encode()
