"""Methods that the report sets beside a result: what no handwriting, a stopwatch or one task reaches."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.roles import ACQUISITION, role_of
from inktrace.errors import InktraceError, joined
from inktrace.io.header import key
from inktrace.methods.decoder import Decoder
from inktrace.methods.layout import feature_cube
from inktrace.methods.learners import placed
from inktrace.methods.learners.additive import Additive
from inktrace.methods.learners.calibration import predicted
from inktrace.methods.learners.forest import Forest
from inktrace.methods.learners.percentiles import MeanPercentile
from inktrace.methods.learners.profiles import ProfileRidge
from inktrace.methods.learners.truth import Truth
from inktrace.methods.running import is_target
from inktrace.recording import Floats

STOPWATCH = "stopwatch"
_DURATIONS = (
    *((name,) for name in ("duration", "totaltime", "totalduration", "tasktime", "taskduration")),
    *((name,) for name in ("completiontime", "timetotal", "elapsedtime", "time")),
    ("airtime", "papertime"),
    ("inairtime", "onsurfacetime"),
)


@dataclass(kw_only=True)
class Baseline(Decoder):
    """A learner on a small table with a row for each sample. Making that table learns nothing."""

    columns: tuple[str, ...]

    @abstractmethod
    def table(self, cohort: Cohort) -> pd.DataFrame: ...

    @abstractmethod
    def learner(self) -> Additive | MeanPercentile: ...

    def family(self) -> Hashable:
        return Baseline

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        self.learner_ = self.learner().fit(self.table(cohort), truth)

    def _scores(self, cohort: Cohort) -> Floats:
        table = self.table(cohort)
        scores = predicted(self.kind, self.learner_.decide(table))
        scores[table.isna().to_numpy().all(axis=1)] = np.nan
        return scores

    @property
    def variables(self) -> list[str]:
        """The columns as a report names them."""
        return [name.removeprefix(ACQUISITION).strip() for name in self.columns]


@dataclass(kw_only=True)
class Covariates(Baseline):
    """A smooth additive model on columns of `Cohort.samples`, with no handwriting."""

    @property
    def summary(self) -> str:  # type: ignore[override]
        return f"A smooth additive model was fitted to {joined(self.variables)}, with no handwriting."

    def covariates(self) -> tuple[str, ...]:
        return self.columns

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        return ()

    def learner(self) -> Additive:
        return Additive()

    def table(self, cohort: Cohort) -> pd.DataFrame:
        return (cohort.people if cohort.visits is None else cohort.samples)[list(self.columns)]


def baselines_for(cohort: Cohort, held_out: str | None = None) -> dict[str, Covariates]:
    """A demographics-only and an acquisition-only method, as far as the cohort has such columns.

    Neither gets the target's own column, nor one whose values are `held_out` in turn.
    """
    roles = {"demographics only": "covariate", "acquisition only": "acquisition"}
    usable = [name for name in cohort.samples if role_of(name) in roles.values() and name != held_out]
    usable = [name for name in usable if cohort.samples[name].nunique() > 1 and not is_target(name, cohort)]
    columns = {
        title: tuple(name for name in usable if role_of(name) == role) for title, role in roles.items()
    }
    return {title: Covariates(columns=found) for title, found in columns.items() if found}


@dataclass(kw_only=True)
class Stopwatch(Baseline):
    """The time that each task took, which is the sum of the features `columns`."""

    columns: tuple[str, ...] = ("duration",)

    summary: ClassVar[str] = "The score was the mean percentile of the tasks' durations."

    def learner(self) -> MeanPercentile:
        return MeanPercentile()

    def table(self, cohort: Cohort) -> pd.DataFrame:
        return pd.DataFrame(
            feature_cube(cohort, cohort.tasks, self.columns).sum(axis=2).T, columns=cohort.tasks
        )


def stopwatch_for(cohort: Cohort) -> Stopwatch | None:
    """None for pictures, and for a table in which no feature is named as a task's duration."""
    if cohort.kind != "features":
        return Stopwatch() if cohort.kind == "recordings" and not cohort.pictures.all() else None
    values = cohort.feature_values()
    names = {re.sub(r"(ms|s|sec|seconds)$", "", key(name)): name for name in values if values[name].count()}
    found = next((parts for parts in _DURATIONS if set(parts) <= set(names)), None)
    return Stopwatch(columns=tuple(names[part] for part in found)) if found else None


@dataclass(kw_only=True)
class OneTask(Decoder):
    """One task's features alone: a random forest for two classes, and else the default's ridge models."""

    task: str

    summary: ClassVar[str] = "A model was fitted to one task's features alone."

    def family(self) -> Hashable:
        return OneTask

    def uses_threads(self) -> bool:
        return True

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        rows, done = self._rows(cohort)
        self.shape_ = (len(truth.target.classes),) if self.kind == "classes" else ()
        self.learner_: Forest | ProfileRidge | None = None
        if self.kind != "binary":
            try:
                self.learner_ = ProfileRidge(self.seed).fit(rows[None], truth)
            except InktraceError:
                return  # Too few people did this task to learn from it.
        elif truth[done].fewest:
            forest = Forest(100, self.seed, smallest_split=max(2, len(truth) // 40))
            self.learner_ = forest.fit(rows[done], truth.labels[done], truth.groups[done])

    def _scores(self, cohort: Cohort) -> Floats:
        rows, done = self._rows(cohort)
        if isinstance(self.learner_, Forest):
            return placed(self.learner_.predict(rows[done]), done)
        if self.learner_ is None:
            return np.full((len(rows), *self.shape_), np.nan)
        return predicted(self.kind, self.learner_.decide(rows[None]))

    def _rows(self, cohort: Cohort) -> tuple[Floats, np.ndarray]:
        """Each sample's features, and whether it has any."""
        cube = cohort.memo(
            "cube", lambda: feature_cube(cohort, cohort.tasks, list(cohort.feature_values().columns))
        )
        done = self.task in cohort.tasks
        rows = cube[cohort.tasks.index(self.task)] if done else np.full(cube.shape[1:], np.nan)
        return rows, ~np.isnan(rows).all(axis=1)
