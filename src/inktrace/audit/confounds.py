"""Whether the target can be told from something that is not handwriting."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from inktrace.audit import pictures
from inktrace.audit.acquisition import LOGGED, empty_cells
from inktrace.audit.association import Association, associations, sides_of
from inktrace.audit.findings import Finding, Severity, counted
from inktrace.cohort import Cohort
from inktrace.cohort.measures import natural_key
from inktrace.cohort.roles import DEMOGRAPHICS, role_of
from inktrace.errors import joined, some_of
from inktrace.statistics.ranks import column_aucs

SERIOUS_P = 0.005
SERIOUS_AUC = 0.7
WARNING_P = 0.02
SETTINGS_P = 0.03
SETTINGS = ("sampling interval", "position resolution", "pressure resolution", "equipment", *LOGGED)
"""These bias the features themselves and vary only where devices were mixed, so less evidence will do."""
EQUIPMENT = (*SETTINGS, "start clock", "position range", "aspect", "pressure range", *pictures.ABOUT)

_GIVEAWAY_AUC, _GIVEAWAY_CORRELATION, _GIVEAWAY_PAIRS = 0.995, 0.97, 100
_ONE_SIDED_SHARE = 0.05
_ONE_SIDED_PEOPLE = 5
_COMPONENTS = 6
_MOST_PATTERNS = 200
_DEVICE = "Record all groups with the same equipment, or analyse only those who were."
_MATCH = (
    "Match the groups if you still can. Otherwise trust a model only as far as handwriting adds to this: "
    "`evaluate` tests that for age, sex and education, or for the columns that --adjust names."
)
_ABOUT = {
    **pictures.ABOUT,
    "sampling interval": ("The sampling interval", " ms", _DEVICE),
    "start clock": (
        "The tablet's start clock",
        " s",
        "No feature uses this clock, but the room, the examiner or the tablet may differ too. "
        "Interleave the groups when you record, and confirm the result on new people.",
    ),
    "position range": ("The tablet's coordinate range", "", _DEVICE),
    "position resolution": ("The tablet's resolution", "", _DEVICE),
    "aspect": ("The tablet's ratio of width to height", "", _DEVICE),
    "pressure range": ("The pen's pressure range", "", _DEVICE),
    "pressure resolution": ("The pen's pressure resolution", "", _DEVICE),
    "equipment": ("The equipment", "", _DEVICE),
    "guide size": ("The size at which the station showed the guide", "%", _DEVICE),
    "browser": ("The station's browser", "", _DEVICE),
    "screen calibration": ("The station's screen calibration", " pixels per mm", _DEVICE),
    "site": ("The site", "", "Recruit every group at each site, and hold out whole sites with --group site."),
    "age": ("Age", " years", _MATCH),
    "sex": ("Sex", "", _MATCH),
    "education": ("Education", " years", _MATCH),
    "work": ("The kind of work", "", _MATCH),
    "first visit": (
        "Which visit came first",
        "",
        "Practice changes handwriting. Compare everyone at the same visit, with --visit.",
    ),
}
_OTHER = (
    "If it is a circumstance, such as a place, an examiner or a device, match the groups on it. "
    "If it follows from the disease, as a score or a drug does, remove it from the sheet."
)


def testable(cohort: Cohort) -> bool:
    return cohort.labelled and len(np.unique(cohort.labels)) > 1


def is_target(name: str, cohort: Cohort) -> bool:
    """Whether this column is what is predicted, as age may be."""
    if name.casefold() == cohort.target.column.casefold():
        return True
    number = cohort.labelled and cohort.target.kind == "number"
    return number and name in cohort.samples and bool((cohort.samples[name] == cohort.labels).all())


def other_columns(cohort: Cohort) -> list[str]:
    """The sheet's columns that have no role, and that differ between people."""
    unused = (name for name in cohort.samples if role_of(str(name)) == "unused")
    return [
        n for n in unused if cohort.samples[n].nunique(dropna=False) > 1 and not is_target(str(n), cohort)
    ]


def first_visits(cohort: Cohort) -> pd.Series | None:
    """For each sample, the name of that person's first visit. None unless a few names divide the people."""
    if cohort.visits is None:
        return None
    names = cohort.visits["visit"].where(cohort.visits["in_order"])
    first = names.groupby(cohort.visits["participant"]).transform("first").reset_index(drop=True)
    return first.rename("first visit") if 1 < first.nunique() < len(cohort) / 2 else None


