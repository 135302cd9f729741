"""`report.html` and the files beside it."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from inktrace.description.sheet import table_one
from inktrace.evaluation.importance import importances
from inktrace.evaluation.metrics import LABELS
from inktrace.evaluation.plain_names import task_titles
from inktrace.evaluation.reporting import methods_text, tripod_table
from inktrace.evaluation.results import Results
from inktrace.evaluation.study import Study
from inktrace.evaluation.tables import Table
from inktrace.evaluation.wording import number, span_of
from inktrace.io.writing import table_bytes
from inktrace.plotting.charts import Chart
from inktrace.plotting.training import training_picture
from inktrace.report import evaluation_figures as figures
from inktrace.report import evaluation_tables as tables
from inktrace.report.page import item_files, render

_MOST_TILES = 6


@dataclass
class Section:
    """`folded` tables are for look-up, and open on a click on their title."""

    title: str
    items: Sequence[Table | Chart]
    folded: Mapping[str, Table] = field(default_factory=dict)


def report_files(
    results: Results, figure_format: str | None, study_pictures: Sequence[Chart] = ()
) -> dict[str, bytes | str]:
    """Each file of a results folder, by its name there."""
    files: dict[str, bytes | str] = {
        "predictions.csv": table_bytes("predictions.csv", results.predictions),
        "results.json": json.dumps(results.to_json(), indent=1, allow_nan=False) + "\n",
    }
    sections = _sections(results, study_pictures)
    paragraph, checklist = methods_text(results), tripod_table(results)
    items = [item for section in sections for item in (*section.items, *section.folded.values())]
    files |= item_files([*items, checklist], figure_format)
    files["methods.txt"] = paragraph + "\n"
    files["report.html"] = render(
        "evaluation.html",
        results=results,
        verdict=results.verdict,
        tiles=_tiles(results),
        sections=sections,
        paragraph=paragraph,
        tripod=checklist,
        flow=tables.flow(results),
    )
    return files


def _tiles(results: Results) -> list[tuple[str, str, str]]:
    found, target = results.metrics(), results.cohort.target
    labels = {metric: LABELS[metric] for metric in results.lead.scoring.shown}
    if target.kind == "classes" and len(labels) + len(target.classes) <= _MOST_TILES:
        labels |= {f"sensitivity_{name}": f"Sensitivity, {name}" for name in target.classes}
    return [(label, number(m, found[m].value), span_of(m, found[m])) for m, label in labels.items()]


def _sections(results: Results, study_pictures: Sequence[Chart]) -> list[Section]:
    cohort, titles = results.cohort, task_titles(results.cohort)
    traces = [figures.example_traces(results, titles)] if cohort.kind == "recordings" else []
    sections = [
        _the_study(results.study, study_pictures) if results.study else Section("", []),
        Section("Results", _results(results), {"Mean and SD over folds": tables.spread_table(results)}),
        Section("How the networks trained", _network_pictures(results, titles)),
        Section("In a clinic", _in_a_clinic(results)),
        _what_matters(results, titles),
        Section("The cohort", [table_one(cohort, "cohort"), *traces]),
    ]
    for section in sections:
        section.items = [i for i in section.items if not (isinstance(i, Table) and i.cells.empty)]
    return [section for section in sections if section.items]


def _the_study(study: Study, pictures: Sequence[Chart]) -> Section:
    folded = {study.folded[table.name]: table for table in study.tables if table.name in study.folded}
    shown = [table for table in study.tables if table.name not in study.folded]
    return Section("The study", [*pictures[:1], *shown, *pictures[1:]], folded)


def _results(results: Results) -> list[Table | Chart]:
    kind = results.cohort.target.kind
    items: list[Table | Chart] = [tables.results_table(results), tables.added_value_table(results)]
    items += tables.class_tables(results) if kind == "classes" else []
    if kind == "number":
        items += figures.predicted_against_observed(results)
    else:
        items += [tables.diagnosis_table(results), figures.roc(results), figures.confusion(results)]
    items += [tables.comparison_table(results)]
    return items + ([figures.permutation(results.permutation)] if results.permutation else [])


def _in_a_clinic(results: Results) -> list[Table | Chart]:
    kind = results.cohort.target.kind
    items: list[Table | Chart] = [] if kind == "number" else [figures.calibration(results)]
    if kind == "binary":
        items += [figures.decision_curve(results), tables.predictive_table(results)]
    return [*items, tables.subgroup_table(results)]


def _network_pictures(results: Results, titles: Mapping[str, str]) -> list[Table | Chart]:
    details = {} if results.study else results.evaluation.details
    trained = {name: fits for name, fits in details.items() if "history" in fits[0]}
    weighed = [fits for fits in details.values() if len(fits[0].get("task_weights", ())) > 1]
    items: list[Table | Chart] = [training_picture(trained)] if trained else []
    return items + [figures.task_weights(fits, titles) for fits in weighed[:1]]


def _what_matters(results: Results, titles: Mapping[str, str]) -> Section:
    items: list[Table | Chart] = []
    if len(results.by_task) > 1 and any(results.task_estimates.values()):
        items.append(figures.tasks_alone(results, titles))
    name = results.headline[0]
    for what in ("task", "features"):
        if len(rises := importances(results.evaluation.probes.get(name, []), what, results.lead.scoring)):
            items.append(figures.importance_bars(what, rises, results, titles))
    if results.best_features is not None:
        items.append(tables.feature_table(results.best_features, results.cohort.target, titles))
    folded = {"The table of each task alone": tables.task_table(results, titles)} if results.by_task else {}
    return Section("What matters", items, folded) if items else Section("What matters", [*folded.values()])
