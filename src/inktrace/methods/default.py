"""The default method, and the shape that it shares with `signal`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.measures import picture_layout, recording_values
from inktrace.methods.decoder import Decoder
from inktrace.methods.layout import task_cube
from inktrace.methods.learners import placed
from inktrace.methods.learners.calibration import predicted
from inktrace.methods.learners.neighbours import NearestNeighbours
from inktrace.methods.learners.profiles import KERNELS, ProfileRidge
from inktrace.methods.learners.truth import Truth
from inktrace.recording import Floats

OUTLIER_SCORE = "ink_outlier_score"


@dataclass(kw_only=True)
class Default(Decoder):
    """Kernel ridge models on the recording-level features of all tasks. It has no setting to tune.

    A picture's features are its measures of shape, and how unlike the training drawings its layout is.
    """

    summary: ClassVar[str] = (
        "Ridge models on the rank-normalised features of all tasks, with a linear kernel and one on each "
        "feature's profile over the tasks, blended and calibrated by leave-one-out on the training people."
    )

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        return (recording_values, picture_layout) if cohort.pictures.any() else (recording_values,)

    def uses_threads(self) -> bool:
        return True

    def table(self, cohort: Cohort) -> pd.DataFrame:
        """One row of numbers for each record."""
        return cohort.feature_values()

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        table, composites = self.table(cohort), []
        vars(self).pop("neighbours_", None)
        if picture_layout in self.measures(cohort):
            from inktrace.images.shape import UNSTEADINESS

            self.neighbours_ = NearestNeighbours(self.seed)
            scores = self.neighbours_.fit_scores(*_layouts(cohort), truth.groups[cohort.sample_of])
            table = table.assign(**{OUTLIER_SCORE: scores})
            composites = [table.columns.get_indexer(names) for names in ([OUTLIER_SCORE], UNSTEADINESS)]
        self.tasks_, self.features_ = cohort.tasks, table.columns.tolist()
        cube = task_cube(cohort, table, self.tasks_, self.features_)
        self.learner_ = ProfileRidge(self.seed).fit(
            cube, truth, composites, favoured=bool(composites) and bool(cohort.pictures.all())
        )

    def _scores(self, cohort: Cohort) -> Floats:
        return predicted(self.kind, self.learner_.decide(self._cube(cohort)))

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
        return {"kernel_shares": dict(zip(KERNELS, self.learner_.blend_.shares_.tolist(), strict=False))}

    def _cube(self, cohort: Cohort) -> Floats:
        table = self.table(cohort)
        if hasattr(self, "neighbours_") and cohort.pictures.any():
            table = table.assign(**{OUTLIER_SCORE: self.neighbours_.scores(*_layouts(cohort))})
        return task_cube(cohort, table, self.tasks_, self.features_)


def _layouts(cohort: Cohort) -> tuple[Floats, np.ndarray]:
    """Each record's layout, which is NaN for a recording, and its task."""
    layouts = [each for each in cohort.measured(picture_layout) if each is not None]
    return placed(np.array(layouts), cohort.pictures), cohort.records["task"].to_numpy()
