"""The default method, and the shape that it shares with `signal`."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.measures import picture_layout, recording_values
from inktrace.errors import joined
from inktrace.methods.decoder import Decoder
from inktrace.methods.layout import has_repeats, repeat_cube, task_cube
from inktrace.methods.learners import placed
from inktrace.methods.learners.calibration import predicted
from inktrace.methods.learners.neighbours import NearestNeighbours
from inktrace.methods.learners.profiles import KERNELS, ProfileRidge
from inktrace.methods.learners.repeats import RidgeAndForest
from inktrace.methods.learners.truth import Truth
from inktrace.recording import Floats

OUTLIER_SCORE = "ink_outlier_score"
FEW_COLUMNS = 128
_LAYING_OUT = threading.RLock()
"""The table is as large as the cube that is made from it, so threads take turns to hold one."""


@dataclass(kw_only=True)
class Default(Decoder):
    """Kernel ridge models on the recording-level features of all tasks. It has no setting to tune.

    A picture's features are its measures of shape, and how unlike the training drawings its layout is.
    Pictures, and tables with repeats, get `RidgeAndForest` if their tasks have few features in all.
    """

    summary: ClassVar[str] = "Kernel ridge models were fitted to the rank-normalised features."

    def summary_for(self, cohort: Cohort) -> str:
        if self.summary != Default.summary:
            return self.summary
        drawn, several = picture_layout in self.measures(cohort), len(cohort.tasks) > 1
        kernels = [
            "a linear kernel",
            "a Laplace kernel on each feature" + "'s profile over the tasks" * several,
        ]
        kernels += ["a kernel on the pictures' mean unsteadiness and outlier score"] * drawn
        text = (
            "Each feature was rank-normalised" + " within its task" * several + ", and kernel ridge models "
            f"were fitted with {joined(kernels)}. They were blended and calibrated by leave-one-out "
            "cross-validation on the training participants."
        )
        if drawn:
            text = f"Each picture also got an outlier score against the training pictures. {text}"
        if not _scores_each_repeat(cohort, self.table(cohort).shape[1] + drawn, drawn):
            return text + " The features of a repeated task were averaged." * has_repeats(cohort)
        if cohort.target.kind != "classes":
            text += " Their prediction was averaged with that of a random forest."
        return text + " Repeats of a task were scored separately, and the scores averaged." * has_repeats(
            cohort
        )

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        return (recording_values, picture_layout) if cohort.pictures.any() else (recording_values,)

    def uses_threads(self) -> bool:
        return True

    def table(self, cohort: Cohort) -> pd.DataFrame:
        """One row of numbers for each record."""
        return cohort.feature_values()

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        with _LAYING_OUT:
            learner, arrays, priors = self._laid_out(cohort, truth)
        self.learner_: Any = learner.fit(*arrays, truth, *priors)

    def _laid_out(self, cohort: Cohort, truth: Truth) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
        """The learner and its arguments. A copy of the cohort makes the table, so that none keeps it."""
        table, composites = self.table(replace(cohort)), []
        vars(self).pop("neighbours_", None)
        if picture_layout in self.measures(cohort):
            from inktrace.images.shape import UNSTEADINESS

            self.neighbours_ = NearestNeighbours(self.seed)
            scores = self.neighbours_.fit_scores(*_layouts(cohort), truth.groups[cohort.sample_of])
            table = table.assign(**{OUTLIER_SCORE: scores})
            composites = [table.columns.get_indexer(names) for names in ([OUTLIER_SCORE], UNSTEADINESS)]
        self.tasks_, self.features_ = cohort.tasks, table.columns.tolist()
        layout = cohort, table, self.tasks_, self.features_
        priors = composites, bool(composites) and bool(cohort.pictures.all())
        if _scores_each_repeat(cohort, len(self.features_), bool(composites)):
            return RidgeAndForest(self.seed), repeat_cube(*layout), priors
        return ProfileRidge(self.seed), (task_cube(*layout),), priors

    @property
    def is_additive(self) -> bool:
        """Whether its decision is a sum over features, which `perturbed` needs."""
        return isinstance(self.learner_, ProfileRidge)

    def _scores(self, cohort: Cohort) -> Floats:
        if self.is_additive:
            return predicted(self.kind, self.learner_.decide(self._cube(cohort)))
        rows = repeat_cube(cohort, self._scored_table(cohort), self.tasks_, self.features_)
        return predicted(self.kind, self.learner_.decide(*rows, cohort.sample_count))

    def perturbed(
        self, cohort: Cohort, mixed: Cohort, groups: Iterable[Sequence[str]]
    ) -> tuple[list[Floats], list[Floats]]:
        """The scores without each of the cohort's tasks, and with each group of features as in `mixed`.

        They are what scoring each such cohort would give, in a fraction of the time.
        """
        cube, places = self._cube(cohort), pd.Index(self.features_)
        tasks = pd.Index(self.tasks_).get_indexer(cohort.tasks) if len(cohort.tasks) > 1 else []
        decisions = (
            self.learner_.without_tasks(cube, tasks),
            self.learner_.with_replaced(cube, self._cube(mixed), [places.get_indexer(g) for g in groups]),
        )
        without, replaced = ([self._bounded(predicted(self.kind, d)) for d in each] for each in decisions)
        return without, replaced

    @property
    def held_out_(self) -> Floats:
        """Each training sample's prediction with that person left out."""
        return self.learner_.held_out_

    def details(self) -> dict[str, Any]:
        ridge = self.learner_ if self.is_additive else self.learner_.ridge_
        return {"kernel_shares": dict(zip(KERNELS, ridge.blend_.shares_.tolist(), strict=False))}

    def _cube(self, cohort: Cohort) -> Floats:
        return task_cube(cohort, self._scored_table(cohort), self.tasks_, self.features_)

    def _scored_table(self, cohort: Cohort) -> pd.DataFrame:
        table = self.table(cohort)
        if hasattr(self, "neighbours_") and cohort.pictures.any():
            table = table.assign(**{OUTLIER_SCORE: self.neighbours_.scores(*_layouts(cohort))})
        return table


def _scores_each_repeat(cohort: Cohort, features: int, drawn: bool) -> bool:
    return len(cohort.tasks) * features <= FEW_COLUMNS and (drawn or has_repeats(cohort))


def _layouts(cohort: Cohort) -> tuple[Floats, np.ndarray]:
    """Each record's layout, which is NaN for a recording, and its task."""
    layouts = [each for each in cohort.measured(picture_layout) if each is not None]
    return placed(np.array(layouts), cohort.pictures), cohort.records["task"].to_numpy()
