"""The columns of label sheets and tables that say who and what a row is. None is ever a feature."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from inktrace.errors import InktraceError
from inktrace.io.header import assign_columns, key, match_columns
from inktrace.io.sheets import Sheet

_WHO = (
    "participant",
    "subject",
    "patient",
    "person",
    "writer",
    "user",
    "subj",
    "part",
    "soggetto",
    "paziente",
)
ROLES: dict[str, Sequence[str]] = {
    "participant": [
        *(who + end for end in ("id", "code", "number", "no", "nr") for who in _WHO),
        "participant", "subject", "id", *_WHO[2:7], *_WHO[8:], "participants", "subjects",
        *("id" + who for who in _WHO), "pid", "sid", "studyid", "recordid", "code", "codice", "name",
    ],
    "label": [
        "label", "diagnosis", "class", "diag", "dx", "diagnosi", "classe", "group", "gruppo", "disease",
        "status", "target", "outcome", "labels", "classlabel", "diagnosticgroup", "etichetta",
    ],
    "task": ["task", "taskid", "taskname", "tasknumber", "taskno", "compito", "condition"],
    "visit": ["visit", "visitid", "session", "sessionid", "timepoint", "visita"],
    "repeat": ["repeat", "repetition", "trial", "attempt"],
    "age": ["age", "ageyears", "ageyrs", "ageinyears", "eta"],
    "sex": ["sex", "gender", "sesso", "genere"],
    "education": [
        "education", "educationyears", "yearsofeducation", "educ", "edu", "schooling", "scolarita", "istruzione",
    ],
    "work": ["work", "occupation", "job", "lavoro"],
    "site": ["site", "siteid", "centre", "center", "clinic", "hospital"],
    "length_unit": ["lengthunit"],
}  # fmt: skip
ABOUT_PEOPLE = frozenset({
    "mmse", "moca", "cdr", "fab", "updrs", "updrsv", "hoehnyahr", "hand", "handedness", "dominanthand", "apoe",
    "bmi", "birthyear", "yearofbirth", "dateofbirth", "dob", "nationality",
})  # fmt: skip
"""Clinical scores and other facts that tables carry beside their features."""

ROLE_KEYS = frozenset(spelling for spellings in ROLES.values() for spelling in spellings)


def has_roles(names: Sequence[str], roles: Sequence[str], chosen: Mapping[str, str]) -> bool:
    """Whether a line is a header with all these roles, rather than a title."""
    found = match_columns(names, {role: ROLES[role] for role in roles}, chosen)
    return len(found) == len(roles) and sum(map(bool, names)) > 1


def roles_of(sheet: Sheet, chosen: Mapping[str, str]) -> dict[str, int]:
    """The position of each role's column."""
    roles = assign_columns(sheet.names, ROLES, chosen, sheet.source)
    # "Condition" is the task in MovAlyzeR's exports, which have a group too, and elsewhere the diagnosis.
    if "label" not in roles and "task" in roles and "task" not in chosen:
        if key(sheet.names[roles["task"]]) == "condition":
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
