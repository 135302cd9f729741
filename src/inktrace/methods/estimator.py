"""Any scikit-learn classifier as a method."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from inktrace.cohort import Cohort
from inktrace.errors import UsageError
from inktrace.methods.base import Method
from inktrace.methods.layout import feature_cube, has_data, side_by_side
from inktrace.methods.learners import sigmoid
from inktrace.recording import Floats


def seeded_copy(classifier: Any, seed: int) -> Any:
    """An unfitted copy, in which every random state that the user left open is `seed`."""
    from sklearn.base import clone

    copy = clone(classifier)
    open_states = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
    return copy.set_params(**dict.fromkeys(open_states, seed))


def scores_of(fitted: Any, inputs: Floats) -> Floats:
    """Probabilities of being a patient or, from a classifier without them, squashed decision values."""
    if hasattr(fitted, "predict_proba"):
        return fitted.predict_proba(inputs)[:, list(fitted.classes_).index(1)]
    if hasattr(fitted, "decision_function"):
        return sigmoid(fitted.decision_function(inputs))
    return fitted.predict(inputs).astype(float)


@dataclass(kw_only=True)
class Estimator(Method):
    """Gives the classifier one row for each participant: every task's features side by side.

    Missing values take the training median, and every column is standardised on the training people.
    Class weights are left to the classifier.
    """

    classifier: Any

    summary: ClassVar[str] = "A scikit-learn classifier on the standardised features of all tasks."

    def check(self, cohort: Cohort) -> list[str]:
        if not all(hasattr(self.classifier, name) for name in ("fit", "predict", "get_params")):
            raise UsageError(
                f"{self.classifier!r} is not a method's name, a Method or a scikit-learn classifier."
            )
        return []

    def fit(self, cohort: Cohort) -> Self:
        self.tasks_, self.features_ = cohort.tasks, list(cohort.features().columns)
        rows = side_by_side(feature_cube(cohort, self.tasks_, self.features_))
        self.columns_ = np.flatnonzero(np.fmax.reduce(rows) > np.fmin.reduce(rows))
        rows = rows[:, self.columns_]
        self.medians_ = np.nanmedian(rows, axis=0)
        self.means_, self.scales_ = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0)
        self.fitted_ = seeded_copy(self.classifier, self.seed).fit(self._standardised(rows), cohort.labels)
        return self

    def predict_proba(self, cohort: Cohort) -> Floats:
        rows = side_by_side(feature_cube(cohort, self.tasks_, self.features_))[:, self.columns_]
        return np.where(has_data(cohort, self.tasks_), scores_of(self.fitted_, self._standardised(rows)), 0.5)

    def _standardised(self, rows: Floats) -> Floats:
        return (np.where(np.isnan(rows), self.medians_, rows) - self.means_) / self.scales_
