"""Order-keeping matches of one task's blocks to people, by dynamic programming.

An arrangement is an array `[person, task]` of block positions, with GAP where the person has none.
A block is `[channel]` values, each `loading * trait + noise`, where a person's traits are standard normal.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from inktrace.compute.kernels import inner, kernel
from inktrace.recording import Flags, Floats, Ints

GAP = -1
TAIL_WEIGHT = 8.0
"""Degrees of freedom of the noise, so that one odd recording does not pull its neighbours out of place."""

_NEVER = -1e30
_MATCH, _SKIP_PERSON, _NEW_PERSON = range(3)
_EVIDENCE, _PRECISION, _DONE = range(3)
_RARELY = 0.03


class Problem(NamedTuple):
    """The blocks `[position, task, channel]` of one stretch of rows, and the model that judges them.

    The first `counts[task]` positions are real, and those that are not `known` say nothing of their owner.
    Someone who lacks one task tends to lack others: `habit` is the prior's weight in tasks, and low if so.
    """

    values: Floats
    known: Flags
    counts: Ints
    loading: Floats
    noise: Floats
    habit: float


def sweep(problem: Problem, order: Ints, placed: Ints) -> None:
    """Take out each task of `order` in turn, and put its blocks back where they fit best.

    People who have no block yet have no place in the order either, so a task may insert them anywhere.
    """
    _sweep(problem, order, placed, _traits(problem, placed))


@kernel(allocates=True)
def _sweep(problem: Problem, order: Ints, placed: Ints, traits: Floats) -> None:
    people = len(placed)
    for task in order:
        _account(problem, placed, task, task + 1, -1.0, traits)
        seen = 0
        for person in range(people):
            placed[person, task] = GAP
            if traits[person, _DONE, 0] > 0:
                if seen < person:
                    _move(placed, traits, person, seen)
                seen += 1
        count, spare = problem.counts[task], people - seen
        gain = _gains(problem, task, placed, traits, seen)
        penalty = np.log((people + 1.0) ** 2 / ((spare + 1.0) * (people - count + 1.0)))
        steps = _best_path(gain, count, spare, penalty)
        while len(steps) > people:
            penalty = 1.5 * penalty + 0.5
            steps = _best_path(gain, count, spare, penalty)
        for person in range(len(steps) - 1, -1, -1):
            if steps[person] != _NEW_PERSON:
                seen -= 1
                if seen < person:
                    _move(placed, traits, seen, person)
            if steps[person] != _SKIP_PERSON:
                count -= 1
                placed[person, task] = count
        _account(problem, placed, task, task + 1, 1.0, traits)


def settle(problem: Problem, placed: Ints) -> Floats:
    """Place each task so that the most blocks are expected to be right; return each placing's probability.

    The probabilities are marginals over all order-keeping matches of the task, given the other tasks.
    """
    sure, traits = np.ones(placed.shape), _traits(problem, placed)
    for task, count in enumerate(problem.counts):
        if 0 < count < len(placed):
            _account(problem, placed, task, task + 1, -1.0, traits)
            placed[:, task] = GAP
            chance = marginals(_gains(problem, task, placed, traits, len(placed)))
            owners, blocks = np.flatnonzero(_best_path(chance, count, 0, 0.0) == _MATCH), np.arange(count)
            placed[owners, task], sure[owners, task] = blocks, chance[owners, owners - blocks]
            _account(problem, placed, task, task + 1, 1.0, traits)
    return sure


def merits(problem: Problem, placed: Ints) -> Floats:
    """The log likelihood that each person's blocks are one person's, up to a constant in their sum."""
    traits = _traits(problem, placed)
    evidence, precision, done = traits[:, _EVIDENCE], 1 + traits[:, _PRECISION], traits[:, _DONE, 0]
    absent = min(max(1 - problem.counts.mean() / len(problem.values), _RARELY), 1 - _RARELY)
    prior = gammaln(done + problem.habit * (1 - absent))
    prior += gammaln(len(problem.counts) - done + problem.habit * absent)
    return prior + 0.5 * (evidence**2 / precision - np.log(precision)).sum(axis=1)


def _traits(problem: Problem, placed: Ints) -> Floats:
    """Sums over each person's blocks. A trait is normal, with mean `evidence / (1 + precision)`."""
    traits = np.zeros((len(placed), 3, problem.values.shape[2]))
    _account(problem, placed, 0, placed.shape[1], 1.0, traits)
    return traits


@kernel(allocates=True)
def _account(problem: Problem, placed: Ints, first: int, stop: int, sign: float, traits: Floats) -> None:
    """Add the blocks of a range of tasks to their owners' traits, or take them out."""
    values, known, loading, noise = problem.values, problem.known, problem.loading, problem.noise
    weight = np.empty(loading.shape[1])
    for task in range(first, stop):
        for c in range(len(weight)):
            weight[c] = sign * loading[task, c] / noise[task, c]
        for person in range(len(placed)):
            block = placed[person, task]
            if block == GAP:
                continue
            traits[person, _DONE, 0] += sign
            if known[block, task]:
                for c in range(len(weight)):
                    traits[person, _EVIDENCE, c] += weight[c] * values[block, task, c]
                    traits[person, _PRECISION, c] += weight[c] * loading[task, c]


