"""handwriting-features, asked for the measures that inktrace also gives.

Its intersection features are left out: they take seconds and fail on NumPy 2. It also raises on a
file without in-air movement or with a very short line; those measures are then skipped, in its favour.
"""

from __future__ import annotations

import contextlib
import io
import warnings
from pathlib import Path

_STATISTICS = ["mean", "std", "median", "iqr", "percentile_5", "percentile_95"]
_MOTION = ("velocity", "acceleration", "jerk")
_SERIES = ("azimuth", "tilt", "stroke_length", "stroke_height", "stroke_width", "stroke_duration")
_TOTALS = (
    "writing_duration_overall",
    "ratio_of_writing_durations",
    "number_of_interruptions",
    "number_of_interruptions_relative",
)
_PROFILES = ("x_profile", "y_profile", "azimuth", "tilt", "pressure", "velocity_profile")


def tidy_copy(svc: Path, folder: Path) -> Path:
    """The peer refuses lines that end in a space."""
    copy = folder / svc.name
    copy.write_text("\n".join(line.rstrip() for line in svc.read_text().splitlines()) + "\n")
    return copy


def peer_features(svc_path: Path, rate_hz: float = 133.0) -> list[object]:
    from handwriting_features.features import HandwritingFeatures

    summarised = {"statistics": _STATISTICS}
    calls = [(name, summarised) for name in ("pressure", "writing_stops")]
    calls += [(name, {}) for name in _TOTALS]
    calls += [(f"number_of_changes_in_{name}", {"fs": rate_hz}) for name in _PROFILES]
    for in_air in (False, True):
        state = {"in_air": in_air}
        calls += [
            (name, {"axis": axis} | state | summarised) for name in _MOTION for axis in ("x", "y", "xy")
        ]
        calls += [(name, state | summarised) for name in _SERIES]
        calls += [(f"writing_{name}", state) for name in ("length", "height", "width", "duration", "tempo")]
    values = []
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        sample = HandwritingFeatures.from_svc(str(svc_path))
        for name, arguments in calls:
            measure = getattr(sample, name)
            with contextlib.suppress(Exception):
                values.append(measure(**arguments))
    assert len(values) > len(calls) / 3, f"the peer gave only {len(values)} measures for {svc_path}"
    return values
