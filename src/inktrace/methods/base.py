"""The shape that every method has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.measures import recording_values
from inktrace.cohort.target import Kind
from inktrace.errors import UsageError
from inktrace.methods.fingerprint import fingerprint
from inktrace.recording import Floats


@dataclass
class Component:
    """A part of a model that can be saved without code.

    Its dataclass fields are settings. Whatever it learns goes into attributes that end in `_`, and is
    plain data: None, numbers, text, NumPy arrays, other components, a user's scikit-learn estimator,
    and lists, tuples and text-keyed dicts of those. It never holds an ID or a raw trace.
    """


@dataclass(kw_only=True)
class Method(Component, ABC):
    """A predictor of samples, which are participants at a visit. The constructor only stores settings.

    A subclass is a dataclass whose fields are its settings. It defines `fit` and `predict_proba`, or
    `predict` for a number, and keeps what it learns in attributes that end in `_`.

    Parameters
    ----------
    seed : int
        The evaluator fits a copy whose seed is the run's seed plus the number of the fit.
    """

    seed: int = 0
    summary: ClassVar[str] = ""
    """One sentence for the report."""
    targets: ClassVar[tuple[Kind, ...]] = ("binary",)
    """The kinds of target that it can learn."""

    def summary_for(self, cohort: Cohort) -> str:
        """What it fits to this cohort, in whole sentences, where that is more exact than `summary`."""
        return self.summary

    def covariates(self) -> tuple[str, ...]:
        """The columns of `Cohort.people` that it uses. It is shown no others, and never an outcome."""
        return ()

    def check(self, cohort: Cohort) -> list[str]:
        """Raise `InktraceError` if this cohort cannot be used; else return notes for the user."""
        return []

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        """What the method asks of each recording, so that one pass can serve all methods and folds."""
        return (recording_values,)

    def family(self) -> Hashable:
        """Methods of one family are fitted together in a fold, and share work through `Cohort.memo`."""
        return id(self)

    def uses_gpu(self) -> bool:
        return False

    def uses_threads(self) -> bool:
        """Whether folds may be fitted in threads, which share the cohort where processes each copy it."""
        return False

    @abstractmethod
    def fit(self, cohort: Cohort) -> Self:
        """Learn `cohort.labels` from these samples and from no others.

        Parameters
        ----------
        cohort : Cohort
            The training people, with their records, their labels and the method's `covariates`.

        Returns
        -------
        self
        """

    def predict_proba(self, cohort: Cohort) -> Floats:
        """Each sample's probability of being a patient or, with several classes, a row of probabilities.

        The classes are taken as equally common. A sample with nothing to go on is NaN, and no value
        depends on who else is in `cohort`.

        Parameters
        ----------
        cohort : Cohort
            The people to score, without their labels.

        Returns
        -------
        numpy.ndarray
            In the order of `cohort.samples`, with a column for each class if there are more than two.
        """
        raise UsageError(f"{type(self).__name__} has no predict_proba, so it cannot predict classes.")

    def predict(self, cohort: Cohort) -> Floats:
        """Each sample's class, as its code, or NaN. A method that learns numbers gives those instead.

        Parameters
        ----------
        cohort : Cohort
            The people to score, without their labels.

        Returns
        -------
        numpy.ndarray
            In the order of `cohort.samples`.
        """
        return called(self.predict_proba(cohort))

    def details(self) -> dict[str, Any]:
        """What the last fit chose and how its training went, as JSON values."""
        return {}

    def fresh(self, seed: int) -> Self:
        """An unfitted copy."""
        return replace(self, seed=seed)

    def identity(self) -> str:
        """A hash of the settings and of all the user's code behind them and behind the class.

        It is equal only for methods that give equal results. Where that cannot be made sure, as when the
        code reads a file, it is empty, and no stored fit is reused.
        """
        return fingerprint((type(self), self.get_params(deep=False)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, as a scikit-learn estimator gives them.

        Parameters
        ----------
        deep : bool
            Whether to add those of an estimator or a method within, as `<setting>__<its setting>`.

        Returns
        -------
        dict
        """
        settings = {field.name: getattr(self, field.name) for field in fields(self) if field.init}
        for name, value in list(settings.items()):
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                settings |= {f"{name}__{key}": each for key, each in value.get_params().items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
        """Change settings in place, as on a scikit-learn estimator.

        Parameters
        ----------
        **settings
            By the names that `get_params` gives.

        Returns
        -------
        self
        """
        known = self.get_params(deep=False)
        within: dict[str, dict[str, Any]] = {}
        for key, value in settings.items():
            name, _, rest = key.partition("__")
            if name not in known or (rest and not hasattr(settings.get(name, known[name]), "set_params")):
                raise UsageError(f"{type(self).__name__} has no setting {key}. It has: {', '.join(known)}.")
            if rest:
                within.setdefault(name, {})[rest] = value
        vars(self).update({name: value for name, value in settings.items() if name in known})
        for name, theirs in within.items():
            getattr(self, name).set_params(**theirs)
        return self


def called(probabilities: Floats, threshold: Floats | float = 0.5) -> Floats:
    """The code of the likeliest class, or NaN without a score. Of two, 1 is called from `threshold` up."""
    if probabilities.ndim == 1:
        return np.where(np.isnan(probabilities), np.nan, probabilities >= threshold)
    return np.where(np.isnan(probabilities[:, 0]), np.nan, probabilities.argmax(axis=1))
