"""A user's scikit-learn classifier in the shape of the other learners."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from inktrace.errors import UsageError
from inktrace.methods.base import Component
from inktrace.methods.learners import Labels, sigmoid
from inktrace.recording import Floats

_BALANCING = ("class_weight", "priors", "class_prior", "scale_pos_weight")


def check_classifier(classifier: Any) -> None:
    if isinstance(classifier, type) or not all(
        hasattr(classifier, a) for a in ("fit", "predict", "get_params")
    ):
        raise UsageError(f"{classifier!r} is not a method's name, a Method or a scikit-learn classifier.")


@dataclass
class Wrapped(Component):
    """Fits a copy on standardised columns, where a missing value takes the training median.

    Random states that the user left open become `seed`. Unless the classifier is given class weights or
    priors, its odds are divided by those of the training rows, so that they stand for equal classes.
    """

    classifier: Any
    seed: int = 0

    def fit(self, inputs: Floats, labels: Labels) -> Self:
        from sklearn.base import clone

        self.columns_ = np.flatnonzero(np.fmax.reduce(inputs) > np.fmin.reduce(inputs))
        varying = inputs[:, self.columns_]
        self.medians_ = np.nanmedian(varying, axis=0)
        self.means_, self.scales_ = np.nanmean(varying, axis=0), np.nanstd(varying, axis=0)
        copy = clone(self.classifier)
        open_states = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
        self.fitted_ = copy.set_params(**dict.fromkeys(open_states, self.seed))
        weighted = any(k.endswith(_BALANCING) and v is not None for k, v in copy.get_params().items())
        self.prior_odds_ = 1.0 if weighted else float(labels.sum() / (1 - labels).sum())
        self.fitted_.fit(self._standardised(inputs), labels)
        return self

    def predict_proba(self, inputs: Floats) -> Floats:
        """From a classifier without probabilities, its squashed decision values."""
        rows = self._standardised(inputs)
        if hasattr(self.fitted_, "predict_proba"):
            raw = self.fitted_.predict_proba(rows)[:, list(self.fitted_.classes_).index(1)]
            return raw / (raw + self.prior_odds_ * (1 - raw))
        if hasattr(self.fitted_, "decision_function"):
            return sigmoid(self.fitted_.decision_function(rows))
        return self.fitted_.predict(rows).astype(float)

    def _standardised(self, inputs: Floats) -> Floats:
        varying = inputs[:, self.columns_]
        return (np.where(np.isnan(varying), self.medians_, varying) - self.means_) / self.scales_
