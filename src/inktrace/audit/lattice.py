"""Order-keeping matches of one task's blocks to people, by dynamic programming.

An arrangement is an array `[person, task]` of block positions, with GAP where the person has none.
A block is `[channel]` values, each `loading * trait + noise`, where a person's traits are standard normal.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inktrace.recording import Floats

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

GAP = -1
TAIL_WEIGHT = 8.0
"""Degrees of freedom of the noise, so that one odd recording does not pull its neighbours out of place."""

_NEVER = -1e30
_MATCH, _SKIP_PERSON, _NEW_PERSON = range(3)


@njit(cache=True)
def sweep(
    values: Floats, known: Flags, counts: Ints, loading: Floats, noise: Floats, order: Ints, placed: Ints
) -> None:
    """Take out each task of `order` in turn, and put its first `counts[task]` blocks where they fit best.

    People who have no block yet have no place in the order either, so a task may insert them anywhere.
    """
    people = len(placed)
    evidence, precision = _traits(values, known, loading, noise, placed)
    for task in order:
        _account(values, known, loading, noise, placed, task, -1.0, evidence, precision)
        placed[:, task] = GAP
        seen = 0
        for person in range(people):
            if placed[person].max() != GAP:
                if seen < person:
                    _move(placed, evidence, precision, person, seen)
                seen += 1
        count, spare = counts[task], people - seen
        gain = _gains(values, known, loading, noise, task, count, evidence[:seen], precision[:seen])
        penalty = np.log((people + 1.0) ** 2 / ((spare + 1.0) * (people - count + 1.0)))
        steps = _best_path(gain, count, spare, penalty)
        while len(steps) > people:
            penalty = 1.5 * penalty + 0.5
            steps = _best_path(gain, count, spare, penalty)
        for person in range(len(steps) - 1, -1, -1):
            if steps[person] != _NEW_PERSON:
                seen -= 1
                if seen < person:
                    _move(placed, evidence, precision, seen, person)
            if steps[person] != _SKIP_PERSON:
                count -= 1
                placed[person, task] = count
        _account(values, known, loading, noise, placed, task, 1.0, evidence, precision)


@njit(cache=True)
def settle(
    values: Floats, known: Flags, counts: Ints, loading: Floats, noise: Floats, placed: Ints
) -> Floats:
    """Place each task so that the most blocks are expected to be right; return each placing's probability.

    The probabilities are marginals over all order-keeping matches of the task, given the other tasks.
    """
    sure = np.ones(placed.shape)
    evidence, precision = _traits(values, known, loading, noise, placed)
    for task in range(len(counts)):
        count = counts[task]
        if count in (0, len(placed)):
            continue
        _account(values, known, loading, noise, placed, task, -1.0, evidence, precision)
        chance = _marginals(_gains(values, known, loading, noise, task, count, evidence, precision))
        block = 0
        for person, step in enumerate(_best_path(chance, count, 0, 0.0)):
            placed[person, task] = block if step == _MATCH else GAP
            if step == _MATCH:
                sure[person, task] = chance[person, person - block]
                block += 1
        _account(values, known, loading, noise, placed, task, 1.0, evidence, precision)
    return sure


@njit(cache=True)
def _traits(
    values: Floats, known: Flags, loading: Floats, noise: Floats, placed: Ints
) -> tuple[Floats, Floats]:
    """Each person's traits are normal, with mean `evidence / precision` and variance `1 / precision`."""
    evidence = np.zeros((len(placed), values.shape[2]))
    precision = np.ones((len(placed), values.shape[2]))
    for task in range(placed.shape[1]):
        _account(values, known, loading, noise, placed, task, 1.0, evidence, precision)
    return evidence, precision


@njit(cache=True, fastmath=True, error_model="numpy")
def _account(
    values: Floats,
    known: Flags,
    loading: Floats,
    noise: Floats,
    placed: Ints,
    task: int,
    sign: float,
    evidence: Floats,
    precision: Floats,
) -> None:
    weight = sign * loading[task] / noise[task]
    for person in range(len(placed)):
        block = placed[person, task]
        if block != GAP and known[block, task]:
            for c in range(values.shape[2]):
                evidence[person, c] += weight[c] * values[block, task, c]
                precision[person, c] += weight[c] * loading[task, c]


