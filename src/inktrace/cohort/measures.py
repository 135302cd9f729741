"""The measures behind a cohort's feature tables. They import the kernels only when they run."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from inktrace.io.pictures import Scan, scan_digest
from inktrace.recording import Floats, Recording, content_digest


def recording_values(recording: Recording) -> Floats:
    """The recording-level features."""
    from inktrace import extraction

    return extraction.recording_values(recording)


def lognormal_values(recording: Recording) -> dict[str, float]:
    """The recording-level features that `add_features` may ask for."""
    from inktrace.extraction.lognormal_summaries import lognormal_features

    return lognormal_features(recording)


@dataclass(frozen=True)
class StrokeValues:
    """The stroke-level features under one segmentation."""

    segmentation: str = "velocity"

    def __call__(self, recording: Recording) -> Floats:
        from inktrace import extraction

        return extraction.stroke_values(recording, self.segmentation)


@dataclass(frozen=True)
class OfPicture:
    """A measure of pictures, by its `module:function`. A recording's value is None."""

    function: str

    def __call__(self, scan: Any) -> Any:
        return resolve_name(self.function)(scan)


picture_values = OfPicture("inktrace.images.shape:shape_values")
picture_layout = OfPicture("inktrace.images.shape:layout_of")
picture_thumbnail = OfPicture("inktrace.images.thumbnails:thumbnail_of")
picture_track = OfPicture("inktrace.images.ink:track_of_scan")
_FOR_PICTURES: dict[Any, Callable[[Scan], Any]] = {
    recording_values: picture_values,
    content_digest: scan_digest,
}
ADDED_FAMILIES = {"lognormal": lognormal_values}


def version_for(measure: Callable[[Any], Any], picture: bool) -> Callable[[Any], Any] | None:
    """The function that takes this measure of a picture or of a recording, if it has one."""
    if isinstance(measure, OfPicture):
        return measure if picture else None
    return _FOR_PICTURES.get(measure) if picture else measure


def recorded_feature_names() -> tuple[str, ...]:
    """Every feature of a recording or of a picture."""
    from inktrace.extraction import RECORDING_FEATURES
    from inktrace.extraction.lognormal_summaries import LOGNORMAL_FEATURES
    from inktrace.images.shape import NAMES

    return (*RECORDING_FEATURES, *LOGNORMAL_FEATURES, *NAMES)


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
