"""What each feature needs of a device."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import Literal

Need = Literal["hover", "angles", "pressure", "rate", "resolution", "length"]
WORDS: dict[Need, str] = {
    "hover": "hover",
    "angles": "pen angles",
    "pressure": "pressure",
    "rate": "fast sampling",
    "resolution": "fine positions",
    "length": "lengths",
}
_BY_NAME: dict[Need, str] = {
    # Hover before the first line and after the last counts towards the duration.
    "hover": r"^in_air_|^lift_length|^duration|^pen_down_rate",
    "angles": r"azimuth|altitude",
    "pressure": r"pressure",
    "rate": (
        r"pressure_(rate|change|power|mean_fr|spectral|tremor)|(azimuth|altitude)_change|line_to_lift|jerk"
        r"|power_(7_12|12_16)|loop_surface|^in_air_stroke|^(peak|valley)_height|^lognormal"
    ),
    # Rounding makes a slow pen stop and start, which adds strokes, pauses and high frequencies.
    "resolution": (
        r"^pause|acceleration|jerk|stroke|^peak|^valley|speed_p05|^(x|y|speed)_change|^secondary|slant"
        r"|^power_law|^turning|^(on_paper|in_air)_(power|mean_fr|spectral|tremor)|^self_cross"
        r"|roughness|wobble|backtrack|^lognormal"
    ),
}


@cache
def needs_of(feature: str) -> frozenset[Need]:
    """What a recording-level feature needs beyond times and positions on paper."""
    from inktrace.extraction.figures import FIGURE_DEFINITIONS, definition_of

    if feature in FIGURE_DEFINITIONS:
        return frozenset(["length"] if "L" in FIGURE_DEFINITIONS[feature].unit else [])
    if not (known := definition_of(feature)):
        return frozenset()
    needs = {need for need, pattern in _BY_NAME.items() if re.search(pattern, feature)}
    return frozenset(needs | {"length"} if "L" in known.unit else needs)


def features_without(lacking: Collection[Need], features: Iterable[str]) -> list[str]:
    """Those of `features` that need none of what is lacking."""
    return [name for name in features if needs_of(name).isdisjoint(lacking)]


def in_words(needs: Collection[Need]) -> str:
    return ", ".join(words for need, words in WORDS.items() if need in needs)
