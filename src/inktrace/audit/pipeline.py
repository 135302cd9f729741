"""The whole audit, in order: repairs first, then confounds in what would be analysed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from inktrace.audit.acquisition import acquisition_of, with_acquisition
from inktrace.audit.checks import PEOPLE, ROWS, checks_of
from inktrace.audit.confounds import confound_findings, set_aside_one_sided
from inktrace.audit.devices import pooled
from inktrace.audit.facts import Facts, facts_of
from inktrace.audit.findings import SEVERITIES, Audit
from inktrace.audit.people import linked, same_person_findings
from inktrace.audit.pictures import audit_pictures, picture_facts
from inktrace.audit.right_task import audit_tasks
from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.compute import Runner
from inktrace.compute.threads import one_thread
from inktrace.devices.capture import capture_of
from inktrace.images.outline import outline_of
from inktrace.recording import content_digest

MEASURES = (facts_of, capture_of, outline_of, picture_facts)
_EVERY_CORE = Runner()


def measure_with_audit(cohort: Cohort, others: Iterable[Measure], runner: Runner) -> None:
    """Read each recording once: for the audit, for the cohort's digest and for these other measures."""
    cohort.measure([*MEASURES, content_digest, *others], runner)


@one_thread()
def audit(cohort: Cohort, *, repair: bool = True, seed: int = 0, runner: Runner = _EVERY_CORE) -> Audit:
    """Find a cohort's faults, and put right those that safely can be.

    Parameters
    ----------
    cohort : Cohort
    repair : bool
        If false, the data is left as given, and only IDs that are one person are linked.
    seed : int
        For the permutation tests.
    runner : Runner
        Where recordings are read.

    Returns
    -------
    Audit
        Its `cohort` has `acquisition:` columns in `people`.
    """
    facts = realignment = None
    unmade = []
    if cohort.kind == "recordings":
        from inktrace.audit.recordings import audit_recordings

        cohort.measure(MEASURES, runner)
        pen = cohort.without_pictures()
        facts = pd.DataFrame(pen.measured(facts_of), pen.records.index, Facts._fields)
        findings, repaired = audit_recordings(pen, facts) if len(facts) else ([], pen)
        of_pictures, repaired = audit_pictures(cohort, repaired)
        findings += of_pictures
    else:
        from inktrace.audit.tables import audit_table

        table = audit_table(cohort, seed)
        findings, repaired, realignment = table.findings, table.repaired, table.realignment
        unmade += [ROWS] * (not table.rows_tested)
    same = same_person_findings(repaired.without_pictures(), facts)
    unmade += [PEOPLE] * (same is None)
    findings += same or []
    one_sided, repaired = set_aside_one_sided(repaired)
    usable = np.isin(np.arange(repaired.sample_count), repaired.sample_of)
    if not usable.all():
        repaired = repaired.keep_samples(usable)
    repaired = linked(repaired, findings)
    acquisition = acquisition_of(repaired, facts)
    not_the_task, task_checks = audit_tasks(repaired)
    of_devices, pen = pooled(repaired.without_pictures())
    repaired = replace(pen, records=repaired.records)
    findings += [*one_sided, *not_the_task, *of_devices, *confound_findings(repaired, acquisition, seed)]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    if not repair:
        findings = [f if f.code == "same-person" else replace(f, repaired=False) for f in findings]
        given = with_acquisition(linked(cohort, findings), acquisition_of(cohort, facts))
        checks = checks_of(repaired, findings, unmade, task_checks)
        return Audit(tuple(findings), given, cohort, realignment=realignment, checks=checks)
    sharing = (who for f in findings if f.code == "duplicate" and f.repaired for who in f.participants)
    reasons = dict.fromkeys(sharing, "only data copied from or shared with someone else")
    reasons |= {who: "only a task that another group lacks" for f in one_sided for who in f.participants}
    excluded = {
        who: reasons.get(who, "no usable data")
        for who in cohort.people.index.difference(repaired.people.index, sort=False)
    }
    return Audit(
        tuple(findings),
        with_acquisition(repaired, acquisition),
        cohort,
        realignment is not None,
        excluded,
        len(cohort.records) - len(repaired.records),
        realignment,
        checks_of(repaired, findings, unmade, task_checks),
    )
