"""The compiled loops that grow and walk decision trees on binned features."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from inktrace.compute.kernels import inner, kernel
from inktrace.recording import Flags, Floats, Ints

BINS = 64
MISSING = BINS
LEAF = -1
Bins = NDArray[np.uint8]
Nodes = NDArray[np.int32]
"""Rows of (feature or LEAF, last bin that goes left, left child). The right child follows the left."""


def edges_of(ordered: Floats) -> Floats:
    """For each feature's sorted values (NaN last), the midpoints that cut them into equal bins."""
    edges = np.full((len(ordered), BINS - 1), np.inf)
    _fill_edges(ordered, edges)
    return edges


def bins_of(columns: Floats, edges: Floats) -> Bins:
    bins = np.empty(columns.shape, np.uint8)
    _fill_bins(columns, edges, bins)
    return bins


def grow(
    bins: Bins, labels: Ints, weights: Floats, tries: int, smallest: int, random_cuts: bool, seed: int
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
    state, counts = np.array([int(seed) % 2**64], np.uint64), np.zeros((BINS + 1, 2))
    work = np.arange(len(bins)), np.empty(len(labels), np.uint32), np.empty((len(labels) + 2, 3), np.int64)
    labels = labels.astype(np.uint8)
    used = _grow(
        bins, labels, weights, tries, smallest, random_cuts, state, counts, *work, nodes, values, roots
    )
    return nodes[:used].copy(), values[:used].copy(), roots


def walk(bins: Bins, nodes: Nodes, values: Floats, roots: np.ndarray, skip: Flags) -> tuple[Floats, Floats]:
    """Each row's sum of leaf values over the trees that it does not `skip`, and their number.

    At a missing value a row goes both ways, weighted as the training rows went.
    """
    totals, trees = np.zeros((2, bins.shape[1]))
    _walk(
        bins, nodes, values, roots, skip, np.empty(len(nodes), np.int32), np.empty(len(nodes)), totals, trees
    )
    return totals, trees


@kernel("f8[:,:], f8[:,:]")
def _fill_edges(ordered: Floats, edges: Floats) -> None:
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


@kernel("f8[:,:], f8[:,:], u1[:,:]")
def _fill_bins(columns: Floats, edges: Floats, bins: Bins) -> None:
    for feature in range(len(columns)):
        for row in range(columns.shape[1]):
            value, position, step = columns[feature, row], 0, BINS // 2
            while step:
                position += step * (edges[feature, position + step - 1] < value)
                step //= 2
            bins[feature, row] = MISSING if np.isnan(value) else position


@inner
def _uniform(state: NDArray[np.uint64]) -> float:
    """SplitMix64, so that trees do not depend on any library's generator."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


def _count_trailing_zeros(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


_lowest_bit: Any = intrinsic(_count_trailing_zeros)


@inner
def _best_cut(
    column: Bins, rows: np.ndarray, weights: Floats, labels: np.ndarray, counts: Floats, draw: float
) -> tuple[float, int, float]:
    """The fall in Gini impurity among known values, the cut, and the share that goes left.

    With `draw` in [0, 1), the only cut tried is that far between the lowest and the highest bin.
    Most nodes have far fewer rows than there are bins, so a bit marks each bin that has any.
    """
    filled = 0
    for i in range(len(rows)):
        row = rows[i]
        value = column[row]
        counts[value, labels[row]] += weights[row]
        filled |= np.int64(value < MISSING) << (value & (BINS - 1))
    all0 = all1 = left0 = left1 = best_left = best_right = 0.0
    low, high, ahead = _lowest_bit(filled), 0, filled
    while ahead:
        high = _lowest_bit(ahead)
        all0, all1, ahead = all0 + counts[high, 0], all1 + counts[high, 1], ahead & (ahead - 1)
    gain, between, previous, drawn = -1.0, -1, low, low + int(draw * (high - low))
    while filled:
        k = _lowest_bit(filled)
        if (k > low) & ((draw < 0) | ((previous <= drawn) & (drawn < k))):
            left, right = left0 + left1, all0 + all1 - left0 - left1
            fall = (left1 * right - (all1 - left1) * left) ** 2 / (left * right * (left + right))
            if fall > gain:
                gain, between, best_left, best_right = fall, previous + k - 1, left, right
        left0, left1, previous, filled = left0 + counts[k, 0], left1 + counts[k, 1], k, filled & (filled - 1)
        counts[k, 0] = counts[k, 1] = 0.0
    return gain, between // 2 if draw < 0 else drawn, best_left / (best_left + best_right)


@kernel(
    "u1[:,:], u1[:], f8[:,:], i8, i8, b1, u8[:], f8[:,:], i8[:], u4[:], i8[:,:], i4[:,:], f8[:], i4[:]",
    nogil=True,
)
def _grow(
    bins: Bins,
    labels: np.ndarray,
    weights: Floats,
    tries: int,
    smallest: int,
    random_cuts: bool,
    state: NDArray[np.uint64],
    counts: Floats,
    features: Ints,
    rows: np.ndarray,
    pending: Ints,
    nodes: Nodes,
    values: Floats,
    roots: np.ndarray,
) -> int:
    used = 0
    for tree, weight in enumerate(weights):
        size = 0
        for row in range(len(weight)):
            rows[size] = row
            size += weight[row] != 0
        roots[tree], pending[0, 0], pending[0, 1], pending[0, 2] = used, used, 0, size
        used, waiting = used + 1, 1
        while waiting:
            waiting -= 1
            node, start, stop = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
            here, patients, controls = rows[start:stop], 0.0, 0.0
            for row in here:
                patients, controls = (
                    patients + weight[row] * labels[row],
                    controls + weight[row] * (labels[row] == 0),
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
    return used


@kernel("u1[:,:], i4[:,:], f8[:], i4[:], b1[:,:], i4[:], f8[:], f8[:], f8[:]", boundscheck=True, nogil=True)
def _walk(
    bins: Bins,
    nodes: Nodes,
    values: Floats,
    roots: np.ndarray,
    skip: Flags,
    later: np.ndarray,
    shares: Floats,
    totals: Floats,
    trees: Floats,
) -> None:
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
