"""Any scikit-learn classifier or regressor as a method."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from inktrace.cohort import Cohort
from inktrace.methods.decoder import Decoder
from inktrace.methods.layout import column_names, feature_cube, side_by_side
from inktrace.methods.learners.truth import Truth
from inktrace.methods.learners.wrapped import Wrapped, check_estimator
from inktrace.recording import Floats


@dataclass(kw_only=True)
class Estimator(Decoder):
    """Gives `classifier`, which is a regressor if the target is a number, one row for each sample.

    The rows are a DataFrame of every task's standardised features, in columns named `<task>__<feature>`.
    """

    classifier: Any

    summary: ClassVar[str] = "A scikit-learn estimator was fitted to the standardised features."

    def check(self, cohort: Cohort) -> list[str]:
        check_estimator(self.classifier, cohort.target)
        return []

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        self.check(cohort)
        self.tasks_, self.features_ = cohort.tasks, list(cohort.feature_values().columns)
        rows, names = self._rows(cohort), column_names(self.tasks_, self.features_)
        present = ~np.isnan(rows).all(axis=1)
        self.learner_ = Wrapped(self.classifier, self.seed).fit(rows[present], truth[present], names)

    def _scores(self, cohort: Cohort) -> Floats:
        return self.learner_.predict_known(self._rows(cohort), self.kind)

    def _rows(self, cohort: Cohort) -> Floats:
        return side_by_side(feature_cube(cohort, self.tasks_, self.features_))
