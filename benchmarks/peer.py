"""handwriting-features, asked for the measures that inktrace also gives.

Its intersection features are left out: they take seconds and fail on NumPy 2.
"""

from __future__ import annotations

import warnings
from pathlib import Path

_STATISTICS = ["mean", "std", "median", "iqr", "percentile_5", "percentile_95"]
_PROFILES = ("x_profile", "y_profile", "azimuth", "tilt", "pressure", "velocity_profile")


def tidy_copy(svc: Path, folder: Path) -> Path:
    """The peer refuses lines that end in a space."""
    copy = folder / svc.name
    copy.write_text("\n".join(line.rstrip() for line in svc.read_text().splitlines()) + "\n")
    return copy


def peer_features(svc_path: Path, rate_hz: float = 133.0) -> list[object]:
    from handwriting_features.features import HandwritingFeatures

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sample = HandwritingFeatures.from_svc(str(svc_path), validate=True)
        values = [sample.pressure(statistics=_STATISTICS), sample.writing_stops(statistics=_STATISTICS)]
        for in_air in (False, True):
            for measure in (sample.velocity, sample.acceleration, sample.jerk):
                values += [
                    measure(axis=axis, in_air=in_air, statistics=_STATISTICS) for axis in ("x", "y", "xy")
                ]
            for name in (
                "azimuth",
                "tilt",
                "stroke_length",
                "stroke_height",
                "stroke_width",
                "stroke_duration",
            ):
                values.append(getattr(sample, name)(in_air=in_air, statistics=_STATISTICS))
            for name in (
                "writing_length",
                "writing_height",
                "writing_width",
                "writing_duration",
                "writing_tempo",
            ):
                values.append(getattr(sample, name)(in_air=in_air))
        values += [sample.writing_duration_overall(), sample.ratio_of_writing_durations()]
        values += [sample.number_of_interruptions(), sample.number_of_interruptions_relative()]
        values += [getattr(sample, f"number_of_changes_in_{name}")(fs=rate_hz) for name in _PROFILES]
    return values
