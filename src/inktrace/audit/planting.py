"""Simulated tables, and shifts planted where the truth is known, to measure the realignment against."""

from __future__ import annotations

import numpy as np
import pandas as pd

from inktrace.audit.findings import Audit
from inktrace.audit.lattice import GAP
from inktrace.cohort import Cohort
from inktrace.recording import Flags, Floats, Ints


def simulated_blocks(
    labels: Ints,
    tasks: int = 12,
    features: int = 10,
    likeness: float = 0.5,
    effect: float = 0.5,
    seed: int = 0,
) -> Floats:
    """Positive, skewed values `[person, task, feature]`; two tasks of one person correlate by `likeness`."""
    random = np.random.default_rng(seed)
    traits = random.normal(size=(len(labels), 1, features)) + effect * labels[:, None, None]
    noise = random.normal(size=(len(labels), tasks, features))
    scale = random.uniform(1, 100, (tasks, features))
    return scale * np.exp(0.4 * (np.sqrt(likeness) * traits + np.sqrt(1 - likeness) * noise))


def drop_and_pad(blocks: Floats, dropped: Flags, groups: Ints, copy: bool = True) -> tuple[Floats, Ints]:
    """Drop blocks, move the later rows of each group up, and pad with the last real block or with nothing.

    Also returns the true owner of each `[row, task]`, which is GAP for padding.
    """
    shifted, owners = np.full(blocks.shape, np.nan), np.full(dropped.shape, GAP)
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        for task in range(blocks.shape[1]):
            kept = rows[~dropped[rows, task]]
            shifted[rows[: len(kept)], task], owners[rows[: len(kept)], task] = blocks[kept, task], kept
            if copy and len(kept):
                shifted[rows[len(kept) :], task] = blocks[kept[-1], task]
    return shifted, owners


def cohort_of(blocks: Floats, labels: Ints) -> Cohort:
    """People `P0`, `P1` ... and tasks `1`, `2` ... An empty block has no record."""
    row, task = np.nonzero(np.isfinite(blocks).any(axis=2))
    people = pd.DataFrame({"participant": [f"P{number}" for number in range(len(labels))], "label": labels})
    records = pd.DataFrame({"participant": people["participant"].to_numpy()[row], "task": task + 1})
    features = pd.DataFrame(blocks[row, task]).add_prefix("measure_").add_suffix("_mean")
    return Cohort.from_features(people, records, features, name="simulated table", simulated=True)


def returned(audit: Audit, owners: Ints) -> pd.Series:
    """For each real block of a `cohort_of`, by record, whether the audit left it with its true owner."""
    given = audit.as_given
    truth = pd.Series(owners[given.owners, given.records["task"].astype(int) - 1], given.records.index)
    now = pd.Series(
        given.people.index.get_indexer(audit.cohort.records["participant"]), audit.cohort.records.index
    )
    return (truth == now.reindex(truth.index))[truth != GAP]
