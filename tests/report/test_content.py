"""What the pages say: each figure agrees with the others, in words that a clinician knows."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from motions import table_cohort

import inktrace
from inktrace.audit.findings import Check
from inktrace.cohort import Cohort, Target
from inktrace.description.sheet import table_one
from inktrace.evaluation import shortening, wording
from inktrace.evaluation.comparisons import Difference, PermutationTest
from inktrace.evaluation.plain_names import _DARWIN, feature_title
from inktrace.evaluation.predictions import Estimate, Predictions
from inktrace.evaluation.verdict import _compared, result_checks, verdict_on, with_baselines
from inktrace.extraction import DEFINITIONS
from inktrace.plotting.charts import Grid, Plot
from inktrace.plotting.marks import Axis, Panel, dots, level, line
from inktrace.report import layout
from inktrace.report.evaluation_figures import example_traces
from inktrace.report.evaluation_report import report_files
from inktrace.report.page import _prose
from inktrace.workflows.simulate import simulated_cohort

NEGATIVE_ZERO = re.compile(r"-0(\.0+)?(?![\d.])")


@pytest.fixture(scope="module")
def results():
    """A made-up table with DARWIN's tasks and columns."""
    made = table_cohort(40, 25, 18, effect=2, age=60 + np.arange(40) % 17)
    records = made.records.assign(task=made.records["task"].map({f"t{k}": str(k + 1) for k in range(25)}))
    values = made.feature_values().set_axis(list(_DARWIN), axis="columns")
    return inktrace.evaluate(Cohort.from_features(made.people, records, values), folds=2, repeats=2, jobs=1)


@pytest.fixture(scope="module")
def files(results):
    return report_files(results, None)


def text_of(files, selector):
    return " ".join(
        BeautifulSoup(files["report.html"], "html.parser").select_one(selector).get_text(" ").split()
    )


def test_what_matters_has_titles_and_the_files_keep_the_real_names(files):
    for figure in ("#figure-tasks", "#figure-task-importance", "#table-tasks"):
        assert "24. Clock" in text_of(files, figure)
    assert "Speed-like tremor index in the air [gmrt_in_air]" in text_of(files, "#figure-features-importance")
    assert "Time with the pen lifted [air_time]" in text_of(files, "#table-features")
    assert re.match(rb"\d+,air_time,higher,", files["tables/features.csv"].splitlines()[1])
    assert files["tables/tasks.csv"].splitlines()[24].startswith(b"24,20,20,0.")


def test_every_feature_has_words_of_its_own():
    for names in (DEFINITIONS, _DARWIN):
        titles = [feature_title(name) for name in names]
        words = {frozenset(title.lower().split()) - {"of", "a", "the"} for title in titles}
        assert len(words) == len(titles), "another order of the same words is no other name"
        assert [title for title in titles if re.search(r"_|\b(iqr|sd|p05|p95|gmrt|x|y)\b", title, re.I)] == []


def test_what_rises_with_fluent_writing_is_not_named_as_a_symptom():
    for name in (*DEFINITIONS, *_DARWIN):
        assert ("jerk" in feature_title(name).lower()) == ("normalized_jerk" in name), name
    assert [name for name in DEFINITIONS if "tremor" in feature_title(name).lower()] == []


def test_a_name_says_time_or_distance_as_its_unit_does():
    for name, known in DEFINITIONS.items():
        if word := re.search("duration|length", feature_title(name)):
            assert known.unit in ({"duration": "s", "length": "L"}[word[0]], "ratio"), name


@pytest.mark.parametrize(
    ("ci95", "words"),
    [
        ((0.003, 0.088), "better, though perhaps only slightly"),
        ((0.05, 0.1), "clearly better"),
        ((-0.01, 0.13), "not shown to be better"),
        ((-0.1, -0.003), "worse, though perhaps only slightly"),
        ((-0.1, -0.05), "clearly worse"),
    ],
)
def test_a_comparison_is_worded_by_its_interval(ci95, words):
    assert _compared(Difference(np.mean(ci95), ci95, 0.5)) == words


def test_a_second_row_of_one_cause_says_so_first(results):
    idle = replace(results.lead, scores=np.full(len(results.lead.scores), 0.5))
    message = statuses(results, {"age": "failed"}, idle, ["age", "sex"])[1]
    assert message.startswith("Fails because of 'age'") and "no clear gain" not in message
    message = statuses(results, {"missing data": "failed"}, results.lead, ["missing tasks"])[1]
    assert message.startswith("Shares its cause with 'missing data'") and "another figure" in message


