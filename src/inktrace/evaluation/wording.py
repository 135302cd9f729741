"""How numbers and terms are written, the same way everywhere, and never as a negative zero."""

from __future__ import annotations

import math
import re

import numpy as np

from inktrace.evaluation.predictions import Estimate

_UNITLESS = ("auc", "brier", "r2", "spearman")
_IN_UNITS = ("mae", "rmse")
_SCALES = {
    name.casefold(): name for name in ("MMSE", "MoCA", "CDR", "ADAS", "FAB", "GDS", "ADL", "IADL", "APOE")
}
KNOWS = {"acquisition only": "how the data was collected"}
"""What a baseline knows, where its name does not say so in everyday words."""


def column_title(name: str) -> str:
    """A column of the sheet, with a clinical scale spelt as papers spell it."""
    return re.sub(r"[^\W_]+", lambda word: _SCALES.get(word[0], word[0]), name)


def number(metric: str, value: float) -> str:
    if math.isnan(value):
        return "n/a"
    if metric in _IN_UNITS:
        return _significant(value, 3)
    return f"{value:z.3f}" if metric.startswith(_UNITLESS) else f"{100 * value:z.1f}%"


def span(metric: str, ci95: tuple[float, float], finer: int = 0) -> str:
    def end(value: float) -> str:
        if metric in _IN_UNITS:
            return _significant(value, 3)
        return f"{value:z.{2 + finer}f}" if metric.startswith(_UNITLESS) else f"{100 * value:z.{finer}f}"

    return " to ".join(map(end, ci95))


def span_of(metric: str, estimate: Estimate) -> str:
    """Its interval, with one more digit where rounding would leave the figure outside."""
    low, high = np.round(estimate.ci95, 2)
    return span(metric, estimate.ci95, finer=int(not low <= round(estimate.value, 3) <= high))


def with_interval(metric: str, estimate: Estimate) -> str:
    if math.isnan(estimate.value):
        return "n/a"
    return f"{number(metric, estimate.value)} ({span_of(metric, estimate)})"


def signed(metric: str, value: float, ci95: tuple[float, float]) -> str:
    """A difference, with its sign and its interval. An end near zero gets the digits that show its side."""
    spans = [span(metric, ci95, finer) for finer in range(3)]
    sided = (text for text in spans if all(map(_is_not_zero, text.split(" to "))))
    shown = number(metric, value)
    return f"{'+' * (value > 0 and _is_not_zero(shown))}{shown} ({next(sided, spans[0])})"


def _is_not_zero(text: str) -> bool:
    return bool(text.strip("0.%"))


def amount(value: float) -> str:
    """Three significant digits, without an exponent for anything of a usual size."""
    return f"{value:z,.0f}" if 100 <= abs(value) < 1e9 else f"{value:z.3g}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"


def _significant(value: float, digits: int) -> str:
    return f"{value:z,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:z#.{digits}g}"
