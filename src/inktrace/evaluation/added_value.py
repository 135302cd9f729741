"""Does handwriting add to what the covariates already tell? It is asked of the held-out predictions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort, Target
from inktrace.cohort.covariates import Adjustment
from inktrace.cohort.visits import SAMPLE_KEY
from inktrace.errors import joined
from inktrace.evaluation.comparisons import Difference, paired_difference
from inktrace.evaluation.metrics import LABELS
from inktrace.evaluation.predictions import PERSON_WEIGHT, WIDENING, Predictions, interval
from inktrace.evaluation.wording import number, p_value, signed, span
from inktrace.methods.learners.additive import Additive
from inktrace.methods.learners.calibration import predicted, scores_to_mix
from inktrace.methods.learners.truth import Truth
from inktrace.recording import Floats
from inktrace.statistics.added_value import adjusted_auc, held_out_p, partial_correlation, partial_t
from inktrace.statistics.adjustment import residuals, smooth_design

LEVEL = 0.05
FEWEST_PER_CLASS, FEWEST_FOR_A_NUMBER, PEOPLE_PER_TERM = 10, 20, 3
DETERMINED = 0.98
"""From this AUC or R² of the covariates alone, hardly anyone has a match with another label."""
_FOLDS, _REPEATS, _DRAWS = 5, 2, 400


@dataclass(frozen=True)
class Figures:
    """`alone` is a model of the covariates, and `combined` the same with the handwriting score.

    `gain` is in the AUC or R². `adjusted` is the covariate-adjusted AUC or, for a number, the partial
    correlation. `p_value` is one-sided.
    """

    p_value: float
    alone: Predictions
    combined: Predictions
    gain: Difference
    adjusted: float
    adjusted_ci95: tuple[float, float]

    @property
    def adjusted_name(self) -> str:
        return "partial correlation" if self.alone.target.kind == "number" else "adjusted AUC"


@dataclass(frozen=True)
class AddedValue:
    """What handwriting adds to the covariates.

    Attributes
    ----------
    covariates : tuple of str
        The columns that were allowed for.
    notes : tuple of str
        Which covariates could not be used, and who lacks one.
    figures : Figures or None
        None where it could not be tested, and then `obstacle` says why.
    """

    target: Target
    covariates: tuple[str, ...]
    notes: tuple[str, ...] = ()
    figures: Figures | None = None
    obstacle: str = ""

    @property
    def shown(self) -> bool:
        """Whether the data show that handwriting adds."""
        return self.figures is not None and self.figures.p_value <= LEVEL

    @property
    def headline(self) -> str:
        known = joined(self.covariates or ("age", "other covariates"))
        if self.figures is None:
            return f"Whether handwriting adds to {known} was not tested: {self.obstacle}."
        opening = "Handwriting adds" if self.shown else "These data do not show that handwriting adds"
        return f"{opening} to {known} ({p_value(self.figures.p_value)})."

    @property
    def details(self) -> str:
        if (found := self.figures) is None:
            return ""
        metric = found.alone.scoring.lead
        alone, combined = (number(metric, each.values[metric]) for each in (found.alone, found.combined))
        unsure = " A gain so uncertain may be of no use in practice." * (
            self.shown and found.gain.ci95[0] <= 0
        )
        return (
            f"In a separate model, with the handwriting score as one more variable, the {LABELS[metric]} "
            f"goes from {alone} to {combined}, a gain of "
            f"{signed(metric, found.gain.value, found.gain.ci95)}.{unsure} Among people alike in "
            f"{self.covariates[0] if len(self.covariates) == 1 else 'those'}, the {found.adjusted_name} is "
            f"{number(metric, found.adjusted)} ({span(metric, found.adjusted_ci95)})."
        )

    def __str__(self) -> str:
        return " ".join(filter(None, (self.headline, self.details, *self.notes)))

    def to_json(self) -> dict[str, Any]:
        metric, adjusted = (
            ("r2", "partial_correlation") if self.target.kind == "number" else ("auc", "adjusted_auc")
        )
        keys = ("people", "p_value", f"{metric}_gain", adjusted, f"{metric}_covariates", f"{metric}_combined")
        values: list[Any] = [None] * len(keys)
        if found := self.figures:
            values = [
                found.alone.people,
                found.p_value,
                {"value": found.gain.value, "ci95": found.gain.ci95},
                {"value": found.adjusted, "ci95": found.adjusted_ci95},
                *(each.estimates[metric].to_json() for each in (found.alone, found.combined)),
            ]
        about = {"covariates": self.covariates, "shown": self.shown, "message": str(self)}
        return about | dict(zip(keys, values, strict=True))


def added_value(cohort: Cohort, held_out: Predictions, adjustment: Adjustment, seed: int = 0) -> AddedValue:
    """Test whether a method's held-out scores tell more of the target than the covariates do.

    Parameters
    ----------
    cohort : Cohort
    held_out : Predictions
        A sample counts once, with the mean of its scores.
    adjustment : Adjustment
        From `covariates_of`, for this cohort.
    seed : int

    Returns
    -------
    AddedValue
    """
    result = AddedValue(cohort.target, tuple(adjustment.columns), adjustment.notes)
    if not adjustment.columns:
        return replace(result, obstacle="there is no covariate to adjust for")
    tested, table = _with_covariates(cohort, held_out, adjustment)
    design = smooth_design(table) if len(table) else np.empty((0, 1))
    if shortage := _shortage(tested, design.shape[1]):
        return replace(result, obstacle=shortage)
    truth = Truth(tested.labels, pd.factorize(tested.rows["group"])[0], cohort.target)
    alone, combined = _with_and_without(tested, table, design, truth, seed)
    metric, left = alone.scoring.lead, residuals(truth.responses, design)
    if alone.values[metric] >= DETERMINED or (left**2).sum() < 1e-9 * (truth.responses**2).sum():
        obstacle = f"{cohort.target.subject} all but follows from that alone, so the two cannot be told apart"
        return replace(result, obstacle=obstacle)
    t = partial_t(truth.responses, tested.scores, design, truth.groups)
    p = held_out_p(t, tested.people - design.shape[1] - 1)
    gain = paired_difference(combined, alone)
    return replace(
        result, figures=Figures(p, alone, combined, gain, *_adjusted(tested.scores, design, truth))
    )


def _with_covariates(
    cohort: Cohort, found: Predictions, adjustment: Adjustment
) -> tuple[Predictions, pd.DataFrame]:
    """The samples that have a score and every covariate, and those covariates."""
    tested = found.per_sample()
    everyone, own = (pd.MultiIndex.from_frame(each[SAMPLE_KEY]) for each in (cohort.samples, tested.rows))
    places = everyone.get_indexer(own)
    kept = tested.scored & adjustment.complete[places]
    return tested.where(kept), adjustment.table.iloc[places[kept]]


def _shortage(tested: Predictions, terms: int) -> str:
    is_number = tested.target.kind == "number"
    fewest, least = int(tested.sizes().min()), FEWEST_FOR_A_NUMBER if is_number else FEWEST_PER_CLASS
    if fewest < least:
        whom, have = ("people", "there are") if is_number else ("people of each group", "one has")
        return f"it takes {least} {whom} with a score and every covariate, and {have} {fewest}"
    if tested.people < PEOPLE_PER_TERM * terms:
        return f"{tested.people} people are too few for so many covariates. Name fewer with --adjust"
    return ""


def _with_and_without(
    tested: Predictions, table: pd.DataFrame, design: Floats, truth: Truth, seed: int
) -> tuple[Predictions, Predictions]:
    """A second cross-validation, of the baselines' additive model without the score and with it.

    A score that points the wrong way in training is not used: turning it round would exploit the negative
    bias of cross-validated scores that know nothing.
    """
    scores = scores_to_mix(truth.kind, tested.scores, truth.neutral).reshape(len(truth), -1)
    table = table.reset_index(drop=True)
    both = table.join(pd.DataFrame(scores).add_prefix("handwriting:"))
    agreement = (residuals(truth.responses, design) * residuals(scores, design)).sum(axis=1)
    rows, found = [], np.empty((2, _REPEATS, *tested.scores.shape))
    for repeat in range(_REPEATS):
        folds = truth.folds(_FOLDS, seed + repeat)
        rows.append(tested.rows.assign(repeat=repeat, fold=folds))
        for test in folds == np.unique(folds)[:, None]:
            for model, columns in enumerate([table, both] if agreement[~test].sum() > 0 else [table]):
                fitted = Additive().fit(columns[~test], truth[~test])
                found[model:, repeat, test] = predicted(truth.kind, fitted.decide(columns[test]))
    alone, combined = (replace(tested, rows=pd.concat(rows), scores=np.concatenate(each)) for each in found)
    return alone, combined


def _adjusted(scores: Floats, design: Floats, truth: Truth) -> tuple[float, tuple[float, float]]:
    """With the Bayesian bootstrap of the other intervals, in which the adjustment is fitted anew."""
    drawn = np.random.default_rng(0).gamma(PERSON_WEIGHT, size=(_DRAWS, truth.groups.max() + 1))
    weights = np.r_[np.ones((1, len(truth))), drawn[:, truth.groups]]
    if truth.kind == "number":
        found, least = partial_correlation(truth.labels, scores, design, weights), -1
    else:
        found, least = adjusted_auc(truth.labels, scores_to_mix(truth.kind, scores, 0), design, weights), 0
    draws = found[0] + WIDENING * (found[1:] - found[1:].mean())
    return float(found[0]), interval(found[0], draws.clip(least, 1))
