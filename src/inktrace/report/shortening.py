"""The figure of a protocol shortening."""

from __future__ import annotations

from inktrace.evaluation.shortening import Shortening
from inktrace.plotting.charts import Plot
from inktrace.report.evaluation_figures import curve_panels


def pictures(study: Shortening) -> list[Plot]:
    estimates = [study.evaluation.metrics(name) for name in study.minutes]
    scoring = study.evaluation.of(study.headline[0]).scoring
    panels = curve_panels("Minutes of writing", list(study.minutes.values()), estimates, scoring)
    caption = (
        "Held-out results against writing time, with 95% confidence intervals. Each dot is a row of the "
        "table, and the dashed line is chance."
    )
    return [Plot("shortening", caption, panels, across=2, aspect=0.6)]
