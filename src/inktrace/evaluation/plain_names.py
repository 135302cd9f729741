"""Tasks and features in everyday words, for pages. Files keep the real names."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from inktrace.cohort import Cohort
from inktrace.cohort.sources import FileSource
from inktrace.errors import InktraceError

# GMRT, "generalised mean relative tremor", has a rank correlation of about 0.9 with speed in that table.
_DARWIN = {
    "air_time": "Time with the pen lifted",
    "paper_time": "Time on paper",
    "total_time": "Time taken",
    "disp_index": "Share of the sheet covered",
    "gmrt_in_air": "Speed-like tremor index in the air",
    "gmrt_on_paper": "Speed-like tremor index on paper",
    "mean_gmrt": "Speed-like tremor index overall",
    "max_x_extension": "Horizontal reach",
    "max_y_extension": "Vertical reach",
    "mean_acc_in_air": "Acceleration in the air",
    "mean_acc_on_paper": "Acceleration on paper",
    "mean_jerk_in_air": "Rate of acceleration change in the air",
    "mean_jerk_on_paper": "Rate of acceleration change on paper",
    "mean_speed_in_air": "Speed in the air",
    "mean_speed_on_paper": "Speed on paper",
    "num_of_pendown": "Number of separate lines",
    "pressure_mean": "Pen pressure",
    "pressure_var": "Variability of pen pressure",
}
_OWN = {
    "writing_time": "Time from first touch to last lift",
    "on_paper_length": "Path length on paper",
    "in_air_length": "Path length in the air",
    "on_paper_width": "Width of the writing",
    "in_air_width": "Horizontal range of the lifted pen",
    "in_air_height": "Vertical range of the lifted pen",
    "writing_slant": "Rightward slant of the writing",
    "speed_change_rate": "Speed-ups and slow-downs per second",
    "in_air_share": "Share of time with the pen lifted",
    "log_dimensionless_jerk": "Smoothness of movement",
    "secondary_share": "Share of strokes with a correction",
    "acceleration_to_speed": "Acceleration for its speed",
    "jerk_to_speed": "Rate of acceleration change for its speed",
    "power_law_exponent": "Slowing in curves",
    "power_law_fit": "Regularity of slowing in curves",
    "speed_pressure_correlation": "Pressing harder when faster",
    "spiral_deviation": "Absolute distance from the fitted spiral",
    "spiral_largest_deviation": "Largest departure from an even spiral",
    "spiral_radial_roughness": "Roughness of the spiral",
    "spiral_second_order_roughness": "Fine roughness of the spiral",
    "spiral_wobble_rate": "Number of wobbles in a turn of the spiral",
    "spiral_backtrack_share": "Share of the spiral drawn backwards",
    "spiral_speed_radius_correlation": "Speeding up as the spiral widens",
    "spiral_pressure_radius_correlation": "Pressing harder as the spiral widens",
}
_KIND_TITLES = {
    "spiral shape": "Shape of the spiral",
    "clock": "The clock's face, hands and timing",
    "trail": "The trail's errors and timing",
    "pressure": "Pen pressure",
    "pen angles": "How the pen is held",
    "tremor spectrum": "Rhythm of the strokes, or of a tremor",
    "jerk": "Changes of acceleration, and smoothness",
    "acceleration": "Speeding up and slowing down",
    "speed": "Speed of the pen",
    "size": "Size and spacing",
    "counts and rates": "Number of strokes and turns",
    "shape and other": "Shape of the strokes, and the rest",
}
# Raw jerk and the "tremor" band both rise with quick, fluent strokes, so neither is named as a symptom.
_REWORDINGS = {
    r"^(on paper|in air) (.*)": r"\2 \1",
    r"in air": "in the air",
    r"\bx\b": "horizontal",
    r"\by\b": "vertical",
    r"normalized jerk": "jerkiness",
    r"relative time to peak vertical velocity": "speeding-up share",
    r"relative duration of primary": "first-push share",
    r"loop surface": "loop area",
    r"straightness error": "crookedness",
    r"((?:horizontal |vertical )?)\bjerk\b": r"rate of \1acceleration change",
    r"average absolute velocity|velocity": "speed",
    r"average pen pressure": "pressure",
    r"road length": "path length",
    r"azimuth": "pen bearing",
    r"altitude": "pen steepness",
    r"^lift length": "path length of a lift",
    r"^lift width": "horizontal jump of a lift",
    r"^lift height": "vertical jump of a lift",
    r"^lift duration": "duration of a lift",
    r"\blift\b": "pen lift",
    r"pen down": "line",
    r"peak acceleration points": "number of acceleration reversals",
    r"pressure rate": "rate of pressure change",
    r"spectral entropy": "irregularity of rhythm",
    r"power law (\w+)": r"slowing in curves, \1",
    r"^(power \d|tremor)": r"movement \1",
    r"^pressure (power|tremor)": r"pressure swings \1",
    r"power 0 ": "power 0.5 ",
    r"^(.*) power ([\d.]+) (\d+) hz": r"share of \1 at \2-\3 Hz",
    r"^movement tremor amplitude": "speed of movement at 3.5-12 Hz",
    r"^(.*) tremor amplitude": r"size of \1 at 3.5-12 Hz",
    r"^(.*) tremor frequency": r"strongest frequency of \1 at 3.5-12 Hz",
    r"^(.*) tremor peak": r"dominance of one frequency in \1 at 3.5-12 Hz",
    r"^stroke (.*?) (mean|median|iqr)\b": r"\1 of a stroke \2",
    r"^peak (interval|spacing|height|speed)": r"\1 of the writing's peaks",
    r"^valley (interval|spacing|height|speed)": r"\1 of the writing's troughs",
    r"^stroke (\w+) trend": r"rise in stroke \1 over the task",
    r"^(horizontal|vertical|pressure|pen bearing|pen steepness) change": r"\1 reversal",
    r"line to pen lift time": "ratio of writing to lifted time",
    r"^(.*) count\b": r"number of \1s",
    r"^(.*(?:change|reversal|line|pause|stroke|crossing)) rate\b": r"\1s per second",
    r"^(.*) variation$": r"unevenness of \1",
    r"^(.*) mean( on paper| in the air)?$": r"average \1\2",
    r"^(.*) median( on paper| in the air)?$": r"usual \1\2",
    r"^(.*) sd( on paper| in the air)?$": r"standard deviation of \1\2",
    r"^(.*) iqr( on paper| in the air)?$": r"interquartile range of \1\2",
    r"^(.*) p05( on paper| in the air)?$": r"low end of \1\2",
    r"^(.*) p95( on paper| in the air)?$": r"high end of \1\2",
}


@lru_cache(maxsize=4096)
def feature_title(name: str) -> str:
    """Such as "Time with the pen lifted", for inktrace's features and DARWIN's. Others stay as written."""
    if title := _DARWIN.get(name) or _OWN.get(name):
        return title
    from inktrace.extraction import DEFINITIONS, PLAIN_MEASURES
    from inktrace.extraction.figures import FIGURE_DEFINITIONS
    from inktrace.extraction.lognormal_summaries import LOGNORMAL_DEFINITIONS

    if known := FIGURE_DEFINITIONS.get(name) or LOGNORMAL_DEFINITIONS.get(name):
        return known.meaning
    if name.startswith("ink_") and name not in DEFINITIONS:
        from inktrace.images.shape import MEANINGS

        return MEANINGS.get(name, name)
    if name in PLAIN_MEASURES or name not in DEFINITIONS:
        return PLAIN_MEASURES.get(name, name)
    words = name.replace("_", " ")
    for pattern, replacement in _REWORDINGS.items():
        words = re.sub(pattern, replacement, words)
    return words[0].upper() + words[1:]


def feature_label(name: str) -> str:
    """The everyday words and then the real name, by which a reader finds it in the files."""
    return name if (title := feature_title(name)) == name else f"{title} [{name}]"


def kind_title(kind: str) -> str:
    """For a kind of `importance.feature_groups`, which may be a single feature."""
    words = _KIND_TITLES.get(kind) or feature_title(kind).replace("_", " ")
    return words[:1].upper() + words[1:]


def task_label(task: str, titles: Mapping[str, str]) -> str:
    """A task's title, with its number or its name unless the title already says that."""
    title = titles.get(task, task)
    if title.casefold() in (task.casefold(), f"task {task}"):
        return title
    return f"{task}. {title}" if task.isdigit() else f"{title} [{task}]"


