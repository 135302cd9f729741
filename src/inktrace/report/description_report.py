"""The page of `describe`, and the files beside it."""

from __future__ import annotations

import json
from collections.abc import Mapping

import pandas as pd

from inktrace.description.core import Description
from inktrace.description.findings import LEVEL, PARTS, class_words, classes_in
from inktrace.description.overview import MOST_TASKS
from inktrace.description.sheet import p_cell
from inktrace.evaluation.plain_names import task_titles
from inktrace.evaluation.tables import Table
from inktrace.evaluation.wording import amount, column_title
from inktrace.io.writing import table_bytes
from inktrace.plotting.charts import Chart
from inktrace.report import description_figures as figures
from inktrace.report.page import item_files, render
from inktrace.report.workbook import workbook_bytes

MOST_SHEET_ROWS = 20_000
_MOST_MEDIANS = 4
_CAUTIOUS = "the larger of the classical and the heteroscedasticity-robust (HC3) p value"
_CORRELATIONS = f"Spearman's correlation, with the covariates regressed out of both ranks, and {_CAUTIOUS}."
_METHODS = {
    "differences": "Hedges' g is of the raw values, unadjusted. The adjusted difference and the test come "
    "from a regression of each measure's normal scores on the group and the covariates, with "
    f"{_CAUTIOUS}. Ordered groups are tested for a linear trend, and others for any difference.",
    "associations": f"{_CORRELATIONS} 'Within groups' also allows for the group.",
    "reliability": "ICC(2,1), the absolute agreement of single measurements. The smallest detectable change "
    "is 1.96 √2 times the standard error of measurement: one person's change is real only beyond it. "
    "Practice is the second time less the first.",
    "change": "A linear mixed model of each measure's normal scores, with a random intercept for each "
    "person, and time by the first visit's group and covariates. The test takes the larger of the model's "
    "and the cluster-robust p value.",
}
_Q_VALUES = (
    "Numeric covariates enter as restricted cubic splines. q values are Benjamini and Hochberg's, over each "
    "whole table."
)


def description_files(found: Description, figure_format: str | None = None) -> dict[str, bytes | str]:
    """Each file of the folder, by its name there."""
    tables = found.tables
    files: dict[str, bytes | str] = {f"tables/{n}.csv": table_bytes(f"{n}.csv", t) for n, t in tables.items()}
    methods = {name: text for name, text in _METHODS.items() if name in tables}
    if "differences" in methods and found.cohort.target.kind == "number":
        methods["differences"] = _CORRELATIONS
    pictures = {name: _pictures(name, found) for name in found.headlines}
    files |= item_files([picture for own in pictures.values() for picture in own], figure_format)
    files["tables.xlsx"] = _workbook(found, tables, methods)
    files["results.json"] = json.dumps(found.to_json(), indent=1, allow_nan=False) + "\n"
    files["report.html"] = render(
        "description.html",
        found=found,
        parts=PARTS,
        pictures=pictures,
        tables={name: _leading_table(name, found) for name in found.headlines},
        methods=methods,
        q_values=_Q_VALUES,
        remarks={
            name: f" The tests here allow for {name}; medians and Hedges' g do not."
            for name in found.covariates
        },
    )
    return files


def _workbook(found: Description, tables: Mapping[str, pd.DataFrame], methods: Mapping[str, str]) -> bytes:
    about = [
        f"{found.cohort.name}: {found.cohort_line}.",
        *found.marks,
        *found.choices,
        found.table_one.caption,
    ]
    about += [f"{PARTS[name]}: {found.headlines[name].sentence} {text}" for name, text in methods.items()]
    about += [
        _Q_VALUES,
        *(f"Audit, {c.name}, {c.status}: {c.message}" for c in found.audit.checks),
        *found.notes,
    ]
    sheets = dict(tables)
    for name, table in tables.items():
        if len(table) > MOST_SHEET_ROWS:
            best = (
                table.nlargest(MOST_SHEET_ROWS, "icc")
                if "icc" in table
                else table.nsmallest(MOST_SHEET_ROWS, "p_value")
            )
            sheets[name] = best.sort_index()
            about.insert(
                1,
                f"'{name}' has the {len(best):,} strongest of the {len(table):,} rows of its CSV file.",
            )
    return workbook_bytes({"about": pd.DataFrame({"About these tables": about}), **sheets})


def _pictures(name: str, found: Description) -> list[Chart]:
    rows, table = found.headlines[name].rows, getattr(found, name)
    if name == "reliability":
        return [figures.reliability(table)]
    if name == "change":
        label = f"SD a {table['per'].iloc[0]}"
        what = "The difference in the rate of change" if found.cohort.labelled else "The rate of change"
        return [figures.intervals(name, rows, "effect", label, f"{what}."), figures.courses(found, rows)]
    if "adjusted_effect" in rows:
        words, names = class_words(found.cohort.target), classes_in(table, "median")
        varies = "group" in rows and rows["group"].nunique() > 1
        group = (
            "the group that differs most"
            if varies
            else words[rows["group"].iloc[0] if "group" in rows else names[-1]]
        )
        caption = f"Leading differences, {group} less {words[names[0]]}, in standard deviations."
        pictures: list[Chart] = [
            figures.intervals(name, rows, "adjusted_effect", "Adjusted difference", caption)
        ]
    else:
        pictures = [figures.intervals(name, rows, "effect", "Partial correlation", "Leading correlations.")]
    pictures.append(figures.people(f"{name}-people", found, rows))
    if (
        name == "differences"
        and 1 < table["task"].nunique() <= MOST_TASKS
        and (table["q_value"] < LEVEL).any()
    ):
        pictures.append(figures.where(table, task_titles(found.cohort)))
    return pictures


def _leading_table(name: str, found: Description) -> Table:
    rows, words, cells = found.headlines[name].rows, class_words(found.cohort.target), []
    groups = classes_in(rows, "median")
    for row in rows.to_dict("records"):
        in_units = row["unit"] and (groups or name == "reliability") and "per second" not in row["title"]
        real = "" if row["title"].startswith(row["feature"]) else f" [{row['feature']}]"
        own = {"Measure": row["title"] + (f", {row['unit']}" if in_units else "") + real}
        own |= {key.capitalize(): column_title(row[key]) for key in ("score", "group") if key in row}
        own |= {f"Median, {words[g]}": amount(row[f"median:{g}"]) for g in groups[:_MOST_MEDIANS]}
        if name == "reliability":
            own |= {"ICC": figures.interval_text(row, "icc"), "People": row["people"]}
            own |= {"Smallest detectable change": amount(row["sdc"]), "Practice": amount(row["practice"])}
        elif groups:
            own["Hedges' g"] = figures.interval_text(row, "effect")
            own["Adjusted difference"] = figures.interval_text(row, "adjusted_effect")
        else:
            title = f"SD a {row['per']}" if name == "change" else "Correlation"
            own |= {title: figures.interval_text(row, "effect"), "People": row["n"]}
        if "effect_within_groups" in row:
            own["Within groups"] = f"{row['effect_within_groups']:z.2f}".replace("nan", "")
        cells.append(own | ({"q value": p_cell(row["q_value"]).text} if "q_value" in row else {}))
    caption = (
        "Leading measures, the everyday ones first, with 95% confidence intervals. Picked from many, they "
        f"are likely to be overstated. All {len(getattr(found, name)):,} rows are in tables/{name}.csv."
    )
    caption += " Outliers shrink Hedges' g, but not the adjusted difference, which uses ranks." * bool(groups)
    return Table(name, caption, pd.DataFrame(cells))
