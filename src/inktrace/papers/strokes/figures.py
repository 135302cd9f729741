"""The stroke study's figures."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from inktrace.evaluation import Evaluation
from inktrace.papers.strokes.study import StrokeStudy
from inktrace.plotting.charts import Chart
from inktrace.plotting.pictures import INK, MUTED, PATIENT, SERIES, Picture, new_figure, tidy
from inktrace.plotting.training import training_picture


def pictures(study: StrokeStudy) -> list[Chart]:
    comparison = comparison_picture(study.evaluation)
    if study.stability is None:
        return [comparison]
    trained = {name: study.evaluation.details[name] for name in study.headline[1:]}
    return [comparison, stability_picture(study.stability), training_picture(trained)]


def comparison_picture(evaluation: Evaluation) -> Picture:
    families = ("rnn", "lstm", "gru", "")
    family = {
        name: next(k for k, f in enumerate(families) if name.startswith(f)) for name in evaluation.methods
    }
    names = sorted(family, key=lambda name: (family[name], "-w" not in name, name))
    figure = new_figure(8, 0.9 + 0.19 * len(names))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, metric, label in zip(
        panels, ("balanced_accuracy", "auc"), ("Balanced accuracy", "AUC"), strict=True
    ):
        for row, name in enumerate(names):
            estimate, colour = evaluation.metrics(name)[metric], SERIES[family[name]]
            axes.plot(estimate.ci95, [row, row], color=colour, linewidth=1.3)
            axes.plot(estimate.value, row, "o", color=colour, markersize=4)
        axes.axvline(0.5, color=MUTED, linestyle=":", linewidth=1)
        tidy(axes, label).set(xlim=(min(axes.get_xlim()[0], 0.4), 1.01), ylim=(len(names) - 0.4, -0.6))
    panels[0].set_yticks(range(len(names)), names)
    return Picture(
        "comparison", "Every method of the study, with 95% intervals. The dotted line is chance.", figure
    )


def stability_picture(scores: pd.DataFrame) -> Picture:
    figure = new_figure(9, 4)
    surface = scores.pivot_table("score", "window", "stride")
    best = scores.loc[scores["score"].idxmax()]
    axes: Any = figure.add_subplot(1, 2, 1, projection="3d", computed_zorder=False)
    strides, windows = np.meshgrid(surface.columns, surface.index)
    axes.plot_surface(windows, strides, surface.to_numpy(), cmap="viridis", edgecolor="white", linewidth=0.3)
    axes.scatter(
        best["window"], best["stride"], best["score"], color=PATIENT, s=45, edgecolor="white", zorder=5
    )
    axes.set(xlabel="Window (strokes)", ylabel="Stride", zlabel="Score")
    axes.tick_params(labelsize=8.5, labelcolor=INK)
    axes.view_init(24, -55)
    axes.set_box_aspect(None, zoom=0.88)
    terms = tidy(figure.add_subplot(1, 2, 2), "Window (strokes)", f"Terms at stride {best['stride']:.0f}")
    at_best = scores[scores["stride"] == best["stride"]]
    labels = {
        "count_stability": "D, stroke count stability",
        "persistence": "A, autocorrelation persistence",
        "redundancy": "R, redundancy",
        "entropy": "E, entropy",
    }
    for colour, (term, label) in zip(SERIES, labels.items(), strict=False):
        terms.plot(at_best["window"], at_best[term], color=colour, label=label)
    terms.set_ylim(0, 1.02)
    figure.legend(loc="outside upper right", ncols=2, frameon=False, fontsize=8.5)
    caption = (
        "Figure 1. The Temporal Stability Score, D + A - R + E, with its highest point marked, and its terms."
    )
    return Picture("stability", caption, figure)
