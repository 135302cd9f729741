"""Table 1, and the columns of the sheet that it and the associations rest on."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from inktrace.audit.findings import unit_of
from inktrace.cohort import Cohort, Target
from inktrace.cohort.columns import MOST_YEARS
from inktrace.cohort.covariates import column_values
from inktrace.cohort.roles import ACQUISITION, DIAGNOSIS, role_of
from inktrace.evaluation.tables import Cell, Table
from inktrace.evaluation.wording import amount, column_title
from inktrace.statistics.balance import compare_counts, compare_numbers

_FIRST = ("age", "education", "sex", "work", "site")
_MOST_LEVELS = 8


def variables_of(cohort: Cohort) -> dict[str, pd.Series]:
    """What the sheet says of each person, as floats or words, without IDs. A number as target comes first."""
    people, found = cohort.people, {}
    if cohort.labelled and cohort.target.kind == "number":
        found[cohort.target.column] = people["label"].astype(float)
    others = [name for name in people if role_of(name) not in ("identifier", "target")]
    for name in dict.fromkeys([*(name for name in _FIRST if name in people), *others]):
        if not name.startswith(ACQUISITION) and people[name].notna().any():
            found.setdefault(name, column_values(people[name]))
    return found


def scores_of(cohort: Cohort) -> dict[str, pd.Series]:
    """The sheet's other numbers. One of only two values counts if its name is an outcome's."""
    target = cohort.target.column if cohort.labelled else None
    return {
        name: values
        for name, values in variables_of(cohort).items()
        if name not in (*_FIRST, DIAGNOSIS, target)
        and pd.api.types.is_numeric_dtype(values)
        and values.nunique() > (1 if role_of(name) == "outcome" else 2)
    }


def class_titles(target: Target) -> dict[int, str]:
    """What a table calls each class, in the order of its columns."""
    if target.kind == "binary" and target.column == "label":
        return {1: "Patients", 0: "Controls"}
    return dict(enumerate(target.classes)) or {0: "People"}


def table_one(cohort: Cohort, name: str = "table-1") -> Table:
    """Every variable of the sheet by group, with missing counts, standardised differences and tests.

    Parameters
    ----------
    cohort : Cohort
        Each participant counts once, as at their first visit. There are no tests if two IDs are one person.
    name : str
        Of the table's file.

    Returns
    -------
    Table
    """
    target, people = cohort.target, cohort.people
    grouped = cohort.labelled and target.kind != "number"
    titles = class_titles(target) if grouped else {0: "Everyone"}
    codes = people["label"].to_numpy() if grouped else np.zeros(len(people))
    members = [codes == code for code in range(len(titles))]

    def row(variable: str, cells: list[Cell], compared: tuple[float, float] | None = None) -> dict[str, Any]:
        found = {"Variable": variable} | {title: cells[code] for code, title in titles.items()}
        if compared is None or np.isnan(compared).all() or len(set(cohort.groups)) < len(cohort):
            return found
        difference = Cell("" if np.isnan(compared[0]) else f"{compared[0]:z.2f}", {"": compared[0]})
        return found | {"Standardised difference": difference, "p value": p_cell(compared[1])}

    rows = [
        row("People", [_count(own.sum()) for own in members]),
        row(f"{unit_of(cohort).capitalize()}s", [_count(own[cohort.owners].sum()) for own in members]),
    ]
    free_text = []
    for variable, values in variables_of(cohort).items():
        title, levels = (
            variable.capitalize() if variable in _FIRST else column_title(variable),
            values.nunique(),
        )
        groups = [values[own].dropna() for own in members]
        if (
            pd.api.types.is_numeric_dtype(values)
            and variable not in _FIRST[2:]
            and (levels > 2 or variable in _FIRST)
        ):
            measured = title + " (years)" * (variable in MOST_YEARS)
            rows.append(
                row(measured, [*map(_mean, groups)], compare_numbers([each.to_numpy() for each in groups]))
            )
            rows.append(row(f"{measured}, median", [*map(_median, groups)]))
        elif levels > max(_MOST_LEVELS, len(values) // 2):
            free_text.append(variable)
            continue
        elif levels:
            words, counts = _counts(values, members)
            # Where the target pools the diagnoses, they differ between the groups by definition.
            pooled = variable == DIAGNOSIS and target.column == "label"
            compared = None if pooled else compare_counts(counts[:, ::-1])
            for place, word in enumerate(words):
                cells = [_share(own[place], own.sum()) for own in counts]
                rows.append(row(f"{title}: {word}", cells, None if place else compared))
        if values.isna().any():
            rows.append(row(f"{title} unknown", [_count(values[own].isna().sum()) for own in members]))
    return Table(name, _caption(cohort, len(rows) > 2, free_text), pd.DataFrame(rows))


def p_cell(p_value: float) -> Cell:
    text = "" if np.isnan(p_value) else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
    return Cell(text, {"": p_value})


def _caption(cohort: Cohort, has_variables: bool, free_text: list[str]) -> str:
    target = cohort.target
    parts = [f"Who was analysed{' at their first visit' * cohort.has_follow_ups}."]
    if target.kind == "binary" and target.classes != Target().classes and target.column == "label":
        parts.append(f"Patients are {target.classes[1]}, and controls {target.classes[0]}.")
    if has_variables:
        parts.append("Mean ± SD, median (quartiles) or count (share of those known).")
    if has_variables and cohort.labelled and target.kind != "number":
        parts.append("The tests are Welch's for numbers, and Fisher's or chi-squared for counts.")
        parts += ["The standardised difference is the largest between two groups."] * (
            target.kind == "classes"
        )
    parts += [f"Not shown, as free text: {', '.join(free_text)}."] * bool(free_text)
    return " ".join(parts)


def _counts(values: pd.Series, members: list[np.ndarray]) -> tuple[list[str], np.ndarray]:
    """The commonest levels, and how many of each group have each. The rest are pooled."""
    levels = values.value_counts().head(_MOST_LEVELS).sort_index().index
    kinds = [(values == level).to_numpy() for level in levels]
    words = [f"{level:g}" if isinstance(level, float) else str(level) for level in levels]
    if (rest := (values.notna() & ~values.isin(levels)).to_numpy()).any():
        words, kinds = [*words, "all others"], [*kinds, rest]
    return words, np.array(members, int) @ np.array(kinds, int).T


def _count(count: int) -> Cell:
    return Cell(f"{count:,}", {"": count})


def _share(count: int, known: int) -> Cell:
    return (
        Cell(f"{count:,} ({count / known:.0%})", {"": count, " share": count / known}) if known else _count(0)
    )


def _mean(values: pd.Series) -> Cell:
    mean, spread = values.mean(), values.std()
    text = f"{mean:z,.1f} ± {spread:,.1f}" if spread >= 1 else f"{amount(mean)} ± {spread:.2g}"
    return Cell.with_spread(text if len(values) > 1 else "", mean, spread)


def _median(values: pd.Series) -> Cell:
    low, median, high = values.quantile([0.25, 0.5, 0.75])
    text = f"{amount(median)} ({amount(low)} to {amount(high)})" if len(values) else ""
    return Cell(text, {"": median, " Q1": low, " Q3": high})
