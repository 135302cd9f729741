"""Adding shared flags to a command. Typer reads a command's flags from its signature."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

Command = Callable[..., None]
Flag = tuple[Any, Any]
"""The type of its value, and its `typer.Option`."""
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def with_flags(
    command: Command, flags: dict[str, Flag], convert: Callable[[dict[str, Any]], dict[str, Any]]
) -> Command:
    """The flags that are given reach the command, converted, in its parameter `options`."""

    @wraps(command)
    def wrapper(*, options: dict[str, Any] | None = None, **named: Any) -> None:
        values = {name: named.pop(f"shared_{name}") for name in flags}
        given = {name: v for name, v in values.items() if v is not False and v not in (None, [])}
        command(**named, options=(options or {}) | convert(given))

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [parameter.replace(kind=_KEYWORD) for parameter in own if parameter.name != "options"]
    for name, (kind, option) in flags.items():
        kind, unset = (kind, False) if kind is bool else (kind | None, None)
        parameters.append(
            inspect.Parameter(f"shared_{name}", _KEYWORD, default=unset, annotation=Annotated[kind, option])
        )
    wrapper.__dict__["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
