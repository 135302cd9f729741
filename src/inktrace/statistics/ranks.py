"""Rank statistics of many rows at once, where SciPy and scikit-learn take one unweighted row a call."""

from __future__ import annotations

import numpy as np

from inktrace.recording import Floats


def auc(labels: np.ndarray, scores: Floats) -> float:
    """The chance that a patient scores above a control, with ties counting half. NaN without both."""
    labels, scores = np.asarray(labels)[None], np.asarray(scores, float)[None]
    return float(weighted_auc(labels, scores, np.ones(labels.shape))[0])


def column_aucs(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's AUC among the rows that have it, and the number of pairs behind that.

    Sorting is many times quicker than ranking, so each value carries its label in its last bit. Sorted with
    that bit set for patients and then for controls, every tie is won once and lost once.
    """
    values = np.add(rows.T, 0.0, dtype=float, order="C").clip(-1e300, 1e300)  # Now -0.0 is 0.0.
    known, is_patient = ~np.isnan(values), np.asarray(labels) == 1
    counts, patients = known.sum(axis=1), known[:, is_patient].sum(axis=1)
    ranks, places = np.arange(1.0, len(rows) + 1), np.zeros(len(values))
    counted = ranks <= counts[:, None]
    for bit in (0, 1):
        tagged = (values.view(np.int64) & ~1 | (is_patient == bool(bit))).view(float)
        tagged.sort(axis=1)
        places += (counted & ((tagged.view(np.int64) & 1) == bit)) @ ranks / 2
    wins, pairs = places - patients * (patients + 1) / 2, patients * (counts - patients)
    return np.divide(wins, pairs, out=np.full(len(wins), np.nan), where=pairs > 0), pairs


def column_spearman(rows: np.ndarray, values: Floats) -> tuple[Floats, np.ndarray]:
    """Each column's rank correlation with the values among the rows that have it, and their number."""
    known = ~np.isnan(rows.T)
    with np.errstate(invalid="ignore"):
        shares = known / known.sum(axis=1, keepdims=True)
    found = weighted_spearman(np.nan_to_num(rows.T), np.broadcast_to(values, known.shape), shares)
    return found, known.sum(axis=1)


def row_ranks(values: Floats) -> Floats:
    """The ranks within each row, from 1, with ties averaged. NaN stays NaN."""
    known = ~np.isnan(values)
    return np.where(known, _weight_below(np.where(known, values, np.inf), known.astype(float)) + 0.5, np.nan)


def weighted_auc(labels: np.ndarray, scores: Floats, weights: Floats) -> Floats:
    """The AUC of each row of people, who count by their weights."""
    controls, patients = weights * (1 - labels), weights * labels
    with np.errstate(invalid="ignore"):
        wins = (patients * _weight_below(scores, controls)).sum(axis=1)
        return wins / (patients.sum(axis=1) * controls.sum(axis=1))


def weighted_spearman(one: Floats, other: Floats, shares: Floats) -> Floats:
    """The rank correlation in each row, whose people count by shares that sum to 1. 0 for a constant."""
    first, second = (_weight_below(values, shares) - 0.5 for values in (one, other))
    spread = np.sqrt((shares * first**2).sum(axis=1) * (shares * second**2).sum(axis=1))
    return (shares * first * second).sum(axis=1) / np.maximum(spread, 1e-9)


def _weight_below(values: Floats, weights: Floats) -> Floats:
    """For each value, the weight of the lower ones in its row and half the weight of the equal ones.

    One row of values may serve many rows of weights, and is then sorted once.
    """
    if len(values) == 1:
        order = np.argsort(values[0])
        first, stop = (np.searchsorted(values[0, order], values[0], side) for side in ("left", "right"))
        through = np.zeros((len(weights), len(order) + 1))
        np.cumsum(weights[:, order], axis=1, out=through[:, 1:])
        return (through[:, first] + through[:, stop]) / 2
    order = np.argsort(values, axis=1) + values.shape[1] * np.arange(len(values))[:, None]
    values, weights = values.ravel()[order], weights.ravel()[order]
    through = np.cumsum(weights, axis=1)
    below, differs = through - weights, values[:, 1:] != values[:, :-1]
    if not differs.all():
        edge = np.ones((len(values), 1), bool)
        below = np.maximum.accumulate(np.where(np.c_[edge, differs], below, 0), axis=1)
        through = np.where(np.c_[differs, edge], through, np.inf)
        through = np.minimum.accumulate(through[:, ::-1], axis=1)[:, ::-1]
    result = np.empty(values.size)
    result[order] = (below + through) / 2
    return result.reshape(values.shape)
