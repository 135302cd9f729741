"""A model of samples with few features, that learns from each of a visit's repeats."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from inktrace.methods.base import Component
from inktrace.methods.layout import side_by_side
from inktrace.methods.learners import mean_by, placed
from inktrace.methods.learners.calibration import calibrate, predicted, scores_to_mix
from inktrace.methods.learners.forest import Forest
from inktrace.methods.learners.profiles import ProfileRidge
from inktrace.methods.learners.truth import Truth
from inktrace.recording import Floats, Ints

_TREES = 200
_FEWEST_LANDMARKS = 96
_FEWEST_ROWS_TO_SPLIT_A_NUMBER = 5


@dataclass
class RidgeAndForest(Component):
    """`ProfileRidge` and a random forest, with equal weights, on `[task, row, feature]`.

    `owners` gives each row's sample, whose decision is the mean of its rows'. Scoring each repeat keeps what
    one odd drawing shows, which the mean of their features can hide. The kernels weigh all features alike,
    and the forest finds the few that matter. Several classes have no forest.
    """

    seed: int = 0

    def fit(
        self,
        cube: Floats,
        owners: Ints,
        truth: Truth,
        composites: Sequence[Sequence[int]] = (),
        favoured: bool = False,
    ) -> Self:
        """`truth` is that of the samples."""
        rows, landmarks = truth[owners], int(np.clip(len(truth), _FEWEST_LANDMARKS, ProfileRidge.landmarks))
        self.ridge_ = ProfileRidge(self.seed, landmarks).fit(cube, rows, composites, favoured)
        self.kind_, self.neutral_, self.forest_ = truth.kind, truth.neutral, None
        opinions = [self.ridge_.held_out_]
        if truth.kind != "classes":
            inputs, present = self._inputs(cube)
            self.range_ = float(truth.labels.min()), float(np.ptp(truth.labels)) or 1.0
            labels, smallest = rows.labels[present], 2
            if truth.kind == "number":
                labels, smallest = (labels - self.range_[0]) / self.range_[1], _FEWEST_ROWS_TO_SPLIT_A_NUMBER
            self.forest_ = Forest(_TREES, self.seed, smallest_split=smallest)
            self.forest_.fit(inputs, labels, rows.groups[present])
            opinions.append(self._of_forest(self.forest_.out_of_bag_, present))
        held_out = self._mixed(opinions, owners, len(truth))
        scored = ~np.isnan(held_out.reshape(len(truth), -1)[:, 0])
        self.slope_, self.offset_ = calibrate(held_out[scored], truth[scored])
        self.held_out_ = predicted(truth.kind, self.slope_ * held_out + self.offset_)
        return self

    def decide(self, cube: Floats, owners: Ints, samples: int) -> Floats:
        opinions = [predicted(self.kind_, self.ridge_.decide(cube))]
        if self.forest_ is not None:
            inputs, present = self._inputs(cube)
            opinions.append(self._of_forest(self.forest_.predict(inputs), present))
        return self.slope_ * self._mixed(opinions, owners, samples) + self.offset_

    def _inputs(self, cube: Floats) -> tuple[Floats, np.ndarray]:
        """The columns that the ridge models use, of the rows that have any."""
        used = ~np.isnan(self.ridge_.scores_.knots_[..., 0]).ravel()
        inputs = side_by_side(cube)[:, used]
        present = np.asarray(~np.isnan(inputs).all(axis=1))
        return inputs[present], present

    def _of_forest(self, shares: Floats, present: np.ndarray) -> Floats:
        return placed(self.range_[0] + self.range_[1] * shares, present)

    def _mixed(self, opinions: list[Floats], owners: Ints, samples: int) -> Floats:
        mixed = scores_to_mix(self.kind_, np.array(opinions), self.neutral_).mean(axis=0)
        return mean_by(owners, np.where(np.isnan(opinions[0]), np.nan, mixed), samples)
