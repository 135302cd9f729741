"""A user's scikit-learn estimator in the shape of the other learners."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from inktrace.cohort.target import KIND_NAMES, Kind, Target
from inktrace.errors import InktraceError, UsageError
from inktrace.methods.base import Component
from inktrace.methods.learners.calibration import calibrate, predicted
from inktrace.methods.learners.truth import Truth
from inktrace.recording import Floats

INNER_FOLDS = 5
_BALANCING = ("class_weight", "priors", "class_prior", "scale_pos_weight")


def check_estimator(estimator: Any, target: Target) -> None:
    """Refuse what is no estimator, a regressor for classes, and a classifier for a number."""
    needed = ("fit", "predict", "get_params")
    if isinstance(estimator, type) or not all(hasattr(estimator, name) for name in needed):
        raise UsageError(
            f"{estimator!r} is not a method's name, a Method or a scikit-learn classifier or regressor."
        )
    given = estimator.__sklearn_tags__().estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    wanted, example = ("regressor", "Ridge") if target.kind == "number" else ("classifier", "SVC")
    if given not in (None, wanted):
        raise UsageError(
            f"{type(estimator).__name__} is a {given.replace('_', ' ')}, and {target.subject} is "
            f"{KIND_NAMES[target.kind]}. Give a {wanted}, such as {example}()."
        )


@dataclass
class Wrapped(Component):
    """Fits a copy on standardised columns, where a missing value takes the training median.

    Random states that the user left open become `seed`. Probabilities stand for equally common classes:
    unless the classifier is given class weights or priors, its own are divided by the training rows'
    shares; decision values are calibrated on inner folds; and a classifier with neither learns from rows
    repeated until the classes are even. With `evened`, every classifier learns from such rows instead.
    """

    classifier: Any
    seed: int = 0
    evened: bool = False

    def fit(self, inputs: Floats, truth: Truth, names: Sequence[str] | None = None) -> Self:
        """With `names` the estimator gets a DataFrame. Columns that do not vary are left out of it, unless
        a step may ask for them by name: then they are zero."""
        copy = self._copy()
        decides = not hasattr(copy, "predict_proba") and hasattr(copy, "decision_function")
        if self.evened or not (truth.kind == "number" or decides or hasattr(copy, "predict_proba")):
            rows = truth.evened()
            inputs, truth = inputs[rows], truth[rows]
        varies = np.fmax.reduce(inputs) > np.fmin.reduce(inputs)
        self.columns_ = np.flatnonzero(varies | (names is not None and _may_select_by_name(copy)))
        self.names_ = None if names is None else [names[column] for column in self.columns_.tolist()]
        kept = np.where(varies, inputs, 0)[:, self.columns_]
        self.medians_, self.means_ = np.nanmedian(kept, axis=0), np.nanmean(kept, axis=0)
        self.scales_ = np.where(varies[self.columns_], np.nanstd(kept, axis=0), np.inf)
        self.fitted_ = self._fitted(inputs, truth)
        if truth.kind != "number":
            counts = truth.target.counts(truth.labels).clip(1)
            if any(k.endswith(_BALANCING) and v is not None for k, v in copy.get_params().items()):
                counts = np.ones(len(counts))
            self.prior_odds_ = float(counts[1] / counts[0]) if truth.kind == "binary" else counts / counts[0]
            if decides and not self.evened:
                self.calibration_ = _calibration(self._held_out(inputs, truth), truth)
        return self

    def predict_known(self, rows: Floats, kind: Kind) -> Floats:
        """As `predict`, with NaN for a row that has no value at all."""
        scores = self.predict(rows, kind)
        scores[np.isnan(rows).all(axis=1)] = np.nan
        return scores

    def predict(self, inputs: Floats, kind: Kind = "binary") -> Floats:
        """For each row a probability, a row of them or a number."""
        rows = self._standardised(inputs)
        if kind == "number":
            return np.array(self.fitted_.predict(rows), float).reshape(len(inputs))
        priors = np.r_[1, self.prior_odds_] if kind == "binary" else np.asarray(self.prior_odds_)
        raw = np.zeros((len(inputs), len(priors)))
        if hasattr(self.fitted_, "predict_proba"):
            raw[:, np.asarray(self.fitted_.classes_, int)] = self.fitted_.predict_proba(rows)
        elif hasattr(self.fitted_, "decision_function"):
            slope, offset = getattr(self, "calibration_", (1.0, 0.0))
            return predicted(kind, np.dot(self.fitted_.decision_function(rows), slope) + offset)
        else:
            raw[np.arange(len(raw)), np.asarray(self.fitted_.predict(rows), int)] = 1
        equal = raw / priors / (raw / priors).sum(axis=1, keepdims=True)
        return equal[:, 1] if kind == "binary" else equal

    def _copy(self) -> Any:
        from sklearn.base import clone

        copy = clone(self.classifier)
        settings = copy.get_params()
        changes: dict[str, Any] = {
            **{k: self.seed for k, v in settings.items() if k.endswith("random_state") and v is None},
            **{k: "ovr" for k in settings if k.endswith("decision_function_shape")},
        }
        return copy.set_params(**changes)

    def _fitted(self, inputs: Floats, truth: Truth) -> Any:
        """Where people have several rows, a search or another step with a number for `cv` gets folds of
        whole people."""
        copy = self._copy()
        if len(np.unique(truth.groups)) < len(truth):
            for step in (part for _, part in getattr(copy, "steps", [("", copy)])):
                if isinstance(count := getattr(step, "cv", ""), int | None) and truth.fewest > 1:
                    folds = truth.folds(min(count or INNER_FOLDS, truth.fewest), self.seed)
                    step.cv = [tuple(map(np.flatnonzero, (folds != f, folds == f))) for f in np.unique(folds)]
        copy.fit(self._standardised(inputs), truth.labels)
        return copy

    def _held_out(self, inputs: Floats, truth: Truth) -> Floats:
        folds = truth.folds(min(INNER_FOLDS, max(truth.fewest, 2)), self.seed)
        scores = np.empty(truth.responses.shape)
        for test in (folds == fold for fold in np.unique(folds)):
            if not truth[~test].fewest:
                raise InktraceError(
                    f"{type(self.classifier).__name__} gives no probabilities, and a class has too few "
                    "training people to calibrate it. Add people, or use a classifier with predict_proba."
                )
            inner = self._fitted(inputs[~test], truth[~test])
            scores[test] = inner.decision_function(self._standardised(inputs[test])).reshape(test.sum(), -1)
        return scores if truth.kind == "classes" else scores[:, 0]

    def _standardised(self, inputs: Floats) -> Floats | pd.DataFrame:
        kept = inputs[:, self.columns_]
        rows = (np.where(np.isnan(kept), self.medians_, kept) - self.means_) / self.scales_
        names = getattr(self, "names_", None)
        return rows if names is None else pd.DataFrame(rows, columns=pd.Index(names, object), copy=False)


def _calibration(scores: Floats, truth: Truth) -> tuple[Any, Any]:
    """Several classes get a matrix for a slope: a classifier's values for a rare class vary less."""
    if truth.kind == "binary":
        return calibrate(scores, truth)
    from sklearn.linear_model import LogisticRegression

    spreads = scores.std(axis=0) + 1e-12
    fitted = LogisticRegression(max_iter=1000).fit(scores / spreads, truth.labels, truth.weights)
    return (fitted.coef_ / spreads).T, fitted.intercept_


def _may_select_by_name(estimator: Any) -> bool:
    """Whether it has a ColumnTransformer, a FunctionTransformer or a part that is not scikit-learn's."""
    parts = [estimator, *(value for value in estimator.get_params().values() if hasattr(value, "fit"))]
    return any(
        type(part).__name__ in ("ColumnTransformer", "FunctionTransformer")
        or not type(part).__module__.startswith("sklearn.")
        for part in parts
    )
