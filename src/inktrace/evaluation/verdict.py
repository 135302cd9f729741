"""The first screen in words: how good the result is, and the checklist that says whether to believe it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from inktrace.audit.checks import ROWS, check_of
from inktrace.audit.findings import Check, counted
from inktrace.cohort.roles import DEMOGRAPHICS
from inktrace.cohort.visits import SAMPLE_KEY
from inktrace.errors import joined, some_of
from inktrace.evaluation.added_value import AddedValue
from inktrace.evaluation.comparisons import Difference, PermutationTest, paired_difference
from inktrace.evaluation.metrics import LABELS
from inktrace.evaluation.predictions import Predictions
from inktrace.evaluation.wording import KNOWS, number, p_value, signed, with_interval

Tone = Literal["good", "careful", "bad"]
ADDED_VALUE = "added value"
SMALL_CLASS, SMALL_COHORT = 25, 50
_NAMED = 8
_WORDS = ("very well", "well", "moderately well", "only weakly")
_FLOORS = {"auc": (0.9, 0.8, 0.7, 0.0), "r2": (0.7, 0.45, 0.2, 0.0)}
_STRONG_BASELINE = {"auc": 0.7, "r2": 0.15}
_CLEAR_GAIN = 0.02
"""A difference in AUC or R² is called clear only if its whole interval is this far from 0."""
_ANSWERS: dict[Tone, str] = {
    "bad": "Not as it stands: something other than handwriting may explain it.",
    "careful": "With care.",
    "good": "Every check was made, and passed.",
}


@dataclass(frozen=True)
class Verdict:
    """What the first screen says.

    Attributes
    ----------
    grade, meaning : str
        How good the result is, and what that amounts to.
    checks : tuple of Check
        The worst first. Each passed, failed or was not made.
    """

    grade: str
    meaning: str
    checks: tuple[Check, ...]

    @property
    def tone(self) -> Tone:
        """Good only if every check passed, and bad if a serious one failed."""
        return tone_of(self.checks[0]) if self.checks else "careful"

    @property
    def answer(self) -> str:
        """The tone in words, as under "Can it be believed?"."""
        statuses = [check.status for check in self.checks]
        if self.tone == "careful" and "failed" not in statuses:
            return f"With care: {counted(statuses.count('not checked'), 'check')} could not be made."
        return _ANSWERS[self.tone]

    def to_json(self) -> dict[str, Any]:
        return {"tone": self.tone, "checks": [check.to_json() for check in self.checks]}


def tone_of(check: Check) -> Tone:
    if check.status == "passed":
        return "good"
    return "bad" if check.status == "failed" and check.severity == "serious" else "careful"


def verdict_on(found: Predictions, checks: Sequence[Check]) -> Verdict:
    def gravity(check: Check) -> tuple[int, bool]:
        return list(_ANSWERS).index(tone_of(check)), check.status != "failed"

    return Verdict(_grade(found), _meaning(found), tuple(sorted(checks, key=gravity)))


def _grade(found: Predictions) -> str:
    target, lead = found.target, found.scoring.lead
    estimate = found.estimates[lead]
    does = f"predicts {target.column}" if target.kind == "number" else "separates the groups"
    if not _beats_chance(found):
        if target.kind == "number" and found.estimates["spearman"].ci95[0] > 0:
            return f"Predictions go with {target.column}, but are not shown to be nearer than its average is."
        return f"These data do not show that handwriting {does}."
    word = next(word for floor, word in zip(_FLOORS[lead], _WORDS, strict=True) if estimate.value >= floor)
    if target.kind != "number" and found.estimates["balanced_accuracy"].ci95[0] <= 1 / len(target.classes):
        return f"The model {does} {word} by its scores, but its calls are not shown to beat guessing."
    return f"The model {does} {word}."


def _meaning(found: Predictions) -> str:
    target, values = found.target, found.values
    if target.kind == "number":
        return (
            f"For a person it had never seen, its {target.column} would be off by about "
            f"{number('mae', values['mae'])}, and 19 times in 20 by no more than "
            f"{number('mae', found.margin())}."
        )
    if target.kind == "classes":
        named = joined(f"{100 * values[f'sensitivity_{name}']:.0f} {name}" for name in target.classes)
        return (
            f"Of 100 people of each group whom it had never seen, it would rightly name about "
            f"{named}. Guessing would name {100 / len(target.classes):.0f} of each."
        )
    controls, patients = ("controls", "patients") if target.column == "label" else target.classes
    return (
        f"Of 100 {patients} it had never seen, it would find about {100 * values['sensitivity']:.0f}; "
        f"of 100 {controls}, it would wrongly flag about {100 - 100 * values['specificity']:z.0f}."
    )


def result_checks(
    found: Predictions, simulated: bool, as_given: Predictions | None, permutation: PermutationTest | None
) -> Iterator[Check]:
    """The checks that only the predictions allow."""
    if simulated:
        yield Check("real data", "failed", "The data is simulated, and says nothing about real patients.")
    if as_given is not None:
        lead = found.scoring.lead
        figures = " and ".join(_figure(as_given, metric) for metric in found.scoring.shown[:2])
        fault = "is inflated" if as_given.values[lead] > found.values[lead] else "mixes people"
        message = f"As published, the table gives {figures}, which {fault}. The cause is that of '{ROWS}'."
        yield Check("as published", "failed", message)
    yield _size_check(found)
    yield _scored_check(found)
    if permutation is not None:
        yield _permutation_check(permutation)


def _permutation_check(test: PermutationTest) -> Check:
    message = f"Against {counted(len(test.shuffled), 'shuffle')}, {p_value(test.p_value)}."
    if test.p_value > 0.05 and all(value < test.observed for value in test.shuffled):
        more = " None did as well, but it takes 19 to reach 0.05."
        return Check("permutation test", "not checked", message + more)
    if test.p_value > 0.05:
        return Check(
            "permutation test", "failed", f"The model is not shown to beat shuffled labels. {message}"
        )
    return Check("permutation test", "passed", message)


def with_baselines(
    checks: Sequence[Check],
    found: Predictions,
    baselines: Mapping[str, Predictions],
    variables: Mapping[str, Sequence[str]],
) -> list[Check]:
    """The audit's checks, and whether what is known without handwriting does as well.

    `variables` are each baseline's, by name. The audit tests them one by one and a baseline all together, so
    either may find what the other misses. Neither then passes what the other failed, and the second
    row of one cause says that it is so.
    """
    known = {check.name: check for check in checks}
    for name, baseline in baselines.items():
        own = list(dict.fromkeys(map(check_of, variables[name])))
        failed = [check for check in own if check in known and known[check].status == "failed"]
        cleared = all(check in known and known[check].status == "passed" for check in own)
        result = _baseline_check(name, found, baseline, variables[name])
        if failed:
            result = _with_the_same_cause(result, failed, _model_of(name, baseline, variables[name]))
        elif result.status == "failed" and cleared and len(own) == 1:
            known[own[0]] = Check(own[0], "failed", f"A model of this alone beats chance: see '{name}'.")
        elif result.status == "failed" and cleared:
            result = replace(result, message=f"{result.message} The audit finds this in none of them alone.")
        known[name] = result
    return list(known.values())


def _with_the_same_cause(result: Check, failed: Sequence[str], model: str) -> Check:
    """A baseline's check, where the audit `failed` some of its variables."""
    rows = joined(f"'{name}'" for name in failed)
    if result.status == "passed":
        message = (
            f"Fails because of {rows}, not for a further fault. {model}, which does not undo that finding."
        )
        return Check(result.name, "failed", message)
    how = "which tests one variable at a time on everyone, and so has another figure"
    return replace(result, message=f"Shares its cause with {rows}, {how}. {result.message}")


