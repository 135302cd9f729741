"""The probability from which a person is called a patient, and the band that is too close to call."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inktrace.recording import Floats

CLOSE_ODDS = 1.5


def threshold_for(predictions: pd.DataFrame, sensitivity: float | None) -> float:
    """The highest threshold that finds this share of the patients in out-of-fold predictions."""
    if sensitivity is None:
        return 0.5
    patients = np.sort(predictions.loc[predictions["label"] == 1, "probability"])[::-1]
    return float(patients[math.ceil(round(sensitivity * len(patients), 9)) - 1])


def thresholds_held_out(predictions: pd.DataFrame, sensitivity: float | None) -> Floats:
    """For each prediction, the threshold chosen without the people of its fold: what a new person meets."""
    thresholds = np.empty(len(predictions))
    for rows in predictions.groupby(["repeat", "fold"]).indices.values():
        others = ~predictions["participant"].isin(predictions["participant"].iloc[rows])
        thresholds[rows] = threshold_for(predictions[others], sensitivity)
    return thresholds


def with_odds_times(probability: Floats | float, factor: float) -> Floats | float:
    return probability * factor / (probability * factor + 1 - probability)


def too_close(probability: Floats, threshold: Floats | float) -> NDArray[np.bool_]:
    low, high = with_odds_times(threshold, 1 / CLOSE_ODDS), with_odds_times(threshold, CLOSE_ODDS)
    return (low <= probability) & (probability <= high)
