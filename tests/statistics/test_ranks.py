import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from inktrace.statistics.ranks import column_aucs, weighted_auc


def test_column_aucs_are_scikit_learns_with_ties_gaps_and_both_zeros():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(60, 12)), random.integers(0, 2, 60)
    rows[:, :6] = rows[:, :6].round()
    rows[random.random(rows.shape) < 0.1] = np.nan
    rows[labels == 1, -1] = np.nan
    aucs, pairs = column_aucs(rows, labels)
    for column, found in zip(rows.T[:-1], aucs, strict=False):
        assert found == pytest.approx(roc_auc_score(labels[~np.isnan(column)], column[~np.isnan(column)]))
    assert np.isnan(aucs[-1])
    assert pairs[-1] == 0
    assert column_aucs(np.array([[-np.inf], [0], [np.inf], [np.inf]]), np.array([0, 1, 0, 1]))[0] == 0.625


def test_one_row_of_scores_serves_many_rows_of_weights():
    random = np.random.default_rng(0)
    scores, labels, weights = random.integers(0, 9, 40) / 8, np.arange(40) % 2, random.gamma(1, size=(5, 40))
    expected = [roc_auc_score(labels, scores, sample_weight=row) for row in weights]
    assert weighted_auc(labels[None], scores[None], weights) == pytest.approx(expected)
