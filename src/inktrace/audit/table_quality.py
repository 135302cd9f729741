"""Values in a table that cannot be measurements."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from inktrace.audit.findings import Finding, counted, named, owners_of
from inktrace.cohort import Cohort
from inktrace.cohort.contents import Contents

LONG_FACTOR = 100
_RARE = 0.2
_BLOCK_SHARE = 0.25
_FAR_DEVIATIONS = 5


def drop_empty(cohort: Cohort) -> tuple[list[Finding], Cohort]:
    """A block of nothing but zeros is a missing task, unless it is too narrow to tell."""
    values = cohort.features().to_numpy()
    filled = np.isfinite(values).sum(axis=1)
    empty = (values == 0).sum(axis=1) == filled
    measured = (values != values.round()) & np.isfinite(values)
    zeros = empty & ((filled >= 5) | ((filled >= 2) & (measured.any(axis=0).sum() >= 2)))
    if not (dropped := zeros | (filled == 0)).any():
        return [], cohort
    records = cohort.records.index[zeros]
    finding = Finding(
        "quality",
        "warning",
        f"Every value is zero in {counted(len(records), 'task block')}, which stands for a missing task.",
        owners_of(cohort, records),
        "Treat them as missing. Leave a missing task empty when you export the table.",
        repaired=True,
        evidence={"records": named(cohort, records)},
    )
    return [finding] if len(records) else [], cohort.keep_records(~dropped)


def mend_zeros(cohort: Cohort) -> tuple[list[Finding], Cohort]:
    """Zeros in columns that are otherwise positive: many at once in a block, or one far below all others."""
    features = cohort.features()
    if cohort.kind != "features" or not (features == 0).any(axis=None):
        return [], cohort
    tasks = cohort.records["task"]
    zero, positive = features == 0, features.where(features > 0)
    suspect = zero & (features.min() >= 0) & (zero.sum() < _RARE * features.count())
    measured = (positive != positive.round()).where(positive.notna(), False).any()
    together = ((suspect & measured).sum(axis=1) >= 2) & (
        suspect.sum(axis=1) >= _BLOCK_SHARE * features.count(axis=1)
    )
    middle = positive.groupby(tasks).transform("median")
    deviation = 1.48 * (positive - middle).abs().groupby(tasks).transform("median")
    far = (middle > _FAR_DEVIATIONS * deviation) & (positive.groupby(tasks).transform("min") > middle / 4)
    missing = suspect & (together.to_numpy()[:, None] | (far & (deviation > 0) & (positive.nunique() > 20)))
    records = features.index[missing.any(axis=1)]
    if len(records) == 0:
        return [], cohort
    finding = Finding(
        "quality",
        "warning",
        f"Zeros stand for values that were not measured in {counted(len(records), 'task block')}.",
        owners_of(cohort, records),
        "Treat those zeros as missing. Leave such cells empty when you export the table.",
        repaired=True,
        evidence={"records": named(cohort, records), "features": list(features.columns[missing.any()])},
    )
    return [finding], replace(cohort, contents=Contents(features=features.mask(missing)))


def implausible_times(cohort: Cohort) -> list[Finding]:
    """A table states no time unit, so each time is compared with the usual length of its whole task."""
    times = cohort.features().filter(regex=r"(?i)time|duration")
    usual = times.groupby(cohort.records["task"]).transform("median").max(axis=1)
    ratio = times.max(axis=1) / usual.where(usual > 0)
    records = ratio.index[ratio > LONG_FACTOR]
    if len(records) == 0:
        return []
    return [
        Finding(
            "quality",
            "warning",
            f"Times are implausibly long in {counted(len(records), 'task block')}: up to {ratio.max():,.0f} "
            "times what the task usually takes.",
            owners_of(cohort, records),
            "Check whether the recording was left running. The values are used as they are.",
            evidence={"records": named(cohort, records)},
        )
    ]
