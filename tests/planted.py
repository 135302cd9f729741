"""Stroke tables whose signal is known exactly."""

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort


def stroke_cohort(strokes_of, people=40, tasks=("a", "b"), seed=0, **columns):
    """`strokes_of(rng, label, task)` gives one record's strokes, or None where the task is missing."""
    rng = np.random.default_rng(seed)
    sheet = pd.DataFrame(
        {"participant": [f"p{i}" for i in range(people)], "label": np.arange(people) % 2, **columns}
    )
    made = [
        (row.participant, task, strokes_of(rng, row.label, task))
        for row in sheet.itertuples()
        for task in tasks
    ]
    made = [record for record in made if record[2] is not None]
    values = np.concatenate([block for _, _, block in made])
    index = np.repeat(np.arange(len(made)), [len(block) for _, _, block in made])
    strokes = pd.DataFrame(values, index).add_prefix("f")
    records = pd.DataFrame([record[:2] for record in made], columns=["participant", "task"])
    return Cohort.from_strokes(sheet, records, strokes)


def noise(rng, label, task):
    return rng.normal(size=(rng.integers(6, 14), 3))


def only_in_order(rng, label, task):
    """Both classes have the same strokes, but a patient's come sorted by their first feature."""
    strokes = noise(rng, label, task)
    return strokes[np.argsort(strokes[:, 0])] if label else strokes


def shifted(rng, label, task):
    """Patients differ in the level of the first feature, in task a alone."""
    return noise(rng, label, task) + np.array([2.0 * label * (task == "a"), 0, 0])
