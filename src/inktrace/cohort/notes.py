"""The lines that say what a loader left out or assumed."""

from collections.abc import Iterable

from inktrace.errors import some_of

_NAMED = 30


def note(headline: str, names: Iterable[str]) -> list[str]:
    """One line that names what it is about, or no line if there is nothing to name."""
    named = list(names)
    return [f"{headline}: {some_of(named, _NAMED)}."] if named else []
