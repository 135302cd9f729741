"""Accuracy against minutes of writing, with the tasks chosen inside each training part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.compute import Runner
from inktrace.compute.store import FitStore
from inktrace.errors import InktraceError
from inktrace.evaluation.comparisons import Difference, paired_difference
from inktrace.evaluation.folds import cross_validate
from inktrace.evaluation.outcome import Evaluation
from inktrace.evaluation.plain_names import task_label, task_titles
from inktrace.evaluation.predictions import Estimate
from inktrace.evaluation.splits import stratified_folds
from inktrace.evaluation.study import Study
from inktrace.evaluation.tables import Cell, Table
from inktrace.evaluation.wording import number, signed, with_interval
from inktrace.io.units import SECONDS
from inktrace.methods.shortened import Shortened

MARGIN = 0.05
"""The loss in AUC up to which a shorter protocol counts as being as good."""
_COUNTS = (1, 2, 3, 5, 8, 13, 21, 34)
_TASKS_NAMED = 6


@dataclass(frozen=True, kw_only=True, repr=False)
class Shortening(Study):
    """`minutes` is each method's mean writing time."""

    minutes: dict[str, float]


def run(
    cohort: Cohort,
    *,
    folds: int,
    repeats: int,
    seed: int,
    time_feature: str | None,
    runner: Runner,
    store: FitStore | None,
) -> Shortening:
    total = len(cohort.tasks)
    if total < 2:
        raise InktraceError(f"{cohort.name}: has one task, so there is nothing to leave out.")
    feature, seconds = _time(cohort, time_feature)
    counts = {f"{n} task{'s' * (n > 1)}": n for n in _COUNTS if n < total} | {f"all {total} tasks": total}
    methods = {name: Shortened(count=n, time_feature=feature, seconds=seconds) for name, n in counts.items()}
    evaluation = cross_validate(
        cohort, methods, stratified_folds(cohort, folds, repeats, seed), seed=seed, runner=runner, store=store
    )
    *shorter, whole = methods
    titles = task_titles(cohort)
    protocols = [_Protocol.of(evaluation, name, whole, counts[name], titles) for name in methods]
    return Shortening(
        title="Protocol shortening",
        evaluation=evaluation,
        headline=(whole, *shorter),
        tables=(_table(protocols),),
        summary=_summary(protocols),
        minutes={each.name: each.minutes for each in protocols},
    )


class _Protocol(NamedTuple):
    """`lost` is the whole protocol's AUC less its own, and `usual` its tasks, the most often chosen first."""

    name: str
    size: int
    minutes: float
    metrics: Mapping[str, Estimate]
    lost: Difference
    usual: list[tuple[str, str, float]]

    @classmethod
    def of(
        cls, evaluation: Evaluation, name: str, whole: str, count: int, titles: Mapping[str, str]
    ) -> _Protocol:
        chosen = [fit["minutes"] for fit in evaluation.details[name]]
        usual = Counter(task for each in chosen for task in each).most_common()
        return cls(
            name,
            count,
            float(np.mean([sum(each.values()) for each in chosen])),
            evaluation.metrics(name),
            paired_difference(evaluation.of(whole), evaluation.of(name)),
            [
                (task, task_label(task, titles).replace(". ", ".\xa0"), times / len(chosen))
                for task, times in usual
            ],
        )

    def tasks(self, most: int, titled: bool = True) -> str:
        named = (f"{title if titled else task} ({share:.0%})" for task, title, share in self.usual[:most])
        return ("; " if titled else ", ").join(named)


def _table(protocols: Sequence[_Protocol]) -> Table:
    rows = []
    for each in protocols:
        accuracy, most = each.metrics["balanced_accuracy"], min(each.size + 1, _TASKS_NAMED)
        row = {
            "Protocol": each.name,
            "Minutes": Cell(f"{each.minutes:.1f}", {"": round(each.minutes, 2)}),
            "AUC": Cell.of("auc", each.metrics["auc"]),
            "Balanced accuracy (%)": Cell(
                with_interval("balanced_accuracy", accuracy), {"": 100 * accuracy.value}
            ),
        }
        if each is not protocols[-1]:
            lost = each.lost.value, each.lost.ci95
            row["AUC lost"] = Cell.with_interval(signed("auc", *lost), *lost)
            row["Tasks chosen most (share of folds)"] = Cell.named(each.tasks(most), each.tasks(most, False))
        rows.append(row)
    caption = (
        "Tasks are chosen anew in each training part. Minutes are median task times, without instructions."
    )
    return Table("shortening", caption, pd.DataFrame(rows))


def _summary(protocols: Sequence[_Protocol]) -> tuple[str, ...]:
    """A protocol suffices if its loss is shown to be under `MARGIN`, as is that of every longer one.

    Testing in that fixed order keeps the error rate of one test of non-inferiority.
    """
    *shorter, whole = protocols
    if whole.metrics["auc"].ci95[0] <= 0.5:
        return (f"No tasks can be said to suffice: even {whole.name} are not shown to separate the groups.",)
    shown = list(takewhile(lambda each: each.lost.ci95[1] < MARGIN, reversed(shorter)))
    likely = next((each for each in shorter if each.lost.value < MARGIN), None)
    best = shown[-1] if shown else likely
    rule = f"To suffice, the whole 95% interval of the loss in AUC must be under {MARGIN}."
    if best is None:
        least = min(shorter, key=lambda each: each.lost.value)
        return "No shorter protocol suffices.", f"{_costs(least, whole)} {rule}"
    headline = f"{best.name} of {whole.size} suffice{'s' * (best.size == 1)}."
    if not shown:
        headline = f"{best.name} of {whole.size} may suffice, but these data cannot show it."
    summary = [headline, f"{_costs(best, whole)} {rule}", _named(best)]
    if likely and likely.size < best.size:
        summary.append(f"Fewer may do, but that is not shown. {_costs(likely, whole)} {_named(likely)}")
    return tuple(summary)


def _named(protocol: _Protocol) -> str:
    return f"The tasks, with the share of folds that chose each: {protocol.tasks(protocol.size)}."


def _costs(protocol: _Protocol, whole: _Protocol) -> str:
    auc, all_auc = (number("auc", each.metrics["auc"].value) for each in (protocol, whole))
    lost = signed("auc", protocol.lost.value, protocol.lost.ci95).removeprefix("+")
    return (
        f"With {protocol.name}, writing takes {protocol.minutes:.1f} minutes instead of {whole.minutes:.1f}, "
        f"and the AUC is {auc} instead of {all_auc}: a loss of {lost}."
    )


def _time(cohort: Cohort, feature: str | None) -> tuple[str, float]:
    if cohort.pictures.any():
        raise InktraceError(f"{cohort.name}: has pictures, which do not say how long a task takes.")
    if cohort.kind == "recordings":
        return "duration", 1.0
    names = list(cohort.feature_values().columns)
    unit = cohort.settings.get("time_unit") or ("s" if feature in (None, "duration") else None)
    if unit is None and feature in names:
        raise InktraceError(
            f"{cohort.name}: give the unit of {feature} with --time-unit s or --time-unit ms."
        )
    if (feature or "duration") not in names or unit is None:
        likely = [name for name in names if "time" in name.lower() or "duration" in name.lower()] or names
        raise InktraceError(
            f"{cohort.name}: say which feature holds a task's duration with --time-feature, and its "
            "unit with "
            f"--time-unit s or ms. Candidates: {', '.join(likely[:12])}."
        )
    return feature or "duration", SECONDS[unit]
