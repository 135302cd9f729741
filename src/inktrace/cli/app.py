"""The `inktrace` program."""

import atexit
import gc
import io
import logging
import re
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from inktrace import __version__
from inktrace.cli import (
    audit,
    compare,
    data,
    describe,
    evaluate,
    features,
    model,
    participant,
    plan,
    plot,
    review,
    serve,
    simulate,
)
from inktrace.errors import InktraceError, UsageError
from inktrace.files import storage_errors

_COMMANDS: tuple[Callable[..., None], ...] = (
    *(simulate.demo, simulate.simulate, data.fetch),
    *(data.init, audit.check, review.review, audit.realign, data.convert, features.features, plot.plot),
    describe.describe,
    *(evaluate.evaluate, evaluate.study, evaluate.shorten, compare.compare, plan.plan),
    *(model.train, model.predict, model.calibrate, serve.serve),
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"inktrace {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Detect Alzheimer's disease from pen-tablet handwriting. A research aid, not a diagnostic device."""


for _command in _COMMANDS:
    app.command(_command.__name__, short_help=(_command.__doc__ or "").splitlines()[0])(_command)
app.add_typer(participant.app, name="participant")


def _unquoted(argument: str) -> str:
    """Windows' Command Prompt hands on the single quotes that other shells remove."""
    quoted = re.fullmatch(r"(--[\w-]+=)?'(.*)'", argument)
    return (quoted[1] or "") + quoted[2] if quoted else argument


def _collect_garbage_rarely() -> None:
    """Imports make a great many objects that all live on. Searching them costs a fifth of a short command."""
    gc.set_threshold(700_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000))
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Messages go to standard error; errors for users end without a traceback."""
    if arguments is None:
        _collect_garbage_rarely()
        arguments = list(map(_unquoted, sys.argv[1:])) if sys.platform == "win32" else sys.argv[1:]
        for stream in (sys.stdout, sys.stderr):
            # Windows redirects in a code page that lacks most people's names.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # A list of commands needs none of Rich's panels, which take longer to import than all the rest.
    app.rich_markup_mode = None if arguments in ([], ["--help"]) else "rich"
    log = logging.getLogger("inktrace")
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with storage_errors():
            app(arguments, prog_name="inktrace")
    except InktraceError as error:
        print(f"Error: {error.message}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        log.removeHandler(handler)
