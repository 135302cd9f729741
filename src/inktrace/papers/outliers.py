"""An expert of `fusion` on pictures: how far a drawing lies from the usual one, to a pretrained network."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from inktrace.cohort import Cohort
from inktrace.images.render import Canvas
from inktrace.methods.learners import mean_by, placed
from inktrace.methods.learners.calibration import predicted
from inktrace.methods.learners.normal_scores import NormalScores
from inktrace.methods.learners.ridge import RidgeBlend, ridge_path
from inktrace.methods.learners.truth import Truth
from inktrace.papers.spiral.method import PICTURE_VIEW, Expert, Spiral
from inktrace.papers.spiral.tasks import drawn_tasks
from inktrace.recording import Floats, Ints

_CANVAS = Canvas(PICTURE_VIEW, 1.0)


@dataclass(kw_only=True)
class ImageOutliers(Spiral):
    """A drawing's outlier score is its squared distance from the mean of other training people's drawings
    of that task, one layer before `Spiral`'s. Labels only fit a line to the mean normal score over tasks.

    It keeps a mean for each task, and no one's descriptor.
    """

    def summary_for(self, cohort: Cohort) -> str:
        return "In that network, each drawing was also scored by its distance from the mean training drawing."

    def check(self, cohort: Cohort) -> list[str]:
        """`Spiral` runs beside it, and checks the drawings and the network's weights for both."""
        return []

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        self.means_, distances = {}, []
        for task in drawn_tasks(cohort, self.task):
            rows, owners = self._described(cohort, task)
            groups, own = truth.groups[owners], np.empty(len(owners))
            if len(np.unique(groups)) < 2:
                continue
            total = rows.sum(axis=0, dtype=np.float32)
            for theirs in (groups == group for group in np.unique(groups)):
                others = (total - rows[theirs].sum(axis=0, dtype=np.float32)) / np.float32((~theirs).sum())
                own[theirs] = _squared_distances(rows[theirs], others)
            self.means_[task] = total / np.float32(len(rows))
            distances.append(mean_by(owners, own, len(truth)))
        self.scores_ = NormalScores().fit(np.array(distances)[..., None], truth.classes)
        scores, known = self._over_tasks(distances)
        self.blend_ = None
        self.held_out_ = np.full(truth.responses.shape if truth.kind == "classes" else len(truth), np.nan)
        if truth[known].fewest >= 2:
            self.blend_ = RidgeBlend().fit([ridge_path(scores, truth[known])], truth[known])
            self.held_out_ = placed(self.blend_.held_out_, known)

    def _scores(self, cohort: Cohort) -> Floats:
        if self.blend_ is None:
            return np.full((cohort.sample_count, *self.held_out_.shape[1:]), np.nan)
        distances = []
        for task, mean in self.means_.items():
            rows, owners = self._described(cohort, task)
            distances.append(mean_by(owners, _squared_distances(rows, mean), cohort.sample_count))
        scores, known = self._over_tasks(distances)
        return placed(predicted(self.kind, self.blend_.decide([scores])), known)

    def _over_tasks(self, distances: list[Floats]) -> tuple[Floats, np.ndarray]:
        """A column of mean scores, for the samples that have any."""
        scores = self.scores_.transform(np.array(distances)[..., None])[0]
        known = ~np.isnan(scores).all(axis=0)
        return np.nanmean(scores[:, known], axis=0, dtype=float)[:, None], known

    def _described(self, cohort: Cohort, task: str) -> tuple[np.ndarray, Ints]:
        from inktrace.images.descriptors import describe

        (tracks, owners), backbone = Expert(task, PICTURE_VIEW).drawings(cohort), self._backbone()
        layers = describe(backbone, [_CANVAS], tracks, [self._layer(backbone) - 1])
        return layers[0] if tracks else np.empty((0, 0)), owners


def _squared_distances(rows: np.ndarray, centre: np.ndarray) -> Floats:
    return np.array([np.square(row - centre).sum(dtype=float) for row in rows])
