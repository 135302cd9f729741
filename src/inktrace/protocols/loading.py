"""Protocol files, shipped or the user's own."""

from __future__ import annotations

import tomllib
from pathlib import Path

from pydantic import ValidationError

from inktrace.errors import InktraceError, listing
from inktrace.files import PathLike, locate
from inktrace.protocols.schema import Protocol

SHIPPED = ("spiral", "darwin", "clinic")
MAX_BYTES = 1_000_000


def protocol_text(name_or_path: PathLike) -> str:
    shipped = name_or_path in SHIPPED
    path = Path(__file__).with_name(f"{name_or_path}.toml") if shipped else locate(name_or_path)
    if not path.is_file():
        raise InktraceError(f"{path}: no such protocol. Give a .toml file, or one of: {', '.join(SHIPPED)}.")
    if path.stat().st_size > MAX_BYTES:
        raise InktraceError(f"{path}: is over {MAX_BYTES // 1_000_000} MB, so it is not a protocol file.")
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InktraceError(f"{path}: is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise InktraceError(f"{path}: cannot be read ({error.strerror}).") from error


def load_protocol(name_or_path: PathLike) -> Protocol:
    """Read the tasks that a station presents.

    Parameters
    ----------
    name_or_path : str or path
        `spiral`, `darwin` (the 25 tasks of the stroke paper), `clinic`, or a TOML file of the same form.

    Returns
    -------
    Protocol
        With its `title` and `tasks`.
    """
    try:
        return Protocol.model_validate(tomllib.loads(protocol_text(name_or_path)))
    except tomllib.TOMLDecodeError as error:
        raise InktraceError(f"{name_or_path}: is not valid TOML: {error}. Correct that line.") from None
    except ValidationError as error:
        faults = [
            " ".join(str(step + 1 if isinstance(step, int) else step) for step in fault["loc"] or ["tasks"])
            + f": {fault['msg']}"
            for fault in error.errors()
            if fault["type"] != "too_short" or error.error_count() == 1
        ]
        remedy = "Correct these entries; docs/protocols.md lists every key."
        raise InktraceError(listing(f"{name_or_path}: is not a usable protocol:", faults, remedy)) from None
