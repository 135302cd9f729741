"""Which of several variables go with the label, by one permutation test over all of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from inktrace.recording import Floats, Ints

PERMUTATIONS = 4000
_BATCH = 250
_HOPELESS = 50
_FEW_LEVELS = 6
_PEOPLE_PER_BAND = 12

Test = Literal["trend", "levels", "bands"]


@dataclass(frozen=True)
class Association:
    """`p` is adjusted for all variables tested. The AUC is that of the more telling `test`, in the sample."""

    p: float
    auc: float
    test: Test


def associations(variables: Sequence[pd.Series], labels: Ints, seed: int) -> list[Association]:
    """Westfall and Young's maximum statistic, over a test of trend and a test of groups for each variable."""
    found = [Association(1.0, 0.5, "trend")] * len(variables)
    tests = [(number, *test) for number, values in enumerate(variables) for test in _tests(values)]
    if not tests:
        return found
    design = np.hstack([columns for *_, columns in tests])
    widths = np.array([columns.shape[1] for *_, columns in tests])
    freedom = np.maximum(widths - 1, 1)
    standard = (labels - labels.mean()) / labels.std()

    def statistics(outcomes: Floats) -> Floats:
        squares = np.add.reduceat((outcomes @ design) ** 2, widths.cumsum() - widths, axis=1)
        # Wilson and Hilferty's cube root puts chi-squares of any degrees of freedom on one scale.
        return (np.cbrt(squares / freedom) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))

    random, batch = np.random.default_rng(seed), np.tile(standard, (_BATCH, 1))
    observed = statistics(standard[None])[0]
    beaten, drawn = np.zeros(len(tests)), 0
    while drawn < PERMUTATIONS and (drawn == 0 or beaten.min() < _HOPELESS + 0.05 * drawn):
        by_chance = statistics(random.permuted(batch, axis=1)).max(axis=1)
        beaten += (by_chance[:, None] >= observed - 1e-9).sum(axis=0)
        drawn += _BATCH
    for (number, test, columns), p in zip(tests, (1 + beaten) / (1 + drawn), strict=True):
        if p < min(found[number].p, 0.5):
            scores = columns[:, 0] if test == "trend" else columns @ (standard @ columns)
            found[number] = Association(float(p), _strength(scores, labels), test)
    return found


def _tests(values: pd.Series) -> Iterator[tuple[Test, Floats]]:
    """Centred design columns, scaled so that their squared products with the labels sum to a chi-square."""
    distinct = values.nunique()
    numeric = pd.api.types.is_numeric_dtype(values) and distinct > 2
    banded = numeric and distinct > _FEW_LEVELS
    groups = values
    if numeric:
        ranks = values.rank()
        centred = (ranks - ranks.mean()).fillna(0).to_numpy()
        yield "trend", centred[:, None] / np.linalg.norm(centred)
        if banded:
            bands = int(np.clip(values.count() // _PEOPLE_PER_BAND, 3, 8))
            groups = np.ceil(ranks * bands / values.count())
    levels = pd.factorize(groups, use_na_sentinel=False)[0]
    if 0 < levels.max() < len(levels) / 2:
        members = np.eye(levels.max() + 1)[levels]
        yield "bands" if banded else "levels", (members - members.mean(axis=0)) / np.sqrt(members.sum(axis=0))


def _strength(scores: Floats, labels: Ints) -> float:
    ranks = pd.Series(scores).round(9).rank().to_numpy()
    return float(0.5 + abs(ranks[labels == 1].mean() - ranks[labels == 0].mean()) / len(labels))
