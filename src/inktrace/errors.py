"""The errors that users see. Each names the file, the place and the remedy."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec

_EXTRAS = {
    "deep": ("torch", "torchvision", "timm", "lightning"),
    "station": ("fastapi", "uvicorn"),
    "cluster": ("distributed", "s3fs"),
}


class InktraceError(Exception):
    """Input that cannot be used. The command line prints it and exits with status 1."""


class UsageError(InktraceError):
    """A wrong call, such as an unknown method. The command line exits with status 2."""


def listing(headline: str, offenders: Iterable[str], remedy: str = "") -> str:
    """One message that names every offender, each on its own line."""
    return "\n".join([headline, *(f"  - {offender}" for offender in offenders), remedy]).rstrip()


def some_of(names: Sequence[str], shown: int = 8) -> str:
    """The first few names on one line, and how many more there are."""
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")


def require_extra(extra: str, purpose: str) -> None:
    """Stop with the install command unless an optional extra is installed. Imports nothing."""
    if any(find_spec(module) is None for module in _EXTRAS[extra]):
        raise InktraceError(
            f"{purpose} needs the '{extra}' extra. In your copy of inktrace, run: pip install \".[{extra}]\""
        )
