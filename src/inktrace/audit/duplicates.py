"""What to do about records that are the same."""

from __future__ import annotations

from collections.abc import Sequence

from inktrace.audit.findings import Finding, counted, named, owners_of, unit_of
from inktrace.cohort import Cohort


def set_aside_shared(cohort: Cohort, groups: Sequence[list[int]]) -> tuple[list[Finding], Cohort]:
    """Nobody can tell whose a shared record is, so everyone loses it. A person's own copies stay."""
    owner = cohort.records["participant"].to_dict() if groups else {}
    shared = [group for group in groups if len({owner[record] for record in group}) > 1]
    own = [group for group in groups if len({owner[record] for record in group}) == 1]
    unit, findings = unit_of(cohort), []
    records = [record for group in shared for record in group]
    if shared:
        people = owners_of(cohort, records)
        tasks = cohort.records.loc[records, "task"].unique()
        findings.append(
            Finding(
                "duplicate",
                "serious",
                f"{len(people)} participants share a {unit} with someone else: {len(records):,} {unit}s"
                f"{f' of task {tasks[0]}' if len(tasks) == 1 else ''} are copies of only {len(shared):,}.",
                people,
                "Set these aside for everyone who shares them, or find out whose each one is.",
                repaired=True,
                evidence={"groups": [named(cohort, group) for group in shared]},
            )
        )
    if own:
        people = owners_of(cohort, [group[0] for group in own])
        findings.append(
            Finding(
                "duplicate",
                "warning",
                f"The same {unit} is filed twice, under different tasks or visits, for "
                f"{counted(len(people), 'participant')}.",
                people,
                "Remove the copy that is filed wrongly. It cannot leak between participants.",
                evidence={"groups": [named(cohort, group) for group in own]},
            )
        )
    return findings, cohort.keep_records(~cohort.records.index.isin(records)) if records else cohort
