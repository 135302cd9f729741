"""The options that describe a cohort's files, added to every command that takes one."""

from typing import Any

from typer import BadParameter, Option

from inktrace.cli.signatures import Command, with_flags

_WHO, _FILES = "Who and what the files are", "How to read the files"
_OPTIONS: dict[str, tuple[str, Any, str | None, str, str]] = {
    "pattern": ("--pattern", str, "PATTERN", _WHO, "The files' paths, such as '{label}/{participant}.txt'."),
    "labels": ("--labels", str, "FILE", _WHO, "The label sheet. Default: participants.csv in the cohort."),
    "target": ("--target", str, "COLUMN", _WHO, "The column to predict. Default: the diagnosis."),
    "class_order": ("--class-order", str, "A,B,C", _WHO, "The classes, from healthiest to most affected."),
    "visit_order": ("--visit-order", str, "A,B,C", _WHO, "The visits, from first to last."),
    "features": ("--features", list[str], "GLOB", _WHO, "A table's columns of handwriting. Repeatable."),
    "add_features": ("--add-features", str, "lognormal", _WHO, "A slower family of features to add."),
    "positive": ("--positive", list[str], "WORD", _WHO, "A label that means patient. Repeatable."),
    "negative": ("--negative", list[str], "WORD", _WHO, "A label that means control. Repeatable."),
    "exclude": ("--exclude", list[str], "ID", _WHO, "Leave out this participant. Repeatable."),
    "exclude_recordings": ("--exclude-recording", list[str], "ID/TASK", _WHO, "Leave it out. Repeatable."),
    "ignore": ("--ignore", list[str], "GLOB", _WHO, "Leave out the files that match. Repeatable."),
    "picture_tasks": ("--picture-task", list[str], "TASK", _WHO, "Read it however few have it. Repeatable."),
    "skip_unmatched": ("--skip-unmatched", bool, None, _WHO, "Leave out people who lack a label or data."),
    "ids_within_class": ("--ids-within-class", bool, None, _WHO, "Each class numbers its people from 1."),
    "allow_mouse": ("--allow-mouse", bool, None, _WHO, "Accept recordings made with a mouse or a finger."),
    "rename_tasks": ("--rename-task", list[str], "OLD=NEW", _WHO, "Another name for a task. Repeatable."),
    "rate_hz": ("--rate", float, "HZ", _FILES, "The sampling rate, for files with no timestamps."),
    "mm_per_unit": ("--mm-per-unit", float, "MM", _FILES, "The length of one device unit."),
    "swap_xy": ("--swap-xy", bool, None, _FILES, "The files store y before x, as PaHaW does."),
    "flip_y": ("--flip-y", bool, None, _FILES, "The writing comes out upside down."),
    "time_unit": ("--time-unit", str, "s|ms|us|ns", _FILES, "The unit of the timestamps."),
    "angle_unit": ("--angle-unit", str, "deg|decideg|rad", _FILES, "The unit of the pen angles."),
    "columns": ("--column", list[str], "ROLE=NAME", _FILES, "What a column holds, such as label=Dx."),
    "decimal": ("--decimal", str, "MARK", _FILES, "The decimal mark, where 1,234 could mean either."),
    "sheet": ("--sheet", str, "NAME", _FILES, "The worksheet, in a workbook of several."),
    "format": ("--format", str, "NAME", _FILES, "svc, delimited, uci, hwr, txyp, json or inkml."),
}  # fmt: skip
_PAIRS = {"columns": "label=Diagnosis", "rename_tasks": "spirale=spiral"}


def with_cohort_options(command: Command) -> Command:
    """Add the flags to a command. Those that are given reach it in its parameter `options`."""
    flags = {
        name: (kind, Option(flag, metavar=metavar, help=text, rich_help_panel=panel, show_default=False))
        for name, (flag, kind, metavar, panel, text) in _OPTIONS.items()
    }
    return with_flags(command, flags, _with_pairs)


def _with_pairs(options: dict[str, Any]) -> dict[str, Any]:
    for name in _PAIRS.keys() & options.keys():
        flag, _, form, *_ = _OPTIONS[name]
        if not all("=" in pair for pair in options[name]):
            raise BadParameter(f"write it as {form}, such as {_PAIRS[name]}", param_hint=flag)
        options[name] = dict(pair.split("=", 1) for pair in options[name])
    return options