def _model_of(name: str, baseline: Predictions, variables: Sequence[str]) -> str:
    lead = baseline.scoring.lead
    named = joined(variables) if len(variables) <= _NAMED else some_of(variables, _NAMED)
    known = f"{KNOWS[name]} ({named})" if name in KNOWS else named
    figure = f"{LABELS[lead]} {with_interval(lead, baseline.estimates[lead])}"
    return f"A model that knows only {known} gives {figure} on held-out people"


def _baseline_check(name: str, found: Predictions, baseline: Predictions, variables: Sequence[str]) -> Check:
    lead, text = found.scoring.lead, _model_of(name, baseline, variables)
    if not _beats_chance(baseline):
        return Check(name, "passed", f"{text}, no clear gain on chance.")
    gain = paired_difference(found, baseline)
    barely = ", if only just" * (baseline.estimates[lead].ci95[0] < baseline.scoring.chance + _CLEAR_GAIN)
    message = f"{text}, which beats chance{barely}. Handwriting is {_compared(gain)}"
    if gain.ci95[0] > 0:
        return Check(name, "failed", f"{message}, but may owe part of its result to this.")
    strong = baseline.values[lead] >= _STRONG_BASELINE[lead]
    return Check(name, "failed", f"{message}.", "serious" if strong else "warning")


