"""A random forest for small cohorts.

scikit-learn spends about a millisecond on each tree before it looks at the data, which is nearly all
the time at this size. It also cannot resample whole participants, or keep from learning what is missing.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from inktrace.methods.base import Component
from inktrace.methods.learners import Labels
from inktrace.recording import Floats


@dataclass
class Forest(Component):
    """Each tree sees a bootstrap sample of each class's participants, who all weigh the same.

    Each split tries the square root of the number of features, at their best cuts or, with
    `random_cuts`, at random ones. A node of fewer than `smallest_split` rows is a leaf. From a table
    longer than `rows_per_tree`, each tree takes a random part of its participants' rows.
    """

    trees: int = 100
    seed: int = 0
    random_cuts: bool = False
    smallest_split: int = 2
    rows_per_tree: int = 3000

    def fit(self, inputs: Floats, labels: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """`groups` gives each row's participant. `out_of_bag_` scores rows by trees that never saw theirs.

        Labels between 0 and 1 are a number to predict. Such a row counts in part as a patient's and in part
        as a control's, which makes the fall in Gini impurity that in squared error.
        """
        from inktrace.methods.learners import trees

        shares, is_number = np.asarray(labels, float), not np.isin(labels, (0, 1)).all()
        labels = np.asarray(labels, np.int64) * (not is_number)
        columns = np.ascontiguousarray(np.transpose(inputs), float)
        self.edges_ = trees.edges_of(np.sort(columns, axis=1))
        bins = trees.bins_of(columns, self.edges_)
        weights, seen = self._resample(labels, np.arange(len(labels)) if groups is None else groups)
        tries = max(1, round(len(columns) ** 0.5))
        rows, smallest = (bins, labels, weights), self.smallest_split
        if is_number:
            parts = np.hstack([weights * (1 - shares), weights * shares])
            rows, smallest = (np.tile(bins, 2), np.r_[labels, labels + 1], parts), 2 * smallest
        self.nodes_, self.values_, self.roots_ = trees.grow(
            *rows, tries, smallest, self.random_cuts, self.seed
        )
        totals, counts = trees.walk(bins, self.nodes_, self.values_, self.roots_, seen)
        self.out_of_bag_ = np.divide(totals, counts, out=np.full(len(labels), np.nan), where=counts > 0)
        return self

    def predict(self, inputs: Floats) -> Floats:
        """Each row's probability of being a patient's."""
        from inktrace.methods.learners import trees

        columns = np.ascontiguousarray(np.transpose(inputs), float)
        if self.edges_.shape != (len(columns), trees.BINS - 1):
            raise ValueError(f"the forest takes {len(self.edges_)} features, not {len(columns)}")
        bins = trees.bins_of(columns, self.edges_)
        totals, counts = trees.walk(bins, self.nodes_, self.values_, self.roots_, np.empty((0, 0), bool))
        return totals / counts

    def _resample(self, labels: Labels, groups: np.ndarray) -> tuple[Floats, np.ndarray]:
        random = np.random.default_rng(self.seed)
        _, owners, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        shares = np.zeros((self.trees, len(sizes)))
        # Someone who becomes a patient is drawn with the patients, so the classes need evening out again.
        strata = (np.bincount(owners, labels) > 0).astype(int)
        expected = 1 / (np.bincount(strata)[strata] * sizes)[owners]
        evening = 1 / np.bincount(labels, expected).round(9)[labels]
        for label in (0, 1):
            members = np.flatnonzero(strata == label)
            if count := len(members):
                draws = (
                    random.integers(count, size=(self.trees, count)) + count * np.arange(self.trees)[:, None]
                )
                shares[:, members] = (
                    np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape) / count
                )
        if len(labels) <= self.rows_per_tree:
            return np.ascontiguousarray((shares / sizes)[:, owners] * evening), np.ascontiguousarray(
                (shares > 0)[:, owners]
            )
        chance = np.minimum(1, self.rows_per_tree / len(sizes) / sizes)
        weights = np.ascontiguousarray((shares / (sizes * chance))[:, owners] * evening)
        weights *= random.random(weights.shape, np.float32) < chance[owners]
        return weights, np.ascontiguousarray((shares > 0)[:, owners])
