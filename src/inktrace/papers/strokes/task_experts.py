"""The ensembles' base classifiers: one for each task, which scores single strokes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from inktrace.cohort import Cohort
from inktrace.methods.base import Component
from inktrace.methods.learners.forest import Forest
from inktrace.methods.learners.truth import Truth
from inktrace.methods.learners.wrapped import Wrapped
from inktrace.methods.segments import Segments, evenly, segment_table
from inktrace.recording import Floats

INNER_FOLDS = 5


@dataclass
class TaskExperts(Component):
    """Training takes at most `strokes_a_record` strokes of a recording, at even steps, so that long
    recordings neither dominate nor slow it. A prediction uses every stroke."""

    classifier: Any = None
    trees: int = 100
    strokes_a_record: int = 100
    segmentation: str = "velocity"
    recording_wide: bool = False
    seed: int = 0

    def fit_predict(self, cohort: Cohort) -> Floats:
        """Fit, and give each sample's probability for each task from a model that did not see that person:
        the forest's trees that left them out, or inner folds of participants for another classifier.
        """
        table = segment_table(cohort, self.segmentation)
        segments = Segments.for_training(cohort, table)
        if not self.recording_wide and (varying := _varying_within_records(segments)):
            segments = Segments.for_training(cohort, table[varying])
        self.features_, self.tasks_ = segments.feature_names, segments.task_names
        sequences, places = evenly(segments.lengths, np.minimum(segments.lengths, self.strokes_a_record))
        values = _missing_as_nan(segments.values[segments.starts[sequences] + places])
        truth, scores = Truth.of(cohort)[segments.owners[sequences]], np.empty(len(values))
        self.models_: list[Any] = []
        for task in range(len(self.tasks_)):
            rows = segments.tasks[sequences] == task
            model, scores[rows] = self._fit_task(values[rows], truth[rows], self.seed + task)
            self.models_.append(model)
        return segments.by_task(sequences, scores, cohort.sample_count)

    def predict(self, cohort: Cohort) -> Floats:
        """Samples by tasks: the mean probability of the strokes, or NaN where the task is missing."""
        segments = Segments.of(cohort, segment_table(cohort, self.segmentation), self.features_, self.tasks_)
        sequences, values = segments.sequence_of_row, _missing_as_nan(segments.values)
        scores, tasks = np.empty(len(values)), segments.tasks[sequences]
        for task in np.unique(tasks):
            scores[tasks == task] = self.models_[task].predict(values[tasks == task])
        return segments.by_task(sequences, scores, cohort.sample_count)

    def _fit_task(self, values: Floats, truth: Truth, seed: int) -> tuple[Any, Floats]:
        if self.classifier is None:
            forest = Forest(trees=self.trees, seed=seed).fit(values, truth.labels, truth.groups)
            return forest, forest.out_of_bag_
        folds, scores = truth.folds(min(INNER_FOLDS, truth.fewest), seed), np.empty(len(values))
        for test in (folds == fold for fold in np.unique(folds)):
            inner = Wrapped(self.classifier, seed, evened=True).fit(values[~test], truth[~test])
            scores[test] = inner.predict(values[test])
        return Wrapped(self.classifier, seed, evened=True).fit(values, truth), scores


def _varying_within_records(segments: Segments) -> list[str]:
    steps = np.diff(segments.values, axis=0)[np.diff(segments.sequence_of_row) == 0]
    return [segments.feature_names[column] for column in np.flatnonzero((np.abs(steps) > 0).any(axis=0))]


def _missing_as_nan(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
