"""inktrace's features as scikit-learn transformers. Importing this module imports scikit-learn."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from inktrace.cohort import Cohort
from inktrace.cohort.visits import SAMPLE_KEY
from inktrace.errors import InktraceError, UsageError, listing
from inktrace.files import PathLike
from inktrace.io import read
from inktrace.methods.added_features import FeatureFunction, with_added_features
from inktrace.methods.layout import column_names, feature_cube, side_by_side
from inktrace.methods.running import forget_edited
from inktrace.recording import Recording


class _Features(TransformerMixin, BaseEstimator, ABC):
    @abstractmethod
    def _table(self, X: Any) -> pd.DataFrame: ...

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the names of the columns. Nothing else is learned."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> pd.DataFrame:
        """`fit` and `transform`, with each recording measured once."""
        table = self._table(X)
        self.columns_ = list(table.columns)
        return _indexed_like(X, table)

    def transform(self, X: Any) -> pd.DataFrame:
        """A row of features for each item, in the columns that `fit` saw. What is unknown is NaN."""
        check_is_fitted(self)
        return _indexed_like(X, self._table(X).reindex(columns=self.columns_))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        return np.array(self.columns_, object)


class RecordingFeatures(_Features):
    """Turns a list of recordings, or of their files, into a DataFrame with a row for each.

    If people have several recordings, give scikit-learn's cross-validation their IDs as `groups`.

    Parameters
    ----------
    functions : sequence of callable
        Your own features: each takes a `Recording`, and gives a number or a dict from names to numbers.

    Examples
    --------
    >>> model = make_pipeline(inktrace.RecordingFeatures(), RandomForestClassifier())
    >>> cross_val_score(model, recordings, labels)
    """

    def __init__(self, functions: Sequence[FeatureFunction] = ()) -> None:
        self.functions = functions

    def _table(self, X: Iterable[Recording | PathLike]) -> pd.DataFrame:
        items = X.squeeze(axis="columns") if isinstance(X, pd.DataFrame) else X
        if isinstance(items, str | Recording | Cohort | pd.DataFrame):
            raise UsageError("RecordingFeatures takes a list of recordings or files, or one column of them.")
        recordings = [each if isinstance(each, Recording) else read(each) for each in items]
        cohort = Cohort.from_recordings(pd.DataFrame(index=[""]), [("", "", each) for each in recordings])
        return with_added_features(cohort, self.functions).feature_values()


class CohortFeatures(_Features):
    """Turns a cohort's samples into a DataFrame with a row for each, in columns named `<task>__<feature>`.

    It takes rows of `cohort.samples`, of which it reads only `participant` and `visit`, or IDs if nobody
    has several visits. Repeats within a visit are averaged. Each recording is measured once for all folds.

    Parameters
    ----------
    cohort : Cohort
        Whose samples are transformed.
    functions : sequence of callable
        Your own features: each takes a `Recording`, and gives a number or a dict from names to numbers.

    Examples
    --------
    >>> model = make_pipeline(inktrace.CohortFeatures(cohort), RandomForestClassifier())
    >>> cross_val_score(model, cohort.samples, cohort.labels, groups=cohort.groups, cv=GroupKFold())
    """

    def __init__(self, cohort: Cohort, functions: Sequence[FeatureFunction] = ()) -> None:
        self.cohort = cohort
        self.functions = functions

    def __sklearn_clone__(self) -> Self:
        """A copy that shares the cohort, and so the features that were measured."""
        return type(self)(self.cohort, self.functions)

    def _table(self, X: pd.DataFrame | Iterable[str]) -> pd.DataFrame:
        rows = self._rows(X)
        forget_edited(self.cohort, self.functions)
        cohort = with_added_features(self.cohort, self.functions)
        names = list(cohort.feature_values())
        values = side_by_side(feature_cube(cohort, cohort.tasks, names)[:, rows])
        return pd.DataFrame(values, columns=column_names(cohort.tasks, names))

    def _rows(self, X: pd.DataFrame | Iterable[str]) -> np.ndarray:
        key = SAMPLE_KEY if self.cohort.has_follow_ups else SAMPLE_KEY[:1]
        given = X.reset_index() if isinstance(X, pd.DataFrame) else pd.DataFrame({key[0]: list(X)})
        if not set(key) <= set(given):
            raise UsageError(
                f"CohortFeatures needs the {' and '.join(key)} of each row: give cohort.samples."
            )
        wanted = pd.MultiIndex.from_frame(given[key].astype(str))
        rows = pd.MultiIndex.from_frame(self.cohort.samples[key]).get_indexer(wanted)
        if (rows < 0).any():
            raise InktraceError(
                listing(f"{self.cohort.name} has no such sample:", map(" ".join, wanted[rows < 0]))
            )
        return rows


def _indexed_like(X: Any, table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(X.index if isinstance(X, pd.DataFrame | pd.Series) else pd.RangeIndex(len(table)))
