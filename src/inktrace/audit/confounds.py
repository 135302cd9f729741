"""Whether the diagnosis can be told from something that is not handwriting."""

from __future__ import annotations

import numpy as np
import pandas as pd

from inktrace.audit.association import Association, associations
from inktrace.audit.findings import Finding, Severity
from inktrace.cohort import Cohort
from inktrace.cohort.measures import natural_key

SERIOUS_P = 0.005
SERIOUS_AUC = 0.7
WARNING_P = 0.02

_DEVICE = "Record both groups with the same equipment, or analyse only those who were."
_MATCH = "Match the groups, and trust the model only as far as it beats the demographics-only baseline."
_TASKS = "Find out why tasks are missing, and check the result on people who did them all."
_ABOUT = {
    "sampling interval": ("The sampling interval", " ms", _DEVICE),
    "start clock": (
        "The tablet's clock at the start",
        " s",
        "The groups seem to have been recorded at different times. No feature uses this clock, but the room, "
        "examiner or tablet may differ too: interleave the groups, and confirm the result on new people.",
    ),
    "position range": ("The tablet's coordinate range", "", _DEVICE),
    "position resolution": ("The tablet's resolution", "", _DEVICE),
    "pressure range": ("The pen's pressure range", "", _DEVICE),
    "pressure resolution": ("The pen's pressure resolution", "", _DEVICE),
    "equipment": ("The equipment", "", _DEVICE),
    "missing tasks": ("The number of missing tasks", "", _TASKS),
    "site": ("The site", "", "Recruit both groups at each site, and hold out whole sites with --group site."),
    "age": ("Age", " years", _MATCH),
    "sex": ("Sex", "", _MATCH),
    "education": ("Education", " years", _MATCH),
    "work": ("The kind of work", "", _MATCH),
}


def confound_findings(cohort: Cohort, acquisition: pd.DataFrame, seed: int) -> list[Finding]:
    if not cohort.labelled or len(np.unique(cohort.labels)) < 2:
        return []
    known = acquisition.join(cohort.people.filter(["site", "age", "sex", "education", "work"]))
    done = np.zeros((len(cohort), len(cohort.tasks)), bool)
    done[cohort.owners, pd.Index(cohort.tasks).get_indexer(cohort.records["task"])] = True
    absences = [
        pd.Series(~did, known.index, name=task)
        for task, did in zip(cohort.tasks, done.T, strict=True)
        if 3 <= did.sum() <= len(did) - 3
    ]
    results = associations([*(known[name] for name in known), *absences], cohort.labels, seed)
    findings = [
        _finding(name, known[name], result, cohort)
        for name, result in zip(known, results, strict=False)
        if result.p <= WARNING_P
    ]
    telling = [
        pair for pair in zip(absences, results[known.shape[1] :], strict=True) if pair[1].p <= WARNING_P
    ]
    if telling:
        findings.append(_absence_finding(telling, cohort))
    return [*findings, *_order_findings(cohort, seed)]


def _severity(result: Association) -> Severity:
    return "serious" if result.p <= SERIOUS_P and result.auc >= SERIOUS_AUC else "warning"


def _evidence(variable: str, result: Association) -> dict[str, object]:
    return {"variable": variable, "auc": round(result.auc, 4), "adjusted_p": round(result.p, 5)}


def _split(chosen: pd.Series, cohort: Cohort) -> str:
    patients = cohort.labels == 1
    return (
        f"{chosen[patients].sum()} of {patients.sum()} patients and "
        f"{chosen[~patients].sum()} of {(~patients).sum()} controls"
    )


def _finding(name: str, values: pd.Series, result: Association, cohort: Cohort) -> Finding:
    subject, unit, remedy = _ABOUT[name]
    patients, people = cohort.labels == 1, values.index[values.notna()]

    def shown(value: object) -> str:
        return f"{value:.4g}{unit}" if isinstance(value, float | np.number) else str(value)

    middles = [
        part.quantile(0.5, "lower") if part.dtype.kind in "fi" else part.mode().min()
        for part in (values[patients].dropna(), values[~patients].dropna())
    ]
    if result.groups is not None and result.groups.equals(values):
        lean = (
            pd.Series(cohort.labels - cohort.labels.mean(), values.index).groupby(values, dropna=False).sum()
        )
        level = lean.round(9).idxmax()
        chosen = values.isna() if pd.isna(level) else values == level
        detail = f"it is {'unknown' if pd.isna(level) else shown(level)} for {_split(chosen, cohort)}"
        people = values.index[chosen]
    elif name == "start clock" or result.groups is not None or middles[0] == middles[1]:
        detail = "patients and controls fall in different ranges"
    else:
        detail = f"typically {shown(middles[0])} for patients against {shown(middles[1])} for controls"
    message = f"{subject} alone predicts the diagnosis (AUC {result.auc:.2f}): {detail}."
    return Finding(
        "confound", _severity(result), message, tuple(people), remedy, False, _evidence(name, result)
    )


def _absence_finding(telling: list[tuple[pd.Series, Association]], cohort: Cohort) -> Finding:
    absent, result = max(telling, key=lambda pair: pair[1].auc)
    others = f" The same holds for {len(telling) - 1} more." if len(telling) > 1 else ""
    return Finding(
        "confound",
        _severity(result),
        f"Whether task {absent.name} is missing goes with the diagnosis: {_split(absent, cohort)} lack it.{others}",
        tuple(absent.index[absent]),
        _TASKS,
        evidence={**_evidence("missing task", result), "tasks": [str(task.name) for task, _ in telling]},
    )


def _order_findings(cohort: Cohort, seed: int) -> list[Finding]:
    """Tested apart, since no method sees these and they should cost the other tests no power."""
    by_name = {name: place for place, name in enumerate(sorted(cohort.participants, key=natural_key))}
    orders = {"participant ID": pd.Series([by_name[name] for name in cohort.participants])}
    if cohort.kind != "recordings":
        orders["row order"] = pd.Series(range(len(cohort)))
    results = dict(zip(orders, associations(list(orders.values()), cohort.labels, seed), strict=True))
    telling = [name for name, result in results.items() if result.p <= SERIOUS_P]
    if not telling:
        return []
    result = max((results[name] for name in telling), key=lambda found: found.auc)
    return [
        Finding(
            "confound",
            "note",
            f"The diagnosis can be told from the {' and the '.join(telling)} (AUC {result.auc:.2f}).",
            remedy="No method here uses either. In other tools, drop the ID column and shuffle before splitting.",
            evidence=_evidence(telling[0], result),
        )
    ]
