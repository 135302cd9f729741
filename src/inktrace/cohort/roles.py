"""What each column of a cohort is for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from inktrace.cohort.names import is_identifier, is_outcome

Role = Literal["identifier", "target", "outcome", "covariate", "acquisition", "feature", "unused"]
"""An outcome is a diagnosis, score, biomarker or treatment that is not the target. No method sees one."""

DEMOGRAPHICS = ("age", "sex", "education", "work")
PERSON = "person"
"""The column of `Cohort.people` whose value is shared by IDs that seem to be one person."""
DIAGNOSIS = "diagnosis"
"""The column with the diagnoses as written, where the target pools them or is something else."""
WRITTEN = "\x00written"
"""The column with the target's words, in a cohort that was loaded `as_written`."""
ACQUISITION = "acquisition:"
"""Begins the names of the columns that the audit adds."""


@dataclass(frozen=True)
class FeatureChoice:
    """Which columns of a table became features.

    `left_out` gives the reason for each other column. `unsure` are used although nothing shows that they
    are handwriting, and `stated` says that the user named the features.
    """

    used: tuple[str, ...]
    left_out: tuple[tuple[str, str], ...] = ()
    unsure: tuple[str, ...] = ()
    stated: bool = False


def role_of(column: str) -> Role:
    """The role of a column of `Cohort.people` or `Cohort.samples`."""
    if column in ("participant", "visit", "date", PERSON):
        return "identifier"
    if column == "label":
        return "target"
    if column in DEMOGRAPHICS:
        return "covariate"
    if column == "site" or column.startswith(ACQUISITION):
        return "acquisition"
    if is_outcome(column) or column.casefold() in ("status", "outcome", "target"):
        return "outcome"
    return "identifier" if is_identifier(column) else "unused"