@inner
def _move(placed: Ints, traits: Floats, source: int, target: int) -> None:
    for task in range(placed.shape[1]):
        placed[target, task], placed[source, task] = placed[source, task], GAP
    for kind in range(3):
        for c in range(traits.shape[2]):
            traits[target, kind, c], traits[source, kind, c] = traits[source, kind, c], 0.0


@kernel(allocates=True)
def _gains(problem: Problem, task: int, placed: Ints, traits: Floats, seen: int) -> Floats:
    """The log odds that a block is this person's, not a stranger's, at `[person, person - block + spare]`."""
    loading, noise, count = problem.loading[task], problem.noise[task], problem.counts[task]
    people, channels, spare = len(placed), len(loading), len(placed) - seen
    width = people - count + spare + 1
    gain, blocks, stranger = np.empty((seen, width)), np.empty((channels, count)), np.empty(count)
    for block in range(count):
        stranger[block] = TAIL_WEIGHT - 2
        for c in range(channels):
            blocks[c, block] = problem.values[block, task, c]
            stranger[block] += blocks[c, block] ** 2 / (noise[c] + loading[c] ** 2)
    tasks = done = 0.0
    for other in range(placed.shape[1]):
        for person in range(seen):
            if placed[person, other] != GAP:
                tasks, done = tasks + 1, done + problem.counts[other]
                break
    absent = min(max(1 - (done + 1) / (tasks * seen + 2), _RARELY), 1 - _RARELY)
    distances = np.empty(width)
    for person in range(seen):
        first, stop = max(0, person - people + count), min(count, person + spare + 1)
        did, narrowing = traits[person, _DONE, 0], 1.0
        odds = (did / (1 - absent) + problem.habit) / ((tasks - did) / absent + problem.habit)
        for lag in range(width):
            distances[lag], gain[person, lag] = TAIL_WEIGHT - 2, 0.0
        for c in range(channels):
            share = loading[c] / (1 + traits[person, _PRECISION, c])
            mean, sharpness = share * traits[person, _EVIDENCE, c], 1 / (noise[c] + share * loading[c])
            narrowing *= sharpness * (noise[c] + loading[c] ** 2)
            for i, value in enumerate(blocks[c, first:stop]):
                distances[i] += (value - mean) ** 2 * sharpness
        prior, base = np.log(odds), 0.5 * np.log(narrowing)
        for block in range(first, stop):
            fit = base - (TAIL_WEIGHT + channels) / 2 * np.log(distances[block - first] / stranger[block])
            gain[person, person - block + spare] = prior + fit * problem.known[block, task]
    return gain


@kernel(allocates=True)
def _best_path(gain: Floats, count: int, spare: int, penalty: float) -> NDArray[np.int8]:
    """The steps with the highest sum of gains, less `penalty` for each new person. Ties move nothing."""
    seen, width = gain.shape
    came_by, before, best = np.empty((seen + 1, width), np.int8), np.empty(width), np.empty(width)
    for person in range(seen + 1):
        for lag in range(width - 1, -1, -1):
            block = person - lag + spare
            score, step = 0.0 if person == 0 and block == 0 else _NEVER, _MATCH
            if 0 <= block <= count:
                if person and lag and before[lag - 1] > score:
                    score, step = before[lag - 1], _SKIP_PERSON
                if spare and block and lag + 1 < width and best[lag + 1] - penalty > score:
                    score, step = best[lag + 1] - penalty, _NEW_PERSON
                if person and block and before[lag] + gain[person - 1, lag] > score:
                    score, step = before[lag] + gain[person - 1, lag], _MATCH
            best[lag], came_by[person, lag] = score, step
        before, best = best, before
    steps = np.empty(seen + count, np.int8)
    person, block, first = seen, count, len(steps)
    while person or block:
        first -= 1
        steps[first] = came_by[person, person - block + spare]
        person -= steps[first] != _NEW_PERSON
        block -= steps[first] != _SKIP_PERSON
    return steps[first:]


def marginals(gain: Floats) -> Floats:
    """Forward-backward: the probability of each match in `gain`, when all sets of gaps are equally likely."""
    people, width = gain.shape
    ahead, behind = np.full((people + 1, width), _NEVER), np.full((people + 1, width), _NEVER)
    ahead[0, 0] = behind[people, width - 1] = 0.0
    _forward_backward(gain, ahead, behind)
    return np.exp(ahead[:-1] + gain + behind[1:] - behind[0, 0])


@kernel()
def _forward_backward(gain: Floats, ahead: Floats, behind: Floats) -> None:
    people, width = gain.shape
    for person in range(people):
        last = people - 1 - person
        for lag in range(width):
            skipped = ahead[person, lag - 1] if lag else _NEVER
            ahead[person + 1, lag] = np.logaddexp(ahead[person, lag] + gain[person, lag], skipped)
            skipped = behind[last + 1, lag + 1] if lag + 1 < width else _NEVER
            behind[last, lag] = np.logaddexp(behind[last + 1, lag] + gain[last, lag], skipped)
