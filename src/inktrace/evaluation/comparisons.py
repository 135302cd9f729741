"""Is one method better than another, and is a method better than chance?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.compute import Runner
from inktrace.errors import InktraceError
from inktrace.evaluation.folds import cross_validate
from inktrace.evaluation.predictions import PERSON_WEIGHT, Predictions, interval
from inktrace.evaluation.splits import Plan, Split, check_training, stratified_folds
from inktrace.methods.base import Method
from inktrace.recording import Floats, Ints

_REDRAWS = 100
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Difference:
    """One method's metric less another's, with a paired 95% confidence interval and a two-sided p value."""

    value: float
    ci95: tuple[float, float]
    p_value: float


def paired_difference(one: Predictions, other: Predictions, metric: str | None = None) -> Difference:
    """On the same splits, among those whom both could score, with the same people resampled for both.

    Resampling cannot show a person who is not there: if the methods differ on two people, both in favour of
    one, every draw favours it. So each draw also holds one imaginary person in favour of each method, who
    matters as much as the real ones on whom they differ. For accuracy, it then takes six people against
    none to exclude zero, as in McNemar's exact test. Where many people differ, the two hardly count.

    The default metric is the target's lead: the AUC, or R².
    """
    metric = metric or one.scoring.lead
    if (one.scored != other.scored).any() and (both := one.scored & other.scored).any():
        one, other = one.where(both), other.where(both)
    draws, value = one.draws[metric] - other.draws[metric], one.values[metric] - other.values[metric]
    imaginary = np.random.default_rng(0).permutation(_laplace_quantiles(len(draws))) / PERSON_WEIGHT
    low, high = one.scoring.bounds(metric)
    draws = (draws + imaginary * _typical_part(one, other, metric)).clip(low - high, high - low)
    tail = min((~(draws > 0)).sum(), (~(draws < 0)).sum())
    return Difference(value, interval(value, draws), min(1.0, 2 * float(tail + 1) / (len(draws) + 1)))


def _laplace_quantiles(count: int) -> Floats:
    """The difference of two Bayesian bootstrap weights, at even steps of its distribution."""
    shares = (np.arange(count) + 0.5) / count * 2 - 1
    return -np.sign(shares) * np.log1p(-np.abs(shares))


def _typical_part(one: Predictions, other: Predictions, metric: str) -> float:
    """How much a person adds to the difference or takes from it, weighted by their share of its variance."""
    parts = np.abs(np.nan_to_num(one.parts[metric] - other.parts[metric]))
    if parts.max() > _ROUNDING:
        return float(np.average(parts, weights=parts**2))
    # Different scores that happen to give the same calls or the same order might not on the next person.
    same = np.array_equal(one.scores, other.scores, equal_nan=True)
    return 0.0 if same or one.target.kind == "number" else 1 / one.people


@dataclass(frozen=True)
class PermutationTest:
    """The headline figure, and the same figure from the same protocol for each shuffle of the target."""

    metric: str
    observed: float
    shuffled: tuple[float, ...]

    @property
    def p_value(self) -> float:
        beaten = sum(not value < self.observed - 1e-12 for value in self.shuffled)
        return (1 + beaten) / (1 + len(self.shuffled))


def permutation_test(
    cohort: Cohort, method: Method, plan: Plan, found: Predictions, shuffles: int, seed: int, runner: Runner
) -> PermutationTest:
    """The target moves between whole people, and every fit of the plan is made again.

    Stratified folds are drawn anew for each shuffle. Any other splits stay, and the target then moves only
    within the test parts of the first repeat, such as within each site that is held out.
    """
    cohort.measure(method.measures(cohort), runner)
    shared = (cohort.subset(sorted(cohort.participants)), method, plan, seed)
    numbers = range(1, shuffles + 1)
    values = dict(runner.map(_after_shuffle, shared, numbers, "Shuffling", gpu=method.uses_gpu()))
    lead = found.scoring.lead
    return PermutationTest(lead, found.values[lead], tuple(values[k] for k in range(shuffles)))


def _after_shuffle(shared: tuple[Cohort, Method, Plan, int], number: int) -> float:
    cohort, method, plan, seed = shared
    shuffled, splits = _shuffled(cohort, plan, np.random.default_rng([seed, number]))
    found = cross_validate(shuffled, {"method": method}, splits, seed=seed, runner=Runner(jobs=1)).of(
        "method"
    )
    return found.values[found.scoring.lead]


def _shuffled(cohort: Cohort, plan: Plan, random: np.random.Generator) -> tuple[Cohort, list[Split]]:
    if plan.stratified:
        shuffled = cohort.relabelled(cohort.labels[_exchanged(cohort.groups, cohort.groups * 0, random)])
        return shuffled, stratified_folds(shuffled, *plan.stratified)
    first = [split for split in plan.splits if split.repeat == plan.splits[0].repeat]
    parts = cohort.samples["participant"].map({who: split.fold for split in first for who in split.test})
    blocks = pd.factorize(parts)[0]
    for _ in range(_REDRAWS):
        shuffled = cohort.relabelled(cohort.labels[_exchanged(cohort.groups, blocks, random)])
        try:
            check_training(shuffled, plan.splits)
        except InktraceError:
            continue
        return shuffled, plan.splits
    raise InktraceError(
        f"{cohort.name}: shuffled labels leave these splits too few of a class to train on. "
        "Leave out --permutations, or use larger training parts."
    )


def _exchanged(groups: Ints, blocks: Ints, random: np.random.Generator) -> Ints:
    """For each sample, the one whose label it takes. People of a block with as many samples swap them all."""
    _, first, person, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    kinds = [sizes[person], blocks[first][person]]
    donors = np.empty(len(groups), np.int64)
    donors[np.lexsort([person, *kinds])] = np.lexsort([random.permutation(len(first))[person], *kinds])
    return donors
