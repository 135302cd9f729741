"""How recurrent networks trained."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from inktrace.plotting.charts import Plot
from inktrace.plotting.marks import Axis, Panel, dots, line
from inktrace.plotting.pictures import SERIES

_CURVES = {
    "training_loss": "Training loss",
    "validation_loss": "Validation loss",
    "validation_f1": "Validation F1",
    "gradient_norm": "Gradient norm before clipping",
    "update_size": "Update a step / size of weights",
    "learning_rate": "Learning rate",
}
_LOGARITHMIC = ("update_size", "learning_rate")


def training_picture(details: Mapping[str, Sequence[Mapping[str, Any]]]) -> Plot:
    """From each recurrent method's `details()` in each fold."""
    panels = []
    for curve, label in _CURVES.items():
        marks = []
        for colour, (name, fits) in zip(SERIES, details.items(), strict=False):
            for fit in fits:
                epochs, values, kept = fit["history"]["epoch"], fit["history"][curve], fit["best_epoch"]
                marks.append(line(epochs, values, colour, 1.2, opacity=0.7, label=name))
                marks.append(dots(kept, values[epochs.index(kept)], colour, 5))
        panels.append(Panel(marks, Axis("Epoch", whole=True), Axis(label, log=curve in _LOGARITHMIC)))
    caption = (
        "Training, with a line for each fold and a dot at the weights that were kept. Validation is on "
        "held-out training participants. Gradients are clipped at 1."
    )
    return Plot("training", caption, panels, across=3, aspect=0.62)
