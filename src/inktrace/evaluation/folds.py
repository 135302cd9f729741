"""Fitting methods on the training people of each split and scoring its test people."""

from __future__ import annotations

import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.compute import Runner
from inktrace.compute.precompile import clock
from inktrace.compute.store import FitStore, key_of
from inktrace.evaluation.outcome import Evaluation
from inktrace.evaluation.predictions import Predictions, tested_rows
from inktrace.evaluation.splits import Split, kept_apart
from inktrace.files import is_remote
from inktrace.methods.base import Method
from inktrace.methods.baselines import Baseline
from inktrace.methods.learners.calibration import predicted
from inktrace.methods.learners.forest import Forest
from inktrace.methods.learners.profiles import ProfileRidge
from inktrace.methods.learners.truth import Truth
from inktrace.methods.running import admit, fitted_copy, scores_of
from inktrace.recording import content_digest

log = logging.getLogger("inktrace")

Probe = Callable[[Method, Cohort], Any]
"""A module's function that asks more of a fitted method about labelled test people, and returns JSON."""

_WORTH_ANNOUNCING_S = 30
_LARGE_VALUES, _LARGE_RECORDS = 300_000, 1000
_WORTH_WORKERS = 15_000
"""Fits times samples."""
_AUTOMATIC = Runner()


@dataclass(frozen=True)
class _Run:
    cohort: Cohort
    methods: Mapping[str, Method]
    store: FitStore | None
    probe: Probe | None


@dataclass(frozen=True)
class _Fits:
    """The methods of one family on one split, each with the key that its result is stored under, if any."""

    number: int
    split: Split
    seed: int
    keys: dict[str, str]
    probed: str | None


def cross_validate(
    cohort: Cohort,
    methods: Mapping[str, Method],
    splits: Sequence[Split],
    *,
    seed: int = 0,
    runner: Runner = _AUTOMATIC,
    store: FitStore | None = None,
    probe: Probe | None = None,
    probed_splits: int = 0,
) -> Evaluation:
    """Fit each method on the training people of each split, and score the test people.

    Fit number k has the seed `seed + k`, so nothing depends on where or in what order fits run.

    Parameters
    ----------
    cohort : Cohort
    methods : mapping of str to Method
    splits : sequence of Split
    seed : int
    runner : Runner
    store : FitStore, optional
        Keeps finished fits, so that they are never repeated. A method without an identity is not kept.
    probe : callable, optional
        Is run for the first method on the first `probed_splits` splits.

    Returns
    -------
    Evaluation
    """
    notes = tuple(
        dict.fromkeys(note for name, method in methods.items() for note in admit(name, method, cohort))
    )
    splits = kept_apart(cohort, splits)
    measures = [measure for method in methods.values() for measure in method.measures(cohort)]
    cohort.measure([*measures, *([content_digest] if store else [])], runner)
    data = f"{cohort.digest()} {cohort.target}" if store else ""
    identities = {name: method.identity() if store else "" for name, method in methods.items()}
    families: dict[Hashable, list[str]] = {}
    for name, method in methods.items():
        families.setdefault(method.family(), []).append(name)

    results: dict[tuple[str, int], dict[str, Any]] = {}
    todo: dict[tuple[bool, bool], list[_Fits]] = {}
    large = _is_large(cohort)
    for number, split in enumerate(splits):
        probed = next(iter(methods)) if probe and number < probed_splits else None
        common = key_of(data, split.train, split.test, seed + number) if store else ""
        for names in families.values():
            keys = {}
            for name in names:
                key = (
                    key_of(common, identities[name], probe and name == probed and probe.__qualname__)
                    if identities[name]
                    else ""
                )
                if store and key and (kept := store.get(key)):
                    results[name, number] = kept
                else:
                    keys[name] = key
            if keys:
                where = methods[names[0]].uses_gpu(), large and methods[names[0]].uses_threads()
                todo.setdefault(where, []).append(_Fits(number, split, seed + number, keys, probed))
    if results:
        log.info("Reusing %d of %d fits from an earlier run.", len(results), len(methods) * len(splits))

    # A cluster's workers may not see a local folder, so then their results are stored from here.
    workers_store = store is not None and (runner.scheduler is None or is_remote(store.folder))
    run = _Run(cohort, methods, store if workers_store else None, probe)
    forecast = _Forecast([item for items in todo.values() for item in items], runner.processes)
    for (gpu, threads), items in todo.items():
        for position, finished in runner.map(_fit, run, items, "Fitting", gpu=gpu, threads=threads):
            for name, result in finished.items():
                results[name, items[position].number] = result
                if store and not workers_store and items[position].keys[name]:
                    store.put(items[position].keys[name], result)
            forecast.finished(items[position], sum(result["seconds"] for result in finished.values()))
    return replace(_collect(cohort, list(methods), splits, results), notes=notes)


def start_workers(cohort: Cohort, fits: int, runner: Runner) -> None:
    """Let workers load the code while a table is audited, if these many fits of it will then go to them.

    Workers that have measured recordings have loaded most of it already.
    """
    if cohort.kind == "features" and not _is_large(cohort) and fits * cohort.sample_count >= _WORTH_WORKERS:
        runner.start(_load_code)


