"""Which of several variables go with the label, by one permutation test over all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inktrace.audit.lattice import Ints
from inktrace.recording import Floats

PERMUTATIONS = 2000
_BATCH = 250
_FEW_LEVELS = 6
_PEOPLE_PER_BAND = 12


@dataclass(frozen=True)
class Association:
    """`p` is adjusted for all variables tested. `groups` is set where groups tell more than a trend does."""

    p: float
    auc: float
    groups: pd.Series | None


def associations(variables: Sequence[pd.Series], labels: Ints, seed: int) -> list[Association]:
    """Westfall and Young's maximum statistic, over a test of trend and a test of groups for each variable."""
    tests = [(number, *test) for number, values in enumerate(variables) for test in _tests(values)]
    if not tests:
        return [Association(1.0, 0.5, None)] * len(variables)
    design = np.hstack([columns for _, columns, _ in tests])
    widths = np.array([columns.shape[1] for _, columns, _ in tests])
    freedom = np.maximum(widths - 1, 1)
    standard = (labels - labels.mean()) / labels.std()

    def statistics(outcomes: Floats) -> Floats:
        squares = np.add.reduceat((outcomes @ design) ** 2, widths.cumsum() - widths, axis=1)
        # Wilson and Hilferty's cube root puts chi-squares of any degrees of freedom on one scale.
        return (np.cbrt(squares / freedom) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))

    random, batch = np.random.default_rng(seed), np.tile(standard, (_BATCH, 1))
    by_chance = np.concatenate(
        [statistics(random.permuted(batch, axis=1)).max(axis=1) for _ in range(PERMUTATIONS // _BATCH)]
    )
    observed = statistics(standard[None])[0]
    p = (1 + (by_chance[:, None] >= observed - 1e-9).sum(axis=0)) / (1 + PERMUTATIONS)
    found = [Association(1.0, 0.5, None)] * len(variables)
    for (number, columns, groups), chance in zip(tests, p, strict=True):
        if chance < found[number].p:
            scores = columns[:, 0] if groups is None else columns @ (standard @ columns)
            found[number] = Association(float(chance), _strength(scores, labels), groups)
    return found


def _tests(values: pd.Series) -> list[tuple[Floats, pd.Series | None]]:
    """Centred design columns, scaled so that their squared products with the labels sum to a chi-square."""
    groups, tests = values, []
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > 2:
        ranks = (values.rank() - values.rank().mean()).fillna(0).to_numpy()
        tests.append((ranks[:, None] / np.linalg.norm(ranks), None))
        if values.nunique() > _FEW_LEVELS:
            bands = int(np.clip(values.count() // _PEOPLE_PER_BAND, 3, 8))
            groups = (values.rank(pct=True) * bands).apply(np.ceil)
    levels = pd.factorize(groups, use_na_sentinel=False)[0]
    if 0 < levels.max() < len(levels) / 2:
        members = np.eye(levels.max() + 1)[levels]
        return [*tests, ((members - members.mean(axis=0)) / np.sqrt(members.sum(axis=0)), groups)]
    return [*tests]


def _strength(scores: Floats, labels: Ints) -> float:
    ranks = pd.Series(scores).round(9).rank().to_numpy()
    return float(0.5 + abs(ranks[labels == 1].mean() - ranks[labels == 0].mean()) / len(labels))
