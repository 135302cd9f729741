"""The errors that users see. Each names the file, the place and the remedy."""

import re
from collections.abc import Iterable, Sequence
from importlib.util import find_spec

_EXTRAS = {
    "deep": ("torch", "torchvision", "timm", "lightning"),
    "station": ("fastapi", "uvicorn", "segno", "cryptography"),
    "cluster": ("distributed", "s3fs"),
    "bench": ("aeon",),
}
_SWITCHES = {
    "no-repair": "repair=False",
    "no-labels": "labelled=False",
    **{
        flag: f"{flag.replace('-', '_')}=True"
        for flag in (
            *("allow-mouse", "as-published", "flip-y", "force", "ids-within-class"),
            *("quick", "skip-unmatched", "swap-xy", "yes"),
        )
    },
}
_KEYWORDS = {"rate": "rate_hz", "column": "columns", "method": "methods"}
# A command of its own stays as it is typed: one in backquotes, or Dask's.
_FLAG = re.compile(
    r"`[^`\n]*`|dask worker.*|--(?:memory-limit|resources|nworkers|nthreads)\b|"
    r"(?<![^\s(])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?![\w/]|\.\w)"
    r"(?: (?P<value>'[^']*'|[a-z_]+=\w+|[A-Z]+(?:,[A-Z])*\b|\d+(?:\.\d+)?|"
    r"(?:site|cpu|auto|spiral|uci|m?s)\b))?"
)


class InktraceError(Exception):
    """Input that cannot be used. The command line prints it and exits with status 1.

    A message is written with the command line's flags. As a string it names Python's keywords instead.
    """

    @property
    def message(self) -> str:
        """The message as it was written, for the command line and for other messages that quote it."""
        return super().__str__()

    def __str__(self) -> str:
        return _FLAG.sub(_as_keyword, self.message)


class UsageError(InktraceError):
    """A wrong call, such as an unknown method. The command line exits with status 2."""


def _as_keyword(found: re.Match[str]) -> str:
    flag, value = found["flag"], found["value"]
    if flag is None:
        return found[0]
    if flag in _SWITCHES:
        return _SWITCHES[flag] + (f" {value}" if value else "")
    keyword = _KEYWORDS.get(flag, flag.replace("-", "_"))
    if value is None:
        return f"`{keyword}`"
    role, is_pair, name = value.partition("=")
    if flag == "column" and is_pair:
        return f"columns={{'{role}': '{name}'}}"
    return f"{keyword}={value}" if value[0] in "'0123456789" else f"{keyword}='{value}'"


def flag_of(keyword: str) -> str:
    """The flag that a message writes for a keyword. A switch would be read back with its value."""
    flag = {word: flag for flag, word in _KEYWORDS.items()}.get(keyword, keyword.replace("_", "-"))
    return keyword if flag in _SWITCHES else f"--{flag}"


def listing(headline: str, offenders: Iterable[str], remedy: str = "") -> str:
    """One message that names every offender, each on its own line."""
    return "\n".join([headline, *(f"  - {offender}" for offender in offenders), remedy]).rstrip()


def some_of(names: Sequence[str], shown: int = 8) -> str:
    """The first few names on one line, and how many more there are."""
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")


def each_once(faults: Iterable[str]) -> list[str]:
    """Messages of the form `place: fault`, where a fault that several places share is said once."""
    places: dict[str, list[str]] = {}
    for message in sorted(set(faults)):
        places.setdefault(re.sub(r"\d[\d.,e+-]*", "0", message.partition(": ")[2] or message), []).append(
            message
        )
    return [
        first
        + (f"\n    The same in {len(others):,} more: " if others else "")
        + some_of([m.partition(": ")[0] for m in others])
        for first, *others in places.values()
    ]


def joined(parts: Iterable[str]) -> str:
    """Such as "age, sex and education"."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def require_extra(extra: str, purpose: str) -> None:
    """Stop with the install command unless an optional extra is installed. Imports nothing."""
    if any(find_spec(module) is None for module in _EXTRAS[extra]):
        raise InktraceError(
            f"{purpose} needs the '{extra}' extra. In your copy of inktrace, run: "
            f'python -m pip install ".[{extra}]"'
        )
