"""What held-out predictions mean in a clinic: curves, calibration, predictive values and subgroups.

Methods give probabilities for equally common classes. Where a prevalence matters, it is a parameter.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort, Target
from inktrace.cohort.roles import DIAGNOSIS
from inktrace.cohort.visits import SAMPLE_KEY
from inktrace.evaluation.predictions import Estimate, Predictions, interval
from inktrace.methods.base import called
from inktrace.recording import Floats

_MOST_SUBGROUPS = 30


def against_the_rest(found: Predictions, code: int) -> Predictions:
    """One of several classes as the patients, and all others as the controls."""
    rows = found.rows.assign(label=(found.labels == code).astype(int))
    return Predictions(Target(), rows, found.scores[:, code])


def rates_at(found: Predictions, thresholds: Floats) -> tuple[Floats, Floats]:
    """The shares of controls and of patients who are called patients from each threshold up."""
    controls, patients = (np.sort(found.scores[found.scored & (found.labels == label)]) for label in (0, 1))
    return (
        1 - np.searchsorted(controls, thresholds) / len(controls),
        1 - np.searchsorted(patients, thresholds) / len(patients),
    )


def roc_curve(found: Predictions) -> tuple[Floats, Floats]:
    return rates_at(found, np.r_[np.unique(found.scores[found.scored]), np.inf])


def confusion(found: Predictions) -> tuple[Floats, Floats]:
    """`[observed, called]` counts of samples and their shares of each row, each averaged over repeats.

    The metrics are such averages too, so the diagonal is the sensitivities, whoever each repeat tests.
    """
    found, classes = found.where(found.scored), len(found.target.classes)
    names, repeats = np.unique(found.rows["repeat"], return_inverse=True)
    counts = np.zeros((len(names), classes, classes))
    np.add.at(counts, (repeats, found.labels.astype(int), called(found.scores).astype(int)), 1)
    sizes = counts.sum(axis=2, keepdims=True)
    return counts.mean(axis=0), (counts / sizes.clip(1)).sum(axis=0) / (sizes > 0).sum(axis=0).clip(1)


def calibration(found: Predictions, code: int = 1) -> pd.DataFrame:
    """A class's mean `predicted` probability and `observed` share, in bins of about 15 people or more."""
    found = found.where(found.scored)
    scores = found.scores if found.scores.ndim == 1 else found.scores[:, code]
    order = np.argsort(scores, kind="stable")
    scores, labels = scores[order], found.labels[order]
    weights, count = found.target.weights(labels), int(np.clip(found.people // 15, 3, 10))
    middles = pd.Series(np.cumsum(weights) - weights / 2).groupby(scores).transform("mean")
    bins = np.unique((middles * count / len(weights)).astype(int), return_inverse=True)[1]
    columns = {"predicted": scores, "observed": labels == code}
    return pd.DataFrame(
        {
            name: np.bincount(bins, weights * each) / np.bincount(bins, weights)
            for name, each in columns.items()
        }
    )


def net_benefit(found: Predictions, prevalence: float, risks: Floats) -> tuple[Floats, Floats]:
    """Vickers' net benefit of referring from each risk up, and that of referring everyone."""
    odds = risks / (1 - risks)
    balanced_odds = odds * (1 - prevalence) / prevalence
    false_alarms, hits = rates_at(found, balanced_odds / (1 + balanced_odds))
    return prevalence * hits - (1 - prevalence) * false_alarms * odds, prevalence - (1 - prevalence) * odds


def predictive_values(found: Predictions, prevalence: float) -> dict[str, Estimate]:
    """The `positive` and `negative` predictive values. NaN if nobody is ever called so."""
    sensitivity, specificity = (
        np.r_[found.values[name], found.draws[name]] for name in ("sensitivity", "specificity")
    )
    ill, well = prevalence, 1 - prevalence
    with np.errstate(invalid="ignore"):
        values = {
            "positive": ill * sensitivity / (ill * sensitivity + well * (1 - specificity)),
            "negative": well * specificity / (well * specificity + ill * (1 - sensitivity)),
        }
    return {
        name: Estimate(float(each[0]), interval(each[0], each[1:]), np.nan, np.nan)
        for name, each in values.items()
    }


def subgroups(cohort: Cohort, found: Predictions) -> dict[str, Predictions]:
    """The predictions for each sex, third of the ages, site, visit and, unless it is pooled, diagnosis."""
    known = _known_of(cohort, found)
    if "age" in known:
        ages = np.floor(known["age"])
        bands = ages.groupby(np.searchsorted(ages.quantile([1 / 3, 2 / 3]), ages) + 0 * ages)
        known["age"] = bands.transform("min").map("{:.0f}".format) + bands.transform("max").map(
            " to {:.0f}".format
        )
        known["age"] = known["age"].where(ages.notna())
    columns = ["sex", "age", "site", *(["visit"] if cohort.has_follow_ups else [])]
    columns += [] if pooled_diagnoses(cohort, found) else [DIAGNOSIS]
    return {
        f"{column} {value}": found.where(known[column] == value)
        for column in columns
        if column in known and 1 < known[column].nunique() <= _MOST_SUBGROUPS
        for value in _in_order(known[column], column)
    }


def pooled_diagnoses(cohort: Cohort, found: Predictions) -> dict[str, tuple[int, Predictions]]:
    """Where classes pool diagnoses: each one's class, and its predictions with the other classes'."""
    known = _known_of(cohort, found)
    if cohort.target.kind == "number" or DIAGNOSIS not in known:
        return {}
    classes = pd.Series(found.labels).groupby(known[DIAGNOSIS]).agg(["min", "max"]).sort_values("min")
    if (classes["min"] < classes["max"]).any() or len(classes) <= len(cohort.target.classes):
        return {}
    return {
        str(name): (code, found.where((known[DIAGNOSIS] == name) | (found.labels != code)))
        for name, code in classes["min"].items()
    }


def ranked_members(cohort: Cohort, found: Predictions) -> list[np.ndarray]:
    """For each class, or each half of a number, the positions of its tested samples in order of score."""
    each = found.per_sample()
    each = each.where(each.scored)
    places = pd.MultiIndex.from_frame(cohort.samples[SAMPLE_KEY]).get_indexer(
        pd.MultiIndex.from_frame(each.rows[SAMPLE_KEY])
    )
    is_number = cohort.target.kind == "number"
    groups = each.labels > each.labels.mean() if is_number else each.labels
    own = each.scores if each.scores.ndim == 1 else each.scores[np.arange(len(groups)), groups]
    order = np.argsort(own, kind="stable")
    return [places[order][groups[order] == code] for code in range(len(cohort.target.classes) or 2)]


def _known_of(cohort: Cohort, found: Predictions) -> pd.DataFrame:
    return found.rows[SAMPLE_KEY].merge(cohort.samples, how="left")


def _in_order(values: pd.Series, column: str) -> list[str]:
    distinct = list(values.dropna().unique())
    if column == "visit":
        return distinct
    return sorted(distinct, key=(lambda band: int(band.split()[0])) if column == "age" else str)
