"""Which tasks and features matter, always measured on people whom the fit never saw."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.measures import recording_values
from inktrace.evaluation.metrics import Scoring
from inktrace.evaluation.splits import Split
from inktrace.methods.base import Method
from inktrace.methods.default import Default
from inktrace.methods.layout import feature_cube
from inktrace.methods.running import scores_of
from inktrace.recording import Floats
from inktrace.statistics.ranks import column_aucs, column_spearman

_MOST_PEOPLE = 60
_FEW_FEATURES = 24
_CHOSEN = 15
_KINDS = {
    "spiral shape": "spiral",
    "clock": "^clock_(face|hand|hour|minute|hub|time$|thinking|inking|after|first)",
    "trail": "^trail_(time|inside|between|pause|lift|error|switch|completed|path)",
    "pressure": "pressure",
    "pen angles": "azimuth|altitude|tilt",
    "tremor spectrum": "tremor|_hz$|spectral|mean_frequency",
    "jerk": "jerk",
    "acceleration": "acc",
    "speed": "speed|velocity",
    "timing and pauses": "time|duration|pause|interval|lift_count|longest|air_share",
    "size": "size|length|width|height|spacing|surface",
    "counts and rates": "count|rate|crossing",
    "shape and other": "",
}


def feature_groups(names: Sequence[str]) -> dict[str, list[str]]:
    """Kinds of feature, since dozens of measures of speed stand in for each other. A few stay single."""
    groups: dict[str, list[str]] = {}
    for name in names:
        kind = next(kind for kind, words in _KINDS.items() if re.search(words, name, re.IGNORECASE))
        groups.setdefault(name if len(names) <= _FEW_FEATURES else kind, []).append(name)
    return groups


def probe(fitted: Method, test: Cohort) -> dict[str, Any]:
    """A fitted method's scores with each task left out, and with each kind of feature permuted."""
    test = test.subset(test.participants[:: 1 + (len(test) - 1) // _MOST_PEOPLE])

    tasks = test.tasks if len(test.tasks) > 1 else []
    groups: dict[str, list[str]] = {}
    if fitted.measures(test) == (recording_values,) and len(test.records):
        table, mixed = test.feature_values(), _permuted(test, fitted.seed)
        groups = feature_groups(list(table.columns))

    def scores(cohort: Cohort) -> Floats:
        return scores_of(fitted, cohort, test.target)

    if groups and type(fitted) is Default and fitted.is_additive:
        without, permuted = fitted.perturbed(test, test.with_feature_values(mixed), groups.values())
    else:
        without = [scores(test.keep_records(test.records["task"] != task)) for task in tasks]
        permuted = [
            scores(
                test.with_feature_values(
                    table.mask(np.tile(table.columns.isin(names), (len(table), 1)), mixed)
                )
            )
            for names in groups.values()
        ]
    return {
        "labels": test.labels.tolist(),
        "whole": scores(test).tolist(),
        "task": {task: each.tolist() for task, each in zip(tasks, without, strict=True)},
        "features": {kind: each.tolist() for kind, each in zip(groups, permuted, strict=True)},
    }


def _permuted(cohort: Cohort, seed: int) -> pd.DataFrame:
    """Within each task, every record takes the values of the next one in a random ring."""
    table, codes = cohort.feature_values(), pd.factorize(cohort.records["task"])[0]
    order = np.lexsort((np.random.default_rng(seed).random(len(codes)), codes))
    donors = np.empty(len(order), int)
    for ring in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        donors[ring] = np.roll(ring, 1)
    return table.take(donors).set_axis(table.index)


def importances(probes: Sequence[dict[str, Any]], what: str, scoring: Scoring) -> pd.Series:
    """The rise in loss without each `task`, or the permutation importance of each kind of `features`.

    Someone who is left without a score keeps their own. It is empty where the method noticed nothing.
    """
    names = list(dict.fromkeys(name for found in probes for name in found[what]))
    if not names:
        return pd.Series(dtype=float)
    scores = np.array(
        [np.concatenate([f[what].get(name, f["whole"]) for f in probes]) for name in [None, *names]]
    )
    scores = np.where(np.isnan(scores), scores[0], scores)
    labels = np.broadcast_to(np.concatenate([found["labels"] for found in probes]), scores.shape[:2])
    loss = scoring.weighted(labels, scores, np.ones(labels.shape))[scoring.loss]
    rises = pd.Series(loss[1:] - loss[0], names).dropna().sort_values(ascending=False)
    return rises if rises.any() else rises[:0]


def attention_weights(details: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Each task's `mean`, `min` and `max` weight over the fits of `attention`, the weightiest first."""
    weights = pd.DataFrame([fit["task_weights"] for fit in details])
    return weights.agg(["mean", "min", "max"]).T.sort_values("mean", ascending=False)


def single_features(cohort: Cohort, splits: Sequence[Split]) -> pd.DataFrame:
    """The features that training parts most often rank highest, and how they do on the test parts.

    `held_out` is the AUC of the class `group` against the rest or, for a number, Spearman's correlation.
    Either is taken in the direction that training found, which was a rise in the share `higher` of folds.
    """
    names, target = list(cohort.feature_values().columns), cohort.target
    cube = feature_cube(cohort, cohort.tasks, names)
    groups = {"binary": [1], "classes": range(len(target.classes)), "number": [0]}[target.kind]

    def association(values: np.ndarray, labels: np.ndarray, group: int) -> tuple[np.ndarray, np.ndarray]:
        if target.kind == "number":
            return column_spearman(values, labels)
        aucs, pairs = column_aucs(values, labels == group)
        return 2 * aucs - 1, pairs

    found = []
    for split, group in product(splits, groups):
        train, test = (
            cohort.samples["participant"].isin(part).to_numpy() for part in (split.train, split.test)
        )
        on_train, support = np.hstack(
            [association(task[train], cohort.labels[train], group) for task in cube]
        )
        strength = np.nan_to_num(np.abs(on_train)) * (support >= support.max() / 2)
        best = np.argsort(-strength, kind="stable")[:_CHOSEN]
        tested = cube[best // len(names), :, best % len(names)].T[test]
        on_test = association(tested, cohort.labels[test], group)[0] * np.sign(on_train[best])
        columns = {
            "column": best,
            "higher": on_train[best] > 0,
            "strength": strength[best],
            "held_out": on_test,
        }
        found.append(pd.DataFrame(columns).assign(group=group))
    by_feature = pd.concat(found).groupby(["group", "column"])
    chosen = by_feature.mean().assign(folds=by_feature.size()).reset_index()
    chosen = chosen.sort_values(["folds", "strength"], ascending=False, kind="stable").head(10).dropna()
    tasks, features = np.divmod(chosen["column"].to_numpy(), len(names))
    held_out = chosen["held_out"] if target.kind == "number" else (1 + chosen["held_out"]) / 2
    return chosen.assign(
        task=np.take(cohort.tasks, tasks), feature=np.take(names, features), held_out=held_out
    )
