"""The figures of `describe`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.description import overview
from inktrace.description.core import Description
from inktrace.description.findings import GOOD_ICC, LEVEL, POOR_ICC, class_words
from inktrace.description.sheet import variables_of
from inktrace.evaluation.plain_names import task_label
from inktrace.evaluation.wording import column_title
from inktrace.plotting.charts import Grid, Plot, Rows
from inktrace.plotting.marks import Axis, Mark, Panel, Row, band, columns, dots, line
from inktrace.plotting.pictures import CONTROL, INK, MUTED, PATIENT, SERIES, class_colours
from inktrace.recording import Floats

_PANELS = 3


def interval_text(row: Mapping, name: str) -> str:
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    return "" if np.isnan(value) else f"{value:z.2f} ({low:z.2f} to {high:z.2f})"


def intervals(name: str, rows: pd.DataFrame, column: str, label: str, caption: str) -> Rows:
    """A forest plot of the leading rows."""
    shown = [
        Row(
            _title(row),
            row[column],
            interval_text(row, column),
            (row[f"{column}_low"], row[f"{column}_high"]),
            colour=SERIES[0] if row["q_value"] < LEVEL else MUTED,
        )
        for row in rows.to_dict("records")
    ]
    caption += " Lines are 95% confidence intervals."
    caption += " Grey ones have a q value of 0.05 or more." * any(row.colour == MUTED for row in shown)
    return Rows(name, caption, shown, Axis(label))


def people(name: str, found: Description, rows: pd.DataFrame) -> Plot:
    """Every person's value of the leading measures, by group or against the score."""
    cohort, panels = found.cohort, []
    grouped = "score" not in rows and cohort.target.kind != "number"
    scores, (codes, groups) = variables_of(cohort), _groups(cohort)
    for row in rows.head(_PANELS).to_dict("records"):
        values, medians = found.measures.row(row["task"], row["feature"]), []
        if grouped:
            across = cohort.labels + np.random.default_rng(0).uniform(-0.22, 0.22, len(cohort))
            for code, group in enumerate(cohort.target.classes):
                medians.append(
                    line([code - 0.34, code + 0.34], [row.get(f"median:{group}", np.nan)] * 2, INK)
                )
            room = 30 // len(groups)
            names = {
                float(k): w if len(w) <= room else w[: room - 1] + "…" for k, (w, _) in enumerate(groups)
            }
            axis = Axis(limits=(-0.5, len(groups) - 0.5), names=names)
        else:
            across, axis = (
                scores[score := row.get("score", cohort.target.column)].to_numpy(),
                Axis(column_title(score)),
            )
        marks = [
            dots(across[codes == code], values[codes == code], colour, 4.5, opacity=0.7, label=word)
            for code, (word, colour) in enumerate(groups)
        ]
        panels.append(_panel([*marks, *medians], axis, row, values))
    caption = "The leading measures: each dot is one person, unadjusted." + " Bars are medians." * grouped
    return Plot(name, caption, panels, across=_PANELS, aspect=0.65)


def where(table: pd.DataFrame, titles: Mapping[str, str]) -> Grid:
    """Which tasks and kinds of measure the findings lie in."""
    sizes = overview.sizes_by_kind(table).rename(lambda task: task_label(task, titles))
    largest = np.nanmax(sizes.to_numpy(), initial=0.01)
    caption = "The largest adjusted effect in each task and kind of measure. White has no q under 0.05"
    caption += ", and beige no test." if sizes.isna().any(axis=None) else "."
    shades = (sizes / largest).rename_axis(index=None, columns=None)
    return Grid("where", caption, shades, ends=("0", f"{largest:.1f}"))


def reliability(table: pd.DataFrame) -> Plot:
    edges, icc = np.linspace(0, 1, 21), table["icc"].dropna().clip(0, 1)
    bands = {
        ("poor", PATIENT): icc < POOR_ICC,
        ("moderate", MUTED): icc.between(POOR_ICC, GOOD_ICC, inclusive="left"),
        ("good", CONTROL): icc >= GOOD_ICC,
    }
    marks = [
        columns(edges, np.histogram(icc[chosen], edges)[0], colour, label=word)
        for (word, colour), chosen in bands.items()
    ]
    caption = "How well the measures repeat. An ICC under zero is drawn at zero."
    return Plot("reliability", caption, [Panel(marks, Axis("ICC"), Axis("Measures", whole=True))], aspect=0.5)


def courses(found: Description, rows: pd.DataFrame) -> Plot:
    """Each group's median over the visits."""
    assert found.followed is not None
    (cohort, measures, timeline), panels = found.followed, []
    codes, groups = _groups(cohort)
    for row in rows.head(_PANELS).to_dict("records"):
        medians = overview.medians_over_time(measures.row(row["task"], row["feature"]), timeline, codes)
        marks = []
        for code, (word, colour) in enumerate(groups):
            own = medians[medians["group"] == code]
            marks += [
                band(own["time"], own["q1"], own["q3"], colour),
                line(own["time"], own["median"], colour, label=word),
                dots(own["time"], own["median"], colour, 5),
            ]
        time = Axis(f"{timeline.unit.capitalize()}s after the first")
        panels.append(_panel(marks, time, row, medians[["q1", "q3"]].to_numpy()))
    caption = "Medians and quartiles of those seen at each visit, unadjusted."
    return Plot("courses", caption, panels, across=_PANELS, aspect=0.65)


def _groups(cohort: Cohort) -> tuple[np.ndarray, list[tuple[str, str]]]:
    """Each person's first class, and each class's name and colour."""
    if not cohort.labelled or cohort.target.kind == "number":
        return np.zeros(len(cohort), int), [("", CONTROL)]
    words = class_words(cohort.target).values()
    return cohort.people["label"].to_numpy(), list(zip(words, class_colours(len(words)), strict=True))


def _panel(marks: Sequence[Mark], x: Axis, row: Mapping, values: Floats) -> Panel:
    log = bool(np.nanmin(values) > 0 and np.nanmax(values) > 30 * np.nanmin(values))
    label = ", ".join(filter(None, [row["unit"], "logarithmic scale" * log]))
    return Panel(marks, x, Axis(label, log=log), _title(row))


def _title(row: Mapping) -> str:
    return f"{row['title']} with {column_title(row['score'])}" if "score" in row else row["title"]
