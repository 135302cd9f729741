"""How a cohort's files are laid out and labelled: options of a call, or keys of its `cohort.toml`."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from inktrace.cohort.columns import ROLES
from inktrace.cohort.measures import ADDED_FAMILIES
from inktrace.errors import InktraceError, UsageError
from inktrace.io.options import ReadOptions
from inktrace.io.reading import checked
from inktrace.io.spellings import SPELLINGS
from inktrace.io.text import decode, read_bytes

SETTINGS_FILE = "cohort.toml"


def _words(given: Any) -> Any:
    """One word or several; `positive = 1` means the label "1"."""
    words = given if isinstance(given, list | tuple | set) else [given]
    return tuple(str(word) if isinstance(word, int | float) else word for word in words)


def _listed(given: Any) -> Any:
    """As `_words`, where commas separate words too."""
    words = _words(given)
    if not all(isinstance(word, str) for word in words):
        return words
    return tuple(part.strip() for word in words for part in word.split(",") if part.strip())


Listed = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Words = Annotated[tuple[str, ...], BeforeValidator(_words)]
Place = Annotated[str, BeforeValidator(lambda path: str(path) if hasattr(path, "parts") else path)]


class SiteOptions(ReadOptions):
    """How the files of one site or folder are read, where that differs from the rest."""

    rename_tasks: dict[str, str] = Field(default_factory=dict)


class CohortOptions(SiteOptions):
    """docs/data.md describes each, and docs/devices.md `sites`, `folders` and `rename_tasks`."""

    version: Literal[1] = 1
    name: str | None = None
    pattern: str | None = None
    labels: Place | None = None
    target: str | None = None
    class_order: Listed = ()
    visit_order: Listed = ()
    features: Listed = ()
    add_features: Annotated[tuple[Literal["lognormal"], ...], BeforeValidator(_listed)] = ()
    positive: Words = ()
    negative: Words = ()
    exclude: Words = ()
    exclude_recordings: Words = ()
    ignore: Words = ()
    picture_tasks: Words = ()
    skip_unmatched: bool = False
    ids_within_class: bool = False
    allow_mouse: bool = False
    labelled: bool = True
    as_written: bool = Field(default=False, exclude=True)
    """For a model's new people: nobody is left out, and the target's words are the column `WRITTEN`."""
    simulated: bool = False
    sites: dict[str, SiteOptions] = Field(default_factory=dict)
    folders: dict[str, SiteOptions] = Field(default_factory=dict)

    @field_validator("columns")
    @classmethod
    def _known_roles(cls, columns: dict[str, str]) -> dict[str, str]:
        if unknown := [role for role in columns if role not in ROLES and role not in SPELLINGS]:
            raise ValueError(f"'{unknown[0]}' is none of {', '.join([*ROLES, *SPELLINGS])}")
        return columns

    def given(self) -> dict[str, Any]:
        """The options that differ from the defaults, as JSON values."""
        given = self.model_dump(mode="json", exclude_defaults=True)
        # A site may set an option back to its default.
        return given | self.model_dump(
            mode="json", include=given.keys() & {"sites", "folders"}, exclude_unset=True
        )

    def overridden(self, own: SiteOptions) -> CohortOptions:
        changes = {name: getattr(own, name) for name in own.model_fields_set}
        merged = {name: getattr(self, name) | getattr(own, name) for name in ("columns", "rename_tasks")}
        return self.model_copy(update=changes | merged)


def no_columns_to_choose(name: object, features: Sequence[str]) -> UsageError:
    """The error for `features` on recordings, where a family of features may have been meant."""
    meant = [family for family in ADDED_FAMILIES if family in re.sub(r"[^a-z]", "", str(features).lower())]
    remedy = (
        f"To add that family of features, give --add-features '{meant[0]}'." if meant else "Leave it out."
    )
    return UsageError(f"{name}: holds pen recordings, and --features names the columns of a table. {remedy}")


def options_for(settings_file: Path | None, given: dict[str, Any]) -> CohortOptions:
    """The call's options over those of the settings file, whose paths are relative to its folder."""
    called = checked(CohortOptions, {name: value for name, value in given.items() if value is not None})
    if settings_file is None:
        return called
    source = str(settings_file)
    try:
        stored = tomllib.loads(decode(read_bytes(settings_file, 2**20, source, may_be_empty=True), source))
    except tomllib.TOMLDecodeError as error:
        raise InktraceError(
            f"{source}: is not valid TOML ({error}). Put text in single quotes, as in labels = 'a.xlsx'."
        ) from error
    if "unfinished" in stored:
        raise InktraceError(
            f"{settings_file.parent}: is not a whole cohort, as `inktrace {stored['unfinished']}` was "
            "stopped or is still running. Run it again."
        )
    options = checked(CohortOptions, stored, source)
    changes = {name: getattr(called, name) for name in called.model_fields_set}
    if options.labels and "labels" not in changes and "://" not in options.labels:
        changes["labels"] = str(settings_file.parent / options.labels.replace("\\", os.sep))
    return options.model_copy(update={**changes, "columns": {**options.columns, **called.columns}})
