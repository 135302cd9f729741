"""The stroke study's figures."""

from __future__ import annotations

import pandas as pd

from inktrace.evaluation import Evaluation
from inktrace.evaluation.wording import with_interval
from inktrace.papers.strokes.published import CELLS, ENSEMBLES, HIGHLIGHTED
from inktrace.papers.strokes.study import StrokeStudy
from inktrace.papers.strokes.tables import default_name, setting_name
from inktrace.plotting.charts import Chart, Grid, Plot, Rows
from inktrace.plotting.marks import Axis, Panel, Row, line
from inktrace.plotting.pictures import SERIES
from inktrace.plotting.training import training_picture

_TERMS = {
    "count_stability": "D, stroke count stability",
    "persistence": "A, autocorrelation persistence",
    "redundancy": "R, redundancy",
    "entropy": "E, entropy",
}


def pictures(study: StrokeStudy) -> list[Chart]:
    comparison = comparison_picture(study.evaluation)
    if study.stability is None:
        return [comparison]
    trained = {name: study.evaluation.details[name] for name in study.headline[1:]}
    return [comparison, *stability_pictures(study.stability), training_picture(trained)]


def comparison_picture(evaluation: Evaluation) -> Rows:
    rows = []
    for method in (*CELLS, *ENSEMBLES):
        is_network = method in CELLS
        published = setting_name(method, *HIGHLIGHTED[method]) if is_network else method
        title = f"{method.upper()} network" if is_network else f"{method.capitalize()} ensemble"
        for name, settings, colour in (
            (published, "as in the paper", 0),
            (default_name(method), "default", 1),
        ):
            if name in evaluation.methods:
                auc = evaluation.metrics(name)["auc"]
                text = with_interval("auc", auc)
                rows.append(Row(f"{title}, {settings}", auc.value, text, auc.ci95, name, SERIES[colour]))
    caption = (
        "Each method's AUC, with its 95% confidence interval. The line at 0.5 is guessing, and 1 is perfect."
    )
    return Rows("comparison", caption, rows, Axis("AUC"), reference=0.5)


def stability_pictures(scores: pd.DataFrame) -> list[Chart]:
    surface = scores.pivot_table("score", "window", "stride")
    surface = surface.rename_axis(index="Window (strokes)", columns="Stride (strokes)")
    low, high = scores["score"].min(), scores["score"].max()
    stride = scores.loc[scores["score"].idxmax(), "stride"]
    best = scores[scores["stride"] == stride]
    terms = [
        line(best["window"], best[term], colour, label=label)
        for colour, (term, label) in zip(SERIES, _TERMS.items(), strict=False)
    ]
    caption = (
        "Figure 1. The Temporal Stability Score, D + A - R + E: the paper's measure of how well a window "
        "and a stride suit a network. Higher is better. It uses no diagnosis, and chose no model here."
    )
    return [
        Grid("stability", caption, (surface - low) / (high - low or 1), surface.map("{:z.2f}".format)),
        Plot(
            "stability-terms",
            f"The score's terms at its best stride, {stride:.0f}.",
            [Panel(terms, Axis("Window (strokes)"), Axis("Term", (0, 1)))],
        ),
    ]
