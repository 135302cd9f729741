"""The review page. Its script draws only the recordings that are in view."""

from __future__ import annotations

import re
from base64 import b64encode
from typing import Any

import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.measures import picture_thumbnail
from inktrace.evaluation.plain_names import task_label, task_titles
from inktrace.images.replay import EXTENT, FLAG, replay_of
from inktrace.report.page import render

REVIEW_MEASURES = (replay_of, picture_thumbnail)


def review_page(cohort: Cohort, table: pd.DataFrame) -> str:
    """`table` has the quality record of each of the cohort's records, in the order to show them."""
    pen, pictures = cohort.without_pictures(), cohort.keep_records(cohort.pictures)
    drawn = dict(zip(pen.records.index, _drawings(pen), strict=True))
    for record, (width, height, jpeg) in zip(
        pictures.records.index, pictures.measured(picture_thumbnail), strict=True
    ):
        drawn[record] = {"picture": b64encode(jpeg).decode(), "size": f"{width:,} \u00d7 {height:,} pixels"}
    titles = task_titles(cohort)
    tasks = [
        {
            "name": task_label(task, titles),
            "compared": bool(rows["distance"].notna().any()) or task in pictures.tasks,
            "records": [_record(row) | drawn[row.Index] for row in rows.itertuples()],
        }
        for task, rows in table.groupby("task", sort=False)
    ]
    earlier = list(cohort.settings.get("exclude_recordings", ()))
    return render(
        "review.html",
        cohort=cohort,
        doubtful=int(table["doubtful"].sum()),
        earlier=earlier,
        data={"cohort": cohort.name, "tasks": tasks, "earlier": earlier, "extent": EXTENT, "flag": FLAG},
    )


def _drawings(cohort: Cohort) -> list[dict[str, str]]:
    """What the script's `draw` needs of each record, and its size, since each fills its own frame."""
    unit = "mm" if cohort.length_unit == "mm" else "units"
    return [
        {"trace": b64encode(points).decode(), "size": f"{_length(width)} \u00d7 {_length(height)} {unit}"}
        for width, height, points in cohort.measured(replay_of)
    ]


def _length(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _record(row: Any) -> dict[str, Any]:
    return {
        "name": row.name,
        "who": " ".join(filter(None, [row.participant, row.visit, row.repeat])),
        "source": re.split(r"[/\\]", row.source)[-1],  # A folder's name may be the diagnosis.
        "doubts": row.doubts,
        "notes": row.notes,
        "distance": None if pd.isna(row.distance) else round(row.distance, 2),
        "seconds": 0 if pd.isna(row.duration_s) else round(row.duration_s, 3),
        "device": row.equipment + ("" if pd.isna(row.rate_hz) else f", {row.rate_hz:.0f} Hz"),
    }