def _compared(gain: Difference) -> str:
    low, high = gain.ci95
    if low <= 0 <= high:
        return "not shown to be better"
    side = "better" if low > 0 else "worse"
    return (
        f"clearly {side}"
        if min(abs(low), abs(high)) >= _CLEAR_GAIN
        else f"{side}, though perhaps only slightly"
    )


def with_added_value(
    checks: Sequence[Check], added: AddedValue, found: Predictions, variables: Mapping[str, Sequence[str]]
) -> list[Check]:
    """The checks, with that of added value. `variables` are each baseline's, by name.

    Where handwriting adds to a covariate, that covariate cannot be the whole explanation. Its check still
    fails, since the headline figure includes its part, but no longer seriously.
    """
    if added.figures is None:
        return [*checks, Check(ADDED_VALUE, "not checked", added.headline)]
    if not added.shown:
        serious = _beats_chance(found) and _beats_chance(added.figures.alone)
        return [Check(ADDED_VALUE, "failed", added.headline, "serious" if serious else "warning"), *checks]
    adjusted = set(added.covariates)
    idle = set(DEMOGRAPHICS) - {check.name for check in checks if check.status == "failed"}

    def allowed_for(check: Check) -> Check:
        own = set(variables.get(check.name, [check.name]))
        if check.status != "failed" or not own & adjusted or own - adjusted - idle:
            return check
        rest = " Handwriting adds to this, but the headline figure includes its part."
        return replace(
            check, message=check.message + rest * (check.severity == "serious"), severity="warning"
        )

    return [*map(allowed_for, checks), Check(ADDED_VALUE, "passed", added.headline)]


def against_stopwatch(found: Predictions, stopwatch: Predictions) -> str:
    """Whether the tablet is needed. Durations are handwriting too, so this is no check."""
    lead, gain = found.scoring.lead, paired_difference(found, stopwatch)
    return (
        f"A stopwatch, which knows only how long each task took, gives {LABELS[lead]} "
        f"{with_interval(lead, stopwatch.estimates[lead])}. "
        f"The model is {_compared(gain)}: {signed(lead, gain.value, gain.ci95)}."
    )


def _beats_chance(found: Predictions) -> bool:
    return found.estimates[found.scoring.lead].ci95[0] > found.scoring.chance


def _size_check(found: Predictions) -> Check:
    sizes, target = found.sizes(), found.target
    fewest, least = int(sizes.min()), SMALL_COHORT if target.kind == "number" else SMALL_CLASS
    if fewest >= least:
        who = f"{fewest:,} people" if target.kind == "number" else f"At least {fewest:,} people of each group"
        return Check("sample size", "passed", f"{who} were tested.")
    who = f"{fewest} people" if target.kind == "number" else f"{fewest} {target.classes[sizes.argmin()]}"
    if target.kind == "binary" and target.column == "label":
        who = counted(fewest, ("control", "patient")[sizes.argmin()])
    message = f"With only {who} tested, one person moves the figures a lot. Read the intervals."
    return Check("sample size", "failed", message)


def _scored_check(found: Predictions) -> Check:
    if not (people := unscored(found)):
        return Check("everyone scored", "passed", "Everyone who was tested got a score.")
    message = (
        f"{counted(len(people), 'participant')} had nothing to be scored on. The figures leave them out."
    )
    return Check("everyone scored", "failed", message)


def unscored(found: Predictions) -> list[str]:
    """Who lacked a score in any split, with the visit where it has a name."""
    rows = found.rows.loc[~found.scored, SAMPLE_KEY].drop_duplicates()
    return sorted("/".join(filter(None, row)) for row in rows.to_numpy())


def _figure(found: Predictions, metric: str) -> str:
    label = LABELS[metric] if metric == found.scoring.lead else LABELS[metric].lower()
    return f"{label} {number(metric, found.values[metric])}"
