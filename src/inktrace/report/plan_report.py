"""The page of `inktrace plan`, and the files beside it."""

from __future__ import annotations

import json

from inktrace.evaluation.planning import StudyPlan
from inktrace.plotting.charts import Plot
from inktrace.report.evaluation_figures import curve_panels
from inktrace.report.page import item_files, render


def plan_files(plan: StudyPlan, figure_format: str | None) -> dict[str, bytes | str]:
    """Each file of a plan's folder, by its name there."""
    (curve, needs), picture = plan.tables, _learning_curve(plan)
    return item_files([curve, needs, picture], figure_format) | {
        "plan.json": json.dumps(plan.to_json(), indent=1, allow_nan=False) + "\n",
        "report.html": render(
            "plan.html", plan=plan, pilot=plan.pilot, curve=[picture, curve], needs=[needs]
        ),
    }


def _learning_curve(plan: StudyPlan) -> Plot:
    scoring, estimates = plan.pilot.lead.scoring, [found.estimates for found in plan.curve.values()]
    panels = curve_panels("People trained on", list(plan.curve), estimates, scoring)
    caption = "Held-out results, with 95% confidence intervals. The dashed line is chance."
    return Plot("learning-curve", caption, panels, across=2, aspect=0.6)
