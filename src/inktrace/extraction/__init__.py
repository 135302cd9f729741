"""Pure functions from a recording to numbers. To add a family, add its module to `FAMILIES`."""

import numpy as np

from inktrace.extraction import (
    crossings,
    dynamics,
    fluency,
    spiral,
    stroke_summaries,
    strokes,
    timing,
    tremor,
)
from inktrace.extraction.strokes import stroke_values
from inktrace.kinematics import motion_of
from inktrace.recording import Floats, Recording

__all__ = [
    "DEFINITIONS",
    "PLAIN_MEASURES",
    "RECORDING_FEATURES",
    "STROKE_FEATURES",
    "recording_values",
    "stroke_values",
]

FAMILIES = (timing, dynamics, stroke_summaries, fluency, tremor, crossings, spiral)
DEFINITIONS = {
    each.name: each for family in FAMILIES for group in family.DEFINITIONS for each in group.expanded()
}
RECORDING_FEATURES = tuple(DEFINITIONS)
STROKE_FEATURES = strokes.NAMES

PLAIN_MEASURES = {
    "duration": "Time taken",
    "in_air_time": "Time with the pen lifted",
    "pen_down_count": "Number of separate lines",
    "lift_duration_median": "Usual duration of a pen lift",
    "pause_share": "Share of time on paper spent at a standstill",
    "on_paper_speed_mean": "Writing speed",
    "in_air_speed_mean": "Speed of the lifted pen",
    "speed_variation": "Unevenness of speed",
    "speed_change_count": "Number of speed-ups and slow-downs",
    "on_paper_height": "Height of the writing",
    "on_paper_pressure_mean": "Pen pressure",
    "pressure_variation": "Unevenness of pressure",
    "on_paper_stroke_normalized_jerk_median": "Jerkiness of strokes",
    "on_paper_power_4_7_hz": "Share of movement at 4-7 Hz on paper",
    "spiral_relative_deviation": "Departure from an even spiral",
}


def recording_values(recording: Recording) -> Floats:
    """The values of `RECORDING_FEATURES`: finite, or NaN where the recording lacks what one needs."""
    motion = motion_of(recording)
    values = np.concatenate([family.compute(recording, motion) for family in FAMILIES])
    values[np.isinf(values)] = np.nan
    return values