def everyday_features(cohort: Cohort) -> list[str]:
    """The cohort's features that need no explaining."""
    if cohort.kind != "recordings":
        return [name for name in _DARWIN if "gmrt" not in name]
    from inktrace.extraction import PLAIN_MEASURES
    from inktrace.extraction.figures import PLAIN_FIGURE_MEASURES

    return [*PLAIN_MEASURES, *PLAIN_FIGURE_MEASURES]


def feature_unit(name: str, cohort: Cohort) -> str:
    """Such as "mm/s". It is empty for a count or a ratio, and where a table does not say."""
    if cohort.kind != "recordings":
        return ""
    from inktrace.extraction.figures import definition_of

    unit = known.unit if (known := definition_of(name)) else ""
    unit = unit.replace("L", "mm" if cohort.length_unit == "mm" else "units").replace("P", "pressure units")
    return "" if unit in ("count", "ratio") else re.sub(r"^1/", "per ", unit)


def task_titles(cohort: Cohort) -> dict[str, str]:
    """Each task's title in the cohort's `protocol.toml`, or in DARWIN's for its table. Else its own name."""
    titles = {task: f"Task {task}" if task.isdigit() else task for task in cohort.tasks}
    source = next(iter(cohort.contents.sources or ()), None)
    if isinstance(source, FileSource) and (own := source.folder.root / "protocol.toml").is_file():
        from inktrace.protocols import load_protocol

        try:
            return titles | {
                task.name: task.title for task in load_protocol(own).tasks if task.name in titles
            }
        except InktraceError:
            return titles
    numbered = set(titles) == {str(number) for number in range(1, 26)}
    if numbered and cohort.kind == "features" and set(cohort.feature_values()) == set(_DARWIN):
        from inktrace.protocols import load_protocol

        return {str(task.number): task.title for task in load_protocol("darwin").tasks}
    return titles
