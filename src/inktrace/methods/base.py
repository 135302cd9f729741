"""The shape that every method has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import joblib

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.measures import recording_values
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
    """A classifier of participants. The constructor only stores settings.

    The evaluator fits a copy whose `seed` is the run's seed plus the number of the fit.
    """

    seed: int = 0

    summary: ClassVar[str] = ""
    """One sentence for the report."""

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

    @abstractmethod
    def fit(self, cohort: Cohort) -> Self:
        """Learn from these participants and from no one else."""

    @abstractmethod
    def predict_proba(self, cohort: Cohort) -> Floats:
        """Each participant's probability of being a patient, with the classes taken as equally common.

        A participant is called a patient from 0.5 up. No value depends on who else is in `cohort`.
        """

    def details(self) -> dict[str, Any]:
        """What the last fit chose and how its training went, as JSON values."""
        return {}

    def fresh(self, seed: int) -> Self:
        """An unfitted copy."""
        return replace(self, seed=seed)

    def identity(self) -> str:
        """A hash of the class and its settings: equal only for methods that give equal results."""
        settings = {field.name: getattr(self, field.name) for field in fields(self)}
        return str(joblib.hash((type(self).__module__, type(self).__qualname__, settings), "sha1"))
