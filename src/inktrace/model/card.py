"""The model card: how well a model does and what was checked, in counts and figures that name nobody."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import BaseModel

from inktrace.cohort import Cohort, Target
from inktrace.errors import joined
from inktrace.evaluation.metrics import LABELS, SeveralClasses, scoring_of
from inktrace.methods.base import called
from inktrace.model.thresholds import too_close
from inktrace.recording import Floats

if TYPE_CHECKING:
    from inktrace.audit.findings import Finding
    from inktrace.evaluation import added_value
    from inktrace.evaluation.predictions import Predictions

FEWEST_FOR_AN_INTERVAL = 19
"""The largest of fewer errors is exceeded by more than 1 new person in 20."""
_FAULTS = {
    "duplicate": "participants shared data",
    "same-person": "one person had several IDs",
    "shifted-rows": "rows mixed several people",
    "filled": "cells had been filled in",
    "confound": "people differed in more than handwriting, as in age or the tablet used",
}
_MORE = {"age": "were older", "education": "had more education"}
_DIFFERENCES = {
    "start clock": "when they were recorded",
    "missing tasks": "which tasks they did",
    "missing values": "which values they lack",
    "first visit": "which visit came first",
    "site": "where they were recorded",
}


class Figure(BaseModel):
    """A metric and its 95% confidence interval."""

    value: float
    ci95: tuple[float, float]


class Performance(BaseModel):
    """How well scores agree with what was observed. Everyone with a score counts, inconclusive or not.

    Attributes
    ----------
    sizes : list of int
        How many people of each class have a score; for a number, how many in all.
    metrics : dict of str to Figure
        By the names of `results.json`. One that these people cannot give is absent.
    too_close_share : float or None
        For classes, the share of scores that are too close to call.
    coverage : float or None
        In a validation of a number, the share of values within their prediction interval.
    people : int or None
        How many in all. Someone whose class changes between visits is in the `sizes` of each.
    """

    sizes: list[int]
    metrics: dict[str, Figure]
    too_close_share: float | None = None
    coverage: float | None = None
    people: int | None = None

    @classmethod
    def of(cls, predictions: Predictions, threshold: Floats | float = 0.5) -> Performance:
        estimates, kind = predictions.estimates, predictions.target.kind
        if kind == "binary" and np.any(threshold != 0.5):
            calls = replace(predictions, scores=called(predictions.scores, threshold))
            estimates = calls.estimates | {name: estimates[name] for name in ("auc", "brier")}
        close = None if kind == "number" else too_close(predictions.scores, threshold)[predictions.scored]
        return cls(
            sizes=predictions.sizes().tolist(),
            people=predictions.where(predictions.scored).people,
            metrics={
                name: Figure(value=each.value, ci95=each.ci95)
                for name, each in estimates.items()
                if np.isfinite([each.value, *each.ci95]).all()
            },
            too_close_share=None if close is None else close.mean(),
        )

    def who(self, target: Target) -> str:
        """Such as "30 patients and 28 controls"."""
        if target.kind == "number":
            return f"{self.sizes[0]:,} people"
        classes = target.describe(np.repeat(np.arange(len(self.sizes)), self.sizes))
        changed = self.people is not None and self.people < sum(self.sizes)
        return classes + f" ({self.people} people, some of whom changed class)" * changed

    def lines(self, target: Target) -> list[str]:
        scoring = scoring_of(target)
        labels = {name: LABELS[name] for name in scoring.shown}
        if isinstance(scoring, SeveralClasses):
            names = target.classes
            for metric in ("sensitivity", "specificity"):
                labels |= {f"{metric}_{name}": f"{LABELS[metric]}, {name}" for name in names}
            labels |= {key: f"AUC, {names[a]} against {names[b]}" for key, (a, b) in scoring.pairs().items()}
        rows = {
            label: f"{f.value:z.2f}  (95% CI {f.ci95[0]:z.2f} to {f.ci95[1]:z.2f})"
            for name, label in labels.items()
            if (f := self.metrics.get(name))
        }
        if self.too_close_share is not None:
            rows["Too close to call"] = f"{self.too_close_share:.0%} of people"
        if self.coverage is not None:
            rows["Within the interval"] = f"{self.coverage:.0%} of people"
        return [f"  {label:<{max(map(len, rows)) + 2}}{text}" for label, text in rows.items()]


class AddedValue(BaseModel):
    """What handwriting added to the covariates in cross-validation. `p_value` is None if untested."""

    covariates: list[str]
    shown: bool
    p_value: float | None
    message: str

    @classmethod
    def of(cls, found: added_value.AddedValue) -> AddedValue:
        return cls(
            covariates=list(found.covariates),
            shown=found.shown,
            p_value=found.figures.p_value if found.figures else None,
            message=" ".join(filter(None, (found.headline, found.details))),
        )


class Fault(BaseModel):
    """An audit finding without its message and its participants, which name people.

    `what` says what a confound is, such as "the patients were older than the controls".
    """

    code: str
    severity: str
    repaired: bool
    people: int
    what: str = ""

    @classmethod
    def of(cls, finding: Finding, cohort: Cohort) -> Fault:
        variable = finding.evidence.get("variable") if finding.code == "confound" else None
        return cls(
            code=finding.code,
            severity=finding.severity,
            repaired=finding.repaired,
            people=len(finding.participants),
            what=_confound(variable, cohort) if variable else "",
        )


def _confound(variable: str, cohort: Cohort) -> str:
    from inktrace.audit.association import sides_of
    from inktrace.audit.confounds import EQUIPMENT

    target = cohort.target
    groups, everyone = [f"people in the {name} group" for name in target.classes], "the groups"
    if target.kind == "number":
        groups = [f"people with {level} {target.column}" for level in ("low", "middling", "high")]
        everyone = f"people with high and low {target.column}"
    elif target.kind == "binary" and target.column == "label":
        groups, everyone = ["the controls", "the patients"], "the patients and the controls"
    if variable in _MORE:
        values = cohort.samples[variable].astype(float)
        means = values.groupby(sides_of(cohort.labels)).mean()
        # Groups can also differ in spread, or in whose value is known.
        if means.max() - means.min() > values.std() / 2:
            more, less = groups[int(means.idxmax())], groups[int(means.idxmin())]
            return f"{more} {_MORE[variable]} than {less}"
    usual = "their equipment" if variable in EQUIPMENT else variable
    return f"{everyone} differed in {_DIFFERENCES.get(variable, usual)}"


def serious_faults(faults: Iterable[Fault]) -> str:
    """Those that are serious and unrepaired, as clauses."""
    left = (each for each in faults if each.severity == "serious" and not each.repaired)
    clauses = dict.fromkeys(each.what or _FAULTS.get(each.code, "there was a serious fault") for each in left)
    return joined(clauses) if clauses else ""


def checklist_cautions(checks: dict[str, str], data: str) -> list[str]:
    """Which checks `data` failed, and which were not made."""
    openings = {"failed": f"Checks that {data} failed", "not checked": f"Not checked in {data}"}
    return [
        f"{opening}: {', '.join(names)}."
        for wanted, opening in openings.items()
        if (names := [name for name, status in checks.items() if status == wanted])
    ]


class Card(BaseModel):
    """How a model was trained and tested.

    Attributes
    ----------
    target : Target
        What it predicts.
    cross_validation : Performance
        How well it did on held-out people, in `metrics`.
    checks : dict of str to str, or None
        The status of each of the audit's checks. None in a model of release 0.1.0.
    reference_group : {"controls", "everyone"}
        Whose measures give the usual ranges on a participant's page.
    visits_used : str
        Which visits it learned from, where there was a choice.
    data_sha256 : str
        One hash of the whole training data.
    """

    method: str
    description: str
    cohort: str
    target: Target
    simulated: bool
    trained_on: date
    data_sha256: str
    folds: int
    repeats: int
    seed: int
    visits_used: str
    target_sensitivity: float | None
    cross_validation: Performance
    checks: dict[str, str] | None
    faults: list[Fault]
    added_value: AddedValue | None = None
    realigned: bool
    reference_group: Literal["controls", "everyone"]

    def cautions(self) -> list[str]:
        """What any reader of a score should know."""
        cautions, scoring, tested = [], scoring_of(self.target), self.cross_validation
        if self.simulated:
            cautions.append(
                "The model was trained on simulated handwriting, and says nothing about real people."
            )
        if scoring.lead not in tested.metrics or tested.metrics[scoring.lead].ci95[0] <= scoring.chance:
            cautions.append("In testing, the model was not clearly better than chance.")
        if self.target.kind == "number" and tested.sizes[0] < FEWEST_FOR_AN_INTERVAL:
            cautions.append("It learned from too few people for its intervals to hold 95% of new ones.")
        if faults := serious_faults(self.faults):
            cautions.append(f"In the training data, {faults}, so the model may do worse than stated.")
        if (added := self.added_value) and added.p_value is not None and not added.shown:
            cautions.append(f"In testing, handwriting did not clearly add to {', '.join(added.covariates)}.")
        if self.realigned:
            cautions.append(
                "The training table's rows were realigned by inference, which its source has not confirmed."
            )
        if self.checks is None:
            return [*cautions, "The model is from inktrace 0.1.0, which made fewer checks of training data."]
        return [*cautions, *checklist_cautions(self.checks, "the training data")]

    def lines(self, rule: str) -> list[str]:
        """`rule` says how a score becomes a statement."""
        tested, subject = self.cross_validation, f" to predict {self.target.column}"
        aim = f", set for a sensitivity of {self.target_sensitivity:g}" if self.target_sensitivity else ""
        repeats = f"{self.repeats} repeat{'s' * (self.repeats > 1)}"
        return [
            f"{self.method}, trained on {self.cohort}{' (simulated)' * self.simulated}"
            f"{subject * (self.target.column != 'label')}: {tested.who(self.target)}",
            *filter(None, [self.visits_used]),
            f"{rule}{aim}. Cross-validated in {self.folds} folds, {repeats}:",
            *tested.lines(self.target),
            "These vary with the random splits, so `evaluate` (10 repeats by default) can differ a little.",
            *([self.added_value.message] if self.added_value else []),
            *(f"Caution: {caution}" for caution in self.cautions()),
        ]
