"""Which columns of a table are features. What identifies or describes the person never is."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from inktrace.cohort.columns import ABOUT_PEOPLE, CLINICAL_SCORES, ROLE_KEYS
from inktrace.cohort.notes import note
from inktrace.errors import InktraceError
from inktrace.io.header import key
from inktrace.io.sheets import Sheet
from inktrace.recording import Floats

_BOOKKEEPING = re.compile(
    r"unnamed\d*|index|level\d|row(id|number|names?)?|record|no|nr|fold|split|"
    r"file(name)?|path|source|date|simulated"
)
_NAMED_ID = re.compile(r"(?i:.*[ _.-]id)|.*[a-z]I[Dd]")


def is_personal(name: str) -> bool:
    whole = re.sub("(total)?(score)?$", "", key(name))
    words = {whole, *map(str.casefold, re.findall(r"[^\W\d_]+", name))}
    return whole in ABOUT_PEOPLE or not words.isdisjoint(CLINICAL_SCORES)


def feature_columns(
    sheet: Sheet, roles: Mapping[str, int], is_strokes: bool, notes: list[str]
) -> dict[int, Floats]:
    """The values of each column that is a feature."""
    others = [column for column in range(len(sheet.names)) if column not in roles.values()]
    numeric = sheet.numeric_columns(others)
    candidates = [column for column in numeric if not _is_reserved(sheet.names[column])]
    values = dict(zip(candidates, sheet.numbers(candidates).T, strict=True)) if candidates else {}
    for column in candidates:
        is_stroke_number = is_strokes and key(sheet.names[column]) in ("segment", "stroke")
        if (not is_stroke_number and _counts_rows(values[column])) or (
            "label" in roles and _repeats_label(values[column], sheet, roles["label"])
        ):
            del values[column]
    left_out = [sheet.names[column] or "a column without a name" for column in others if column not in values]
    notes += note("Not used as features, being text, IDs, labels, row numbers or personal facts", left_out)
    if not values:
        raise InktraceError(
            f"{sheet.source}: has no columns of features. If it is a label sheet, pass the folder of "
            "recordings as the cohort and this file with --labels."
        )
    return values


def _is_reserved(name: str) -> bool:
    plain = key(name)
    # pandas names the second of two equal headers `age.1`.
    copied = key(re.sub(r"(\.\d+|_[xy])$", "", name))
    return bool(
        not plain
        or copied in ROLE_KEYS
        or is_personal(name)
        or _BOOKKEEPING.fullmatch(plain)
        or _NAMED_ID.fullmatch(name)
    )


def _counts_rows(values: Floats) -> bool:
    """A row number, even after rows were sorted or deleted. In a table sorted by class it is a leak."""
    if len(values) < 8 or not (values == np.round(values)).all():
        return False
    steps = np.diff(values)
    if (steps > 0).all():
        return bool(np.median(steps) == 1)
    return bool(values.min() in (0, 1) and (np.diff(np.sort(values)) == 1).all())


def _repeats_label(values: Floats, sheet: Sheet, label: int) -> bool:
    """A class coded once more, as small whole numbers."""
    if len(values) < 8 or not np.isin(values, (-1, 0, 1, 2)).all():
        return False
    words = sheet.cells[label].tolist()
    return 1 < len(set(words)) == len(set(values)) == len(set(zip(words, values, strict=True)))
