"""The audit of raw recordings: shared ones, empty ones and what the tablet got wrong."""

from __future__ import annotations

from collections import defaultdict

import pandas as pd

from inktrace.audit.duplicates import set_aside_shared
from inktrace.audit.findings import Finding, Severity, counted, named, owners_of
from inktrace.audit.fingerprints import copies_among
from inktrace.cohort import Cohort

LONG_GAP_S = 10
LONG_FACTOR = 10
LONG_S = 60
CLIPPED_PRESSURE = 0.2
CLIPPED_POSITION = 0.1
_CLOCK_FAULTS = ("backward-time", "zero-time")


def audit_recordings(given: Cohort, facts: pd.DataFrame) -> tuple[list[Finding], Cohort]:
    findings = []

    def report(
        chosen: pd.Index, severity: Severity, message: str, remedy: str, repaired: bool = False
    ) -> None:
        if len(chosen):
            message = message.format(counted(len(chosen), "recording"))
            people, evidence = owners_of(given, chosen), {"records": named(given, chosen)}
            findings.append(Finding("quality", severity, message, people, remedy, repaired, evidence))

    report(
        facts.index[facts["empty"]],
        "warning",
        "The pen never moves in {}.",
        "Treat these as missing tasks, or record them again.",
        repaired=True,
    )
    cohort, facts = given.keep_records(~facts["empty"]), facts[~facts["empty"]]
    by_task = facts.groupby(cohort.records["task"])
    report(
        facts.index[
            facts["reach"].isna()
            & (by_task["reach"].transform("count") > by_task["reach"].transform("size") * 0.8)
        ],
        "warning",
        "The pen never touches the paper in {}, although it does for others in the same task.",
        "Check the pen and the pen-state column. Their on-paper features are missing.",
    )
    duration = facts["duration_s"]
    long = duration[
        (duration > LONG_FACTOR * by_task["duration_s"].transform("median")) & (duration > LONG_S)
    ]
    report(
        long.index,
        "warning",
        f"The task takes over {LONG_FACTOR} times as long as usual in {{}} (up to {long.max() / 60:.0f} minutes).",
        "Check whether the recording was left running, and trim it if so.",
    )
    report(
        facts.index[facts["pressure_clipped"] > CLIPPED_PRESSURE],
        "warning",
        f"Pressure is clipped at its highest value for over {CLIPPED_PRESSURE:.0%} of the writing in {{}}.",
        "Use a firmer pen setting for new recordings. Pressure features understate these.",
    )
    clipped = facts["position_clipped"]
    report(
        facts.index[clipped > CLIPPED_POSITION + 3 * by_task["position_clipped"].transform("median")],
        "warning",
        "The trace is clipped, as if it ran along the tablet's edge, in {}.",
        "Look at them with inktrace plot. Sizes and speeds understate these.",
    )
    gaps = facts["longest_gap_s"]
    report(
        facts.index[gaps > LONG_GAP_S],
        "note",
        f"There is a gap of over {LONG_GAP_S} s (up to {gaps.max():.0f} s) in {{}}.",
        "Check that these are hesitations and not interruptions: a gap counts as in-air time.",
    )
    mended = defaultdict(list)
    for record, notes in facts["quality"].items():
        for note in notes:
            mended[note.code].append((record, note.message))
    for code, notes in mended.items():
        records, messages = zip(*notes, strict=True)
        message = "In {}, " + messages[0].replace("{", "{{").replace("}", "}}") + "."
        if code in _CLOCK_FAULTS:
            report(pd.Index(records), "warning", message, "Check the recording software's clock.")
        else:
            report(pd.Index(records), "note", message, "None needed.")
    shared, cohort = set_aside_shared(cohort, copies_among(facts["fingerprint"].to_dict(), cohort.recording))
    return [*shared, *findings], cohort
