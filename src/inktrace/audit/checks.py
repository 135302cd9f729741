"""The checklist: one line for each thing that can inflate a result. What was not checked says so."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from inktrace.audit.confounds import EQUIPMENT, first_visits, is_target, other_columns, testable
from inktrace.audit.findings import SEVERITIES, Check, Finding, counted, unit_of
from inktrace.cohort import Cohort
from inktrace.cohort.roles import DEMOGRAPHICS
from inktrace.errors import some_of

PEOPLE = "independent people"
COPIES = "copies"
FEATURES = "only handwriting"
FILLED = "filled cells"
ROWS = "one person a row"
MISSING = "missing data"
OTHERS = "other columns"
QUALITY = "quality"
KNOWN_SHARE = 0.8
DOUBTFUL_SHARE = 0.02
_BY_CODE = {
    "same-person": PEOPLE,
    "duplicate": COPIES,
    "filled": FILLED,
    "shifted-rows": ROWS,
    "quality": QUALITY,
    "devices": "devices",
}
_BY_VARIABLE = {
    **dict.fromkeys(EQUIPMENT, "equipment"),
    **dict.fromkeys(("missing tasks", "missing values"), MISSING),
    **{name: name for name in (*DEMOGRAPHICS, "site", "first visit")},
}


def checks_of(
    cohort: Cohort, findings: Sequence[Finding], unmade: Sequence[str] = (), made: Sequence[Check] = ()
) -> tuple[Check, ...]:
    """`cohort` is what will be analysed, and `unmade` names the checks for which it has too little data.

    Those `made` elsewhere are listed as they are, and stand for the findings that name them as `check`.
    """
    faults = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        if finding.severity != "note" and "check" not in finding.evidence:
            faults[_name_of(finding)].append(finding)
    checks = {check.name: check for check in (*_of_data(cohort), *made, *_of_confounds(cohort))}
    for name in checks.keys() & unmade:
        checks[name] = Check(name, "not checked", "There are too few people or values to test this.")
    if cohort.record_noun == "picture":
        why = "Pictures cannot show whether two IDs are one person. Only copies were looked for."
        checks[PEOPLE] = Check(PEOPLE, "not checked", why)
    for name, found in faults.items():
        if remaining := [finding for finding in found if not finding.repaired]:
            checks[name] = Check(name, "failed", _told(remaining), remaining[0].severity)
            if name == QUALITY:
                checks[name] = _if_few_are_doubtful(cohort, remaining) or checks[name]
        elif name == ROWS:
            message = "Rows mixed different people and were realigned, which is an inference from the table."
            checks[name] = Check(name, "failed", message)
        elif name not in checks or checks[name].status == "passed":
            checks[name] = Check(name, "passed", f"Repaired: {_told(found)}")
    return tuple(checks.values())


def check_of(variable: str) -> str:
    """The check that covers one of a baseline's variables, which may be a level such as "equipment A"."""
    return next((check for name, check in _BY_VARIABLE.items() if variable.startswith(name)), variable)


def _if_few_are_doubtful(cohort: Cohort, findings: Sequence[Finding]) -> Check | None:
    """Every real study has an odd recording, and so few cannot carry a result."""
    doubtful = len({record for finding in findings for record in finding.evidence["records"]})
    if doubtful > DOUBTFUL_SHARE * len(cohort.records):
        return None
    few = f"Only {doubtful:,} of {counted(len(cohort.records), unit_of(cohort))} deserve a look."
    return Check(QUALITY, "passed", f"{few} {_told(findings)}")


def _name_of(finding: Finding) -> str:
    if finding.code != "confound":
        return _BY_CODE[finding.code]
    return (
        FEATURES if "columns" in finding.evidence else _BY_VARIABLE.get(finding.evidence["variable"], OTHERS)
    )


def _told(findings: Sequence[Finding]) -> str:
    more = len(findings) - 1
    return findings[0].message + f" See also {counted(more, 'more finding')}." * (more > 0)


def _of_data(cohort: Cohort) -> Iterator[Check]:
    """Each check that applies to this kind of cohort, as it stands if nothing was found."""
    linked = len(cohort) - len(set(cohort.groups))
    apart = (
        "Each person's IDs stay on one side of every split."
        if linked
        else "No two IDs seem to be one person."
    )
    yield Check(PEOPLE, "passed", apart)
    if cohort.kind == "recordings":
        yield Check(COPIES, "passed", f"No {unit_of(cohort)} is a copy of another.")
    else:
        yield Check(COPIES, "passed", "No row is a copy of another, or was made up from others.")
        yield _of_features(cohort)
        yield Check(FILLED, "passed", "No cell seems to hold an average or a code in place of a measurement.")
        if len(cohort.tasks) > 1:
            yield Check(ROWS, "passed", "The tasks listed under each ID look like one person's.")
    yield Check(QUALITY, "passed", f"No {unit_of(cohort)} is empty or implausible.")


def _of_features(cohort: Cohort) -> Check:
    choice = cohort.feature_choice
    if choice is None:
        return Check(FEATURES, "passed", "The features are those that were passed in as handwriting.")
    if choice.unsure and not choice.stated:
        message = f"Nothing shows that these columns measure handwriting: {some_of(choice.unsure)}."
        return Check(FEATURES, "not checked", f"{message} Name those that do with --features.")
    why = "were named as" if choice.stated else "look like"
    message = f"The columns used ({some_of(choice.used, 4)}) {why} handwriting"
    left_out = [name for name, _ in choice.left_out]
    return Check(FEATURES, "passed", message + f"; left out: {some_of(left_out)}" * bool(left_out) + ".")


def _of_confounds(cohort: Cohort) -> Iterator[Check]:
    samples = cohort.samples

    def tested(name: str, what: str) -> Check:
        if not testable(cohort):
            return Check(name, "not checked", f"{what} was not checked: there are no diagnoses to compare.")
        return Check(name, "passed", f"{what} does not clearly follow {cohort.target.subject}.")

    for name in (*DEMOGRAPHICS, "site"):
        known = int(samples[name].count()) if name in samples else 0
        if is_target(name, cohort) or (not known and name in ("work", "site")):
            continue
        if known >= KNOWN_SHARE * len(samples) and known:
            yield tested(name, name.capitalize())
        else:
            unit = "visits" if cohort.has_follow_ups else "people"
            unknown = f"{len(samples) - known:,} of {len(samples):,} {unit}"
            reason = f"it is unknown for {unknown}" if known else f"the data has no {name} column"
            yield Check(name, "not checked", f"{name.capitalize()} was not checked: {reason}.")
    if cohort.kind == "recordings":
        yield tested("equipment", "The equipment")
    if first_visits(cohort) is not None:
        yield tested("first visit", "Which visit came first")
    yield tested(MISSING, "What is missing")
    if others := other_columns(cohort):
        yield tested(OTHERS, f"The rest of the sheet ({some_of(list(map(str, others)), 4)})")