def set_aside_one_sided(cohort: Cohort) -> tuple[list[Finding], Cohort]:
    """A task that a whole class lacks shows no difference in handwriting, and gives the class away.

    It goes for everyone: whoever kept it would be known by it. Where most of a class did nothing else, there
    is no such repair, and the test of missing tasks reports the fault.
    """
    if not testable(cohort) or cohort.target.kind == "number":
        return [], cohort
    done = _done(cohort)
    classes = done.groupby(cohort.labels)
    shares = classes.mean()[classes.size() >= _ONE_SIDED_PEOPLE]
    tasks = list(done.columns[(shares.min() <= _ONE_SIDED_SHARE) & (shares.max() >= 0.5)])
    did = done[tasks].any(axis=1)
    lost = did & ~done.drop(columns=tasks).any(axis=1)
    if not tasks or lost.groupby(cohort.labels).mean().max() > 0.5:
        return [], cohort
    message = (
        f"Whether the task '{', '.join(tasks)}' is missing gives {cohort.target.subject} away: "
        f"it is there for {_split(did, cohort)}."
    )
    if lost.any():
        unit = "visit" if cohort.has_follow_ups else "participant"
        message += f" Without it, nothing is left of {counted(int(lost.sum()), unit)}."
    finding = Finding(
        "confound",
        "serious",
        message,
        _who(did, cohort),
        "Leave the task out until every group has done it.",
        repaired=True,
        evidence={"variable": "missing tasks", "tasks": tasks},
    )
    return [finding], cohort.keep_records(~cohort.records["task"].isin(tasks))


def confound_findings(cohort: Cohort, acquisition: pd.DataFrame, seed: int) -> list[Finding]:
    if not testable(cohort):
        return []
    known = acquisition.join(
        cohort.samples.filter([n for n in ("site", *DEMOGRAPHICS) if not is_target(n, cohort)])
    )
    if (first := first_visits(cohort)) is not None:
        known = known.join(first)
    settings = known.filter(SETTINGS)
    others = known.drop(columns=[*SETTINGS, "missing values"], errors="ignore")
    absent = _divided(~_done(cohort))
    of_settings = _tested((settings[name] for name in settings), cohort, seed)
    results = _tested([*(others[n] for n in others), *(absent[t] for t in absent)], cohort, seed)
    of_others, of_tasks = dict(zip(others, results, strict=False)), results[others.shape[1] :]
    of_count = of_others.pop("missing tasks", None)
    findings = [
        _finding(known[name], result, "serious", cohort)
        for name, result in zip(settings, of_settings, strict=True)
        if result.p <= SETTINGS_P
    ]
    findings += [
        _finding(known[name], result, _severity(result), cohort)
        for name, result in of_others.items()
        if result.p <= WARNING_P
    ]
    findings += _absence_findings(of_count, absent, of_tasks, cohort)
    if "missing values" in known:
        findings += _empty_cell_findings(cohort, seed)
    findings += _other_findings(cohort, seed)
    return [*findings, *_giveaway_findings(cohort), *_order_findings(cohort, seed)]


def _tested(variables: Iterable[pd.Series], cohort: Cohort, seed: int) -> list[Association]:
    return associations(list(variables), cohort.labels, seed, cohort.groups)


def _done(cohort: Cohort) -> pd.DataFrame:
    done = np.zeros((cohort.sample_count, len(cohort.tasks)), bool)
    done[cohort.sample_of, pd.Index(cohort.tasks).get_indexer(cohort.records["task"])] = True
    return pd.DataFrame(done, columns=cohort.tasks)


def _divided(flags: pd.DataFrame) -> pd.DataFrame:
    return flags.loc[:, flags.sum().between(3, len(flags) - 3)]


def _severity(result: Association) -> Severity:
    return "serious" if result.p <= SERIOUS_P and result.auc >= SERIOUS_AUC else "warning"


def _evidence(variable: str, result: Association) -> dict[str, object]:
    return {"variable": variable, "auc": round(result.auc, 4), "adjusted_p": round(result.p, 5)}


def _who(chosen: pd.Series, cohort: Cohort) -> tuple[str, ...]:
    return tuple(cohort.samples["participant"][chosen].unique())


def _side_names(cohort: Cohort) -> dict[int, str]:
    """What to call each side that has anyone, from the highest down."""
    target = cohort.target
    names = target.classes
    if target.kind == "number":
        names = tuple(f"people with {level} {target.column}" for level in ("low", "middling", "high"))
    elif target.kind == "binary" and target.column == "label":
        names = ("controls", "patients")
    return {side: names[side] for side in np.unique(sides_of(cohort.labels))[::-1].tolist()}


