"""What a pilot cohort says of the next study: the learning curve, and the people that its aims need."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.compute import Runner
from inktrace.compute.store import FitStore
from inktrace.errors import UsageError
from inktrace.evaluation.comparisons import paired_difference
from inktrace.evaluation.folds import cross_validate
from inktrace.evaluation.metrics import LABELS
from inktrace.evaluation.predictions import Predictions
from inktrace.evaluation.results import Results, plain
from inktrace.evaluation.splits import Split, thinned
from inktrace.evaluation.tables import Cell, Table
from inktrace.evaluation.verdict import tone_of
from inktrace.evaluation.wording import number, signed
from inktrace.methods.base import Method
from inktrace.statistics import sample_size

SHARES = (0.2, 0.35, 0.5, 0.75)
FEWEST = 20
"""The approximations fail below this many people, so no answer is smaller."""
_SUREST = 0.95
"""A pilot without errors would otherwise need nobody."""
_CROSS_VALIDATED, _NEW = "cross-validation like this", "a fixed model on new people"


@dataclass(frozen=True)
class Aims:
    """The options of `inktrace.plan` of the same names."""

    precision: float = 0.05
    difference: float = 0.05
    effect_size: float | None = None
    power: float = 0.8

    def __post_init__(self) -> None:
        ranges = {
            "precision": (0.001, 0.5),
            "difference": (0.001, 0.5),
            "effect_size": (0.01, 3),
            "power": (0.5, 0.999),
        }
        for name, (low, high) in ranges.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise UsageError(f"--{name.replace('_', '-')} must be from {low} to {high}, not {value:g}.")

    def for_target(self, cohort: Cohort) -> Aims:
        """With an effect size: a standardised difference or, for a number, a correlation."""
        is_number = cohort.target.kind == "number"
        size = self.effect_size or (0.3 if is_number else 0.5)
        if is_number and size >= 1:
            raise UsageError(f"For a number, --effect-size is a correlation under 1, not {size:g}.")
        return replace(self, effect_size=size)


@dataclass(frozen=True)
class Need:
    """How many people in all an aim takes, in a study of this design."""

    aim: str
    design: str
    people: int


def learning_curve(
    cohort: Cohort, method: Method, splits: Sequence[Split], seed: int, runner: Runner, store: FitStore | None
) -> dict[int, Predictions]:
    """By the mean number of people trained on, as far as they suffice. The same people are always tested."""
    curve = {}
    for share in SHARES:
        if fewer := thinned(cohort, splits, share, seed):
            found = cross_validate(cohort, {"lead": method}, fewer, seed=seed, runner=runner, store=store)
            curve[trained_on(fewer)] = found.of("lead")
    return curve


def trained_on(splits: Sequence[Split]) -> int:
    return round(np.mean([len(split.train) for split in splits]))


@dataclass(frozen=True, repr=False)
class StudyPlan:
    """What `inktrace.plan` found.

    Attributes
    ----------
    pilot : Results
        The evaluation of the whole cohort.
    curve : dict of int to Predictions
        The held-out predictions, by the number of people trained on.
    aims : Aims
        The precision, gain, effect size and power that were asked for.
    """

    pilot: Results
    curve: dict[int, Predictions]
    aims: Aims

    def __repr__(self) -> str:
        return self.summary()

    @cached_property
    def needs(self) -> list[Need]:
        """The first is the precision of the lead metric."""
        found = (*self._for_precision(), *self._for_validation(), *self._for_differences())
        return [replace(need, people=max(need.people, FEWEST)) for need in found]

    @property
    def headline(self) -> str:
        need, now = self.needs[0], self.pilot.lead.people
        return f"{need.aim} takes about {need.people:,} people. This cohort has {now:,}."

    @cached_property
    def trend(self) -> str:
        """Whether more training people still help."""
        most, metric = max(self.curve), self.pilot.lead.scoring.lead
        if len(self.curve) < 2:
            return "There are too few people for a learning curve."
        half = min(sorted(self.curve)[:-1], key=lambda size: abs(size - most / 2))
        gain = paired_difference(self.curve[most], self.curve[half])
        meaning = (
            "more people should help" if gain.ci95[0] > 0 else "these data do not show that more people help"
        )
        return (
            f"From {half:,} to {most:,} training people, the {LABELS[metric]} changes by "
            f"{signed(metric, gain.value, gain.ci95)}: {meaning}."
        )

    @property
    def cautions(self) -> list[str]:
        """The pilot's serious faults, which more people of the same kind would not mend."""
        return [check.message for check in self.pilot.verdict.checks if tone_of(check) == "bad"]

    @cached_property
    def tables(self) -> tuple[Table, Table]:
        """The learning curve and the sample sizes."""
        points = [
            {"Trained on": size} | {LABELS[m]: Cell.of(m, found.estimates[m]) for m in found.scoring.shown}
            for size, found in self.curve.items()
        ]
        needs = pd.DataFrame(map(asdict, self.needs)).rename(columns=str.capitalize)
        caption = (
            f"People in all, for two-sided 95% confidence and {self.aims.power:.0%} power. "
            "They assume people like the pilot's, and no dropouts."
        )
        return (
            Table("learning-curve", "The same people tested after training on fewer.", pd.DataFrame(points)),
            Table("sample-size", caption, needs),
        )

    def summary(self) -> str:
        """The page, as text."""
        pilot, (curve, needs) = self.pilot, self.tables
        lines = [
            " ".join([f"{pilot.cohort.name}: {pilot.cohort_line}.", *(f"[{mark}]" for mark in pilot.marks)]),
            *(textwrap.fill(line, 100) for line in pilot.choices),
            f"\n{curve.rows.to_string(index=False)}\n{textwrap.fill(self.trend, 100)}\n",
            textwrap.fill(needs.caption, 100),
            *(f"{need.people:>8,}  {need.aim} ({need.design})" for need in self.needs),
            *(textwrap.fill(f"Caution: {caution}", 100) for caution in self.cautions),
        ]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        """The contents of `plan.json`."""
        curve = [
            {"trained_on": size, **{name: each.to_json() for name, each in found.estimates.items()}}
            for size, found in self.curve.items()
        ]
        pilot = self.pilot.to_json()
        shared = (
            "simulated",
            "repaired",
            "realigned",
            "target",
            "participants",
            "verdict",
            "notes",
            "provenance",
        )
        own = {
            "aims": asdict(self.aims),
            "learning_curve": curve,
            "sample_size": list(map(asdict, self.needs)),
        }
        return {"format": 1, **plain(own), **{name: pilot[name] for name in shared}}

    def _for_precision(self) -> Iterator[Need]:
        lead, margin = self.pilot.lead, self.aims.precision
        for metric in (m for m in lead.scoring.shown if m != "mae"):
            found = lead.estimates[metric]
            if math.isfinite(found.value):
                people = sample_size.scaled(lead.people, found.ci95, margin)
                yield Need(self._within(LABELS[metric], metric), _CROSS_VALIDATED, people)
        if (added := self.pilot.added_value) and (figures := added.figures):
            people = sample_size.scaled(figures.alone.people, figures.adjusted_ci95, margin)
            yield Need(self._within(figures.adjusted_name, "auc"), _CROSS_VALIDATED, people)

    def _for_validation(self) -> Iterator[Need]:
        lead, margin = self.pilot.lead, self.aims.precision
        if lead.target.kind != "binary":
            return
        shares = lead.sizes() / lead.sizes().sum()
        auc = float(np.clip(lead.values["auc"], 0.5, _SUREST))
        yield Need(self._within("AUC", "auc"), _NEW, sample_size.for_an_auc(auc, margin, shares[1]))
        for metric, share in zip(("sensitivity", "specificity"), shares[::-1], strict=True):
            each = sample_size.for_a_share(float(np.clip(lead.values[metric], 1 - _SUREST, _SUREST)), margin)
            yield Need(self._within(LABELS[metric], metric), _NEW, math.ceil(each / share))

    def _for_differences(self) -> Iterator[Need]:
        lead, aims, cohort = self.pilot.lead, self.aims, self.pilot.cohort
        for name, found in self.pilot.differences().items():
            if math.isfinite(found.value):
                aim = f"Showing a gain of {aims.difference:g} in {LABELS[lead.scoring.lead]} on '{name}'"
                yield Need(
                    aim,
                    _CROSS_VALIDATED,
                    sample_size.scaled(lead.people, found.ci95, aims.difference, aims.power),
                )
        assert aims.effect_size is not None
        varying = int((cohort.feature_values().groupby(cohort.records["task"]).std() > 0).sum().sum())
        for tests in sorted({1, max(varying, 1)}):
            where = "one feature named beforehand" if tests == 1 else f"one of {tests:,} task features"
            if lead.target.kind == "number":
                what, design = "correlation", "Fisher's z"
                people = sample_size.for_a_correlation(aims.effect_size, aims.power, 0.05 / tests)
            else:
                what, design = "standardised difference", "t test of two equal groups"
                people = 2 * sample_size.for_a_difference(aims.effect_size, aims.power, 0.05 / tests)
            yield Need(
                f"Showing a {what} of {aims.effect_size:g} in {where}",
                design + ", Bonferroni" * (tests > 1),
                people,
            )

    def _within(self, label: str, metric: str) -> str:
        label = label if label in ("AUC", "R²", "Spearman") else label[0].lower() + label[1:]
        is_share = number(metric, 0).endswith("%")
        margin = f"{100 * self.aims.precision:g} points" if is_share else f"{self.aims.precision:g}"
        return f"Knowing the {label} to within {margin}"
