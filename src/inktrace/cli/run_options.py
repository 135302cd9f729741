"""The flags of `RunOptions`, added to each command that makes a run."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, get_type_hints

from typer import Option

from inktrace.cli.signatures import Command, with_flags
from inktrace.workflows.options import Accepted, RunOptions


def with_run_options(accepted: Accepted) -> Callable[[Command], Command]:
    """Add the flags to a command. Those that are given reach it in its parameter `options`."""
    flags, switches = {}, {}
    kinds = get_type_hints(RunOptions)
    for each in (each for each in fields(RunOptions) if each.metadata and each.name in accepted.names):
        default = accepted.defaults.get(each.name, each.default)
        flag, shown = f"--{each.name}", default is not None and str(default)
        if isinstance(default, bool):
            switches[each.name] = not default
            flag, shown = f"--{'no-' * default}{each.name}", False
        flags[each.name] = kinds[each.name], Option(flag, show_default=shown, **each.metadata)

    def convert(given: dict[str, Any]) -> dict[str, Any]:
        return {name: switches.get(name, value) for name, value in given.items()} | {"progress": True}

    return lambda command: with_flags(command, flags, convert)
