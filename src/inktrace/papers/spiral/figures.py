"""The figures of the spiral study."""

from __future__ import annotations

import numpy as np
import pandas as pd

from inktrace.images.render import SIZE_PX, Image
from inktrace.papers.spiral.study import SpiralStudy
from inktrace.plotting.charts import Chart, Grid
from inktrace.plotting.pictures import INK, Picture, new_figure, plain

_GAP_PX = 4


def pictures(study: SpiralStudy) -> list[Chart]:
    galleries = [_gallery(number, *group) for number, group in enumerate(study.gallery.items())]
    return [_heat_map(study.accuracy), *galleries]


def _heat_map(accuracy: pd.DataFrame) -> Grid:
    shades = ((accuracy - 50) / 50).clip(0, 1).rename_axis(columns="The network's layer, from first to last")
    caption = (
        "Accuracy in percent, for each kind of image or fusion at each layer; 50 is guessing. With few "
        "people tested, most differences between cells are chance."
    )
    return Grid("views-by-layers", caption, shades, accuracy.map("{:.1f}".format))


def _gallery(number: int, group: str, views: dict[str, list[Image]]) -> Picture:
    framed = [[np.pad(image, _GAP_PX // 2, constant_values=255) for image in row] for row in views.values()]
    figure = new_figure(4.1, 0.1 + 3.8 * len(framed) / max(len(framed[0]), 4))
    axes = figure.subplots()
    axes.imshow(np.block(framed), cmap="gray", vmin=0, vmax=255)
    centres = (np.arange(len(views)) + 0.5) * (SIZE_PX + _GAP_PX)
    axes.set_yticks(centres, map(plain, views), rotation=90, va="center")
    axes.set_xticks([])
    axes.tick_params(length=0, labelsize=9, labelcolor=INK)
    axes.spines[:].set_visible(False)
    caption = (
        f"The group '{group}', as the network sees it: one randomly drawn person in each column, on one "
        "scale. Brighter is a higher value."
    )
    return Picture(f"gallery-{('controls', 'patients')[number]}", caption, figure)
