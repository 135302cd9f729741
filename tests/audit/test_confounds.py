from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, mannwhitneyu

from inktrace.audit import audit
from inktrace.audit.association import associations
from inktrace.audit.planting import cohort_of, simulated_blocks

LABELS = np.random.default_rng(0).permutation(np.repeat([1, 0], 40))
NOISE = np.random.default_rng(1).normal(size=80)


def confounds(blocks=None, **columns):
    cohort = cohort_of(simulated_blocks(LABELS, 4) if blocks is None else blocks, LABELS)
    result = audit(replace(cohort, people=cohort.people.assign(**columns)))
    return [f for f in result.findings if f.code == "confound"], result


def test_one_variable_agrees_with_fishers_exact_test():
    values = (NOISE + 0.25 * LABELS) > 0.2
    (found,) = associations([pd.Series(values)], LABELS, 0)
    reference = mannwhitneyu(values[LABELS == 1] * 1, values[LABELS == 0] * 1)
    assert found.auc == pytest.approx(reference.statistic / 1600)
    assert found.p == pytest.approx(fisher_exact(pd.crosstab(values, LABELS)).pvalue, rel=0.25)


def test_many_variables_together_keep_the_error_rate():
    random = np.random.default_rng(0)
    smallest = [
        min(
            found.p
            for found in associations([pd.Series(v) for v in random.normal(size=(6, 80))], LABELS, seed)
        )
        for seed in range(150)
    ]
    assert 0.04 < np.mean(np.array(smallest) <= 0.1) < 0.16


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("age", 65 + 10 * LABELS + 4 * NOISE, "years for patients"),
        ("age", np.where(NOISE > 1, np.nan, 65 + 12 * LABELS * np.sign(NOISE) + NOISE), "different ranges"),
        ("education", (12 - 5 * LABELS + 2 * NOISE).round(), "years for controls"),
        ("sex", np.where(2 * LABELS + NOISE > 1, "F", "M"), "it is F for"),
        (
            "site",
            [f"clinic {2 * (row % 6) + label}" for row, label in enumerate(LABELS)],
            "and 0 of 40 controls",
        ),
    ],
)
def test_a_demographic_confound_is_serious(name, values, words):
    (finding,), _ = confounds(**{name: values})
    assert (finding.severity, finding.evidence["variable"]) == ("serious", name)
    assert words in finding.message


def test_matched_groups_and_unknown_values_raise_nothing():
    assert confounds(age=70 + NOISE, sex=["F", "M", None, "F"] * 20, education=np.nan, site="A")[0] == []


def test_missing_tasks_that_follow_the_diagnosis_are_one_finding():
    blocks = simulated_blocks(LABELS, 4)
    blocks[np.flatnonzero(LABELS)[:25], 2] = np.nan
    (finding,), result = confounds(blocks)
    assert "25 of 40 patients and 0 of 40 controls lack task 3" in finding.message
    assert (finding.severity, result.cohort.people["acquisition:missing tasks"].sum()) == ("serious", 25)


def test_a_task_that_only_one_group_did_is_set_aside():
    blocks = simulated_blocks(LABELS, 4)
    blocks[LABELS == 0, 2] = np.nan
    (finding,), result = confounds(blocks)
    assert (finding.severity, finding.repaired) == ("serious", True)
    assert (result.cohort.tasks, len(result.cohort)) == (["1", "2", "4"], 80)


@pytest.mark.parametrize(("alone", "repaired"), [(1, True), (20, True), (21, False)])
def test_a_task_is_called_repaired_only_if_nobody_keeps_it(alone, repaired):
    """Some patients did no other task."""
    blocks = simulated_blocks(LABELS, 4)
    blocks[LABELS == 0, 2] = np.nan
    blocks[np.ix_(np.flatnonzero(LABELS)[:alone], [0, 1, 3])] = np.nan
    (finding,), result = confounds(blocks)
    status = next(check.status for check in result.checks if check.name == "missing data")
    assert (finding.severity, finding.repaired, status == "passed") == ("serious", repaired, repaired)
    assert ("3" not in result.cohort.tasks) == repaired
    assert list(result.excluded.values()) == ["only a task that another group lacks"] * alone * repaired
    assert (f"nothing is left of {alone} participant" in finding.message) == repaired


def test_rows_sorted_by_class_are_a_note():
    labels = np.sort(LABELS)
    (finding,) = audit(cohort_of(simulated_blocks(labels), labels)).findings
    assert (finding.severity, finding.evidence["auc"]) == ("note", 1)
