"""Recovering whose block is whose, from how alike one person's tasks are. No label enters here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inktrace.audit.lattice import GAP, Problem, merits, settle, sweep
from inktrace.recording import Flags, Floats, Ints

CHANNELS = 16
QUICK = ((0, False), (1, False))
THOROUGH = ((1, False), (0, False), (1, False), (1, True), (0, False), (1, False), (0, False), (1, True))
"""Attempts: how much room for extra people each has, and whether it starts from the best so far."""

_FIRST_GUESS = 0.4
_RIDGE = 0.03
_PRIOR_PEOPLE = 40
_HABITS = (2.0, 10.0, 100.0)


@dataclass(frozen=True)
class Stretch:
    """Table rows that moved up together, and for each task how many of them come before the padding."""

    rows: Ints
    counts: Ints


@dataclass(frozen=True)
class _Traits:
    """Blocks as independent channels `[row, task, channel]`, and how each task reflects a person's traits."""

    values: Floats
    loading: Floats
    noise: Floats
    habit: float


def align(
    scores: Floats,
    known: Flags,
    stretches: Sequence[Stretch],
    attempts: Sequence[tuple[int, bool]] = THOROUGH,
) -> tuple[Ints, Floats]:
    """For each `[person, task]`, the row that now holds their block (or GAP), and the probability of that.

    `scores` is `[row, task, feature]`, standard normal and zero where unknown. Each attempt adds the tasks
    one by one, at first with the fewest missing first; the model is then learned from the best so far.
    """
    total = np.tensordot(scores, scores, ((0, 1), (0, 1))) / known.sum()
    traits, random = _first_guess(scores, total), np.random.default_rng(0)
    placings = [np.full((len(stretch.rows), known.shape[1]), GAP) for stretch in stretches]
    sure = np.ones(known.shape)

    def problem_of(stretch: Stretch) -> Problem:
        values, rows = traits.values[stretch.rows], known[stretch.rows]
        return Problem(values, rows, stretch.counts, traits.loading, traits.noise, traits.habit)

    for turn, (room, resume) in enumerate(attempts):
        for stretch, placed in zip(stretches, placings, strict=True):
            problem = problem_of(stretch)
            order = (
                np.argsort(-stretch.counts, kind="stable") if turn < 2 else random.permutation(known.shape[1])
            )
            if turn:
                sweep(problem, order, placed)
            rival = _attempt(problem, order, placed if resume else np.full_like(placed, GAP), room)
            placed[:] = _spliced(problem, placed, rival) if turn else rival
        traits = _learn(scores, total, known, _sources(stretches, placings, known.shape))
    for stretch, placed in zip(stretches, placings, strict=True):
        sure[stretch.rows] = settle(problem_of(stretch), placed)
    return _sources(stretches, placings, known.shape), sure


def _attempt(problem: Problem, order: Ints, start: Ints, room: int) -> Ints:
    """With room for extra people, one early mistake no longer forces all later rows out of place."""
    placed = np.vstack([start, np.full((room * int(np.sqrt(len(start))), len(order)), GAP)])
    for _ in range(2):
        sweep(problem, order, placed)
    if room:
        placed = _narrowed(problem, placed)
        sweep(problem, order, placed)
    return placed


