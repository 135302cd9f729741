"""Recording-level features laid out by sample and task."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.recording import Floats, Ints

MOST_REPEATS = 16


def feature_cube(cohort: Cohort, tasks: Sequence[str], names: Sequence[str]) -> Floats:
    return task_cube(cohort, cohort.feature_values(), tasks, names)


def task_cube(cohort: Cohort, table: pd.DataFrame, tasks: Sequence[str], names: Sequence[str]) -> Floats:
    """`[task, sample, column]` from a row for each record, with a visit's repeats averaged.

    Whatever is absent is NaN.
    """
    values = (
        table if table.columns.tolist() == list(names) else table.reindex(columns=list(names))
    ).to_numpy()
    codes, present = cohort.records["task"].factorize()
    places = {task: place for place, task in enumerate(tasks)}
    task_of = np.array([places.get(task, -1) for task in present.tolist()], int)[codes]
    known, count = task_of >= 0, cohort.sample_count
    cells, values = (task_of * count + cohort.sample_of)[known], values if known.all() else values[known]
    if np.bincount(cells, minlength=1).max() > 1:
        means = pd.DataFrame(values).groupby(cells).mean()
        cells, values = means.index.to_numpy(), means.to_numpy()
    rows = np.full(len(tasks) * count, -1)
    rows[cells] = np.arange(len(cells))
    cube = (
        values.take(rows, axis=0).astype(float, copy=False)
        if len(cells)
        else np.empty((len(rows), len(names)))
    )
    cube[rows < 0] = np.nan
    return cube.reshape(len(tasks), count, len(names))


def has_repeats(cohort: Cohort) -> bool:
    """Whether some sample has several records of one task."""
    cells = cohort.records["task"].factorize()[0] * cohort.sample_count + cohort.sample_of
    return len(np.unique(cells)) < len(cells)


def repeat_cube(
    cohort: Cohort, table: pd.DataFrame, tasks: Sequence[str], names: Sequence[str]
) -> tuple[Floats, Ints]:
    """As `task_cube` with a row for each repeat, and each row's sample.

    A task with fewer repeats than another starts over. Past `MOST_REPEATS`, some share a row as their mean.
    """
    task_of = pd.Index(tasks).get_indexer(cohort.records["task"])
    known, count = task_of >= 0, cohort.sample_count
    values, cells = table.reindex(columns=list(names))[known], (task_of * count + cohort.sample_of)[known]
    turns = values.groupby(cells).cumcount().to_numpy() % MOST_REPEATS
    means = values.groupby(cells * MOST_REPEATS + turns).mean()
    sizes = np.bincount(cells, minlength=len(tasks) * count).reshape(-1, count).clip(1, MOST_REPEATS)
    owners = np.repeat(np.arange(count), sizes.max(axis=0))
    turns = (np.arange(len(owners)) - np.searchsorted(owners, owners)) % sizes[:, owners]
    wanted = (np.arange(len(tasks))[:, None] * count + owners) * MOST_REPEATS + turns
    return means.reindex(wanted.ravel()).to_numpy(float).reshape(len(tasks), len(owners), -1), owners


def side_by_side(cube: Floats) -> Floats:
    """One row for each sample, with its tasks one after another."""
    return cube.transpose(1, 0, 2).reshape(cube.shape[1], -1)


def column_names(tasks: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names of the columns of `side_by_side`."""
    return [f"{task}__{name}" for task in tasks for name in names]
