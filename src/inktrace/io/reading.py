"""The one way in for recordings: pick the format, parse, and state the units."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from inktrace.errors import InktraceError, UsageError, listing
from inktrace.files import PathLike, locate
from inktrace.io import limits, workbooks
from inktrace.io.formats import delimited
from inktrace.io.header import key, top_lines
from inktrace.io.options import ReadOptions
from inktrace.io.samples import to_recording
from inktrace.io.text import as_utf8, read_bytes
from inktrace.recording import Recording

SUFFIXES = {
    ".svc": "svc",
    ".hwr": "hwr",
    ".txyp": "txyp",
    ".eptxyp": "txyp",
    ".json": "json",
    ".inkml": "inkml",
    ".xml": "inkml",
    **dict.fromkeys((".csv", ".tsv", *workbooks.SUFFIXES), "delimited"),
    **dict.fromkeys((".txt", ".dat"), None),
}
M = TypeVar("M", bound=BaseModel)
_MODULES = {"json": "json_files"}
_DEFAULTS = ReadOptions()


def read(path: PathLike, task: str | None = None, **options: Any) -> Recording:
    """One recording, from a file in any supported format. `task` picks one from a file of several."""
    recordings = read_tasks(locate(path), checked(ReadOptions, options) if options else _DEFAULTS)
    if task is None and len(recordings) == 1:
        return next(iter(recordings.values()))
    if "" in recordings:
        return recordings[""]
    if task not in recordings:
        raise InktraceError(f"{path}: holds the tasks {', '.join(recordings)}. Pick one with --task.")
    return recordings[task]


def read_tasks(path: Path, options: ReadOptions) -> dict[str, Recording]:
    """Every recording in a file by the task name that the file gives it, or by "" if it gives none."""
    source = str(path)
    data = read_bytes(path, limits.RECORDING_BYTES)
    suffix = path.suffix.lower()
    name = options.format or SUFFIXES.get(suffix)
    if name != "inkml" and suffix not in workbooks.SUFFIXES:
        data = as_utf8(data, source)
    name = name or _text_format(data, source, options)
    parsed = import_module(f"inktrace.io.formats.{_MODULES.get(name, name)}").parse(data, source, options)
    if isinstance(parsed, dict):
        return {
            task: to_recording(samples, f"{source} ({task})", options) for task, samples in parsed.items()
        }
    return {"": to_recording(parsed, source, options)}


def may_hold_several(path: Path, options: ReadOptions) -> bool:
    """Whether a file must be opened to learn which tasks it holds."""
    return (options.format or SUFFIXES.get(path.suffix.lower())) in (None, "uci")


def _text_format(data: bytes, source: str, options: ReadOptions) -> str:
    header = delimited.header_of(data, options)
    if header is not None:
        return "uci" if {"gripangle", "testid"} <= set(map(key, header.names)) else "delimited"
    for _, line in top_lines(data):
        if line[1].rstrip(b"; \t").count(b";") == 6:
            return "uci"
        if len(cells := line[1].split()) == 7 and cells[3] in (b"0", b"1"):
            return "svc"
    raise InktraceError(
        f"{source}: is in no known format. Give it a header with {delimited.WANTED}, or name its format with --format."
    )


def checked(model: type[M], given: dict[str, Any], source: str = "") -> M:
    """Settings from a call or, if `source` names it, from a file."""
    try:
        return model(**given)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        remedy = f"The settings are: {', '.join(model.model_fields)}."
        kind = InktraceError if source else UsageError
        raise kind(listing(f"{source or 'The call'} has wrong settings:", faults, remedy)) from None
