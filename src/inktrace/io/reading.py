"""The one way in for recordings: pick the format, parse, and state the units."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from inktrace.errors import InktraceError, UsageError, flag_of, listing, some_of
from inktrace.files import PathLike, locate
from inktrace.io import channels, limits, workbooks
from inktrace.io.foreign import refuse_foreign
from inktrace.io.formats import delimited, svc, txyp
from inktrace.io.header import key, top_lines
from inktrace.io.numbers import has_number_rows, refuse_headerless, starts_with_numbers
from inktrace.io.options import ReadOptions
from inktrace.io.plausibility import plausible
from inktrace.io.samples import TRIAL, Parsed, Samples, to_recording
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
_PEN_STATES = [b"%d" % state for state in range(svc.MOST_STATE + 1)]
_DEFAULTS = ReadOptions()


def read(path: PathLike, task: str | None = None, **options: Any) -> Recording:
    """Read one recording, from a file in any supported format.

    Parameters
    ----------
    path : path
        One recording, in any format that inktrace reads.
    task : str, optional
        Picks one from a file of several, such as `point` or `trial-2`.
    **options
        How to read the file, such as `rate_hz`, `mm_per_unit`, `time_unit` and `columns`.

    Returns
    -------
    Recording

    Examples
    --------
    >>> inktrace.read("cohort/P0001/spiral.csv").channels
    """
    return read_task(locate(path), task, checked(ReadOptions, options) if options else _DEFAULTS, str(path))


def read_task(path: Path, task: str | None, options: ReadOptions, source: str) -> Recording:
    parsed = _parse(_contents(path, options, source), path.suffix.lower(), options, source)
    if not isinstance(parsed, Samples):
        if not task and len(parsed) == 1:
            (task,) = parsed
        if (task or "") not in parsed:
            raise InktraceError(
                f"{source}: holds the {'trials' if max(parsed).startswith(TRIAL) else 'tasks'} "
                f"{some_of(list(filter(None, parsed)))}. "
                "Pick one with --task, or pass the file itself as the cohort."
            )
        parsed, source = parsed[task or ""], f"{source} ({task})" if task else source
        if not task:
            logging.getLogger("inktrace").warning("%s: %s.", source, parsed.notes[-1].message)
    return plausible(to_recording(parsed, source, options), options)


def to_be_opened(root: Path, chosen: Mapping[str, ReadOptions]) -> set[str]:
    """The files that must be opened to learn which tasks or trials they hold.

    Those of other kinds are, if their first, middle or last file has several. Any that is missed so is
    refused when it is read.
    """
    kinds: dict[str | None, list[str]] = {}
    for name, options in chosen.items():
        kinds.setdefault(options.format or SUFFIXES.get("." + name.rpartition(".")[2].lower()), []).append(
            name
        )
    opened = {name for kind in (None, "uci", "txyp") for name in kinds.get(kind, ())}
    for files in filter(None, map(kinds.get, ("delimited", "json", "inkml"))):
        for name in {files[0], files[len(files) // 2], files[-1]}:
            with suppress(InktraceError):
                if any(tasks_in(root / name, chosen[name], name)):
                    opened.update(files)
                    break
    return opened


def tasks_in(path: Path, options: ReadOptions, source: str) -> list[str]:
    """The names of a file's tasks or trials: [""] if it holds one unnamed, and none if it is prose."""
    data, suffix = _contents(path, options, source), path.suffix.lower()
    kind = options.format or SUFFIXES.get(suffix)
    if kind in (None, "uci") and not has_number_rows(data):
        return []
    kind = kind or _text_format(data, options)
    if kind == "delimited" and suffix not in workbooks.SUFFIXES:
        header = delimited.header_of(data, options)
        kind = kind if header and "trial" in channels.matched(header.names, options) else None
    if kind in (None, "svc", "hwr") or (kind == "txyp" and txyp.TRIAL_END not in data):
        return [""]
    parsed = _parse(data, suffix, options, source)
    return [""] if isinstance(parsed, Samples) else list(filter(None, parsed))


def explain_unread(path: Path, source: str) -> None:
    """Refuse a file that no layout takes by its own fault, if it is another program's or has no header."""
    with suppress(OSError), path.open("rb") as file:
        refuse_foreign(start := file.read(2**16), source)
        if path.suffix.lower() in (".csv", ".tsv", ".txt"):
            refuse_headerless(start, source)


def looks_like_recording(path: Path, options: ReadOptions) -> bool:
    """Whether a file that could also be a table has a recording's header or rows."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        return False
    data = _contents(path, options, str(path))
    if suffix in workbooks.SUFFIXES:
        tops = (
            rows[: limits.HEADER_LINES] for _, rows in workbooks.worksheets(data, str(path), options.sheet)
        )
        return any(channels.has_positions(row, options) for rows in tops for row in rows)
    return _text_format(data, options) is not None


def _contents(path: Path, options: ReadOptions, source: str) -> bytes:
    data, suffix = read_bytes(path, limits.RECORDING_BYTES, source), path.suffix.lower()
    states_encoding = suffix in workbooks.SUFFIXES or (options.format or SUFFIXES.get(suffix)) == "inkml"
    if suffix not in workbooks.SUFFIXES:
        refuse_foreign(data, source)
    return data if states_encoding else as_utf8(data, source)


def _parse(data: bytes, suffix: str, options: ReadOptions, source: str) -> Parsed:
    name = options.format or SUFFIXES.get(suffix) or _text_format(data, options)
    if name is None:
        refuse_headerless(data, source)
        raise InktraceError(
            f"{source}: is in no known format. Give it a header with {channels.WANTED}, "
            "or name its format with --format."
        )
    return import_module(f"inktrace.io.formats.{_MODULES.get(name, name)}").parse(data, source, options)


def _text_format(data: bytes, options: ReadOptions) -> str | None:
    for _, line in top_lines(data):
        if not starts_with_numbers(line[1]):
            if header := delimited.header_of(line[1], options):
                return "uci" if {"gripangle", "testid"} <= set(map(key, header.names)) else "delimited"
        elif line[1].rstrip(b"; \t").count(b";") == 6:
            return "uci"
        elif len(cells := line[1].split()) == 7 and cells[3] in _PEN_STATES:
            return "svc"
    return None


def checked(model: type[M], given: dict[str, Any], source: str = "") -> M:
    """Settings from a call or, if `source` names it, from a file."""
    try:
        return model(**given)
    except ValidationError as error:
        found = error.errors()
        faults = [_wrong_setting(fault, bool(source)) for fault in found]
        unknown = any(fault["type"] == "extra_forbidden" for fault in found)
        remedy = f"The settings are: {', '.join(model.model_fields)}." * unknown
        if source:
            raise InktraceError(listing(f"{source} has wrong settings:", faults, remedy)) from None
        raise UsageError("\n".join([*faults, remedy]).rstrip()) from None


def _wrong_setting(fault: Mapping[str, Any], in_file: bool) -> str:
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if fault["type"] == "extra_forbidden":
        return f"There is no setting '{key}'."
    name = key if in_file or "." in key else flag_of(key)
    if fault["type"] == "value_error":
        return f"{name}: {fault['ctx']['error']}."
    return f"{name} {fault['msg'].removeprefix('Input ')}, not {fault['input']!r:.60}."
