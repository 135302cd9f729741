"""The columns of label sheets and tables that say who and what a row is. None is ever a feature."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from inktrace.errors import InktraceError
from inktrace.io import limits
from inktrace.io.header import assign_columns, key, match_columns
from inktrace.io.options import ReadOptions
from inktrace.io.sheets import NoHeaderError, Sheet, parse_sheet
from inktrace.io.text import read_bytes

ONLY_TASK = "task"
RECORD_KEY = ["participant", "task", "visit", "repeat"]

_WHO = "participant subject patient person writer user subj soggetto paziente"
_SPELLINGS = {
    # A bare `id` comes late: beside a column `patient` it may number the rows.
    "participant": " ".join(
        who + end for end in ("id", "code", "number", "no", "nr", "") for who in _WHO.split()
    )
    + " participants subjects partid idparticipant idsubject idpatient idpaziente idsoggetto "
    "id pid sid studyid recordid code codice name",
    "label": "label diagnosis class diag dx diagnosi classe group gruppo disease status target outcome "
    "labels classlabel diagnosticgroup etichetta",
    "task": "task taskid taskname tasknumber taskno compito condition",
    "visit": "visit visitid session sessionid timepoint visita",
    "repeat": "repeat repetition trial attempt",
    "age": "age ageyears ageyrs ageinyears eta",
    "sex": "sex gender sesso genere",
    "education": "education educationyears yearsofeducation educ edu schooling scolarita istruzione",
    "work": "work occupation job lavoro",
    "site": "site siteid centre center clinic hospital",
    "length_unit": "lengthunit",
}
ROLES = {role: spellings.split() for role, spellings in _SPELLINGS.items()}
ROLE_KEYS = frozenset(spelling for spellings in ROLES.values() for spelling in spellings)
ABOUT_PEOPLE = frozenset({
    "updrsv", "hoehnyahr", "nationality",
    "hand", "handedness", "dominanthand", "birthyear", "yearofbirth", "dateofbirth", "dob",
})  # fmt: skip
"""Facts that tables carry beside their features."""
CLINICAL_SCORES = frozenset({"mmse", "moca", "cdr", "fab", "adas", "gds", "npi", "updrs", "apoe", "bmi"})
"""A column with one of these among the words of its name, such as `MMSE_total`, is such a fact too."""


def read_by_roles(
    path: Path, tries: Sequence[Sequence[str]], wanted: str, options: ReadOptions, source: str
) -> Sheet:
    """The table under a header with the first of these sets of roles that any line has."""
    source = source or str(path)
    data = read_bytes(path, limits.TABLE_BYTES, source)
    *preferred, last = (partial(has_roles, roles=roles, chosen=options.columns) for roles in tries)
    for accepts in preferred:
        with suppress(NoHeaderError):
            return parse_sheet(data, source, accepts, wanted, options)
    return parse_sheet(data, source, last, wanted, options)


def has_roles(names: Sequence[str], roles: Sequence[str], chosen: Mapping[str, str]) -> bool:
    """Whether a line is a header with all these roles, rather than a title."""
    found = match_columns(names, {role: ROLES[role] for role in roles}, chosen)
    return len(found) == len(roles) and sum(map(bool, names)) > 1


def roles_of(sheet: Sheet, chosen: Mapping[str, str]) -> dict[str, int]:
    """The position of each role's column."""
    roles = assign_columns(sheet.names, ROLES, chosen, sheet.source)
    # "Condition" is the task in MovAlyzeR's exports, which have a group too, and elsewhere the diagnosis.
    is_condition = "task" in roles and "task" not in chosen and key(sheet.names[roles["task"]]) == "condition"
    if is_condition and "label" not in roles and "segment" not in map(key, sheet.names):
        roles["label"] = roles.pop("task")
    return roles


def check_chosen(sheets: Sequence[Sheet], chosen: Mapping[str, str]) -> None:
    """A column that the user named must exist."""
    names = dict.fromkeys(name for sheet in sheets for name in sheet.names)
    for role, name in chosen.items():
        if sheets and role in ROLES and key(name) not in map(key, names):
            raise InktraceError(
                f"{sheets[0].source}: has no column '{name}' for the {role}. "
                f"Its columns: {', '.join(list(names)[:40])}."
            )
