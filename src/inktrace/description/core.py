"""What `describe` finds, and the order in which it is worked out."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from inktrace.audit import Audit
from inktrace.audit.findings import counted
from inktrace.cohort import Cohort
from inktrace.cohort.covariates import covariates_of
from inktrace.cohort.selection import samples_to_learn
from inktrace.description import comparisons, findings, follow_up, retest
from inktrace.description.findings import PARTS, Headline
from inktrace.description.follow_up import Timeline
from inktrace.description.measures import Measures, NotPossible, each_person_once
from inktrace.description.sheet import table_one
from inktrace.errors import InktraceError, listing
from inktrace.evaluation.tables import Table


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """A cohort's statistics. Each table is the file of its name, and is None where it could not be made.

    Attributes
    ----------
    audit : Audit
        The checks, and what was repaired.
    cohort : Cohort
        Each person once, at the visit that is compared. `measures` are theirs.
    covariates : tuple of str
        What the tests allow for.
    table_one : Table
        Every column of the sheet, by group.
    differences, associations, reliability, change : pandas.DataFrame or None
        A row for each task and feature, and in `associations` for each score.
    skipped : dict
        Why a table is None.
    choices : tuple of str
        Which people, visits and covariates were used, or were not. `notes` holds the lesser remarks.
    """

    audit: Audit
    cohort: Cohort
    measures: Measures
    covariates: tuple[str, ...]
    table_one: Table
    differences: pd.DataFrame | None = None
    associations: pd.DataFrame | None = None
    reliability: pd.DataFrame | None = None
    change: pd.DataFrame | None = None
    followed: tuple[Cohort, Measures, Timeline] | None = None
    skipped: Mapping[str, str] = field(default_factory=dict)
    choices: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    repaired: bool = True
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Description of {self.cohort.name}: {self.cohort_line}; {', '.join(self.tables)}>"

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that were made, by the names of their files."""
        made = {name: table for name in PARTS if (table := getattr(self, name)) is not None}
        return {self.table_one.name: self.table_one.values, **made}

    @cached_property
    def headlines(self) -> dict[str, Headline]:
        """What each table comes to, in everyday words."""
        return findings.headlines(self.cohort, self.tables, self.covariates)

    @property
    def marks(self) -> list[str]:
        return self.audit.marks(self.repaired)

    @property
    def cohort_line(self) -> str:
        cohort = self.cohort
        who = (
            cohort.target.describe(cohort.labels) if cohort.labelled else counted(len(cohort), "participant")
        )
        return f"{who}, {counted(len(cohort.tasks), 'task')}, {counted(len(self.measures.names), 'measure')}"

    def summary(self) -> str:
        """The first screen of the page, as text."""
        marks = f" ({'; '.join(self.marks)})" if self.marks else ""
        blocks = [[f"{self.cohort.name}{marks}: {self.cohort_line}.", *self.choices]]
        blocks += [
            [found.sentence, *(f"- {line}" for line in found.examples)] for found in self.headlines.values()
        ]
        blocks.append([f"{PARTS[name]}: not made. {reason}" for name, reason in self.skipped.items()])
        blocks.append(
            [f"Audit, {c.name}, {c.status}: {c.message}" for c in self.audit.checks if c.status != "passed"]
        )
        wrapped = (
            [textwrap.fill(line, 100, subsequent_indent="  ") for line in lines] for lines in blocks if lines
        )
        return "\n\n".join("\n".join(lines) for lines in wrapped)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "cohort": self.cohort.name,
            "marks": self.marks,
            "people": len(self.cohort),
            "covariates": list(self.covariates),
            "findings": {name: [each.sentence, *each.examples] for name, each in self.headlines.items()},
            "not_made": dict(self.skipped),
            "notes": [*self.choices, *self.notes],
            "audit": self.audit.to_json(),
            "provenance": dict(self.provenance),
        }


def description_of(
    audit: Audit, visit: str | None = None, adjust: str | Sequence[str] | None = None
) -> Description:
    """Work out every table that the audited cohort allows.

    Parameters
    ----------
    audit : Audit
    visit : str, optional
        The visit to compare people at. By default each one's first. Reliability and change use all.
    adjust : str or sequence of str, optional
        As for `covariates_of`.

    Returns
    -------
    Description
    """
    choices: list[str] = []
    notes: list[str] = []
    if not len(audit.cohort):
        raise InktraceError(f"{audit.cohort.name}: the audit leaves nobody. Run `inktrace check` to see why.")
    if audit.excluded:
        choices.append(f"The audit left out {counted(len(audit.excluded), 'participant')}.")
    whole = each_person_once(audit.cohort, choices)
    whole.require_visit_order()
    first = whole.first_visits()
    cohort = first if visit is None else samples_to_learn(whole, visit)
    choices += cohort.notes[len(whole.notes) :]
    if visit is None and whole.has_follow_ups:
        choices.append("People are compared at their first visit; reliability and change use every visit.")
    cohort = cohort.first_visits()
    adjustment, measures = covariates_of(cohort, adjust), Measures.of(cohort)
    choices += adjustment.notes
    followed = (whole, Measures.of(whole), Timeline.of(whole)) if whole.has_follow_ups else None

    def over_time() -> pd.DataFrame:
        if followed is None:
            raise NotPossible("Nobody has a second visit.")
        at_first = adjustment if visit is None else covariates_of(first, adjust)
        notes.extend(f"For change: {line}" for line in at_first.notes if line not in adjustment.notes)
        return follow_up.change(*followed, at_first, notes)

    parts: dict[str, Callable[[], pd.DataFrame]] = {
        "differences": lambda: comparisons.differences(cohort, measures, adjustment, choices),
        "associations": lambda: comparisons.associations(cohort, measures, adjustment, notes),
        "reliability": lambda: retest.retest(whole, notes),
        "change": over_time,
    }
    tables: dict[str, Any] = {}
    skipped = {}
    for name, make in parts.items():
        try:
            tables[name] = make()
        except NotPossible as reason:
            skipped[name] = str(reason)
    if not tables:
        reasons = (f"{PARTS[name]}. {reason}" for name, reason in skipped.items())
        raise InktraceError(listing(f"{cohort.name}: nothing can be described.", [*reasons, *choices]))
    return Description(
        audit,
        cohort,
        measures,
        tuple(adjustment.columns),
        table_one(cohort),
        **tables,
        followed=followed,
        skipped=skipped,
        choices=tuple(choices),
        notes=(*notes, *whole.notes),
    )
