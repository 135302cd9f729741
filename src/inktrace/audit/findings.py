"""What an audit gives back."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from inktrace.audit.realignment import Realignment
from inktrace.cohort import Cohort
from inktrace.cohort.leaving_out import named
from inktrace.errors import some_of

Code = Literal["duplicate", "same-person", "shifted-rows", "filled", "confound", "devices", "quality"]
Severity = Literal["serious", "warning", "note"]
Status = Literal["passed", "failed", "not checked"]
STATUSES: tuple[Status, ...] = ("passed", "failed", "not checked")
SEVERITIES: tuple[Severity, ...] = ("serious", "warning", "note")


@dataclass(frozen=True)
class Finding:
    """One fault. `message` is for any reader; `evidence` holds the figures and records behind it.

    A serious fault can inflate a result, a warning deserves a look, and a note needs no action.
    """

    code: Code
    severity: Severity
    message: str
    participants: tuple[str, ...] = ()
    remedy: str = ""
    repaired: bool = False
    evidence: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "participants": list(self.participants), "evidence": dict(self.evidence)}

    def __str__(self) -> str:
        lines = [self.message]
        if self.participants:
            lines.append(f"Who: {some_of(self.participants)}")
        if self.remedy:
            lines.append(f"Remedy: {self.remedy}")
        head = f"{self.severity.upper()}  {self.code}" + ("  (repaired by default)" if self.repaired else "")
        body = (textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="  ") for line in lines)
        return "\n".join([head, *body])


@dataclass(frozen=True)
class Check:
    """One line of the checklist. A fault that was repaired has passed; `severity` is that of a failure."""

    name: str
    status: Status
    message: str
    severity: Severity = "warning"

    def to_json(self) -> dict[str, str]:
        return {"name": self.name, "status": self.status, "message": self.message}

    def __str__(self) -> str:
        status = f"{self.status.upper() if self.status == 'failed' else self.status:<13}"
        return textwrap.fill(f"{status}{self.name}: {self.message}", 100, subsequent_indent=" " * 13)


@dataclass(frozen=True, repr=False)
class Audit:
    """What `check` found.

    Attributes
    ----------
    checks : tuple of Check
        The checklist.
    findings : tuple of Finding
        The faults behind it, worst first.
    cohort, as_given : Cohort
        The cohort to use, and the one that was audited.
    excluded : dict of str to str
        Why a participant of `as_given` is not in `cohort`. `set_aside` counts the records that are not.
    realignment : Realignment or None
        The accepted one. `realigned` says whether it was applied.
    """

    findings: tuple[Finding, ...]
    cohort: Cohort
    as_given: Cohort
    realigned: bool = False
    excluded: Mapping[str, str] = field(default_factory=dict)
    set_aside: int = 0
    realignment: Realignment | None = None
    checks: tuple[Check, ...] = ()

    def __repr__(self) -> str:
        return f"<Audit of {self.as_given.name}: {self._tally()}>"

    def to_json(self) -> dict[str, Any]:
        """What `check --json` prints."""
        return {
            "format": 1,
            "checks": [check.to_json() for check in self.checks],
            "findings": [finding.to_json() for finding in self.findings],
            "participants": len(self.as_given),
            "records": len(self.as_given.records),
            "set_aside": self.set_aside,
            "excluded": dict(self.excluded),
            "notes": list(self.as_given.notes),
        }

    def marks(self, repaired: bool) -> list[str]:
        """What must be said wherever a figure from this cohort is."""
        applicable = {
            "Simulated data": self.cohort.simulated,
            "Not repaired: the data as given": not repaired,
            "Realigned table": self.realigned,
        }
        return [mark for mark, applies in applicable.items() if applies]

    def summary(self) -> str:
        """What the command prints."""
        given = self.as_given
        who = counted(len(given), "participant")
        if given.labelled:
            who += f" ({given.target.describe(given.people['label'].to_numpy())})"
        if given.has_follow_ups:
            who += f", {given.sample_count:,} visits"
        head = f"{given.name}{' (simulated)' if given.simulated else ''}: {who}, "
        head += f"{counted(len(given.tasks), 'task')}, {counted(len(given.records), unit_of(given))}."
        parts = [
            f"{head}\n{self._tally()}.{unit_explained(given)}",
            "\n".join(map(str, self.checks)),
            *map(str, self.findings),
        ]
        for reason in dict.fromkeys(self.excluded.values()):
            people = [who for who, why in self.excluded.items() if why == reason]
            parts.append(f"Left out ({reason}): {some_of(people, 30)}.")
        return "\n\n".join(parts)

    def _tally(self) -> str:
        passed, failed, unmade = (sum(c.status == status for c in self.checks) for status in STATUSES)
        serious, warnings, notes = (sum(f.severity == level for f in self.findings) for level in SEVERITIES)
        tally = f"{counted(passed, 'check')} passed, {failed} failed, {unmade} not made"
        if not self.findings:
            return tally
        found = counted(serious, "serious finding"), counted(warnings, "warning"), counted(notes, "note")
        return f"{tally}; {', '.join(found)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unit_of(cohort: Cohort) -> str:
    """What users call one of this cohort's records."""
    return cohort.record_noun if cohort.kind == "recordings" else "task block"


def unit_explained(cohort: Cohort) -> str:
    """A sentence to follow another, where the word of `unit_of` is no everyday one."""
    return " A task block is one person's values for one task." * (cohort.kind != "recordings")


def owners_of(cohort: Cohort, records: Iterable[int]) -> tuple[str, ...]:
    return tuple(cohort.records.loc[list(records), "participant"].unique())


def quality_finding(
    cohort: Cohort,
    records: Iterable[int],
    message: str,
    remedy: str,
    severity: Severity = "warning",
    repaired: bool = False,
) -> list[Finding]:
    """A finding about these records, if there are any. `{count}` in the message stands for how many."""
    if not (chosen := list(records)):
        return []
    message = message.replace("{count}", counted(len(chosen), unit_of(cohort)))
    evidence = {"records": named(cohort, chosen)}
    return [Finding("quality", severity, message, owners_of(cohort, chosen), remedy, repaired, evidence)]
