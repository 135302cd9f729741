"""Correcting a participant's code, and removing one who withdraws. Both are safe while a station runs."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from inktrace.errors import InktraceError, UsageError
from inktrace.files import PathLike
from inktrace.station.refusal import Refusal

if TYPE_CHECKING:
    from inktrace.station.person import Person
    from inktrace.station.register import Register

log = logging.getLogger("inktrace")


def rename(cohort: PathLike, old: str, new: str, *, yes: bool = False) -> None:
    """Give a participant another code, in their folder's name and in `participants.csv`.

    Recordings that wait in a browser follow them.

    Parameters
    ----------
    cohort : path
        A folder in the plain layout, such as the station writes.
    old, new : str
        The code that they have, and the one that they get.
    yes : bool
        Go on although the sheet has a row for `new`. That row then describes the participant.
    """
    with _opened(cohort, old) as (register, person):
        try:
            register.rename(person, new, yes)
        except Refusal as error:
            if error.facts.get("reason") != "listed":
                raise
            raise UsageError(f"{cohort}: {error.message} If that is right, add --yes.") from None
    log.info("%s is now %s.", old, new)


def remove(cohort: PathLike, code: str, *, yes: bool = False) -> None:
    """Delete a participant's recordings, attempts, logs and rows of `participants.csv`, for good.

    Recordings that wait in a browser are discarded when it next reaches the station. Results, models and
    backups that were made earlier are not touched.

    Parameters
    ----------
    cohort : path
        A folder in the plain layout, such as the station writes.
    code : str
        The participant's code.
    yes : bool
        Without it nothing is deleted, and the error says what would be.
    """
    with _opened(cohort, code) as (register, person):
        extent = f"{len(list(person.home.rglob('*.csv')))} recordings and attempts, and their details"
        if not yes:
            raise UsageError(f"{cohort}: removing {code} deletes {extent}, for good. To go on, add --yes.")
        register.remove(person)
    log.info("Removed %s: %s. Earlier results, models and backups are not touched.", code, extent)


@contextmanager
def _opened(cohort: PathLike, code: str) -> Iterator[tuple[Register, Person]]:
    from inktrace.station.register import Register, layout_clashes

    root = Path(cohort)
    if not any((root / name).is_file() for name in ("participants.csv", "protocol.toml")):
        raise InktraceError(f"{cohort}: is not a folder on this computer with a participants.csv. Name one.")
    if clashes := layout_clashes(root):
        raise InktraceError(
            f"{cohort}: is not in the plain layout: {'; '.join(clashes)}. Use `inktrace convert` first."
        )
    try:
        with (register := Register(root)).locked():
            found = register.with_code(code)
        with register.holding(found.id) as person, register.locked():
            yield register, person
    except Refusal as error:
        raise InktraceError(f"{cohort}: {error.message}") from None
    except OSError as error:
        raise InktraceError(
            f"{cohort}: cannot be changed ({error.strerror}). Close any program that has its files open."
        ) from None
