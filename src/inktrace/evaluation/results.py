"""Everything that a run of `evaluate`, `study` or `shorten` found, as one object."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from inktrace.audit import Audit
from inktrace.audit.findings import counted, unit_explained
from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.errors import some_of
from inktrace.evaluation.added_value import AddedValue
from inktrace.evaluation.comparisons import Difference, PermutationTest, paired_difference
from inktrace.evaluation.metrics import LABELS
from inktrace.evaluation.outcome import Evaluation
from inktrace.evaluation.predictions import Estimate, Predictions
from inktrace.evaluation.study import Study
from inktrace.evaluation.verdict import (
    Verdict,
    against_stopwatch,
    result_checks,
    unscored,
    verdict_on,
    with_added_value,
    with_baselines,
)
from inktrace.evaluation.wording import with_interval
from inktrace.methods.baselines import STOPWATCH

FORMAT = 1
_COLUMNS_NAMED = 24


@dataclass(frozen=True, kw_only=True, repr=False)
class Results:
    """What a run found. The report leads with the first method of `headline`.

    Attributes
    ----------
    audit : Audit
        The findings, and the cohort that was analysed.
    evaluation : Evaluation
        The methods that were asked for.
    measures : tuple of callable
        What the lead method takes from each recording.
    baselines : Evaluation or None
        Methods that use no handwriting or only a stopwatch, and in `baseline_variables` what each uses.
    added_value : AddedValue or None
        What the lead method adds to the covariates.
    as_given : Evaluation or None
        The lead method on a shifted table, before its repair.
    by_task : dict of str to Predictions
        A random forest on each task alone.
    best_features : pandas.DataFrame or None
        The strongest single features.
    permutation : PermutationTest or None
        Where `permutations` asked for one.
    study : Study or None
        A study's own tables.
    """

    audit: Audit
    evaluation: Evaluation
    headline: tuple[str, ...]
    protocol: str
    repaired: bool
    prevalence: float
    provenance: Mapping[str, Any]
    visits_used: str = ""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    measures: tuple[Measure, ...] = ()
    baselines: Evaluation | None = None
    baseline_variables: Mapping[str, list[str]] = field(default_factory=dict)
    added_value: AddedValue | None = None
    as_given: Evaluation | None = None
    by_task: Mapping[str, Predictions] = field(default_factory=dict)
    best_features: pd.DataFrame | None = None
    permutation: PermutationTest | None = None
    study: Study | None = None

    def __repr__(self) -> str:
        return self.summary()

    @property
    def cohort(self) -> Cohort:
        """The cohort that was analysed."""
        return self.audit.cohort

    @property
    def predictions(self) -> pd.DataFrame:
        """The rows of `predictions.csv`."""
        return self.evaluation.predictions

    @property
    def lead(self) -> Predictions:
        """The held-out predictions of the method that leads the report."""
        return self.evaluation.of(self.headline[0])

    def metrics(self, method: str | None = None) -> dict[str, Estimate]:
        """A method's metrics with their confidence intervals.

        Parameters
        ----------
        method : str, optional
            By default the lead method.

        Returns
        -------
        dict of str to Estimate
        """
        return self.evaluation.metrics(method or self.headline[0])

    def rows(self) -> dict[str, Predictions]:
        """The headline methods, and then the baselines."""
        baselines = self.baselines.held_out if self.baselines else {}
        return {name: self.evaluation.of(name) for name in self.headline} | baselines

    def differences(self, metric: str | None = None) -> dict[str, Difference]:
        """The lead method less each other method and baseline, paired by person.

        Parameters
        ----------
        metric : str, optional
            By default the AUC or, for a number, R².

        Returns
        -------
        dict of str to Difference
        """
        _, *others = self.rows().items()
        return {name: paired_difference(self.lead, other, metric) for name, other in others}

    @cached_property
    def task_estimates(self) -> dict[str, dict[str, Estimate] | None]:
        """Each task's metrics, or None where too few people did it."""
        return {task: found.rough_estimates() for task, found in self.by_task.items()}

    @cached_property
    def verdict(self) -> Verdict:
        """How good the lead method is, and the checklist that says whether to believe it."""
        as_given = self.as_given.of(self.headline[0]) if self.as_given else None
        baselines = dict(self.baselines.held_out) if self.baselines else {}
        baselines.pop(STOPWATCH, None)
        checks = [
            *with_baselines(self.audit.checks, self.lead, baselines, self.baseline_variables),
            *result_checks(self.lead, self.cohort.simulated, as_given, self.permutation),
        ]
        if self.added_value:
            checks = with_added_value(checks, self.added_value, self.lead, self.baseline_variables)
        return verdict_on(self.lead, checks)

    @cached_property
    def stopwatch_line(self) -> str:
        """How the lead method compares with the tasks' durations alone. Empty where those are unknown."""
        if self.baselines is None or STOPWATCH not in self.baselines.held_out:
            return ""
        return against_stopwatch(self.lead, self.baselines.of(STOPWATCH))

    @property
    def marks(self) -> list[str]:
        """What must be said wherever the figure is."""
        return self.audit.marks(self.repaired)

    @property
    def cohort_line(self) -> str:
        cohort = self.cohort
        who = cohort.target.describe(cohort.labels)
        if cohort.has_follow_ups:
            who = f"{len(cohort):,} people at {cohort.sample_count:,} visits ({who.replace(' people ', ' ')})"
        return f"{who}, {counted(len(cohort.tasks), 'task')}; {self.protocol}"

    @property
    def choices(self) -> list[str]:
        """Which visits and which columns the figures rest on."""
        lines = [self.visits_used] if self.visits_used else []
        if self.cohort.kind == "recordings":
            return lines
        table = self.cohort.strokes() if self.cohort.kind == "strokes" else self.cohort.feature_values()
        lines.append(f"Features used ({table.shape[1]:,}): {some_of(list(table), _COLUMNS_NAMED)}.")
        if (choice := self.cohort.feature_choice) and choice.left_out:
            lines.append(f"Not used: {some_of([name for name, _ in choice.left_out], _COLUMNS_NAMED)}.")
        return lines

    @property
    def notes(self) -> list[str]:
        study = self.study.notes if self.study else ()
        return list(dict.fromkeys((*self.cohort.notes, *self.evaluation.notes, *study)))

    def summary(self) -> str:
        """The first screen of the report, as text."""
        shown, verdict = self.lead.scoring.shown, self.verdict
        rows = [["", *(LABELS[metric] for metric in shown)]]
        for name, found in self.rows().items():
            rows.append([name, *(with_interval(metric, found.estimates[metric]) for metric in shown)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        checks = (
            textwrap.fill(
                f"{check.name}: " * (check.status == "failed") + check.message,
                100,
                initial_indent=f"  {check.status:<13}",
                subsequent_indent=15 * " ",
            )
            for check in verdict.checks
        )
        opening = (*self.study.cautions, *self.study.summary) if self.study else ()
        lines = [
            " ".join([f"{self.cohort.name}: {self.cohort_line}.", *(f"[{mark}]" for mark in self.marks)]),
            *(textwrap.fill(line, 100) for line in self.choices),
            *(textwrap.fill(line, 100) for line in opening),
            "",
            *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
            f"In brackets: 95% confidence intervals.{unit_explained(self.cohort)}",
            "",
            textwrap.fill(f"{verdict.grade} {verdict.meaning}", 100),
            *(
                textwrap.fill(line, 100)
                for line in (str(self.added_value or ""), self.stopwatch_line)
                if line
            ),
            f"Can it be believed? {verdict.answer}",
            *checks,
        ]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        """The contents of `results.json`."""
        test, target = self.permutation, self.cohort.target
        differences = {name: asdict(difference) for name, difference in self.differences().items()}
        found = {
            "format": FORMAT,
            "simulated": self.cohort.simulated,
            "repaired": self.repaired,
            "realigned": self.audit.realigned,
            "target": asdict(target),
            "participants": len(self.cohort),
            "samples": self.cohort.sample_count,
            "excluded": dict(self.audit.excluded),
            "unscored": unscored(self.lead),
            "headline": self.headline[0],
            "verdict": self.verdict.to_json(),
            "added_value": self.added_value.to_json() if self.added_value else None,
            "methods": self.evaluation.to_json(),
            "baselines": self.baselines.to_json() if self.baselines else {},
            "baseline_variables": dict(self.baseline_variables),
            "as_given_inflated": self.as_given.to_json() if self.as_given else {},
            "auc_differences": {},
            f"{self.lead.scoring.lead}_differences": differences,
            "prediction_margin95": self.lead.margin() if target.kind == "number" else None,
            "permutation_test": {**asdict(test), "p_value": test.p_value} if test else None,
            "columns": asdict(choice) if (choice := self.cohort.feature_choice) else None,
            "findings": [finding.to_json() for finding in self.audit.findings],
            "notes": self.notes,
            "provenance": dict(self.provenance),
        }
        return plain(found)


def plain(value: Any) -> Any:
    """JSON has lists for tuples, and null for what could not be measured."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
