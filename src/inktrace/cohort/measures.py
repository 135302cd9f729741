"""The measures behind a cohort's feature tables. They import the kernels only when they run."""

from __future__ import annotations

import re
from dataclasses import dataclass

import pandas as pd

from inktrace.recording import Floats, Recording


def recording_values(recording: Recording) -> Floats:
    """The recording-level features."""
    from inktrace import extraction

    return extraction.recording_values(recording)


@dataclass(frozen=True)
class StrokeValues:
    """The stroke-level features under one segmentation."""

    segmentation: str = "velocity"

    def __call__(self, recording: Recording) -> Floats:
        from inktrace import extraction

        return extraction.stroke_values(recording, self.segmentation)


def summarise_strokes(strokes: pd.DataFrame) -> pd.DataFrame:
    """Recording-level features for a stroke table, which has no recordings to take them from."""
    groups = strokes.groupby(level=0)
    spread = groups.quantile(0.75) - groups.quantile(0.25)
    parts = [
        groups.median().add_suffix("_median"),
        groups.mean().add_suffix("_mean"),
        spread.add_suffix("_iqr"),
    ]
    return pd.concat([*parts, groups.size().rename("stroke_rows").astype(float)], axis=1)


def natural_key(name: str) -> list[tuple[int, str]]:
    """Sorts `task2` before `task10`."""
    parts = re.split(r"([0-9]{1,18})", name)
    return [(int(part), part) if position % 2 else (0, part) for position, part in enumerate(parts)]
