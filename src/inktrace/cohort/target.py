"""The column to predict, and its kind. Splits, weights and metrics follow from the kind."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inktrace.errors import InktraceError, joined, listing
from inktrace.recording import Floats, Ints

Kind = Literal["binary", "classes", "number"]
KINDS: tuple[Kind, ...] = ("binary", "classes", "number")
KIND_NAMES: dict[Kind, str] = {"binary": "two classes", "classes": "several classes", "number": "a number"}
_NUMBER_STRATA = 5


@dataclass(frozen=True)
class Target:
    """What is predicted. Its encoded values are the column `label` of a cohort's people.

    Attributes
    ----------
    kind : {"binary", "classes", "number"}
        Two classes, several, or a number.
    classes : tuple of str
        The name of each code: a control's (0) and a patient's (1), or several from 0 up. A number has none.
    ordered : bool
        Whether several classes stand in an order, such as HC, MCI, AD.
    column : str
        What the user's sheet calls it.
    """

    kind: Kind = "binary"
    classes: tuple[str, ...] = ("control", "patient")
    ordered: bool = False
    column: str = "label"

    @classmethod
    def of_classes(cls, classes: tuple[str, ...], ordered: bool = False, column: str = "label") -> Self:
        """Two classes, the controls first, or several."""
        several = len(classes) > 2
        return cls("classes" if several else "binary", tuple(classes), ordered and several, column)

    @classmethod
    def of_number(cls, column: str) -> Self:
        """A score, an age or any other measure."""
        return cls("number", (), False, column)

    @property
    def subject(self) -> str:
        """The target in a sentence, such as "the diagnosis" or "mmse"."""
        return "the diagnosis" if self.column == "label" else self.column

    def encode(self, values: pd.Series, source: str) -> pd.Series:
        """Codes or floats, from these or from the names of classes. Anything else is refused."""
        codes = {name: code for code, name in enumerate(self.classes)}
        named = values if pd.api.types.is_numeric_dtype(values) else values.map(lambda v: codes.get(v, v))
        numbers = pd.to_numeric(named, errors="coerce").astype(float)
        valid = np.isfinite(numbers) if self.kind == "number" else numbers.isin(range(len(self.classes)))
        if not valid.all():
            wanted = "a number" if self.kind == "number" else f"one of {', '.join(self.classes)}"
            offenders = (f"{who}: {value}" for who, value in values[~valid].head(30).items())
            raise InktraceError(
                listing(
                    f"{source}: {self.subject} is not {wanted} for:",
                    offenders,
                    "Correct these values, or leave those people out.",
                )
            )
        return numbers if self.kind == "number" else numbers.astype(np.int64)

    def counts(self, labels: NDArray) -> Ints:
        """The size of each class. A number has one, which holds everyone."""
        if self.kind == "number":
            return np.array([len(labels)])
        return np.bincount(np.asarray(labels, np.int64), minlength=len(self.classes))

    def strata(self, labels: NDArray) -> Ints:
        """What folds should spread evenly: the classes, or fifths of a number's ranks."""
        if self.kind != "number":
            return np.asarray(labels, np.int64)
        return np.searchsorted(np.sort(labels), labels) * _NUMBER_STRATA // len(labels)

    def weights(self, labels: NDArray) -> Floats:
        """Weights that average 1 and give each class that is present the same total."""
        if self.kind == "number":
            return np.ones(len(labels))
        counts = self.counts(labels)
        return len(labels) / (np.count_nonzero(counts) * counts[np.asarray(labels, np.int64)])

    def describe(self, labels: NDArray) -> str:
        """Who there is, such as "30 patients and 28 controls" or "20 HC, 18 MCI and 21 AD"."""
        if self.kind == "number":
            span = f" from {np.min(labels):.4g} to {np.max(labels):.4g}" if len(labels) else ""
            return f"{len(labels):,} people with {self.column}{span}"
        counts = self.counts(labels)
        if self.kind == "binary" and self.column == "label":
            sides = ((counts[1], "patient"), (counts[0], "control"))
            return joined(f"{count:,} {side}{'' if count == 1 else 's'}" for count, side in sides)
        return joined(f"{count:,} {name}" for count, name in zip(counts, self.classes, strict=True))
