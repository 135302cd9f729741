"""Recordings of known motions, and small feature cohorts."""

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.extraction import RECORDING_FEATURES, STROKE_FEATURES, recording_values, stroke_values
from inktrace.recording import Recording

RATES = (100, 133, 200)


def times(seconds, rate):
    return np.arange(round(seconds * rate) + 1) / rate


def drawn(t, x, y, **more):
    more.setdefault("pen_down", np.ones(len(t), bool))
    return Recording(t=t, x=x + 0 * t, y=y + 0 * t, **more)


def circle(t, radius=10.0, hz=1.0, **more):
    return drawn(t, radius * np.cos(2 * np.pi * hz * t), radius * np.sin(2 * np.pi * hz * t), **more)


def features(recording):
    return pd.Series(recording_values(recording), RECORDING_FEATURES)


def strokes(recording, segmentation="velocity"):
    return pd.DataFrame(stroke_values(recording, segmentation), columns=STROKE_FEATURES)


def table_cohort(people=40, tasks=3, columns=5, effect=1.0, seed=0, repeats=1, patients=0.5, **about):
    """Each person has their own level in all their rows. `effect` raises patients' first feature."""
    random = np.random.default_rng(seed)
    labels = (np.arange(people) < patients * people).astype(int)
    names = [f"p{number:03}" for number in range(people)]
    owners = np.repeat(np.arange(people), tasks * repeats)
    values = random.normal(size=(people, columns))[owners] + 0.7 * random.normal(size=(len(owners), columns))
    values[:, 0] += effect * labels[owners]
    records = {
        "participant": np.take(names, owners),
        "task": np.tile(np.repeat([f"t{k}" for k in range(tasks)], repeats), people),
        "repeat": np.tile(np.arange(repeats), people * tasks),
    }
    return Cohort.from_features(
        pd.DataFrame({"participant": names, "label": labels, **about}),
        pd.DataFrame(records),
        pd.DataFrame(values, columns=[f"f{k}" for k in range(columns)]),
    )