def _load_code() -> None:
    """Numba takes a while over the first kernel that a process calls."""
    inputs, labels = np.arange(16.0).reshape(8, 2), np.arange(8) % 2
    ProfileRidge().fit(np.array([inputs, inputs]), Truth.binary(labels))
    Forest(1).fit(inputs, labels)


def _is_large(cohort: Cohort) -> bool:
    """Whether its fits are mostly work on arrays, which threads can share, rather than Python's own."""
    if cohort.kind == "features":
        return cohort.feature_values().size >= _LARGE_VALUES
    return len(cohort.records) >= _LARGE_RECORDS


def cross_validate_baselines(
    cohort: Cohort, baselines: Mapping[str, Baseline], splits: Sequence[Split], runner: Runner = _AUTOMATIC
) -> Evaluation:
    """As `cross_validate`, on each baseline's table. Cutting up the cohort takes longer than its fits."""
    splits, truth = kept_apart(cohort, splits), Truth.of(cohort)
    rows_of = {who: rows.tolist() for who, rows in cohort.samples.groupby("participant").indices.items()}
    parts = [
        [np.array([row for who in part for row in rows_of[who]], int) for part in (s.train, s.test)]
        for s in splits
    ]
    unrecorded = np.bincount(cohort.sample_of, minlength=len(truth)) == 0
    tables = {name: (baseline.learner(), baseline.table(cohort)) for name, baseline in baselines.items()}
    fits = list(product(baselines, range(len(splits))))
    shared = tables, truth, parts, unrecorded
    found = runner.for_brief_work().map(_fit_baseline, shared, fits, "Fitting baselines")
    return _collect(cohort, list(baselines), splits, {fits[position]: result for position, result in found})


def _fit_baseline(shared: tuple[Any, ...], fit: tuple[str, int]) -> dict[str, Any]:
    (tables, truth, parts, unrecorded), start = shared, clock()
    (learner, table), (train, test) = tables[fit[0]], parts[fit[1]]
    fitted, tested = replace(learner).fit(table.take(train), truth[train]), table.take(test)
    scores = predicted(truth.kind, fitted.decide(tested))
    scores[unrecorded[test] | tested.isna().to_numpy().all(axis=1)] = np.nan
    return {"scores": scores, "details": {}, "seconds": clock() - start, "probe": None}


def _fit(run: _Run, fits: _Fits) -> dict[str, dict[str, Any]]:
    train, test = run.cohort.subset(fits.split.train), run.cohort.subset(fits.split.test)
    results = {}
    for name, key in fits.keys.items():
        # A worker that died may have stored this fit without reporting it.
        if run.store and key and (kept := run.store.get(key)):
            results[name] = kept
            continue
        start = clock()
        fitted = fitted_copy(run.methods[name], train, fits.seed)
        scores = scores_of(fitted, test, run.cohort.target, name)
        results[name] = {
            "scores": scores.tolist(),
            "details": fitted.details(),
            "seconds": clock() - start,
            "probe": run.probe(fitted, test) if run.probe and name == fits.probed else None,
        }
        if run.store and key:
            run.store.put(key, results[name])
    return results


class _Forecast:
    """Tells how long a long run will take: after its first fit, and again once each kind has been timed."""

    def __init__(self, items: list[_Fits], processes: int) -> None:
        self.processes = processes
        self.left = pd.Series([tuple(item.keys) for item in items]).value_counts().to_dict()
        self.seconds: dict[tuple[str, ...], float] = {}

    def finished(self, item: _Fits, seconds: float) -> None:
        kind = tuple(item.keys)
        self.left[kind] -= 1
        is_new = kind not in self.seconds
        self.seconds[kind] = seconds
        if is_new and seconds > 2 and len(self.seconds) in (1, len(self.left)):
            usual = float(np.mean(list(self.seconds.values())))
            left_s = sum(count * self.seconds.get(other, usual) for other, count in self.left.items())
            if left_s > _WORTH_ANNOUNCING_S:
                log.info("About %.0f min of fits remain.", np.ceil(left_s / self.processes / 60))


def _collect(
    cohort: Cohort, names: list[str], splits: Sequence[Split], results: dict[tuple[str, int], dict[str, Any]]
) -> Evaluation:
    tested = pd.DataFrame(
        [(split.repeat, split.fold, who) for split in splits for who in split.test],
        columns=["repeat", "fold", "participant"],
    )
    rows = tested.merge(tested_rows(cohort), "left", "participant")
    each = {name: [results[name, number] for number in range(len(splits))] for name in names}
    scores = {name: np.array([row for fit in fits for row in fit["scores"]]) for name, fits in each.items()}
    return Evaluation(
        {name: Predictions(cohort.target, rows, scores[name]) for name in names},
        details={name: [fit["details"] for fit in fits] for name, fits in each.items()},
        seconds={name: sum(fit["seconds"] for fit in fits) for name, fits in each.items()},
        splits=tuple(splits),
        probes={
            name: [fit["probe"] for fit in fits if fit["probe"] is not None] for name, fits in each.items()
        },
    )
