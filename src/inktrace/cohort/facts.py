"""What sheets, tables and file names say about each person, and its tidy form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from inktrace.cohort.columns import ROLES, read_by_roles, roles_of
from inktrace.cohort.labels import meaning
from inktrace.cohort.matching import one_spelling
from inktrace.cohort.notes import note
from inktrace.cohort.options import CohortOptions
from inktrace.errors import InktraceError, listing
from inktrace.io.header import key
from inktrace.io.sheets import MISSING, Sheet

PERSONAL = ("participant", "label", "age", "sex", "education", "work", "site")
_SEXES = {
    **dict.fromkeys(("f", "female", "w", "woman", "girl", "femminile", "femmina", "donna"), "F"),
    **dict.fromkeys(("m", "male", "man", "boy", "maschile", "maschio", "uomo"), "M"),
}
_WORK = {"intellettuale": "intellectual", "manuale": "manual"}
_YEARS = {"age": 125, "education": 40}


def read_label_sheet(path: Path, options: CohortOptions, source: str = "") -> Sheet:
    wanted = "a participant column (name yours with --column participant=NAME)"
    return read_by_roles(path, [("participant", "label"), ("participant",)], wanted, options, source)


def facts_of(sheet: Sheet, chosen: Mapping[str, str], others: Iterable[int]) -> pd.DataFrame:
    """A sheet's personal columns, and these others, as text: one row for each of its rows."""
    roles = roles_of(sheet, chosen)
    columns = {role: roles[role] for role in PERSONAL if role in roles}
    for column in others:
        if column not in roles.values() and sheet.names[column] not in (*ROLES, ""):
            columns.setdefault(sheet.names[column], column)
    facts = pd.DataFrame({name: sheet.cells[column] for name, column in columns.items()}, sheet.cells.index)
    if "participant" in facts and (nameless := facts.index[facts["participant"] == ""]).size:
        raise InktraceError(
            listing(
                f"{sheet.source}: these rows have no participant:",
                (f"line {line}" for line in nameless),
                f"Fill in the column '{sheet.names[roles['participant']]}', or delete them.",
            )
        )
    return facts


def with_class(ids: pd.Series, labels: pd.Series | None, options: CohortOptions) -> pd.Series:
    """IDs that are unique in a cohort that numbers its people from 1 in each class."""
    if not options.ids_within_class:
        return ids
    if labels is None:
        raise InktraceError(
            "--ids-within-class needs {label} in the pattern, or a label column in the table."
        )
    return labels + "-" + ids


def per_person(facts: pd.DataFrame, source: str) -> pd.DataFrame:
    """The first stated value of each fact, NaN if none. A person has one label."""
    who = facts["participant"]
    stated = facts.drop(columns="participant")
    for name in stated:
        # "None" is a diagnosis, if an unclear one, so it must not pass for an empty cell.
        absent = [word for word in MISSING if (name, word) != ("label", "none")]
        stated[name] = stated[name].mask(stated[name].str.lower().isin(absent))
    if "label" in stated:
        pairs = pd.DataFrame({"who": who, "word": stated["label"]}).dropna().drop_duplicates()
        pairs = pairs.assign(meaning=pairs["word"].map(meaning)).drop_duplicates(["who", "meaning"])
        torn = pairs[pairs["who"].duplicated(keep=False)].groupby("who", sort=False)["word"]
        if offenders := [f"{name}: {' and '.join(words)}" for name, words in torn]:
            remedy = (
                "Give each person one label. If these are different people, numbered within each class, "
                "pass --ids-within-class."
            )
            raise InktraceError(
                listing(f"{source}: these participants have several labels:", offenders, remedy)
            )
    return stated.groupby(who, sort=False).first()


def tidy(people: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Years as numbers, sex as F or M, and any other column of numbers as numbers."""
    people = people.dropna(axis="columns", how="all")
    if "site" in people:
        people["site"] = one_spelling(people["site"])
    for name in people.columns.drop(["label", "site"], errors="ignore"):
        text = people[name].astype("str")
        if name == "work":
            people[name] = text.map(
                lambda word: _WORK.get(key(word), word.lower()), na_action="ignore"
            ).astype("str")
            continue
        if name == "sex":
            values = text.map(lambda word: _SEXES.get(key(word)), na_action="ignore").astype("str")
        else:
            digits = (
                text.str.normalize("NFKC").str.replace(r"(?i)\s*(y|yrs?|years?|anni)$", "", regex=True)
                if name in _YEARS
                else text
            )
            values = pd.to_numeric(digits.str.replace(",", "."), errors="coerce").astype(float)
            values = values.where(values.between(0, _YEARS[name])) if name in _YEARS else values
        unread = text[values.isna() & text.notna()].unique()
        if name == "sex" or name in _YEARS:
            wanted = "F or M" if name == "sex" else "a number of years"
            notes += note(f"These values of {name} are not {wanted}, and count as missing", unread)
        elif len(unread):
            continue
        people[name] = values
    return people.dropna(axis="columns", how="all")
