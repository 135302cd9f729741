"""`inktrace compare`: methods beside the usual peers, on the suite of real targets or on a user's cohorts."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any

from inktrace.cohort import Cohort
from inktrace.cohort.loading import as_cohort
from inktrace.cohort.suite import load_suite
from inktrace.errors import InktraceError, UsageError, listing
from inktrace.evaluation import cross_validate
from inktrace.evaluation.standings import Comparison
from inktrace.files import PathLike, without_credentials
from inktrace.io.writing import table_bytes
from inktrace.methods.base import Method
from inktrace.methods.peers import PEERS
from inktrace.methods.running import admit
from inktrace.outputs import claim_folder
from inktrace.workflows import steps
from inktrace.workflows.options import COMPARE
from inktrace.workflows.outputs import inputs_of
from inktrace.workflows.provenance import provenance

log = logging.getLogger("inktrace")
Cohorts = Cohort | PathLike | Sequence[Cohort | PathLike] | Mapping[str, Cohort | PathLike]
_FILES = ("comparison.json", "tables/standings.csv", "tables/scores.csv")


def compare(
    methods: Any = "default",
    out: PathLike | None = None,
    *,
    cohorts: Cohorts | None = None,
    suite: str | Sequence[str] | None = None,
    data: PathLike | None = None,
    **options: Any,
) -> Comparison:
    """Cross-validate methods beside `default` and five peers, on the same splits of many targets.

    The peers are a tuned linear model, an SVM, a forest, gradient boosting and, with the `bench` extra,
    MiniRocket. A method is left out of a target that it cannot take, and the result says so.

    Parameters
    ----------
    methods : str, Method, scikit-learn estimator, or a list or dict of these
        What is to be compared with the peers, as for `evaluate`.
    out : path, optional
        The folder for the tables, and for finished fits, which a rerun reuses.
    cohorts : Cohort or path, or a list or dict of these, optional
        Your own, in place of the suite. A dict names them.
    suite : str or list of str, optional
        Targets of the suite, such as "darwin", also beside `cohorts`. Without either, all that are at hand.
    data : path, optional
        The folder of the suite's data. The default is the environment variable `INKTRACE_DATA`.
    **options
        Those of `RunOptions`, with 5 repeats by default; and for `cohorts`, those of `load_cohort`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> print(inktrace.compare(ExtraTreesClassifier(), data="public-data").summary())
    """
    run, reading = COMPARE.split(options)
    own = steps.name_methods(methods, run)
    usual = steps.name_methods({"default": "default", **PEERS}, COMPARE.split({})[0])
    if taken := [name for name, method in own.items() if usual.get(name, method) != method]:
        raise UsageError(f"'{taken[0]}' is a method that every comparison has. Give yours another name.")
    everyone, given = own | usual, _named(cohorts)
    if reading and not given:
        raise UsageError(f"'{next(iter(reading))}' says how to read your own cohorts, and none is given.")
    names = [suite] if isinstance(suite, str) else suite
    targets, notes = load_suite(data, names) if names or data or cohorts is None else ({}, [])
    if twice := given.keys() & targets.keys():
        raise UsageError(f"'{min(twice)}' is a target of the suite too. Give your cohort another name.")
    if not given and not targets:
        raise UsageError("Give at least one cohort.")
    loaded = targets | {name: as_cohort(each, **reading) for name, each in given.items()}
    samples = {name: steps.choose_samples(cohort, {}, run) for name, cohort in loaded.items()}
    folder = None
    if out is not None:
        inputs = [
            path for name, each in loaded.items() for path in inputs_of(each, given.get(name), run.weights)
        ]
        folder = claim_folder(out, "compare", inputs, run.force, _FILES)
    admitted, left_out = _admitted(everyone, samples, list(own))
    notes += left_out
    for note in notes:
        log.warning("%s", note)
    store = steps.store_in(folder) if folder else None

    audits, evaluations, origins = {}, {}, {}
    settings = run.pick("folds", "repeats", "seed", "visit")
    for name, chosen in admitted.items():
        log.info("%s: %s", name, ", ".join(chosen))
        steps.measure_once(samples[name], chosen.values(), run)
        audit = audits[name] = steps.audit_and_repair(samples[name], run)
        plan = steps.plan_splits(audit, run)
        evaluations[name] = cross_validate(
            audit.cohort, chosen, plan.splits, **run.pick("seed", "runner"), store=store
        )
        origins[name] = provenance("compare", audit.as_given, audit.as_given, settings, chosen)
    ran = tuple(name for name in everyone if any(name in chosen for chosen in admitted.values()))
    peers = tuple(name for name in ran if name in PEERS)
    found = Comparison(evaluations, audits, ran, peers, plan.description, tuple(notes), origins)
    if folder:
        tables = {f"tables/{table.name}.csv": table.values for table in (found.standings, found.details)}
        files: dict[str, bytes | str] = {name: table_bytes(name, table) for name, table in tables.items()}
        folder.write(files | {_FILES[0]: json.dumps(found.to_json(), indent=1, allow_nan=False) + "\n"})
    return found


def _named(cohorts: Cohorts | None) -> dict[str, Cohort | PathLike]:
    if cohorts is None or isinstance(cohorts, Mapping):
        return dict(cohorts or {})
    several: list[Any] = list(cohorts) if isinstance(cohorts, list | tuple) else [cohorts]
    named = {
        each.name if isinstance(each, Cohort) else without_credentials(str(each)): each for each in several
    }
    if len(named) < len(several):
        raise UsageError("Two cohorts have the same name. Pass a dict from names to cohorts.")
    return named


def _admitted(
    methods: Mapping[str, Method], cohorts: Mapping[str, Cohort], needed: Sequence[str]
) -> tuple[dict[str, dict[str, Method]], list[str]]:
    """The methods that each target can be given, and a note on each that a target refuses."""
    admitted: dict[str, dict[str, Method]] = {target: {} for target in cohorts}
    notes = []
    for name, method in methods.items():
        refusals = {}
        for target, cohort in cohorts.items():
            if name in PEERS and not PEERS[name].takes(cohort):
                continue
            try:
                admit(name, method, cohort)
                admitted[target][name] = method
            except InktraceError as error:
                refusals[target] = error.message
        reasons = list(dict.fromkeys(refusals.values()))
        if name in needed and len(refusals) == len(cohorts):
            raise UsageError(listing(f"The method '{name}' takes none of these targets:", reasons))
        if refusals:
            notes.append(listing(f"{name} is left out of {', '.join(refusals)}:", reasons))
    return admitted, notes
