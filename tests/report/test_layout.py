"""Every kind of page, measured in a browser on a phone, on a desktop and on A4."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from motions import table_cohort
from page_faults import page_faults, small_print  # noqa: F401
from station.conftest import browser  # noqa: F401

import inktrace
from inktrace.cohort import Cohort
from inktrace.evaluation.study import Study
from inktrace.evaluation.tables import Table
from inktrace.plotting.pictures import Picture, new_figure
from inktrace.report.evaluation_report import report_files

QUICK = {"repeats": 1, "jobs": 1}
LONG = "a_name_that_somebody_typed_without_any_spaces_at_all_" * 2


@pytest.fixture
def faults(browser):  # noqa: F811
    return lambda html: page_faults(browser, html)


@pytest.fixture(scope="module")
def table():
    """With long names, of which one is a task's."""
    made = table_cohort(
        44, 4, age=60 + np.arange(44) % 23, sex=["F", "M"] * 22, site=["A", "A", LONG, LONG] * 11
    )
    values = made.feature_values().assign(duration=30.0).rename(columns={"f0": f"speed_{LONG}"})
    return Cohort.from_features(made.people, made.records.replace({"t0": LONG}), values)


@pytest.fixture(scope="module")
def results(table):
    return inktrace.evaluate(table, permutations=2, **QUICK)


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    """Three groups with a score, each person seen twice."""
    folder = tmp_path_factory.mktemp("visits") / "study"
    design = {"mci": 0.5, "mmse": True, "visits": 2, "rate_hz": 60, "jobs": 1}
    inktrace.simulate(folder, 28, 2.0, 0, ["loops", "word"], **design)
    for visit in folder.glob("*/visit-2"):
        visit.rename(visit.with_name("visit-2-after-twelve-months"))
    sheet = folder / "participants.csv"
    sheet.write_text(sheet.read_text().replace("visit-2", "visit-2-after-twelve-months"))
    return folder


def test_two_classes(results, faults):
    assert faults(report_files(results, None)["report.html"]) == []


@pytest.mark.parametrize(
    ("command", "options"),
    [("evaluate", QUICK), ("evaluate", QUICK | {"target": "mmse"}), ("describe", {"jobs": 1})],
)
def test_recordings_with_follow_ups(visits, command, options, faults, tmp_path):
    getattr(inktrace, command)(visits, tmp_path, **options)
    assert faults((tmp_path / "report.html").read_text("utf-8")) == []


@pytest.mark.parametrize("command", ["shorten", "plan"])
def test_the_other_commands_on_a_table(table, command, faults, tmp_path):
    getattr(inktrace, command)(table, tmp_path, **QUICK)
    assert faults((tmp_path / "report.html").read_text("utf-8")) == []


def test_the_review_shows_whole_names(visits, faults, tmp_path):
    inktrace.review(visits, tmp_path / "review.html", jobs=1)
    assert faults((tmp_path / "review.html").read_text("utf-8")) == []


def with_items(results, tables=(), pictures=()):
    """The frame that a study gets."""
    study = Study(
        title="A study",
        evaluation=results.evaluation,
        headline=results.headline,
        tables=tables,
        summary=("Its answer.", "Its reasons."),
        cautions=("Its caveat.",),
    )
    return report_files(replace(results, study=study), None, pictures)["report.html"]


def test_a_table_of_any_width_keeps_every_column(results, faults):
    def wide(count):
        cells = {f"Measure number {k}": ["88.8% (77 to 99)", "0.888 ± 0.111", -0.0] for k in range(count)}
        return Table(
            f"wide-{count}", "Wide.", pd.DataFrame({"Method": ["weighted-vote", LONG, "x"], **cells})
        )

    page = with_items(results, tuple(map(wide, range(1, 15))))
    assert faults(page) == []
    assert page.index("Its caveat.") < page.index("Its answer.") < page.index('class="tiles"')


def test_the_measurement_finds_each_kind_of_fault(results, faults, small_print):  # noqa: F811
    figure = new_figure(9, 2)
    figure.text(0.5, 0.5, "Too small on a phone", size=9)
    spoilt = """
        <p style="width: 700px">wide</p>
        <div style="overflow: auto; width: 99px"><table><tr><td>kept<td>kept<td>kept<td>lost</table></div>
        <svg viewBox="0 0 1000 50"><text y="20" font-size="16">shrinks</text></svg>
        <p>from -0.00 to 0.09</p>
        <style>.key { margin-bottom: -60px } .x span { left: 0 !important }
          h2 { break-after: column }
          .rows > .x { break-before: column } figure, .pair { break-inside: auto }</style>"""
    found = faults(
        with_items(results, pictures=[Picture("wide", "Wide", figure)]).replace("<body>", "<body>" + spoilt)
    )
    for fault in (
        "phone: scrolls sideways",
        "A4: scrolls sideways",
        "desktop: clipped: lost",
        "phone: small text: shrinks",
        "phone: small text in an image",
        "desktop: negative zero",
        "desktop: label over a plot",
        "desktop: labels collide",
        "A4: stranded heading",
        "A4: split",
    ):
        assert any(each.startswith(fault) for each in found), fault
    assert [each for each in found if each.startswith(("desktop: scrolls", "desktop: small text:"))] == []