def _narrowed(problem: Problem, placed: Ints) -> Ints:
    """Back to the true number of people, by joining the likeliest neighbours who have no task in common."""
    people = len(problem.values)
    placed = placed[(placed != GAP).any(axis=1)]
    while len(placed) > people:
        filled = placed != GAP
        pairs = np.flatnonzero(~(filled[1:] & filled[:-1]).any(axis=1))
        if len(pairs) == 0:
            return placed[np.sort(np.argsort(-filled.sum(axis=1), kind="stable")[:people])]
        joined, alone = np.maximum(placed[pairs], placed[pairs + 1]), merits(problem, placed)
        gain = merits(problem, joined) - alone[pairs] - alone[pairs + 1]
        best = np.argsort(-gain, kind="stable")[: (len(placed) - people + 1) // 2]
        best = best[~np.isin(pairs[best] - 1, pairs[best])]
        placed[pairs[best]] = joined[best]
        placed = np.delete(placed, pairs[best] + 1, axis=0)
    return np.vstack([placed, np.full((people - len(placed), placed.shape[1]), GAP)])


def _spliced(problem: Problem, one: Ints, other: Ints) -> Ints:
    """Cut wherever both arrangements have used up the same blocks, and keep the better of each piece."""
    agree = ((one != GAP).cumsum(axis=0) == (other != GAP).cumsum(axis=0)).all(axis=1)
    piece = agree.cumsum() - agree
    better = np.bincount(piece, merits(problem, other) - merits(problem, one)) > 1e-9
    return np.where(better[piece, None], other, one)


def arranged(blocks: np.ndarray, source: Ints) -> np.ndarray:
    """Blocks `[row, task, ...]` handed to their people, with zeros in the gaps."""
    moved = blocks[source, np.arange(source.shape[1])]
    moved[source == GAP] = 0
    return moved


def coherence(scores: Floats) -> Floats:
    """For each feature, the correlation between two tasks of one row, pooled over all pairs of tasks."""
    squares = scores**2
    others = (scores != 0).sum(axis=1) - 1
    own = squares.sum(axis=1)
    shared = (scores.sum(axis=1) ** 2 - own).sum(axis=0)
    return shared / np.maximum((others * own).sum(axis=0), 1e-12)


def _sources(stretches: Sequence[Stretch], placings: Sequence[Ints], shape: tuple[int, ...]) -> Ints:
    source = np.empty(shape, np.int64)
    for stretch, placed in zip(stretches, placings, strict=True):
        source[stretch.rows] = np.where(placed == GAP, GAP, stretch.rows[placed])
    return source


def _whitener(total: Floats, ridge: float) -> Floats:
    spread, axes = np.linalg.eigh(total)
    return (axes / np.sqrt(spread + ridge))[:, ::-1]


def _first_guess(scores: Floats, total: Floats) -> _Traits:
    values = scores @ _whitener(total, 0.5)[:, :CHANNELS]
    spread = np.tile((values**2).mean(axis=(0, 1)), (scores.shape[1], 1))
    return _Traits(values, np.sqrt(_FIRST_GUESS) * spread, 1 - _FIRST_GUESS * spread**2, _HABITS[1])


def _learn(scores: Floats, total: Floats, known: Flags, source: Ints) -> _Traits:
    """The mixtures of features that best tell people apart, and a one-factor model of each."""
    present = arranged(known, source)
    sums, count = arranged(scores, source).sum(axis=1), present.sum(axis=1)
    between = (sums.T @ sums - total * count.sum()) / max((count * (count - 1)).sum(), 1)
    whitener = _whitener(total, _RIDGE + len(total) / count.sum())
    shared, axes = np.linalg.eigh(whitener.T @ between @ whitener)
    axes = (whitener @ axes)[:, ::-1][:, :CHANNELS]
    spread = np.maximum(np.einsum("fc,fg,gc->c", axes, total, axes), 1e-3)
    shared = np.clip(shared[::-1][:CHANNELS] / spread, 1e-3, 0.97)
    values = scores @ (axes / np.sqrt(spread))
    own = arranged(values, source)
    precision = 1 + (count[:, None] - 1).clip(0) * shared / (1 - shared)
    expected = (own.sum(axis=1, keepdims=True) - own) * (np.sqrt(shared) / (1 - shared) / precision)[:, None]
    weight = present.sum(axis=0)[:, None] + _PRIOR_PEOPLE
    explained = present.T @ (1 - 1 / precision)
    loading = (np.einsum("ptc,ptc->tc", own, expected) + _PRIOR_PEOPLE * np.sqrt(shared)) / (
        explained + _PRIOR_PEOPLE
    )
    variance = (np.einsum("ptc,ptc->tc", own, own) + _PRIOR_PEOPLE) / weight
    return _Traits(
        values, loading, np.maximum(variance - loading**2, 0.5 * (1 - shared)), _habit(source == GAP)
    )


def _habit(gaps: Flags) -> float:
    """The beta-binomial prior's weight, from how unevenly the gaps are spread over people."""
    by_chance = gaps.var(axis=0).sum()
    excess = (gaps.sum(axis=1).var() - by_chance) / max(by_chance * (gaps.shape[1] - 1), 1e-9)
    return float(np.clip(1 / max(excess, 1e-9) - 1, _HABITS[0], _HABITS[2]))
