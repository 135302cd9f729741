"""The default method."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from inktrace.cohort import Cohort
from inktrace.methods.base import Method
from inktrace.methods.layout import feature_cube, has_data, side_by_side
from inktrace.methods.learners.forest import Forest
from inktrace.recording import Floats


@dataclass(kw_only=True)
class Default(Method):
    summary: ClassVar[str] = "A random forest on the features of all tasks."

    def fit(self, cohort: Cohort) -> Self:
        self.tasks_, self.features_ = cohort.tasks, list(cohort.features().columns)
        self.forest_ = Forest(300, self.seed).fit(self._rows(cohort), cohort.labels)
        return self

    def predict_proba(self, cohort: Cohort) -> Floats:
        return np.where(has_data(cohort, self.tasks_), self.forest_.predict_proba(self._rows(cohort)), 0.5)

    def _rows(self, cohort: Cohort) -> Floats:
        return side_by_side(feature_cube(cohort, self.tasks_, self.features_))
