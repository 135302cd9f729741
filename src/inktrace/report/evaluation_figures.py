"""The figures of an evaluation report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Target
from inktrace.evaluation import clinical
from inktrace.evaluation.comparisons import PermutationTest
from inktrace.evaluation.importance import attention_weights
from inktrace.evaluation.metrics import LABELS, Scoring
from inktrace.evaluation.plain_names import feature_title, kind_title, task_label
from inktrace.evaluation.predictions import Estimate
from inktrace.evaluation.results import Results
from inktrace.evaluation.wording import number, p_value, with_interval
from inktrace.plotting.charts import Grid, Plot, Rows
from inktrace.plotting.marks import Axis, Panel, Row, band, columns, dots, level, line, upright
from inktrace.plotting.pictures import CONTROL, MUTED, PATIENT, SERIES, class_colours

_MOST_BARS, _MOST_CURVES, _TASKS_DRAWN = 30, 5, 4
_DIAGONAL = line([0, 1], [0, 1], MUTED, 1)


def roc(results: Results) -> Plot:
    """Each method or, with several classes, each class of the lead method against the rest."""
    target, marks = results.cohort.target, []
    if target.kind == "classes":
        x, y, what = "Others wrongly named", "The class found", "each class against the rest"
        for code, colour in enumerate(class_colours(len(target.classes))):
            found = clinical.against_the_rest(results.lead, code)
            label = f"{target.classes[code]}, {number('auc', found.values['auc'])}"
            marks.append(line(*clinical.roc_curve(found), colour, label=label))
    else:
        x, y, what = "Controls wrongly flagged", "Patients found", "all held-out predictions"
        hidden = results.headline[1:] if len(results.headline) > _MOST_CURVES else ()
        what += " of the lead method and the baselines" * bool(hidden)
        curves = ((name, found) for name, found in results.rows().items() if name not in hidden)
        for colour, (name, found) in zip(SERIES, curves, strict=False):
            own, label = name in results.headline, f"{name}, {number('auc', found.values['auc'])}"
            marks.append(line(*clinical.roc_curve(found), colour, 1.4 + own, dashed=not own, label=label))
    panel = Panel([_DIAGONAL, *marks], Axis(f"{x} (1 - specificity)"), Axis(f"{y} (sensitivity)"))
    return Plot("roc", f"ROC curves of {what}, each with its AUC.", [panel])


def confusion(results: Results) -> Grid:
    counts, shares = clinical.confusion(results.lead)
    names = _class_names(results.cohort.target)
    unit = (" visits" if results.cohort.has_follow_ups else " people") * (len(names) < 4)
    texts = np.vectorize(lambda share, count: f"{number('share', share)}\n{count:.1f}{unit}")(shares, counts)
    shades = pd.DataFrame(
        shares, pd.Index(names, name="Diagnosed"), pd.Index(names, name="Called by the model")
    )
    rule = "at a probability of 0.5" if len(names) == 2 else "by the likeliest class"
    caption = f"Confusion matrix {rule}. Counts are averaged over repeats."
    return Grid("confusion", caption, shades, pd.DataFrame(texts))


def calibration(results: Results) -> Plot:
    found, names = results.lead, _class_names(results.cohort.target)
    several, marks = len(names) > 2, [_DIAGONAL]
    for code, colour in enumerate(class_colours(len(names))) if several else [(1, SERIES[0])]:
        x, y = clinical.calibration(found, code).T.to_numpy()
        marks += [line(x, y, colour, label=names[code] * several), dots(x, y, colour)]
    caption = (
        "Calibration, with the classes weighted equally: on the diagonal, probabilities come true. "
        f"Brier score {number('brier', found.values['brier'])} ({(1 - 1 / len(names)) / 2:.2f} is guessing)."
    )
    if not several:
        people = found.per_sample()
        for label, colour, height in ((1, PATIENT, 1.05), (0, CONTROL, -0.05)):
            scores = people.scores[people.labels == label]
            marks.append(dots(scores, height, colour, 3.5, opacity=0.7, label=f"each {names[label]}"))
    observed = Axis(f"Observed share of {'the class' if several else 'patients'}")
    return Plot("calibration", caption, [Panel(marks, Axis("Predicted probability"), observed)])


def predicted_against_observed(results: Results) -> list[Plot]:
    people, margin, name = results.lead.per_sample(), results.lead.margin(), results.cohort.target.column
    ends, predicted = np.array([people.labels.min(), people.labels.max()]), Axis(f"Predicted {name}")
    agreement = [
        band(ends, ends - margin, ends + margin, opacity=0.1),
        line(ends, ends, MUTED, 1),
        dots(people.labels, people.scores, size=5, opacity=0.7),
    ]
    errors = [level(0), dots(people.scores, people.labels - people.scores, size=5, opacity=0.7)]
    return [
        Plot(
            "predicted",
            "Held-out predictions, averaged over repeats. The band is one person's 95% prediction interval.",
            [Panel(agreement, Axis(f"Observed {name}"), predicted)],
        ),
        Plot(
            "residuals",
            "Residuals. The prediction interval suits everyone only if they spread evenly.",
            [Panel(errors, predicted, Axis("Observed less predicted"))],
        ),
    ]


def decision_curve(results: Results) -> Plot:
    prevalence = results.prevalence
    risks = np.linspace(0.01, min(0.95, max(0.5, 2 * prevalence)), 80)
    benefit, everyone = clinical.net_benefit(results.lead, prevalence, risks)
    marks = [
        line(risks, 100 * benefit, size=2.4, label="refer by the model"),
        line(risks, 100 * everyone, SERIES[1], 1.4, label="refer everyone"),
        level(0, size=1.4, label="refer no one"),
    ]
    benefits = Axis("Net benefit for each 100 people", (-20 * prevalence, 100 * prevalence))
    caption = (
        f"Decision curve, if {100 * prevalence:g}% of those tested are patients. "
        "The model helps wherever its line is the highest."
    )
    return Plot("decision-curve", caption, [Panel(marks, Axis("Risk at which you would refer"), benefits)])


def curve_panels(
    label: str, places: Sequence[float], estimates: Sequence[Mapping[str, Estimate]], scoring: Scoring
) -> list[Panel]:
    """The first two metrics against something that grows, such as people or minutes."""
    panels = []
    for metric in scoring.shown[:2]:
        scale = 100 if metric == "balanced_accuracy" else 1
        values, low, high = scale * np.transpose([[e[metric].value, *e[metric].ci95] for e in estimates])
        marks = [band(places, low, high), line(places, values), dots(places, values)]
        marks += [level(scoring.chance, dashed=True)] * (metric == scoring.lead)
        panels.append(
            Panel(marks, Axis(label, (0, max(places))), Axis(LABELS[metric] + " (%)" * (scale > 1)))
        )
    return panels


def tasks_alone(results: Results, titles: Mapping[str, str]) -> Rows:
    metric, known = results.lead.scoring.lead, _tasks_by_merit(results)
    rows = [
        Row(task_label(task, titles), found.value, with_interval(metric, found), found.ci95)
        for task, found in known.items()
    ]
    caption = (
        "Which tasks tell most: a model of each alone, with 95% confidence intervals. The line is chance."
    )
    axis = Axis(f"{LABELS[metric]} of the task alone")
    return Rows("tasks", caption + _first_of(rows), rows[:_MOST_BARS], axis, results.lead.scoring.chance)


def importance_bars(what: str, rises: pd.Series, results: Results, titles: Mapping[str, str]) -> Rows:
    """`what` is "task" or "features"."""
    rows = []
    for name, rise in zip(map(str, rises.index), rises, strict=True):
        label = task_label(name, titles) if what == "task" else kind_title(name)
        note = name if what != "task" and ("_" in name or feature_title(name) != name) else ""
        rows.append(Row(label, rise, note=note, colour=SERIES[0] if rise > 0 else MUTED))
    caption = (
        "Which tasks the model would miss: the harm of leaving one out. Similar tasks hide each other."
        if what == "task"
        else "Which measures the model relies on: the harm of shuffling them (permutation importance)."
    )
    caption += " Grey did no harm." * bool((rises[:_MOST_BARS] <= 0).any()) + _first_of(rows)
    loss = results.lead.scoring.loss
    axis = Axis(f"Rise in error ({'RMSE' if loss == 'rmse' else LABELS[loss]}) on held-out people")
    return Rows(f"{what}-importance", caption, rows[:_MOST_BARS], axis)


def task_weights(details: Sequence[Mapping[str, Any]], titles: Mapping[str, str]) -> Rows:
    """From the `details()` of the method `attention` in each fold."""
    rows = [
        Row(task_label(task, titles), mean, f"{mean:.2f}", (low, high))
        for task, mean, low, high in attention_weights(details).itertuples()
    ]
    caption = "The weight that attention gave each task in training, with its range over the folds."
    axis = Axis("Mean weight among those who did the task")
    return Rows("attention-tasks", caption + _first_of(rows), rows[:_MOST_BARS], axis)


def permutation(test: PermutationTest) -> Plot:
    counts, edges = np.histogram(test.shuffled, 50, (float(np.nanmin([0, *test.shuffled])), 1.0))
    marks = [
        columns(edges, counts, label="shuffled"),
        upright(test.observed, PATIENT, 2, label="as observed"),
    ]
    caption = f"{len(test.shuffled)} shuffles of the target among people: {p_value(test.p_value)}."
    panel = Panel(marks, Axis(LABELS[test.metric]), Axis("Shuffles", whole=True))
    return Plot("permutation", caption, [panel], aspect=0.45)


def example_traces(results: Results, titles: Mapping[str, str]) -> Plot:
    """For the most telling tasks, the typical member of each class, or of each half of a number.

    A task is shown only if every group has a tested member who did it.
    """
    from inktrace.plotting.traces import trace_marks

    cohort, groups = results.cohort, clinical.ranked_members(results.cohort, results.lead)
    names = _class_names(cohort.target) or [f"{side} {cohort.target.column}" for side in ("low", "high")]
    panels: list[Panel] = []
    for task in dict.fromkeys([*_tasks_by_merit(results), *cohort.tasks]):
        did = np.flatnonzero(cohort.records["task"] == task)
        members = [group[np.isin(group, cohort.sample_of[did])] for group in groups]
        if len(panels) < _TASKS_DRAWN * len(groups) and all(map(len, members)):
            for own, name, colour in zip(members, names, class_colours(len(names)), strict=True):
                typical = did[cohort.sample_of[did] == own[len(own) // 2]][0]
                marks = trace_marks(cohort.read(cohort.records.index[typical]), size=1.2)
                panels.append(Panel(marks, title=f"{titles[task]}, {name}", colour=colour))
    caption = "A typical member of each group: its median by held-out score. Each fills its own frame."
    caption += " In-air movement is faint." * (not cohort.pictures.all())
    together = min(len(groups), 3)
    return Plot("traces", caption, panels, 4 if len(groups) == 2 else min(len(groups), 6), together)


def _tasks_by_merit(results: Results) -> dict[str, Estimate]:
    known = {
        task: found[results.lead.scoring.lead] for task, found in results.task_estimates.items() if found
    }
    return dict(sorted(known.items(), key=lambda pair: -pair[1].value))


def _class_names(target: Target) -> list[str]:
    is_diagnosis = target.kind == "binary" and target.column == "label"
    return list((Target() if is_diagnosis else target).classes)


def _first_of(rows: Sequence[Row]) -> str:
    return f" These are the first {_MOST_BARS} of {len(rows):,}." * (len(rows) > _MOST_BARS)
