"""Figures in one style, and their bytes. Matplotlib is imported late, and its global state is left alone."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CONTROL, PATIENT, INK, MUTED = "#2a78b5", "#d1592a", "#1c2733", "#8a96a3"
SERIES = ("#1f5f99", "#d1592a", "#2e8b6a", "#8a5fb0", "#b8901c", "#4aa3c7", "#b04a72", "#5d6b78")


def class_colours(count: int) -> list[str]:
    """The first class is blue and the last orange."""
    others = (CONTROL, *SERIES[2:])
    return [*(others[code % len(others)] for code in range(count - 1)), PATIENT]


@dataclass(frozen=True)
class Picture:
    """A Matplotlib figure, for what `charts` cannot describe, such as a photograph.

    A page shows it as an image. To stay readable, it is at most 4.1 inches wide, with 9-point text.
    """

    name: str
    caption: str
    figure: Figure

    def render(self, format: str = "png", dpi: int = 130) -> bytes:
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format=format, dpi=dpi)
        return buffer.getvalue()

    def data_url(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.render(dpi=190)).decode()


def new_figure(width_in: float, height_in: float) -> Figure:
    from matplotlib.figure import Figure

    return Figure((width_in, height_in), layout="constrained")


def tidy(axes: Axes, x_label: str = "", y_label: str = "") -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(color=MUTED, labelcolor=INK, labelsize=9)
    axes.set_xlabel(x_label, fontsize=9.5, color=INK)
    axes.set_ylabel(y_label, fontsize=9.5, color=INK)
    return axes


def plain(text: str) -> str:
    """A user's text as a figure label: dollar signs stay text instead of starting a formula."""
    return text.replace("$", r"\$")
