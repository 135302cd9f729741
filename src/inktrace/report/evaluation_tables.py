"""The tables of an evaluation report."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from inktrace.audit.findings import counted, unit_of
from inktrace.cohort import Target
from inktrace.description.sheet import class_titles, p_cell
from inktrace.errors import joined
from inktrace.evaluation import clinical
from inktrace.evaluation.comparisons import Difference
from inktrace.evaluation.metrics import LABELS, SeveralClasses
from inktrace.evaluation.plain_names import feature_label, task_label
from inktrace.evaluation.predictions import Estimate, Predictions
from inktrace.evaluation.results import Results
from inktrace.evaluation.tables import Cell, Table
from inktrace.evaluation.wording import KNOWS, number, signed, span


def results_table(results: Results) -> Table:
    found = results.rows()
    if results.as_given:
        found[f"{results.headline[0]}, as published (inflated)"] = results.as_given.of(results.headline[0])
    rows = [{"Method": name, **_cells(each.estimates, each.scoring.overall)} for name, each in found.items()]
    caption = "Held-out results, with 95% confidence intervals that resample people."
    caption += " The AUC is the mean over pairs of classes." * (results.cohort.target.kind == "classes")
    for name, each in results.baseline_variables.items():
        caption += f" '{name}' uses {f'{KNOWS[name]}: ' if name in KNOWS else ''}{joined(each)}."
    return Table("results", caption, pd.DataFrame(rows))


def class_tables(results: Results) -> list[Table]:
    """Each class and each pair of classes, of which the overall figures are means."""
    scoring, found = results.lead.scoring, results.metrics()
    assert isinstance(scoring, SeveralClasses)
    names = scoring.target.classes
    classes = [
        {"Class": name, "People": size}
        | {
            LABELS[metric]: Cell.of(metric, found[f"{metric}_{name}"])
            for metric in ("sensitivity", "specificity")
        }
        for name, size in zip(names, results.lead.sizes(), strict=True)
    ]
    pairs = [
        {"Class": names[one], "Against": names[other], "AUC": Cell.of("auc", found[key])}
        for key, (one, other) in scoring.pairs().items()
    ]
    return [
        Table(
            "classes", "Each class. Its specificity weighs the other classes equally.", pd.DataFrame(classes)
        ),
        Table("pairs", "Each pair of classes, among the people of those two.", pd.DataFrame(pairs)),
    ]


def diagnosis_table(results: Results) -> Table:
    target, rows = results.cohort.target, []
    for name, (code, part) in clinical.pooled_diagnoses(results.cohort, results.lead).items():
        found = part.rough_estimates()
        right = (
            f"sensitivity_{target.classes[code]}"
            if target.kind == "classes"
            else ("specificity", "sensitivity")[code]
        )
        rows.append(
            {
                "Diagnosis": name,
                "Counted as": target.classes[code],
                "People": part.sizes()[code],
                "Called rightly": Cell.of(right, found[right] if found else None),
                **_cells(found, ["auc"]),
            }
        )
    return Table(
        "diagnoses", "Each diagnosis that was pooled, against the other classes.", pd.DataFrame(rows)
    )


def spread_table(results: Results) -> Table:
    def cell(metric: str, found: Estimate) -> Cell:
        text = f"{number(metric, found.fold_mean)} ± {number(metric, found.fold_sd)}"
        return Cell.with_spread(text, found.fold_mean, found.fold_sd)

    rows = [
        {
            "Method": name,
            **{LABELS[m]: cell(m, results.metrics(name)[m]) for m in results.lead.scoring.overall},
        }
        for name in results.headline
    ]
    return Table(
        "folds", "Mean ± standard deviation over single folds, as papers usually give it.", pd.DataFrame(rows)
    )


def comparison_table(results: Results) -> Table:
    def cell(metric: str, found: Difference) -> Cell:
        return Cell.with_interval(signed(metric, found.value, found.ci95), found.value, found.ci95)

    lead, second = results.lead.scoring.shown[:2]
    others = results.differences(second)
    rows = [
        {
            "Against": name,
            f"Difference in {LABELS[lead]}": cell(lead, found),
            "p": p_cell(found.p_value),
            f"Difference in {LABELS[second].lower()}": cell(second, others[name]),
        }
        for name, found in results.differences().items()
    ]
    caption = (
        f"How much better '{results.headline[0]}' does than each of the others, paired by person. The p "
        "values are not adjusted for their number."
    )
    caption += " For an error, less is better." * (results.cohort.target.kind == "number")
    return Table("comparisons", caption, pd.DataFrame(rows))


def added_value_table(results: Results) -> Table:
    if (added := results.added_value) is None or (found := added.figures) is None:
        return Table("added-value", "", pd.DataFrame())
    metric, gain = found.alone.scoring.lead, found.gain
    adjusted = f"{number(metric, found.adjusted)} ({span(metric, found.adjusted_ci95)})"
    row = {
        "People": found.alone.people,
        f"{LABELS[metric]}, covariates": Cell.of(metric, found.alone.estimates[metric]),
        f"{LABELS[metric]}, with handwriting": Cell.of(metric, found.combined.estimates[metric]),
        "Gain": Cell.with_interval(signed(metric, gain.value, gain.ci95), gain.value, gain.ci95),
        found.adjusted_name[0].upper() + found.adjusted_name[1:]: Cell.with_interval(
            adjusted, found.adjusted, found.adjusted_ci95
        ),
        "p": p_cell(found.p_value),
    }
    caption = (
        f"What '{results.headline[0]}' adds to {joined(added.covariates)}. The p value is that of its "
        "score in a regression that has those too. That test has more power than the gain's interval, "
        "which may include 0 although p is small. These models are cross-validated anew, on "
        f"each {'visit' if results.cohort.has_follow_ups else 'person'}'s mean held-out score and among "
        "those with every covariate, so their figures differ from those of the first table."
    )
    return Table("added-value", caption, pd.DataFrame([row]))


def predictive_table(results: Results) -> Table:
    rows = [
        [Cell(f"{100 * prevalence:g}%", {"": prevalence})]
        + [Cell.of("", found) for found in clinical.predictive_values(results.lead, prevalence).values()]
        for prevalence in sorted({0.02, 0.3, 0.5, results.prevalence})
    ]
    columns = ["Prevalence", "Flagged people who are patients (PPV)", "Unflagged people who are not (NPV)"]
    caption = (
        "Predictive values at a probability of 0.5, if sensitivity and specificity carried over to "
        "another population."
    )
    return Table("predictive-values", caption, pd.DataFrame(rows, columns=columns))


def subgroup_table(results: Results) -> Table:
    shown = results.lead.scoring.shown
    metrics = ("auc", "sensitivity", "specificity") if "sensitivity" in shown else shown
    rows = [
        {
            "Group": Cell.named(re.sub(r"^(\w+) (?=\1)", "", name), name),
            **_sizes(part),
            **_cells(part.rough_estimates(), metrics),
        }
        for name, part in clinical.subgroups(results.cohort, results.lead).items()
    ]
    return Table("subgroups", "The same held-out predictions within groups.", pd.DataFrame(rows))


def task_table(results: Results, titles: Mapping[str, str]) -> Table:
    rows = [
        {
            "Task": Cell.named(task_label(task, titles), task),
            **_sizes(found),
            **_cells(results.task_estimates[task], found.scoring.shown[:2]),
        }
        for task, found in results.by_task.items()
    ]
    return Table("tasks", "Each task alone, on the people who did it.", pd.DataFrame(rows))


def feature_table(best: pd.DataFrame, target: Target, titles: Mapping[str, str]) -> Table:
    direction = pd.Series(np.where(best["higher"] > 0.5, "higher", "lower"), best.index)
    if target.kind == "classes":
        direction += " in " + np.take(target.classes, best["group"])
    heading = {
        "binary": "In patients",
        "classes": "Against the rest",
        "number": f"With higher {target.column}",
    }
    metric = "Spearman" if target.kind == "number" else "AUC"
    rows = {
        "Task": [Cell.named(task_label(task, titles), task) for task in best["task"]],
        "Feature": [Cell.named(feature_label(name), name) for name in best["feature"]],
        heading[target.kind]: direction,
        "Folds that chose it": best["folds"],
        f"Held-out {metric}": [Cell(f"{value:z.2f}", {"": value}) for value in best["held_out"]],
    }
    return Table(
        "features",
        "Single features that the training parts ranked highest, scored on the test parts. The list draws on "
        "every fold, which still flatters these figures: take them as leads to confirm.",
        pd.DataFrame(rows),
    )


def flow(results: Results) -> list[tuple[str, list[str]]]:
    """The participant flow, as steps of a heading and its counts."""
    audit, unit = results.audit, unit_of(results.cohort)
    sizes = {
        "Loaded": (len(audit.as_given), len(audit.as_given.records)),
        "Set aside by the audit": (len(audit.excluded), audit.set_aside),
    }
    analysed = len(audit.cohort), len(audit.cohort.records)
    if results.study and results.study.selection:
        loaded, set_aside = sizes.values()
        sizes["Not part of this study"] = tuple(np.subtract(loaded, set_aside) - analysed)
    sizes["Analysed"] = analysed
    tested = results.lead.rows["participant"][results.lead.scored].nunique()
    return [
        *((step, [counted(a, "participant"), counted(b, unit)]) for step, (a, b) in sizes.items()),
        ("Tested while held out", [counted(tested, "participant")]),
    ]


def _sizes(found: Predictions) -> dict[str, int]:
    sizes = found.sizes()
    return {title: int(sizes[code]) for code, title in class_titles(found.target).items()}


def _cells(found: Mapping[str, Estimate] | None, metrics: Sequence[str]) -> dict[str, Cell]:
    return {LABELS[metric]: Cell.of(metric, found[metric] if found else None) for metric in metrics}
