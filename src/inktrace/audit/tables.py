"""The audit of a table: padding, shifted rows and shared blocks, and the cohort with those put right."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from inktrace.audit import shifts
from inktrace.audit.blocks import Grid, grid_of, twin_numbers
from inktrace.audit.duplicates import set_aside_shared
from inktrace.audit.findings import Finding, counted, named, owners_of
from inktrace.audit.lattice import GAP
from inktrace.audit.shifts import Layout, Realignment
from inktrace.audit.strays import stray_findings
from inktrace.audit.table_quality import drop_empty, implausible_times, mend_zeros
from inktrace.cohort import Cohort

SURE = 0.9


def audit_table(given: Cohort, seed: int) -> tuple[list[Finding], Cohort, Realignment | None]:
    findings, cohort = drop_empty(given)
    twins = twin_numbers(cohort)
    zeros, cohort = mend_zeros(cohort)
    grid = grid_of(cohort, twins)
    realignment = None
    if grid is not None and (layouts := shifts.layouts_of(grid, cohort.people)):
        layout, realignment = _search(cohort, grid, layouts, seed)
        padding = np.sort(grid.records[layout.padding & (grid.records != GAP)])
        if len(padding):
            findings.append(_padding_finding(cohort, padding.tolist(), layout))
            cohort = cohort.keep_records(~cohort.records.index.isin(padding))
        if realignment is not None:
            findings.insert(0, _shift_finding(realignment))
            cohort = _reassigned(cohort, realignment)
        elif len(padding):
            findings.append(_unconfirmed(layout))
    twins = twins.loc[cohort.records.index]
    copies = twins[twins.duplicated(keep=False)]
    shared, cohort = set_aside_shared(
        cohort, [list(group) for group in copies.groupby(copies).groups.values()]
    )
    return (
        [*findings, *zeros, *shared, *stray_findings(cohort, twins), *implausible_times(cohort)],
        cohort,
        realignment,
    )


def _search(
    cohort: Cohort, grid: Grid, layouts: list[Layout], seed: int
) -> tuple[Layout, Realignment | None]:
    filled = grid.records != GAP
    plainest = max(layouts, key=lambda layout: (layout.padding & filled).sum())
    known = filled & ~np.any([layout.padding for layout in layouts], axis=0)
    scores = grid.scores(known)
    features = shifts.telling_features(scores)
    layouts = [layout for layout in layouts if not shifts.too_large(layout)]
    if len(features) < 2 or known.shape[1] < 2 or not layouts:
        return plainest, None
    scores = np.ascontiguousarray(scores[..., features])
    layout, source, sure = shifts.best_arrangement(scores, known, filled, layouts)
    owner, task = np.nonzero(source != GAP)
    row = source[owner, task]
    if (row == owner).all():
        return plainest, None
    evidence = shifts.weigh(scores, known, layout, [grid.features[f] for f in features], seed)
    if evidence is None or not evidence.convincing:
        return plainest, None
    records, names = grid.records[row, task], cohort.people.index
    moves = cohort.records.loc[records, ["task", "visit", "repeat"]].assign(
        listed_under=names[row], participant=names[owner], probability=sure[owner, task].clip(0, 1)
    )
    return layout, Realignment(moves, layout.within, evidence)


def _reassigned(cohort: Cohort, realignment: Realignment) -> Cohort:
    owners = realignment.moves["participant"]
    return replace(cohort, records=cohort.records.loc[owners.index].assign(participant=owners))


def _padding_finding(cohort: Cohort, padding: list[int], layout: Layout) -> Finding:
    return Finding(
        "duplicate",
        "serious",
        f"The table has {counted(len(padding), 'copied task block')} at the end of {layout.within}: "
        "padding that repeats another participant's values.",
        owners_of(cohort, padding),
        "Treat the copies as missing. Leave a missing task empty when you export the table.",
        repaired=True,
        evidence={"blocks": len(padding), "records": named(cohort, padding)},
    )


def _shift_finding(realignment: Realignment) -> Finding:
    moves, moved, evidence = realignment.moves, realignment.moved, realignment.evidence
    figures = {name: round(value, 4) for name, value in vars(evidence).items() if isinstance(value, float)}
    return Finding(
        "shifted-rows",
        "serious",
        f"Rows mix different people: {len(moved):,} of {len(moves):,} task blocks ({len(moved) / len(moves):.0%}) "
        f"seem to have moved up within {realignment.within} where a recording was missing. Putting them back "
        f"raises the likeness of a row's tasks from {evidence.before:.2f} to {evidence.after:.2f} "
        f"(shuffled control: {evidence.control_before:.2f} to {evidence.control_after:.2f}). "
        "This is an inference from the data.",
        tuple(pd.unique(moved[["listed_under", "participant"]].to_numpy().ravel())),
        "Use the realigned table (inktrace realign), and ask the data's owners to confirm it.",
        repaired=True,
        evidence={
            "within": realignment.within,
            "blocks": len(moves),
            "moved": len(moved),
            "unsure": int((moves["probability"] < SURE).sum()),
            "coherence": figures,
        },
    )


def _unconfirmed(layout: Layout) -> Finding:
    reason = (
        "the table is too large to search" if shifts.too_large(layout) else "no better order was confirmed"
    )
    return Finding(
        "shifted-rows",
        "warning",
        f"Padding often means that rows moved up where a recording was missing. Here {reason}, "
        "so nothing was moved.",
        remedy="Compare the padded tasks with the original recordings.",
    )