def _split(chosen: pd.Series, cohort: Cohort) -> str:
    sides, of = chosen.groupby(sides_of(cohort.labels)), "visits of " * cohort.has_follow_ups
    count, size = sides.sum(), sides.size()
    return joined(f"{count[side]} of {size[side]} {of}{name}" for side, name in _side_names(cohort).items())


def _predicted(result: Association, cohort: Cohort) -> str:
    """Such as "the diagnosis (AUC 0.81)"."""
    names = _side_names(cohort)
    between = f" between {joined(names[side] for side in result.pair)}" if len(names) > 2 else ""
    return f"{cohort.target.subject} (AUC {result.auc:.2f}{between})"


def _finding(values: pd.Series, result: Association, severity: Severity, cohort: Cohort) -> Finding:
    name = str(values.name)
    subject, unit, remedy = _ABOUT.get(name, (f"The column '{name}'", "", _OTHER))
    involved, sides = values.notna(), sides_of(cohort.labels)

    def shown(value: object) -> str:
        if isinstance(value, float | int | np.number):
            return "unknown" if np.isnan(value) else f"{round(float(value), 6):.5g}{unit}"
        return str(value)

    if np.ptp(values.isna().groupby(sides).mean()) >= 0.5:
        involved = ~involved
        detail = f"it is unknown for {_split(involved, cohort)}"
    elif name == "start clock":
        detail = "the groups seem to have been recorded at different times"
    elif result.test == "levels":
        upper = sides == result.pair[1]
        level = pd.Series(upper - upper.mean()).groupby(values, dropna=False).sum().idxmax()
        involved = ~involved if pd.isna(level) else (values == level).fillna(False)
        rest = values[~involved].drop_duplicates()
        detail = f"{shown(level)} for {_split(involved, cohort)}"
        detail = f"it is {detail}" + (f", and {shown(rest.iloc[0])} for the rest" if len(rest) == 1 else "")
    elif result.test == "trend":
        means = values.astype(float).groupby(sides).mean()
        each = (
            f"{shown(float(f'{means[side]:.3g}'))} for {who}" for side, who in _side_names(cohort).items()
        )
        detail = f"on average {joined(each)}"
    else:
        detail = "the groups fall in different ranges"
    message = f"{subject} alone predicts {_predicted(result, cohort)}: {detail}."
    return Finding(
        "confound", severity, message, _who(involved, cohort), remedy, evidence=_evidence(name, result)
    )


def _absence_findings(
    count: Association | None, absent: pd.DataFrame, results: list[Association], cohort: Cohort
) -> list[Finding]:
    """One finding for the number of missing tasks and for single tasks, which mostly tell one story."""
    telling = {task: result for task, result in zip(absent, results, strict=True) if result.p <= WARNING_P}
    found = [*telling.values(), *([count] if count and count.p <= WARNING_P else [])]
    if not found:
        return []
    result = max(found, key=lambda each: (_severity(each) == "serious", each.auc))
    if telling:
        task = max(telling, key=lambda name: telling[name].auc)
        lacking, what = absent[task], f"task {task}"
    else:
        lacking, what = ~_done(cohort).all(axis=1), "one or more"
    return [
        Finding(
            "confound",
            _severity(result),
            f"Missing tasks alone predict {_predicted(result, cohort)}: "
            f"{_split(lacking, cohort)} lack {what}.",
            _who(lacking, cohort),
            "Find out why tasks are missing, and check the result on people who did them all.",
            evidence={**_evidence("missing tasks", result), "tasks": list(telling)},
        )
    ]


def _empty_cell_findings(cohort: Cohort, seed: int) -> list[Finding]:
    empty = empty_cells(cohort)
    single = _divided(empty)
    single = single.T.drop_duplicates().T
    variables = {"one or more values": empty.sum(axis=1)}
    for feature, task in single.sum().nlargest(_MOST_PATTERNS).index:
        variables[feature + f" in task {task}" * (len(cohort.tasks) > 1)] = single[feature, task]
    results = dict(zip(variables, _tested(variables.values(), cohort, seed), strict=True))
    what = max(results, key=lambda name: (results[name].p <= WARNING_P, results[name].auc))
    if (result := results[what]).p > WARNING_P:
        return []
    lacking = variables[what] > 0
    detail = f"{_split(lacking, cohort)} lack {what}"
    if lacking.mean() > 0.8:
        lacking = variables[what] > variables[what].median()
        detail = f"{_split(lacking, cohort)} lack more values than is usual"
    return [
        Finding(
            "confound",
            _severity(result),
            f"Missing values alone predict {_predicted(result, cohort)}: {detail}.",
            _who(lacking, cohort),
            "Find out why values are missing, and check the result on the columns that everyone has.",
            evidence=_evidence("missing values", result),
        )
    ]


