"""The compiled loops that grow and walk decision trees on binned features."""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inktrace.recording import Floats

BINS = 64
MISSING = BINS
LEAF = -1
Bins = NDArray[np.uint8]
Nodes = NDArray[np.int32]
"""Rows of (feature or LEAF, last bin that goes left, left child). The right child follows the left."""


@njit(cache=True)
def edges_of(ordered: Floats) -> Floats:
    """For each feature's sorted values (NaN last), the midpoints that cut them into equal bins."""
    edges = np.full((len(ordered), BINS - 1), np.inf)
    for feature, values in enumerate(ordered):
        known = len(values)
        while known and np.isnan(values[known - 1]):
            known -= 1
        above = 0
        for k in range(BINS - 1):
            above = max(above, (k + 1) * known // BINS, 1)
            while above < known and values[above] == values[above - 1]:
                above += 1
            if above < known:
                edges[feature, k] = (values[above - 1] + values[above]) / 2
    return edges


@njit(cache=True)
def bins_of(columns: Floats, edges: Floats) -> Bins:
    bins = np.empty(columns.shape, np.uint8)
    for feature in range(len(columns)):
        for row in range(columns.shape[1]):
            value, position, step = columns[feature, row], 0, BINS // 2
            while step:
                position += step * (edges[feature, position + step - 1] < value)
                step //= 2
            bins[feature, row] = MISSING if np.isnan(value) else position
    return bins


@njit(cache=True)
def _uniform(state: NDArray[np.uint64]) -> float:
    """SplitMix64, so that trees do not depend on any library's generator."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@njit(cache=True, error_model="numpy")
def _best_cut(
    column: Bins, rows: np.ndarray, weights: Floats, labels: np.ndarray, counts: Floats, draw: float
) -> tuple[float, int, float]:
    """The fall in Gini impurity among known values, the cut, and the share that goes left.

    With `draw` in [0, 1), the only cut tried is that far between the lowest and the highest bin.
    """
    low, high = BINS, -1
    for row in rows:
        value = int(np.int64(column[row]))
        counts[2 * value + labels[row]] += weights[row]
        low, high = min(low, value), max(high, value if value < MISSING else -1)
    all0 = all1 = left0 = left1 = 0.0
    for k in range(low, high + 1):
        all0, all1 = all0 + counts[2 * k], all1 + counts[2 * k + 1]
    gain, cut, share, previous, drawn = -1.0, -1, 0.0, low, low + int(draw * (high - low))
    for k in range(low, high + 1):
        if counts[2 * k] + counts[2 * k + 1] == 0:
            continue
        if k > low and (draw < 0 or previous <= drawn < k):
            left, right = left0 + left1, all0 + all1 - left0 - left1
            fall = (left1 * right - (all1 - left1) * left) ** 2 / (left * right * (left + right))
            if fall > gain:
                gain, cut, share = fall, (previous + k - 1) // 2 if draw < 0 else drawn, left / (left + right)
        left0, left1, previous = left0 + counts[2 * k], left1 + counts[2 * k + 1], k
        counts[2 * k] = counts[2 * k + 1] = 0.0
    counts[2 * MISSING] = counts[2 * MISSING + 1] = 0.0
    return gain, cut, share


@njit(cache=True, error_model="numpy")
def grow(
    bins: Bins, labels: np.ndarray, weights: Floats, tries: int, smallest: int, random_cuts: bool, seed: int
) -> tuple[Nodes, Floats, np.ndarray]:
    """One tree for each row of `weights`: nodes, their values and each tree's root.

    A leaf's value is its share of patients, and a split's the share that went left. A missing value goes
    either way at random, so that no tree learns from what is missing.
    """
    capacity = 2 * np.count_nonzero(weights) + len(weights)
    nodes, values, roots = (
        np.empty((capacity, 3), np.int32),
        np.empty(capacity),
        np.empty(len(weights), np.int32),
    )
    state, counts = np.full(1, seed, np.uint64), np.zeros(2 * BINS + 2)
    features, pending, used = np.arange(len(bins)), np.empty((bins.shape[1] + 2, 3), np.int64), 0
    for tree, weight in enumerate(weights):
        rows = np.flatnonzero(weight)
        roots[tree], pending[0, 0], pending[0, 1], pending[0, 2] = used, used, 0, len(rows)
        used, waiting = used + 1, 1
        while waiting:
            waiting -= 1
            node, start, stop = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
            here, patients, controls = rows[start:stop], 0.0, 0.0
            for row in here:
                patients, controls = (
                    patients + weight[row] * labels[row],
                    controls + weight[row] * (1 - labels[row]),
                )
            nodes[node, 0], nodes[node, 1], nodes[node, 2] = LEAF, 0, 0
            values[node] = patients / (patients + controls) if len(here) else 0.5
            if patients == 0 or controls == 0 or len(here) < smallest:
                continue
            best, feature, cut, share, tried = -1.0, LEAF, 0, 0.0, 0
            for k in range(len(features)):
                other = k + int(_uniform(state) * (len(features) - k))
                features[k], features[other] = features[other], features[k]
                found = _best_cut(
                    bins[features[k]], here, weight, labels, counts, _uniform(state) if random_cuts else -1.0
                )
                if found[0] > best:
                    best, feature, cut, share = found[0], features[k], found[1], found[2]
                tried += found[0] >= 0
                if tried == tries:
                    break
            if feature == LEAF:
                continue
            middle = start
            for i in range(start, stop):
                value = bins[feature, rows[i]]
                if value <= cut or (value == MISSING and _uniform(state) < share):
                    rows[i], rows[middle] = rows[middle], rows[i]
                    middle += 1
            nodes[node, 0], nodes[node, 1], nodes[node, 2], values[node] = feature, cut, used, share
            for child, first, last in ((used, start, middle), (used + 1, middle, stop)):
                pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = child, first, last
                waiting += 1
            used += 2
    return nodes[:used].copy(), values[:used].copy(), roots


@njit(cache=True, boundscheck=True)
def walk(
    bins: Bins, nodes: Nodes, values: Floats, roots: np.ndarray, skip: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Each row's sum of leaf values over the trees that it does not `skip`, and their number.

    At a missing value a row goes both ways, weighted as the training rows went.
    """
    totals, trees = np.zeros(bins.shape[1]), np.zeros(bins.shape[1])
    later, shares = np.empty(len(nodes), np.int32), np.empty(len(nodes))
    for tree, root in enumerate(roots):
        for row in range(bins.shape[1]):
            if len(skip) and skip[tree, row]:
                continue
            trees[row] += 1
            node, share, waiting, steps = root, 1.0, 0, 0
            while steps < len(nodes):
                steps += 1
                if nodes[node, 0] == LEAF:
                    totals[row] += share * values[node]
                    if waiting == 0:
                        break
                    waiting -= 1
                    node, share = later[waiting], shares[waiting]
                elif bins[nodes[node, 0], row] == MISSING:
                    later[waiting], shares[waiting] = nodes[node, 2] + 1, share * (1 - values[node])
                    node, share, waiting = nodes[node, 2], share * values[node], waiting + 1
                else:
                    node = nodes[node, 2] + np.int32(bins[nodes[node, 0], row] > nodes[node, 1])
    return totals, trees
