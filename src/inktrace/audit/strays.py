"""Rows that are not one person although no padding says so. These can be found but not put right."""

from __future__ import annotations

import numpy as np
import pandas as pd

from inktrace.audit.blocks import grid_of
from inktrace.audit.findings import Finding
from inktrace.audit.lattice import GAP
from inktrace.cohort import Cohort
from inktrace.recording import Floats

MIN_PEOPLE = 20
MAX_LAG = 10
_SURE_Z = 5.0
_CHANCE_Z = 2.5


def stray_findings(cohort: Cohort, twins: pd.Series) -> list[Finding]:
    grid = grid_of(cohort, twins)
    if grid is None or len(cohort) < MIN_PEOPLE or grid.records.shape[1] < 3:
        return []
    known = grid.records != GAP
    scores = grid.scores(known)
    labels = cohort.labels if cohort.labelled else np.zeros(len(cohort), np.int64)
    for label in np.unique(labels):
        rows = labels == label
        measured = scores[rows] != 0
        scores[rows] -= measured * scores[rows].sum(axis=0) / np.maximum(measured.sum(axis=0), 1)
    others = scores.sum(axis=1, keepdims=True) - scores
    own = _agreement(scores, others)
    enough = known.sum(axis=0) >= MIN_PEOPLE
    if enough.sum() < 3 or not others.any():
        return []
    lags = [lag for lag in range(-MAX_LAG, MAX_LAG + 1) if lag]
    nearby = np.max([_agreement(scores, np.roll(others, lag, axis=0)) for lag in lags], axis=0)
    offset = enough & (nearby > np.maximum(_SURE_Z, own + 1))
    unrelated = enough & ~offset & (own < _CHANCE_Z)
    typical = np.median(own[enough])

    def tasks(chosen: np.ndarray) -> list[str]:
        return list(cohort.records.loc[grid.records.max(axis=0)[chosen], "task"].unique())

    findings = []
    if offset.any():
        findings.append(
            Finding(
                "shifted-rows",
                "serious",
                f"The values of task {', '.join(tasks(offset))} fit a nearby row better than their own, "
                "so they seem to be listed under the wrong people.",
                remedy="Export the table again, joining the tasks by participant ID and not by row.",
                evidence={"tasks": tasks(offset)},
            )
        )
    if unrelated.any() and typical > _SURE_Z + 1:
        message = f"Task {', '.join(tasks(unrelated))} shows no likeness to the same row's other tasks."
    elif typical < 1 and not offset.any():
        message = (
            "The tasks in one row are no more alike than those of different people with the same diagnosis. "
            "If rows mix people, results from several tasks are inflated."
        )
    else:
        return findings
    remedy = "Check that the tasks were joined by participant ID and not by row."
    return [
        *findings,
        Finding("shifted-rows", "warning", message, (), remedy, evidence={"tasks": tasks(unrelated)}),
    ]


def _agreement(scores: Floats, others: Floats) -> Floats:
    """For each task, how far the likeness of its blocks to `others` stands above chance, as a t statistic."""
    products = np.einsum("ptf,ptf->pt", scores, others)
    return products.mean(axis=0) * np.sqrt(len(products)) / np.maximum(products.std(axis=0), 1e-12)