def test_a_page_explains_its_terms_and_shows_no_markup(files):
    text = text_of(files, "body")
    assert "`" not in text
    assert text.lower().index("task block") == text.index("task block is one person's values")
    assert _prose("<b> `evaluate` `<i>`") == "&lt;b&gt; <code>evaluate</code> `&lt;i&gt;`"
    page = BeautifulSoup(files["report.html"], "html.parser")
    assert page.select_one("#table-predictive-values td.bare")["data-name"] == "Prevalence"
    assert not page.select("#table-results td.bare")


def test_table_one_has_units_and_spells_scales_as_papers_do():
    table = table_one(table_cohort(20, 1, 2, age=60 + np.arange(20), mmse=10 + np.arange(20)))
    assert {"Age (years)", "MMSE", "MMSE, median"} <= set(table.rows["Variable"])
    assert "Lengths" not in table.caption


def test_every_cell_of_a_heat_map_is_legible():
    from matplotlib.colors import to_rgb

    def luminance(colour):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in to_rgb(colour)]
        return np.dot(linear, (0.2126, 0.7152, 0.0722)) + 0.05

    shades = pd.DataFrame([[*np.linspace(0, 1, 101), np.nan]])
    for _, *colours in Grid("grid", "", shades, shades.astype(str)).cells[0]:
        dark, light = sorted(map(luminance, colours))
        assert light / dark >= 4.5, colours


def test_a_figure_reads_the_same_wherever_it_stands(results, files):
    shown = {name: wording.number(name, value) for name, value in results.lead.values.items()}
    for place in (".tiles", "#table-results", "#figure-confusion"):
        assert shown["sensitivity"] in text_of(files, place) and shown["specificity"] in text_of(files, place)
    assert f"default, {shown['auc']}" in text_of(files, "#figure-roc")
    assert f"Brier score {shown['brier']}" in text_of(files, "#figure-calibration")
    assert "so their figures differ from those of the first table" in text_of(files, "#table-added-value")


def test_a_page_needs_no_matplotlib():
    modules = ("evaluation_report", "description_report", "plan_report", "shortening", "participant")
    code = f"import sys, {', '.join(f'inktrace.report.{name}' for name in modules)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert "inktrace.plotting.charts" in loaded and "matplotlib" not in loaded


def test_a_task_that_a_group_lacks_is_not_pictured():
    cohort = simulated_cohort(12, 2, tasks=["loops", "word"], rate_hz=60)
    one = cohort.participants[0]
    cohort = cohort.keep_records((cohort.records["task"] == "word") | (cohort.records["participant"] == one))
    found = inktrace.evaluate(cohort, folds=2, repeats=1, jobs=1)
    assert len(found.cohort.tasks) == 2
    panels = example_traces(found, {"word": "Word", "loops": "Loops"}).panels
    assert [panel.title for panel in panels] == ["Word, control", "Word, patient"]


def statuses(results, audited, baseline, variables):
    checks = [Check(name, status, "") for name, status in audited.items()]
    found = with_baselines(checks, results.lead, {"baseline": baseline}, {"baseline": variables})
    return {check.name: check.status for check in found}, found[-1].message


@pytest.mark.parametrize(
    ("check", "variable"), [("missing data", "missing tasks"), ("equipment", "equipment A"), ("age", "age")]
)
def test_a_baseline_and_the_audit_never_disagree_about_a_variable(results, check, variable):
    telling, idle = results.lead, replace(results.lead, scores=np.full(len(results.lead.scores), 0.5))
    for audited, baseline, both in [
        ("passed", idle, "passed"),
        ("failed", idle, "failed"),
        ("passed", telling, "failed"),
        ("failed", telling, "failed"),
    ]:
        assert statuses(results, {check: audited}, baseline, [variable])[0] == {check: both, "baseline": both}
    assert statuses(results, {check: "passed", "site": "failed"}, idle, [variable])[0]["baseline"] == "passed"
    found, message = statuses(results, {check: "passed", "sex": "passed"}, telling, [variable, "sex"])
    assert found[check] == "passed" and message.endswith("in none of them alone.")


def test_the_grade_says_where_scores_are_good_and_calls_are_not(results):
    right = replace(results.lead, scores=0.1 + 0.8 * results.lead.labels)
    assert verdict_on(right, []).grade.endswith("very well.")
    all_flagged = replace(right, scores=0.6 + 0.3 * right.scores)
    assert verdict_on(all_flagged, []).grade.endswith("its calls are not shown to beat guessing.")
    rows = results.lead.rows
    mmse = pd.factorize(rows["participant"])[0].astype(float)
    too_high = Predictions(
        Target(column="mmse", kind="number", classes=()), rows.assign(label=mmse), mmse + 20
    )
    assert verdict_on(too_high, []).grade.startswith("Predictions go with mmse, but")