@njit(cache=True)
def _move(placed: Ints, evidence: Floats, precision: Floats, source: int, target: int) -> None:
    for task in range(placed.shape[1]):
        placed[target, task], placed[source, task] = placed[source, task], GAP
    for c in range(evidence.shape[1]):
        evidence[target, c], evidence[source, c] = evidence[source, c], 0.0
        precision[target, c], precision[source, c] = precision[source, c], 1.0


@njit(cache=True, fastmath=True, error_model="numpy")
def _gains(
    values: Floats,
    known: Flags,
    loading: Floats,
    noise: Floats,
    task: int,
    count: int,
    evidence: Floats,
    precision: Floats,
) -> Floats:
    """The log odds that a block is this person's, not a stranger's, at `[person, person - block + spare]`."""
    people, _, channels = values.shape
    spare = people - len(evidence)
    gain = np.zeros((len(evidence), people - count + spare + 1))
    power, blocks = (TAIL_WEIGHT + channels) / 2, values[:, task].copy()
    mean, sharpness, stranger = np.empty(channels), np.empty(channels), np.empty(count)
    total = noise[task] + loading[task] ** 2
    for block in range(count):
        distance = TAIL_WEIGHT - 2
        for c in range(channels):
            distance += blocks[block, c] ** 2 / total[c]
        stranger[block] = distance
    for person in range(len(evidence)):
        narrowing = 1.0
        for c in range(channels):
            share = loading[task, c] / precision[person, c]
            mean[c] = share * evidence[person, c]
            sharpness[c] = 1 / (noise[task, c] + share * loading[task, c])
            narrowing *= sharpness[c] * total[c]
        base = 0.5 * np.log(narrowing)
        for block in range(max(0, person - people + count), min(count, person + spare + 1)):
            if known[block, task]:
                distance = TAIL_WEIGHT - 2
                for c in range(channels):
                    distance += (blocks[block, c] - mean[c]) ** 2 * sharpness[c]
                gain[person, person - block + spare] = base - power * np.log(distance / stranger[block])
    return gain


@njit(cache=True)
def _best_path(gain: Floats, count: int, spare: int, penalty: float) -> NDArray[np.int8]:
    """The steps with the highest sum of gains, less `penalty` for each new person. Ties move nothing."""
    seen, width = gain.shape
    came_by = np.zeros((seen + 1, width), np.int8)
    before, best = np.full(width, _NEVER), np.full(width, _NEVER)
    for person in range(seen + 1):
        for lag in range(width - 1, -1, -1):
            block = person - lag + spare
            score = 0.0 if person == 0 and block == 0 else _NEVER
            if 0 <= block <= count:
                if person and lag and before[lag - 1] > score:
                    score, came_by[person, lag] = before[lag - 1], _SKIP_PERSON
                if spare and block and lag + 1 < width and best[lag + 1] - penalty > score:
                    score, came_by[person, lag] = best[lag + 1] - penalty, _NEW_PERSON
                if person and block and before[lag] + gain[person - 1, lag] > score:
                    score, came_by[person, lag] = before[lag] + gain[person - 1, lag], _MATCH
            best[lag] = score
        before, best = best, before
    steps = np.empty(seen + count, np.int8)
    person, block, first = seen, count, len(steps)
    while person or block:
        first -= 1
        steps[first] = came_by[person, person - block + spare]
        person -= steps[first] != _NEW_PERSON
        block -= steps[first] != _SKIP_PERSON
    return steps[first:]


@njit(cache=True)
def _marginals(gain: Floats) -> Floats:
    """Forward-backward: the probability of each match in `gain`, when all sets of gaps are equally likely."""
    people, width = gain.shape
    ahead, behind = np.full((people + 1, width), _NEVER), np.full((people + 1, width), _NEVER)
    ahead[0, 0] = behind[people, width - 1] = 0.0
    for person in range(people):
        last = people - 1 - person
        for lag in range(width):
            skipped = ahead[person, lag - 1] if lag else _NEVER
            ahead[person + 1, lag] = np.logaddexp(ahead[person, lag] + gain[person, lag], skipped)
            skipped = behind[last + 1, lag + 1] if lag + 1 < width else _NEVER
            behind[last, lag] = np.logaddexp(behind[last + 1, lag] + gain[last, lag], skipped)
    return np.exp(ahead[:-1] + gain + behind[1:] - behind[0, 0])
