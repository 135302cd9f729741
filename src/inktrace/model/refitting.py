"""The model for a lesser device: the same method on the features that it gives, cross-validated anew.

Which features those are is known only when such a recording arrives, so a model keeps its training table.
"""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort, Target
from inktrace.cohort.roles import PERSON
from inktrace.compute import Runner
from inktrace.compute.threads import one_thread
from inktrace.devices.needs import WORDS, Need, features_without, in_words
from inktrace.errors import InktraceError, UsageError
from inktrace.evaluation.metrics import LABELS, scoring_of
from inktrace.methods.base import Method
from inktrace.methods.default import Default
from inktrace.methods.learners.truth import Truth
from inktrace.methods.running import fitted_copy
from inktrace.model.card import Card, Performance
from inktrace.model.reference import Reference
from inktrace.model.thresholds import PredictionInterval, threshold_for, thresholds_held_out

MOST_SAMPLES = 500
LARGE_LOSS = 0.1
"""A lesser model that loses more AUC or R² than this gives no conclusive score."""
Table = dict[str, np.ndarray]


def training_table(method: Method, cohort: Cohort, seed: int) -> Table | None:
    """The features and labels, in random order and without IDs.

    Only for `default`, which holds its training people's feature rows in any case.
    """
    if type(method) is not Default or cohort.kind != "recordings":
        return None
    chosen = np.random.default_rng(seed).permutation(Truth.of(cohort).spread(MOST_SAMPLES, seed))
    places = pd.Index(chosen).get_indexer(cohort.sample_of)
    rows = np.argsort(places, kind="stable")[np.count_nonzero(places < 0) :]
    return {
        "values": cohort.feature_values().to_numpy()[rows].astype(np.float32),
        "task": pd.Index(cohort.tasks).get_indexer(cohort.records["task"])[rows],
        "sample": places[rows],
        "label": cohort.labels[chosen],
        "person": pd.factorize(cohort.groups[chosen])[0],
    }


def training_cohort(table: Table | None, reference: Reference, target: Target, lacking: Set[Need]) -> Cohort:
    """The training people, with the features that need nothing of what is lacking."""
    if unknown := sorted(lacking - WORDS.keys()):
        raise UsageError(f"'{unknown[0]}' is none of {', '.join(WORDS)}.")
    if table is None:
        raise InktraceError("Only a `default` model of pen recordings from this release can be trained anew.")
    names = pd.Index(reference.names_)
    features = features_without(lacking, names)
    try:
        ids = np.arange(len(table["label"])).astype(str)
        people = pd.DataFrame({"participant": ids, PERSON: table["person"].astype(str)})
        tasks = np.array(reference.tasks_)[table["task"]]
        records = pd.DataFrame({"participant": ids[table["sample"]], "task": tasks})
        values = pd.DataFrame(table["values"][:, names.get_indexer(features)], columns=features)
    except (LookupError, TypeError, ValueError) as error:
        raise InktraceError(f"The model's training table is damaged ({error}). Train it again.") from error
    return replace(Cohort.from_features(people, records, values), target=target).relabelled(table["label"])


def refitted(method: Method, card: Card, data: Cohort) -> dict[str, Any]:
    """The parts of a model that change with its features, by the protocol that the card states."""
    from inktrace.evaluation import cross_validate, stratified_folds

    splits, aim = stratified_folds(data, card.folds, card.repeats, card.seed), card.target_sensitivity
    with one_thread():
        found = cross_validate(data, {card.method: method}, splits, seed=card.seed, runner=Runner(1))
        held_out, fitted = found.of(card.method), fitted_copy(method, data, card.seed)
    tested = Performance.of(held_out, thresholds_held_out(held_out, aim))
    return {
        "method": fitted,
        "card": card.model_copy(update={"cross_validation": tested}),
        "threshold": threshold_for(held_out, aim),
        "interval": PredictionInterval.of(held_out) if card.target.kind == "number" else None,
    }


def lead_of(card: Card) -> float:
    """The cross-validated AUC or, for a number, R²."""
    figure = card.cross_validation.metrics.get(scoring_of(card.target).lead)
    return figure.value if figure else np.nan


def compared(whole: Card, lesser: Card, lacking: Set[Need]) -> str:
    name = LABELS[scoring_of(whole.target).lead]
    return (
        f"without {in_words(lacking)} (cross-validated {name} {lead_of(lesser):z.2f}, "
        f"against {lead_of(whole):z.2f} with everything)"
    )
