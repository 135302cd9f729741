"""Putting every feature on one scale by its rank among the training people."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.methods.base import Component
from inktrace.methods.learners import Labels
from inktrace.recording import Floats, Ints

_KNOTS = 32
_LEAST_KNOWN = 0.3


@dataclass
class NormalScores(Component):
    """Maps `[task, sample, feature]` to standard normal scores, which no outlier can stretch.

    A column is used if it varies and at least 30% of each class has it. Others come out as NaN.
    """

    def fit(self, cube: Floats, labels: Labels) -> Self:
        normal = NormalDist()
        self.levels_ = np.linspace(-1, 1, _KNOTS) * normal.inv_cdf(1 - 0.5 / (len(labels) + 1))
        shares = np.array([normal.cdf(level) for level in self.levels_])
        self.knots_ = np.empty((len(cube), cube.shape[2], _KNOTS))
        members = (labels == np.unique(labels)[:, None]).astype(np.float32)
        for task, knots in zip(cube, self.knots_, strict=True):
            ordered = np.array(task.T, float, order="C")
            known = (members @ ~np.isnan(ordered).T).astype(float) / members.sum(axis=1, keepdims=True)
            ordered.sort(axis=1)
            _set_knots(ordered, shares, knots)
            knots[(known.min(axis=0) < _LEAST_KNOWN) | (knots[:, 0] == knots[:, -1])] = np.nan
        return self

    def transform(self, cube: Floats, features: Ints | None = None) -> np.ndarray:
        """`[feature, task, sample]` in single precision, for these features or for all."""
        if self.knots_.shape != (cube.shape[0], cube.shape[2], _KNOTS) or self.levels_.shape != (_KNOTS,):
            raise ValueError("the scores were fitted on other tasks or features")
        features = np.arange(cube.shape[2])[slice(None) if features is None else features]
        scores = np.empty((len(features), *cube.shape[:2]), np.float32)
        _set_scores(np.ascontiguousarray(cube, float), features, self.knots_, self.levels_, scores)
        return scores


@kernel("f8[:,:], f8[:], f8[:,:]", nogil=True)
def _set_knots(ordered: Floats, shares: Floats, knots: Floats) -> None:
    for feature in range(len(ordered)):
        values, known = ordered[feature], ordered.shape[1]
        while known > 1 and np.isnan(values[known - 1]):
            known -= 1
        for k in range(_KNOTS):
            position = min(max(shares[k] * known - 0.5, 0.0), known - 1.0)
            low = int(position)
            high = min(low + 1, known - 1)
            knots[feature, k] = values[low] + (position - low) * (values[high] - values[low])


@kernel("f8[:,:,:], i8[:], f8[:,:,:], f8[:], f4[:,:,:]", allocates=True, nogil=True)
def _set_scores(cube: Floats, features: Ints, knots: Floats, levels: Floats, scores: np.ndarray) -> None:
    """Linear between knots, level beyond them, and the middle level for a value that several knots share."""
    tasks, people, _ = cube.shape
    values, above, tied = np.empty(people), np.empty(people, np.uint64), np.empty(_KNOTS)
    slopes = np.zeros(_KNOTS)
    for task in range(tasks):
        for place in range(len(features)):
            column, at, out = (
                cube[task, :, features[place]],
                knots[task, features[place]],
                scores[place, task],
            )
            tied[-1] = through = levels[-1]
            for k in range(_KNOTS - 1, 0, -1):
                through = through if at[k - 1] == at[k] else levels[k - 1]
                tied[k - 1] = (levels[k - 1] + through) / 2
            for k in range(1, _KNOTS):
                slopes[k] = (levels[k] - levels[k - 1]) / (at[k] - at[k - 1])
            for n in range(people):
                values[n] = at[0] if column[n] < at[0] else at[-1] if column[n] > at[-1] else column[n]
            for n in range(people):
                lower = 0
                for k in range(_KNOTS - 1):
                    lower += at[k] < values[n]
                above[n] = lower
            for n in range(people):
                short = at[above[n]] - values[n]
                out[n] = tied[above[n]] if short == 0 else levels[above[n]] - slopes[above[n]] * short
