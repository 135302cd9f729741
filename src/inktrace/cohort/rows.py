"""Whose each row of a table is."""

from __future__ import annotations

import re
from pathlib import PurePath

import pandas as pd

from inktrace.cohort.columns import ONLY_TASK, RECORD_KEY, roles_of
from inktrace.cohort.facts import facts_of, with_class
from inktrace.cohort.feature_columns import is_personal
from inktrace.cohort.options import CohortOptions
from inktrace.errors import InktraceError, listing
from inktrace.io.sheets import Sheet

_NUMBERED_TASK = re.compile(r"(?i)(?:task|t)[ _-]?0*(\d+)")


def whose_rows(
    table: Sheet, options: CohortOptions, one_of_several: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's participant, task, visit, repeat, length unit and source; and the facts of its person.

    With no task column, `T01.csv` holds task 1, and one file of several the task that it is named for.
    """
    roles, stem = roles_of(table, options.columns), PurePath(table.source).stem
    facts = facts_of(table, options.columns, [c for c, name in enumerate(table.names) if is_personal(name)])
    columns = {
        role: table.cells[roles[role]] if role in roles else "" for role in (*RECORD_KEY, "length_unit")
    }
    keys = pd.DataFrame(columns, table.cells.index).assign(source=table.source)
    for role in roles.keys() & set(RECORD_KEY):
        # A column of whole numbers comes out of pandas as 1.0, 2.0 once it has had an empty cell.
        if keys[role].str.fullmatch(r"\d+\.0|").all():
            keys[role] = keys[role].str.removesuffix(".0")
    if "participant" in roles:
        keys["participant"] = with_class(keys["participant"], facts.get("label"), options)
    else:
        keys["participant"] = stem
    if "task" not in roles:
        numbered = _NUMBERED_TASK.fullmatch(stem)
        keys["task"] = numbered[1] if numbered else stem if one_of_several else ONLY_TASK
    elif (blank := keys.index[keys["task"] == ""]).size:
        lines = (f"line {line}" for line in blank)
        raise InktraceError(
            listing(f"{table.source}: these rows have no task:", lines, "Fill it in, or delete them.")
        )
    return keys, facts.assign(participant=keys["participant"])
