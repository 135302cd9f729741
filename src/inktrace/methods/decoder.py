"""The base of the methods that take every kind of target."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from inktrace.cohort import Cohort
from inktrace.cohort.target import KINDS, Kind
from inktrace.errors import UsageError
from inktrace.methods.base import Method, called
from inktrace.methods.learners.truth import Truth
from inktrace.recording import Floats


@dataclass(kw_only=True)
class Decoder(Method):
    """A classifier or a regressor, by the target that it is fitted on.

    A predicted number stays within the range of the training labels.
    """

    targets: ClassVar[tuple[Kind, ...]] = KINDS

    @abstractmethod
    def _learn(self, cohort: Cohort, truth: Truth) -> None: ...

    @abstractmethod
    def _scores(self, cohort: Cohort) -> Floats:
        """For each sample a probability, a row of them or a number, by `kind`. NaN without data."""

    @property
    def kind(self) -> Kind:
        """The kind of target that it learned. Only those other than two classes are stored."""
        return getattr(self, "kind_", "binary")

    def fit(self, cohort: Cohort) -> Self:
        truth = Truth.of(cohort)
        vars(self).pop("kind_", None)
        if truth.kind != "binary":
            self.kind_, self.range_ = truth.kind, (float(truth.labels.min()), float(truth.labels.max()))
        self._learn(cohort, truth)
        return self

    def predict_proba(self, cohort: Cohort) -> Floats:
        if self.kind == "number":
            raise UsageError(f"This {type(self).__name__} learned a number, not classes. Call predict.")
        return self._scores(cohort)

    def predict(self, cohort: Cohort) -> Floats:
        scores = self._scores(cohort)
        return self._bounded(scores) if self.kind == "number" else called(scores)

    def _bounded(self, scores: Floats) -> Floats:
        return np.clip(scores, *self.range_) if self.kind == "number" else scores
