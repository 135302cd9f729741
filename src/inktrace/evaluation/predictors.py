"""What a method was given, in sentences for a paper."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from inktrace.audit import Audit
from inktrace.audit.findings import counted
from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.measures import StrokeValues, recording_values
from inktrace.devices.capture import capture_of
from inktrace.errors import joined, some_of

_SEGMENTS = {
    "velocity": ", and at reversals of vertical velocity",
    "speed": ", and at minima of speed",
    "pen": "",
}


def predictors_text(audit: Audit, measures: Sequence[Measure]) -> str:
    """The data and, if these `measures` of a method include them, the features that were taken from it."""
    cohort = audit.cohort
    if cohort.kind != "recordings":
        names = list(cohort.strokes() if cohort.kind == "strokes" else cohort.feature_values())
        each = "stroke" if cohort.kind == "strokes" else "task"
        text = f"The predictors came from a table with {counted(len(names), 'feature')} of each {each}"
        summarised = cohort.kind == "strokes" and recording_values in measures and not _by_stroke(measures)
        summary = " A task was summarised by their medians, means and IQRs, and its number of strokes."
        return f"{text} ({some_of(names, 4)})." + summary * summarised
    parts = [] if cohort.pictures.all() else [_sampling(audit), _of_pen(cohort.without_pictures(), measures)]
    if cohort.pictures.any():
        parts.append("The lines in each picture were traced.")
        if recording_values in measures:
            from inktrace.images.shape import NAMES

            parts.append(
                f"From them we computed {len(NAMES)} features of shape, such as their length, junctions, "
                "symmetry, spacing and wobble."
            )
    return " ".join(filter(None, parts))


def _by_stroke(measures: Sequence[Measure]) -> StrokeValues | None:
    return next((each for each in measures if isinstance(each, StrokeValues)), None)


def _sampling(audit: Audit) -> str:
    given = audit.as_given.subset(audit.cohort.participants).without_pictures()
    rates = [capture.rate_hz for capture in given.measured(capture_of)]
    low, usual, high = (f"{rate:.0f}" for rate in np.nanpercentile(rates, (0, 50, 100)))
    text = f"The pen was sampled at {usual} Hz" + f" (median; range {low} to {high})" * (low != high) + "."
    if given_up := audit.cohort.reduction.given_up(audit.cohort.length_unit):
        text += f" As the devices differed, all recordings were analysed without {joined(given_up)}."
    return text


def _of_pen(pen: Cohort, measures: Sequence[Measure]) -> str:
    from inktrace.extraction import STROKE_FEATURES
    from inktrace.kinematics.smoothing import CUTOFF_HZ, RATE_HZ

    strokes = _by_stroke(measures)
    if strokes is None and recording_values not in measures:
        return ""
    text = (
        f"Positions were resampled to {RATE_HZ:g} Hz and low-pass filtered at {CUTOFF_HZ:g} Hz with zero "
        "phase before differentiation. Strokes ended at each pen-down and pen lift"
        f"{_SEGMENTS[(strokes or StrokeValues()).segmentation]}."
    )
    if strokes:
        return f"{text} Each stroke was described by {len(STROKE_FEATURES)} features."
    known = pen.feature_values().notna().any()
    lognormal = known.index.str.startswith("lognormal_")
    usual = list(known.index[known & ~lognormal])
    text += f" From each recording we computed up to {len(usual)} features, of {joined(_kinds(usual))}."
    if count := int(known[lognormal].sum()):
        from inktrace.extraction.lognormal import CUTOFF_HZ as WIDER_HZ

        text += (
            f" The velocity of each line on paper, filtered at {WIDER_HZ:g} Hz (higher if it had little "
            "noise), was also decomposed by the sigma-lognormal model (O'Reilly and Plamondon 2009). "
            f"That gave {count} more features: the number, parameters and overlap of the lognormal strokes, "
            "and the fit's signal-to-noise ratio."
        )
    return text


def _kinds(names: Collection[str]) -> list[str]:
    """Only those that the recordings could give."""
    from inktrace.extraction import crossings, dynamics, fluency, spiral, stroke_summaries, timing, tremor

    families = {
        "timing": timing,
        "kinematics": dynamics,
        "strokes": stroke_summaries,
        "smoothness": fluency,
        "tremor": tremor,
        "self-crossings": crossings,
        "spiral shape": spiral,
    }
    words = {"pressure": "pressure", "pen angles": "altitude", "the clock": "clock_", "the trail": "trail_"}
    return [
        *(
            kind
            for kind, family in families.items()
            if any(each.name in names for group in family.DEFINITIONS for each in group.expanded())
        ),
        *(kind for kind, word in words.items() if any(name.startswith(word) for name in names)),
    ]
