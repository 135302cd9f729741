"""A user's own feature functions beside the built-in features."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.measures import recording_values
from inktrace.cohort.target import Kind
from inktrace.errors import InktraceError, UsageError, joined, some_of
from inktrace.methods.base import Method
from inktrace.methods.default import Default
from inktrace.methods.estimator import Estimator
from inktrace.methods.fingerprint import is_ours
from inktrace.recording import Floats, Recording

FeatureFunction = Callable[[Recording], float | Mapping[str, float]]
"""Gives one number, which takes the function's name, or several by name. What is unknown is NaN."""


def with_added_features(cohort: Cohort, functions: Sequence[FeatureFunction]) -> Cohort:
    """The cohort with a column of features for each value that these functions give."""
    if not functions:
        return cohort
    cohort.measure(functions)
    own, pen = cohort.feature_values(), cohort.without_pictures()
    added = [_table(function, pen).set_axis(pen.records.index).reindex(own.index) for function in functions]
    table = pd.concat([own, *added], axis="columns")
    if repeated := list(table.columns[table.columns.duplicated()]):
        raise UsageError(
            f"There is already a feature called {some_of(repeated)}. Give each function a name of its own, "
            "or return a dict from names to numbers."
        )
    return cohort.with_feature_values(table)


def _table(function: FeatureFunction, cohort: Cohort) -> pd.DataFrame:
    name = getattr(function, "__name__", type(function).__name__)
    rows = []
    for value, source in zip(cohort.measured(function), cohort.records["source"], strict=True):
        named = dict(value) if isinstance(value, Mapping | pd.Series) else {name: value}
        try:
            rows.append({str(key): np.nan if each is None else float(each) for key, each in named.items()})
        except (TypeError, ValueError):
            raise InktraceError(
                f"{source}: the feature function {name} gave {value!r:.60}. "
                "It must give a number, or a dict from names to numbers."
            ) from None
    return pd.DataFrame(rows, dtype=float).replace([np.inf, -np.inf], np.nan)


@dataclass(kw_only=True)
class WithFeatures(Method):
    """A method that also sees your own features. Each function runs once for each recording.

    Such a model can be trained and used in Python but not saved, since a saved model holds no code.

    Parameters
    ----------
    functions : sequence of callable
        Each takes a `Recording`, and gives a number or a dict from names to numbers.
    method : Method or scikit-learn estimator, default: the method `default`
        What learns from the built-in features and these.
    seed : int
        Fixes every random choice.

    Examples
    --------
    >>> def highest_point(recording):
    ...     return recording.y.max() - recording.y[0]
    >>> inktrace.evaluate("cohort", methods=inktrace.WithFeatures(functions=[highest_point]))
    """

    functions: Sequence[FeatureFunction]
    method: Any = field(default_factory=Default)

    @property
    def summary(self) -> str:  # type: ignore[override]
        return f"{self._inner().summary} The user's own features are added."

    def summary_for(self, cohort: Cohort) -> str:
        names = [getattr(each, "__name__", type(each).__name__) for each in self.functions]
        added = f"Further features came from {joined(names)}. " if names else ""
        return added + self._inner().summary_for(with_added_features(cohort, self.functions))

    @property
    def targets(self) -> tuple[Kind, ...]:  # type: ignore[override]
        return self._inner().targets

    def covariates(self) -> tuple[str, ...]:
        return self._inner().covariates()

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        if not isinstance(self.functions, list | tuple) or not all(map(callable, self.functions)):
            raise UsageError("functions must be a list of functions, each of one recording.")
        return (*self._inner().measures(cohort), *self.functions)

    def check(self, cohort: Cohort) -> list[str]:
        if cohort.kind != "recordings":
            raise InktraceError(
                f"{cohort.name} is a table, and feature functions need the pen recordings. "
                "Add your features to the table as columns."
            )
        inner = self._inner()
        if is_ours(inner) and recording_values not in inner.measures(cohort):
            raise UsageError(
                f"{type(inner).__name__} does not use a recording's features, so it would ignore yours. "
                "Use default, fusion or a scikit-learn estimator."
            )
        return inner.check(cohort)

    def uses_gpu(self) -> bool:
        return self._inner().uses_gpu()

    def identity(self) -> str:
        own = super().identity()
        return own and own + self._inner().identity()

    def fit(self, cohort: Cohort) -> Self:
        self.fitted_ = self._inner().fresh(self.seed).fit(with_added_features(cohort, self.functions))
        return self

    def predict_proba(self, cohort: Cohort) -> Floats:
        return self.fitted_.predict_proba(with_added_features(cohort, self.functions))

    def predict(self, cohort: Cohort) -> Floats:
        return self.fitted_.predict(with_added_features(cohort, self.functions))

    def details(self) -> dict[str, Any]:
        return self.fitted_.details()

    def _inner(self) -> Method:
        if isinstance(self.method, str):
            raise UsageError(f"Give the method itself, as in method=inktrace.method('{self.method}').")
        return self.method if isinstance(self.method, Method) else Estimator(classifier=self.method)
