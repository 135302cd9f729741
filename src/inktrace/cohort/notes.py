"""The lines that say what a loader left out or assumed."""

from collections.abc import Iterable

_NAMED = 30


def note(headline: str, names: Iterable[str]) -> list[str]:
    """One line that names what it is about, or no line if there is nothing to name."""
    named = list(names)
    more = f" and {len(named) - _NAMED:,} more" if len(named) > _NAMED else ""
    return [f"{headline}: {', '.join(named[:_NAMED])}{more}."] if named else []