def _other_findings(cohort: Cohort, seed: int) -> list[Finding]:
    """A column of unknown meaning may just follow from the disease, so it takes more to be serious."""
    columns = [_as_variable(cohort.samples[name]) for name in other_columns(cohort)]
    findings = []
    for values, result in zip(columns, _tested(columns, cohort, seed), strict=True):
        if result.p <= WARNING_P:
            serious = _severity(result) == "serious" and _may_explain(values, cohort, seed)
            findings.append(_finding(values, result, "serious" if serious else "warning", cohort))
    return findings


def _as_variable(values: pd.Series) -> pd.Series:
    """Numbers and dates as floats, also where the sheet holds them as text."""
    values = values.mask(values.astype(str).str.strip() == "")
    if not pd.api.types.is_datetime64_any_dtype(values):
        numbers = pd.to_numeric(values, errors="coerce").astype(float)
        if numbers.count() >= 0.9 * values.count():
            return numbers
    dates = pd.to_datetime(values, errors="coerce", format="ISO8601", utc=True)
    return dates.dt.year + dates.dt.dayofyear / 366 if dates.count() >= 0.9 * values.count() else values


def _may_explain(values: pd.Series, cohort: Cohort, seed: int) -> bool:
    """Whether handwriting follows this among people with one diagnosis, or the two cannot be told apart."""
    from inktrace.audit.blocks import grid_of

    strata, numeric = cohort.target.strata(cohort.labels), pd.api.types.is_numeric_dtype(values)
    if values.groupby(strata).nunique().max() <= 1:
        return not numeric and bool(values.notna().all())
    if (grid := grid_of(cohort)) is None:
        return True
    scores = pd.DataFrame(grid.scores(grid.records >= 0).reshape(len(strata), -1))
    components = np.linalg.svd(scores - scores.groupby(strata).transform("mean"), full_matrices=False)[0]
    within = pd.factorize(values, use_na_sentinel=False)[0]
    if numeric:
        within = (values.rank() - values.rank().groupby(strata).transform("mean")).fillna(0).to_numpy()
    results = associations(list(map(pd.Series, components.T[:_COMPONENTS])), within, seed, cohort.groups)
    return min(result.p for result in results) <= WARNING_P


def _giveaway_findings(cohort: Cohort) -> list[Finding]:
    """A table may hold a test score or a recoded diagnosis under any name."""
    if cohort.kind != "features":
        return []
    means = cohort.feature_values().groupby(cohort.sample_of).mean()
    labels, perfect = cohort.labels[means.index], np.zeros(means.shape[1], bool)
    if cohort.target.kind == "number":
        fit = means.rank().corrwith(pd.Series(labels, means.index).rank()).abs()
        perfect = ((fit >= _GIVEAWAY_CORRELATION) & (means.count() ** 2 >= 4 * _GIVEAWAY_PAIRS)).to_numpy()
    else:
        for side in np.unique(labels):
            aucs, pairs = column_aucs(means.to_numpy(), (labels == side).astype(np.int64))
            perfect |= (np.abs(aucs - 0.5) >= _GIVEAWAY_AUC - 0.5) & (pairs >= _GIVEAWAY_PAIRS)
    if not (columns := means.columns[perfect].tolist()):
        return []
    message = f"Single columns give {cohort.target.subject} almost perfectly: {some_of(columns)}."
    remedy = "Check that they measure handwriting. Remove a test score or a recoded diagnosis from the table."
    return [Finding("confound", "warning", message, remedy=remedy, evidence={"columns": columns})]


def _order_findings(cohort: Cohort, seed: int) -> list[Finding]:
    """Tested apart, since no method sees these and they should cost the other tests no power."""
    orders = {"participant ID": sorted(cohort.participants, key=natural_key)}
    if cohort.kind != "recordings":
        orders["row order"] = cohort.participants
    places = (pd.Series(pd.Index(ids).get_indexer(cohort.samples["participant"])) for ids in orders.values())
    results = dict(zip(orders, _tested(places, cohort, seed), strict=True))
    telling = [name for name, result in results.items() if result.p <= SERIOUS_P]
    if not telling:
        return []
    result = max((results[name] for name in telling), key=lambda found: found.auc)
    return [
        Finding(
            "confound",
            "note",
            f"The {' and the '.join(telling)} can tell {_predicted(result, cohort)}.",
            remedy="No method here uses it. In other tools, drop the ID column and shuffle before splitting.",
            evidence=_evidence(telling[0], result),
        )
    ]