@pytest.mark.parametrize(
    ("shuffled", "status"), [((0.5,) * 19, "passed"), ((0.5,) * 18, "not checked"), ((0.5, 0.95), "failed")]
)
def test_too_few_shuffles_test_nothing(results, shuffled, status):
    *_, check = result_checks(results.lead, False, None, PermutationTest("auc", 0.9, shuffled))
    assert check.status == status


@pytest.mark.parametrize(
    ("losses", "least", "answer"),
    [
        ([(0.2, 0.3), (0.01, 0.04), (0.0, 0.02)], 0.8, "2 tasks of 4 suffice."),
        ([(0.0, 0.01), (0.01, 0.06), (0.0, 0.02)], 0.8, "3 tasks of 4 suffice."),
        (
            [(0.2, 0.3), (0.03, 0.09), (0.0, 0.06)],
            0.8,
            "2 tasks of 4 may suffice, but these data cannot show it.",
        ),
        ([(0.2, 0.3), (0.1, 0.2), (0.06, 0.1)], 0.8, "No shorter protocol suffices."),
        ([(0, 0.01)] * 3, 0.5, "No tasks can be said to suffice"),
    ],
)
def test_tasks_suffice_only_where_the_loss_is_shown_to_be_small(losses, least, answer):
    metrics, tasks = (
        {"auc": Estimate(0.9, (least, 1), 0.9, 0)},
        [(task, task.upper(), 1.0) for task in "abcd"],
    )
    protocols = [
        shortening._Protocol(f"{size} tasks", size, size, metrics, Difference(lost, (-0.1, most), 1), tasks)
        for size, (lost, most) in enumerate([*losses, (0, 0)], 1)
    ]
    summary = shortening._summary(protocols)
    assert summary[0].startswith(answer)
    assert not answer.startswith("2") or summary[2].endswith(": A (100%); B (100%).")


@given(st.sampled_from(["auc", "accuracy", "mae"]), *[st.floats(-0.02, 0.02) | st.just(-0.0)] * 3)
def test_no_number_is_a_negative_zero(metric, value, low, high):
    texts = [wording.signed(metric, value, (low, high)), wording.amount(value), layout.Text.of(value).words]
    texts += Axis(limits=(low, high)).over([]).ticks.values()
    assert not NEGATIVE_ZERO.search(" ".join([*texts, wording.span(metric, (low, high))]))


def test_an_interval_holds_its_figure_as_both_are_written():
    assert wording.with_interval("accuracy", Estimate(0.999, (0.996, 1), 0, 0)) == "99.9% (99.6 to 100.0)"
    assert wording.with_interval("auc", Estimate(0.993, (0.85, 0.994), 0, 0)) == "0.993 (0.850 to 0.994)"
    assert wording.with_interval("accuracy", Estimate(0.794, (0.72, 0.86), 0, 0)) == "79.4% (72 to 86)"


def test_an_interval_near_zero_shows_its_side():
    assert wording.signed("auc", 0.043, (0.004, 0.086)) == "+0.043 (0.004 to 0.086)"
    assert wording.signed("accuracy", 0.04, (-0.003, 0.1)) == "+4.0% (-0.3 to 10.0)"
    assert wording.signed("auc", 1e-5, (0, 0.02)) == "0.000 (0.00 to 0.02)"


@given(st.floats(-1e9, 1e9), st.floats(0, 1e9), st.booleans())
def test_an_axis_holds_its_data_and_has_distinct_ticks(low, width, log):
    data = np.array([low, low + width, np.nan])
    scale = Axis(log=log).over([data])
    places = scale.place(data[data > 0 if log else np.isfinite(data)])
    assert ((places > 0) & (places < 1)).all()
    assert 1 <= len(set(scale.ticks.values())) == len(scale.ticks) <= 6
    assert all(abs(scale.place(tick) - 0.5) <= 0.5001 for tick in scale.ticks)


def test_the_page_and_the_file_draw_the_same_points():
    marks = [line([0, 50, np.nan, 100, 100], [0, 100, np.nan, 0, 50]), dots([50], [50]), level(0)]
    panel = Panel(marks, Axis(), Axis())
    box, paths = layout.paths_of(panel, 0.5)
    # 3% of the data's range is added at each end: 0, 50 and 100 lie at 3, 53 and 103 of 106.
    assert box == "0 0 800 400"
    assert [path for _, path in paths] == [
        "m23 389 0 0 377 -378m377 378 0 0 0 -189",
        "m400 200 0 0",
        "m0 389 0 0 800 0",
    ]
    (axes,) = Plot("name", "", [panel]).figure.axes
    assert axes.get_xlim() == axes.get_ylim() == (-3, 103)
    assert [each.get_xydata().tolist() for each in axes.lines[1:]] == [[[50, 50]], [[-3, 0], [103, 0]]]
